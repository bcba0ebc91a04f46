import type { JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { laterReport } from './billing.ts';
import type { CallRequest, CallResponse, Message, ToolSchema } from './call.ts';
import { defineApi, readingOnce, type RequestFields } from './define-api.ts';
import { asCount, asObject, asObjects, asText, without } from './json.ts';
import { callIn, feeUsesOf, isHostedItem, readItem, reasoningText } from './openai-items.ts';
import { readOpenAiUsage } from './openai-usage.ts';
import { splitSystem, toolSchema } from './parts.ts';
import { type Answer, emptyAnswer, errorText, type Fold } from './response-reader.ts';

export const OPENAI_RESPONSES = defineApi({
  api: 'openai-responses',
  callPath: /\/responses$/,
  readFields: readResponsesRequest,
  createFold: () => new ResponsesFold(),
});

/** Its output repeats the user's messages, and then has the summary as an encrypted item. */
export const OPENAI_COMPACT = defineApi({
  api: 'openai-responses',
  callPath: /\/responses\/compact$/,
  compacts: true,
  readFields: readResponsesRequest,
  createFold: () => new ResponsesFold(true),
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
  private usage: JsonObject = {};
  private readonly compacts: boolean;

  constructor(compacts = false) {
    this.compacts = compacts;
  }

  add(event: JsonObject): void {
    const type = asText(event.type);
    if (type === 'error') this.answer.error = errorText(event.error ?? event);
    else if (isRecord(event.response)) this.addResponse(event.response, type);
    else if (!type.startsWith('response.')) this.addResponse(event);
    else if (isRecord(event.item)) this.setItem(keyOf(event), event.item);
    else if (type.endsWith('.delta')) this.addDelta(type, event);
  }

  read(): Answer {
    const items = [...this.items.values()].map(settle);
    const said = this.compacts ? [] : items;
    const ofType = (type: string) => said.filter((item) => item.type === type);
    const answered = new Set(ofType('shell_call_output').map((item) => item.call_id));
    const isHosted = (item: JsonObject) => isHostedItem(item) || answered.has(item.call_id ?? '');
    const blocks = ofType('message').flatMap((item) => asObjects(item.content));
    return {
      ...this.answer,
      text: blocks.map((block) => (block.type === 'refusal' ? asText(block.refusal) : asText(block.text))).join(''),
      reasoning: ofType('reasoning').map(reasoningText).filter(Boolean).join('\n\n'),
      toolCalls: said.filter((item) => !isHosted(item)).flatMap((item) => callIn(item)?.call ?? []),
      ...(said.some(isHosted) && { ranHostedTools: true, feeUses: feeUsesOf(said.filter(isHosted)) }),
      stored: items.map((item) => ({ ...readItem(item), ...(asText(item.id) && { id: asText(item.id) }) })),
      ...readOpenAiUsage(this.usage),
    };
  }

  /** `eventType` is that of the event that carried it, in a stream. */
  private addResponse(response: JsonObject, eventType?: string): void {
    const { answer } = this;
    answer.id = asText(response.id) || answer.id;
    answer.model = asText(response.model) || answer.model;
    answer.serviceTier = asText(response.service_tier) || answer.serviceTier;
    this.usage = laterReport(this.usage, response.usage);
    answer.error = errorText(response.error) || answer.error;
    answer.finish = finishOf(response, eventType) ?? answer.finish;
    // Some backends close a stream with an empty `output`.
    const output = asObjects(response.output);
    if (output.length > 0) this.items = new Map();
    for (const [position, item] of output.entries()) this.setItem(position, item);
  }

  private setItem(key: number | string, item: JsonObject): void {
    const blocks = asObjects(item.content).length + asObjects(item.summary).length;
    const isEmpty = !item.arguments && !item.input && blocks === 0;
    this.items.set(key, { item, growing: isEmpty ? (this.items.get(key)?.growing ?? '') : '' });
    this.hasOutput ||= !isEmpty || callIn(item) !== undefined;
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
  if (deltaType === 'response.custom_tool_call_input.delta') return 'custom_tool_call';
  return deltaType.startsWith('response.reasoning') ? 'reasoning' : undefined;
}

function settle({ item, growing }: OpenItem): JsonObject {
  if (!growing) return item;
  if (item.type === 'function_call') return { ...item, arguments: growing };
  if (item.type === 'custom_tool_call') return { ...item, input: growing };
  if (item.type === 'reasoning') return { ...item, summary: [{ text: growing }] };
  return { ...item, content: [{ type: 'output_text', text: growing }] };
}

function finishOf(response: JsonObject, eventType: string | undefined): CallResponse['finish'] {
  const isStreamed = eventType !== undefined;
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
      if (isStreamed) return /\.(completed|done)$/.test(eventType) ? 'stop' : undefined;
      return asObjects(response.output).length > 0 ? 'stop' : undefined;
  }
}
