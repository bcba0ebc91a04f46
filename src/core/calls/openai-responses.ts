import type { JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import type { CallRequest, CallResponse, ContentPart, Message, ToolSchema } from './call.ts';
import { defineApi, readingOnce, type RequestFields } from './define-api.ts';
import { asCount, asObject, asObjects, asText, without } from './json.ts';
import { joinTexts, readOpenAiBlock } from './openai-content.ts';
import { readOpenAiUsage, readStatedCost } from './openai-usage.ts';
import { marked, otherPart, readContent, readRole, splitSystem, toolCall, toolCallPart, toolSchema } from './parts.ts';
import { type Answer, emptyAnswer, errorText, type Fold } from './response-reader.ts';

export const OPENAI_RESPONSES = defineApi({
  api: 'openai-responses',
  callPath: /\/responses$/,
  readFields: readResponsesRequest,
  createFold: () => new ResponsesFold(),
});

const OWN_FIELDS = ['model', 'stream', 'instructions', 'input', 'tools', 'previous_response_id', 'conversation'];

const readItemOnce = readingOnce(readItem);

function readResponsesRequest(body: JsonObject): RequestFields {
  const held = readHeld(body);
  const instructions = readItems(body.instructions, 'system');
  const input = readItems(body.input, 'user');
  // After stored history, a system message is a later one and not the opening prompt.
  const continues = held?.type === 'previous-response' || held?.type === 'conversation';
  const { system, messages } = splitSystem(continues ? instructions : [...instructions, ...input]);
  const instructionBlocks = splitSystem(instructions).system.length;
  return {
    model: asText(body.model),
    stream: body.stream === true,
    system: system.map((block, position) => (position < instructionBlocks ? { ...block, thisCallOnly: true } : block)),
    tools: asObjects(body.tools).flatMap(readTool),
    messages: continues ? [...messages, ...input] : messages,
    ...(held && { held }),
    settings: without(body, OWN_FIELDS),
  };
}

function readItems(items: JsonObject[string] | undefined, role: Message['role']): Message[] {
  if (typeof items !== 'string') return asObjects(items).map(readItemOnce);
  return items ? [{ role, parts: [{ type: 'text', text: items }] }] : [];
}

function readTool(tool: JsonObject): ToolSchema[] {
  if (tool.type === 'namespace') return asObjects(tool.tools).flatMap(readTool);
  return [toolSchema(tool, tool, tool.type !== 'function' && tool.type !== 'custom')];
}

function readHeld(body: JsonObject): CallRequest['held'] {
  const previous = asText(body.previous_response_id);
  if (previous) return { type: 'previous-response', id: previous };
  const conversation = asText(body.conversation) || asText(asObject(body.conversation).id);
  if (conversation) return { type: 'conversation', id: conversation };
  const prompt = asText(asObject(body.prompt).id);
  return prompt ? { type: 'prompt', id: prompt } : undefined;
}

const HOSTED_ITEM = /^(web_search|file_search|code_interpreter|image_generation|tool_search|mcp)_/;

/** An output item while it streams. `growing` is what its deltas have brought. */
interface OpenItem {
  item: JsonObject;
  growing: string;
  summaryIndex?: number;
}

/** Deltas build the items; a finished item, and then the finished response, replace what they built. */
class ResponsesFold implements Fold {
  hasOutput = false;
  private readonly answer = emptyAnswer();
  private items = new Map<number | string, OpenItem>();

  add(event: JsonObject): void {
    const type = asText(event.type);
    if (type === 'error') this.answer.error = errorText(event.error ?? event);
    else if (isRecord(event.response)) this.addResponse(event.response, true);
    else if (!type.startsWith('response.')) this.addResponse(event, false);
    else if (isRecord(event.item)) this.setItem(keyOf(event), event.item);
    else if (type.endsWith('.delta')) this.addDelta(type, event);
  }

  read(): Answer {
    const items = [...this.items.values()].map(settle);
    const ofType = (type: string) => items.filter((item) => item.type === type);
    const blocks = ofType('message').flatMap((item) => asObjects(item.content));
    return {
      ...this.answer,
      text: blocks.map((block) => (block.type === 'refusal' ? asText(block.refusal) : asText(block.text))).join(''),
      reasoning: ofType('reasoning').map(reasoningText).filter(Boolean).join('\n\n'),
      toolCalls: ofType('function_call').map((item) => toolCall(item.call_id ?? item.id, item.name, item.arguments)),
      ...(items.some((item) => HOSTED_ITEM.test(asText(item.type))) && { ranHostedTools: true }),
      stored: items.map(readItem),
    };
  }

  private addResponse(response: JsonObject, isStreamed: boolean): void {
    const { answer } = this;
    answer.id = asText(response.id) || answer.id;
    answer.model = asText(response.model) || answer.model;
    answer.serviceTier = asText(response.service_tier) || answer.serviceTier;
    Object.assign(answer, readOpenAiUsage(response.usage), readStatedCost(response.usage));
    answer.error = errorText(response.error) || answer.error;
    answer.finish = finishOf(response, isStreamed) ?? answer.finish;
    // Some backends close a stream with an empty `output`.
    const output = asObjects(response.output);
    if (output.length > 0) this.items = new Map();
    for (const [position, item] of output.entries()) this.setItem(position, item);
  }

  private setItem(key: number | string, item: JsonObject): void {
    const isEmpty = !item.arguments && asObjects(item.content).length + asObjects(item.summary).length === 0;
    this.items.set(key, { item, growing: isEmpty ? (this.items.get(key)?.growing ?? '') : '' });
    this.hasOutput ||= !isEmpty || item.type === 'function_call';
  }

  private addDelta(type: string, event: JsonObject): void {
    const itemType = itemTypeOf(type);
    const delta = asText(event.delta);
    if (!itemType || !delta) return;
    const open = this.items.get(keyOf(event)) ?? { item: { type: itemType, role: 'assistant' }, growing: '' };
    const summaryIndex = asCount(event.summary_index);
    if (open.growing && summaryIndex !== open.summaryIndex) open.growing += '\n\n';
    open.summaryIndex = summaryIndex;
    open.growing += delta;
    this.items.set(keyOf(event), open);
    this.hasOutput = true;
  }
}

function keyOf(event: JsonObject): number | string {
  return asCount(event.output_index) ?? (asText(event.item_id) || asText(asObject(event.item).id));
}

function itemTypeOf(deltaType: string): string | undefined {
  if (deltaType === 'response.output_text.delta' || deltaType === 'response.refusal.delta') return 'message';
  if (deltaType === 'response.function_call_arguments.delta') return 'function_call';
  return deltaType.startsWith('response.reasoning') ? 'reasoning' : undefined;
}

function settle({ item, growing }: OpenItem): JsonObject {
  if (!growing) return item;
  if (item.type === 'function_call') return { ...item, arguments: growing };
  if (item.type === 'reasoning') return { ...item, summary: [{ text: growing }] };
  return { ...item, content: [{ type: 'output_text', text: growing }] };
}

function finishOf(response: JsonObject, isStreamed: boolean): CallResponse['finish'] {
  switch (response.status) {
    case 'queued':
    case 'in_progress':
      return response.background === true || !isStreamed ? 'pending' : undefined;
    case 'incomplete':
      return asObject(response.incomplete_details).reason === 'content_filter' ? 'filtered' : 'length';
    case 'failed':
    case 'cancelled':
      return 'error';
    case 'completed':
      return 'stop';
    default:
      return asObjects(response.output).length > 0 ? 'stop' : undefined;
  }
}

/** Items are both the input and the output of Responses, and an output item can be sent back as it is. */
function readItem(item: JsonObject): Message {
  const type = asText(item.type) || (item.role ? 'message' : 'item_reference');
  if (type === 'message') return { role: readRole(item.role), parts: readContent(item.content, readOpenAiBlock) };
  if (type.endsWith('_call_output')) return { role: 'tool', parts: [marked(readResult(item), item)] };
  const role = type.endsWith('_output') ? 'tool' : readRole(item.role ?? 'assistant');
  return { role, parts: [marked(readAction(type, item), item)] };
}

function reasoningText(item: JsonObject): string {
  return joinTexts(item.content) || joinTexts(item.summary, '\n\n');
}

function readResult(item: JsonObject): ContentPart {
  const content = readContent(item.output, readOpenAiBlock);
  const cacheMark = content.findLast((part) => part.cacheMark)?.cacheMark;
  return { type: 'tool-result', toolCallId: asText(item.call_id), content, ...(cacheMark && { cacheMark }) };
}

function readAction(type: string, item: JsonObject): ContentPart {
  switch (type) {
    case 'function_call':
      return toolCallPart(item.call_id ?? item.id, item.name, item.arguments);
    case 'custom_tool_call':
      return toolCallPart(item.call_id, item.name, item.input);
    case 'shell_call':
    case 'local_shell_call':
    case 'computer_call':
    case 'apply_patch_call':
      return toolCallPart(item.call_id, type.replace(/_call$/, ''), item.action ?? item.actions ?? item.operation);
    case 'reasoning':
      // A summary is not what the model reads: the provider swaps in the reasoning itself.
      return { type: 'reasoning', text: reasoningText(item), opaque: joinTexts(item.content) === '' };
    case 'item_reference':
    case 'web_search_call':
    case 'file_search_call': {
      const part = otherPart(type, item);
      return part.type === 'other' ? { ...part, opaque: true } : part;
    }
    default:
      return otherPart(type, item);
  }
}
