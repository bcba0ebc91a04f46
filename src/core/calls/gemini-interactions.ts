/**
 * Gemini's Interactions API. It has had two shapes: `steps`, where text is inside a `model_output`, and before that flat
 * `outputs`. Both are read as a list of items, each of which is a step, a turn or a bare piece of content.
 */
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { type Billing, laterReport, readModalities, withModalities } from './billing.ts';
import type { CallRequest, CallResponse, ContentPart, Message } from './call.ts';
import { defineApi, readingOnce, type RequestFields } from './define-api.ts';
import { asCount, asObject, asObjects, asText, without } from './json.ts';
import { fingerprintOf, inlineMedia, linkedMedia } from './media.ts';
import { joinTexts, otherPart, readContent, readRole, toolCallPart, toolSchema } from './parts.ts';
import { type Answer, emptyAnswer, errorText, type Fold } from './response-reader.ts';

export const GEMINI_INTERACTIONS = defineApi({
  api: 'gemini-interactions',
  callPath: /\/interactions$/,
  isCall: (body, path) => (body ? Boolean(body.model ?? body.agent) : path.endsWith('/v1beta/interactions')),
  readFields: readInteractionRequest,
  createFold: () => new InteractionFold(),
});

const OWN_FIELDS = [
  'model',
  'agent',
  'stream',
  'system_instruction',
  'tools',
  'input',
  'previous_interaction_id',
  'continuation_token',
];
/** The calls and results of the tools that Google runs, such as `google_search_call`. */
const HOSTED_ITEM = /^(?!function_).*_(call|result)$/;

const readItemOnce = readingOnce(readItem);

function readInteractionRequest(body: JsonObject): RequestFields {
  const { input } = body;
  const instruction = asText(body.system_instruction);
  const held = readHeld(body);
  return {
    model: (asText(body.model) || asText(body.agent)).replace(/^models\//, ''),
    stream: body.stream === true,
    // The server keeps only the history, so the instruction and the tools are sent with every call that has them.
    system: instruction ? [{ text: instruction, thisCallOnly: true }] : [],
    tools: asObjects(body.tools).map((tool) => toolSchema(tool, tool, tool.type !== 'function')),
    messages: asMessages(typeof input === 'string' ? [{ type: 'text', text: input }] : asObjects(input), readItemOnce),
    ...(held && { held }),
    settings: without(body, OWN_FIELDS),
  };
}

function readHeld(body: JsonObject): CallRequest['held'] {
  const [previous, cache] = [asText(body.previous_interaction_id), asText(body.cached_content)];
  if (previous) return { type: 'previous-response', id: previous };
  // It stands for the answer so far, where that was too long for one call.
  const token = asText(body.continuation_token);
  if (token) return { type: 'conversation', id: fingerprintOf(token) };
  return cache ? { type: 'cached-content', id: cache } : undefined;
}

/** Neighbouring items of one speaker are one turn. */
function asMessages(items: JsonObject[], read: (item: JsonObject) => Message): Message[] {
  const messages: Message[] = [];
  for (const { role, parts } of items.map(read)) {
    const last = messages.at(-1);
    if (last?.role === role) last.parts.push(...parts);
    else messages.push({ role, parts: [...parts] });
  }
  return messages;
}

function readItem(item: JsonObject): Message {
  const type = asText(item.type);
  if (type === 'user_input' || type === 'model_output' || (!type && item.content)) {
    const role = type === 'model_output' ? 'assistant' : readRole(item.role);
    return { role, parts: readContent(item.content, readBlock) };
  }
  if (type === 'function_call' && item.signature) {
    return { role: 'assistant', parts: [readBlock({ type: 'thought' }), readBlock(item)] };
  }
  const isModels = type === 'thought' || type === 'function_call' || HOSTED_ITEM.test(type);
  return { role: type === 'function_result' ? 'tool' : isModels ? 'assistant' : 'user', parts: [readBlock(item)] };
}

function readBlock(block: JsonObject): ContentPart {
  const type = asText(block.type);
  switch (type) {
    case 'text':
      return { type: 'text', text: asText(block.text) };
    case 'thought':
      // The summary is for people. The model gets the thought itself, through its signature.
      return { type: 'reasoning', text: asText(block.summary) || joinTexts(block.summary), opaque: true };
    case 'function_call':
      return toolCallPart(block.id, block.name, block.arguments);
    case 'function_result':
      return {
        type: 'tool-result',
        toolCallId: asText(block.call_id),
        name: asText(block.name),
        content: readResult(block.result),
        ...(block.is_error === true && { isError: true }),
      };
    case 'image':
    case 'audio':
    case 'video':
    case 'document': {
      const mimeType = asText(block.mime_type) || (type === 'document' ? 'application/pdf' : `${type}/*`);
      const media = block.data ? inlineMedia(asText(block.data), mimeType) : linkedMedia(asText(block.uri), mimeType);
      return block.resolution ? { ...media, detail: asText(block.resolution) } : media;
    }
    default:
      return otherPart(type, block);
  }
}

/** A result is text, a list of content, or any JSON of the program's own. */
function readResult(result: Json | undefined): ContentPart[] {
  const items = isRecord(result) ? result.items : result;
  const isContent = Array.isArray(items) && items.every((item) => isRecord(item) && item.type);
  if (isContent) return readContent(items, readBlock);
  return [{ type: 'text', text: typeof result === 'string' ? result : JSON.stringify(result ?? {}) }];
}

const FINISHES = new Map<string, CallResponse['finish']>([
  ['completed', 'stop'],
  ['requires_action', 'stop'],
  ['idle', 'stop'],
  ['incomplete', 'length'],
  ['budget_exceeded', 'length'],
  ['requires_continuation', 'length'],
  ['failed', 'error'],
  ['cancelled', 'error'],
]);

/** An item while it streams. `growing` is the text, summary or arguments that its deltas have brought. */
interface OpenItem {
  item: JsonObject;
  growing: string;
}

class InteractionFold implements Fold {
  hasOutput = false;
  private readonly answer = emptyAnswer();
  private items = new Map<number | undefined, OpenItem>();
  private usage: JsonObject = {};

  add(event: JsonObject): void {
    const type = asText(event.event_type);
    const { usage, total_usage: total } = asObject(event.metadata);
    this.usage = [usage, total, event.usage].reduce<JsonObject>(laterReport, this.usage);
    this.answer.error = errorText(event.error) || this.answer.error;
    // A status update can say `completed` first, but the bill is in the closing event.
    if (event.status === 'failed' || event.status === 'cancelled') this.answer.finish = 'error';
    if (isRecord(event.interaction))
      this.addInteraction(event.interaction, !/\.(created|start|in_progress)$/.test(type));
    else if (!type) this.addInteraction(event, true);
    else if (type.endsWith('.start')) this.setItem(asCount(event.index), asObject(event.step ?? event.content));
    else if (type.endsWith('.delta')) this.addDelta(asCount(event.index), asObject(event.delta));
  }

  read(): Answer {
    const items = [...this.items.values()].map(settle);
    const parts = items.flatMap((item) => readItem(item).parts);
    const textsOf = (type: 'text' | 'reasoning') => parts.flatMap((part) => (part.type === type && part.text) || []);
    return {
      ...this.answer,
      text: textsOf('text').join(''),
      reasoning: textsOf('reasoning').join('\n\n'),
      toolCalls: parts.flatMap((part) => (part.type === 'tool-call' ? part.call : [])),
      ...(items.some(({ type }) => HOSTED_ITEM.test(asText(type))) && { ranHostedTools: true }),
      stored: parts.length > 0 ? [{ role: 'assistant', parts }] : [],
      // While it runs in the background, its counts are not yet the bill.
      ...(this.answer.finish !== 'pending' && readBill(this.usage)),
    };
  }

  private addInteraction(interaction: JsonObject, isLast: boolean): void {
    const { answer } = this;
    const status = asText(interaction.status);
    answer.id = asText(interaction.id) || answer.id;
    answer.model = asText(interaction.model).replace(/^models\//, '') || answer.model;
    answer.serviceTier = asText(interaction.service_tier) || answer.serviceTier;
    answer.error = errorText(asObjects(interaction.errors)[0]) || answer.error;
    this.usage = laterReport(this.usage, interaction.usage);
    if (isLast && status) answer.finish = FINISHES.get(status) ?? 'pending';

    // A GET can list what the program sent before what the model answered.
    const listed = asObjects(interaction.steps ?? interaction.outputs);
    const items = listed.slice(
      listed.findLastIndex(({ type }) => type === 'user_input' || type === 'function_result') + 1,
    );
    if (items.length > 0) this.items = new Map();
    for (const [index, item] of items.entries()) this.setItem(index, item);
  }

  private setItem(index: number | undefined, item: JsonObject): OpenItem {
    const open = { item, growing: '' };
    if (item.type !== 'user_input') this.items.set(index, open);
    this.hasOutput ||= Boolean(item.text || item.content || item.summary || item.name);
    return open;
  }

  private addDelta(index: number | undefined, delta: JsonObject): void {
    const type = asText(delta.type);
    const open = this.items.get(index) ?? this.setItem(index, { type: type.startsWith('thought') ? 'thought' : type });
    const piece =
      type === 'text' ? delta.text : type === 'thought_summary' ? asObject(delta.content).text : delta.arguments;
    open.growing += asText(piece);
    // All but text and pieces of arguments arrives whole, as a function call did in the earlier shape.
    if (type !== 'text' && type === open.item.type) open.item = { ...open.item, ...delta };
    this.hasOutput ||= open.growing !== '' || type === 'function_call';
  }
}

function settle({ item, growing }: OpenItem): JsonObject {
  if (!growing || HOSTED_ITEM.test(asText(item.type))) return item;
  if (item.type === 'function_call') return { ...item, arguments: growing };
  const grown = { type: 'text', text: growing };
  if (item.type === 'thought') return { ...item, summary: [...asObjects(item.summary), grown] };
  return { type: 'model_output', content: [...asObjects(item.text ? item : item.content), grown] };
}

function readBill(usage: JsonObject): Billing {
  if (asCount(usage.total_input_tokens, usage.total_output_tokens) === undefined) return { usage: null };
  const count = (name: string) => asCount(usage[`total_${name}_tokens`]) ?? 0;
  const hostedInputTokens = count('tool_use');
  return {
    usage: {
      input: count('input') + hostedInputTokens,
      cacheRead: count('cached'),
      cacheWrite: 0,
      output: count('output') + count('thought'),
      reasoning: count('thought'),
    },
    ...(hostedInputTokens > 0 && { hostedInputTokens, ranHostedTools: true }),
    ...withModalities({
      input: readModalities(usage.input_tokens_by_modality),
      cached: readModalities(usage.cached_tokens_by_modality),
      output: readModalities(usage.output_tokens_by_modality),
    }),
  };
}
