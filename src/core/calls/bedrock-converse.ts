/** Bedrock's own API for all of its models. A block has no type field: its one key names it. */
import { fromBase64, toText } from '#bytes';
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { type Billing, laterReport } from './billing.ts';
import type { CacheMark, CallResponse, ContentPart, Message, ToolSchema } from './call.ts';
import { defineApi, modelInPath, readingOnce, type RequestFields } from './define-api.ts';
import { asCount, asObject, asObjects, asText, without } from './json.ts';
import { inlineMedia, linkedMedia } from './media.ts';
import {
  joinTexts,
  otherPart,
  readRole,
  readTtlSeconds,
  systemBlocks,
  toolCall,
  toolCallPart,
  toolSchema,
} from './parts.ts';
import { type Answer, emptyAnswer, type Fold } from './response-reader.ts';

export const BEDROCK_CONVERSE = defineApi({
  api: 'bedrock-converse',
  callPath: /\/model\/.+\/converse(-stream)?$/,
  readFields: readConverseRequest,
  createFold: () => new ConverseFold(),
});

const readMessageOnce = readingOnce(readMessage);

function readConverseRequest(body: JsonObject, path: string): RequestFields {
  const model = modelInPath(path);
  const { tools, toolChoice } = asObject(body.toolConfig);
  const [choice] = Object.entries(asObject(toolChoice));
  return {
    model,
    stream: path.endsWith('-stream'),
    system: systemBlocks(readMarked(body.system, readBlock)),
    tools: readMarked(tools, readTool),
    messages: readMessages(asObjects(body.messages)),
    ...(model.includes(':prompt/') && { held: { type: 'prompt', id: model } }),
    // Bedrock hands these to the model, so they go by the names under which its framing and its cache know them.
    settings: {
      ...without(body, ['system', 'toolConfig', 'messages', 'additionalModelRequestFields']),
      ...(choice && { tool_choice: { type: choice[0], ...asObject(choice[1]) } }),
      ...asObject(body.additionalModelRequestFields),
    },
  };
}

/** A cache point is a block of its own, which marks the one before it. */
function readMarked<Item extends { cacheMark?: CacheMark }>(
  blocks: Json | undefined,
  read: (block: JsonObject) => Item,
): Item[] {
  const items: Item[] = [];
  for (const block of asObjects(blocks)) {
    const last = items.at(-1);
    if (!block.cachePoint) items.push(read(block));
    else if (last) last.cacheMark = markOf(block);
  }
  return items;
}

function markOf({ cachePoint }: JsonObject): CacheMark {
  const ttlSeconds = readTtlSeconds(asObject(cachePoint).ttl);
  return ttlSeconds ? { ttlSeconds } : {};
}

/** A cache point that opens a message marks the end of the message before. One that is all of it is no message. */
function readMessages(sources: JsonObject[]): Message[] {
  const messages: Message[] = [];
  for (const source of sources) {
    const [first] = asObjects(source.content);
    const before = messages.at(-1);
    const last = before?.parts.at(-1);
    if (first?.cachePoint && before && last) {
      messages.splice(-1, 1, { ...before, parts: before.parts.with(-1, { ...last, cacheMark: markOf(first) }) });
    }
    const message = readMessageOnce(source);
    if (!first?.cachePoint || message.parts.length > 0) messages.push(message);
  }
  return messages;
}

function readMessage(message: JsonObject): Message {
  return { role: readRole(message.role), parts: readMarked(message.content, readBlock) };
}

function readTool(tool: JsonObject): ToolSchema {
  if (!isRecord(tool.toolSpec)) return toolSchema(tool, asObject(Object.values(tool)[0]), true);
  return toolSchema(tool, { ...tool.toolSpec, parameters: asObject(tool.toolSpec.inputSchema).json ?? null }, false);
}

function readBlock(block: JsonObject): ContentPart {
  const [kind = '', value = null] =
    Object.entries(block).find(([key, field]) => field !== null && key !== 'type') ?? [];
  const fields = asObject(value);
  switch (kind) {
    case 'text':
      return { type: 'text', text: asText(value) || asText(fields.text) };
    case 'json':
      return { type: 'text', text: JSON.stringify(value) };
    case 'guardContent':
      return readBlock(fields);
    case 'citationsContent':
      return { type: 'text', text: joinTexts(fields.content) };
    case 'searchResult':
      return {
        type: 'text',
        text: [fields.title, fields.source, joinTexts(fields.content, '\n')].map(asText).join('\n'),
      };
    case 'reasoningContent': {
      const { text, signature } = asObject(fields.reasoningText);
      return { type: 'reasoning', text: asText(text), opaque: Boolean(signature || fields.redactedContent) };
    }
    case 'toolUse':
      return toolCallPart(fields.toolUseId, fields.name, fields.input);
    case 'toolResult':
      return {
        type: 'tool-result',
        toolCallId: asText(fields.toolUseId),
        content: readMarked(fields.content, readBlock),
        ...(fields.status === 'error' && { isError: true }),
      };
    case 'image':
    case 'video':
    case 'audio':
    case 'document':
      return readFile(kind, fields);
    default:
      return otherPart(kind, block);
  }
}

const TEXT_FORMATS = new Set(['txt', 'md', 'csv', 'html']);

function readFile(kind: string, file: JsonObject): ContentPart {
  const { bytes, text, content, s3Location } = asObject(file.source);
  const format = asText(file.format);
  if (text || content) return { type: 'text', text: asText(text) || joinTexts(content, '\n') };
  if (bytes && TEXT_FORMATS.has(format)) return { type: 'text', text: toText(fromBase64(asText(bytes))) };
  const mimeType = `${kind === 'document' ? 'application' : kind}/${format || '*'}`;
  return bytes ? inlineMedia(asText(bytes), mimeType) : linkedMedia(asText(asObject(s3Location).uri), mimeType);
}

const FINISHES = new Map<string, CallResponse['finish']>([
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['guardrail_intervened', 'filtered'],
  ['content_filtered', 'filtered'],
  ['refusal', 'filtered'],
]);

interface OpenBlock {
  text: string;
  reasoning: string;
  toolUse?: JsonObject;
  /** A streamed tool's input so far. */
  input: string;
}

/** A stream's events come as the SDKs give them, each under its name: `{ messageStop: { stopReason } }`. */
class ConverseFold implements Fold {
  hasOutput = false;
  private readonly answer = emptyAnswer();
  private readonly blocks = new Map<number | undefined, OpenBlock>();
  private usage: JsonObject = {};
  private stopReason = '';
  private hasMetadata = false;

  add(event: JsonObject): void {
    const { contentBlockIndex, start, delta } = asObject(event.contentBlockStart ?? event.contentBlockDelta);
    if (start ?? delta) return this.addPiece(asCount(contentBlockIndex), asObject(start ?? delta));
    const content = asObjects(asObject(asObject(event.output).message).content);
    for (const [index, block] of content.entries()) this.addPiece(index, block);
    this.stopReason = asText(asObject(event.messageStop ?? event).stopReason) || this.stopReason;
    if (event.metadata || event.stopReason) this.addMetadata(asObject(event.metadata ?? event));
  }

  read(): Answer {
    const blocks = [...this.blocks.values()];
    const uses = blocks.flatMap(({ toolUse, input }) => (toolUse ? [{ toolUse, input }] : []));
    const asked = uses.filter(({ toolUse }) => toolUse.type !== 'server_tool_use');
    const { stopReason } = this;
    return {
      ...this.answer,
      text: blocks.map(({ text }) => text).join(''),
      reasoning: blocks.flatMap(({ reasoning }) => reasoning || []).join('\n\n'),
      toolCalls: asked.map(({ toolUse, input }) => toolCall(toolUse.toolUseId, toolUse.name, input || toolUse.input)),
      // The bill follows the stop, so a stream that lacks it is not whole.
      finish: stopReason && this.hasMetadata ? (FINISHES.get(stopReason) ?? 'stop') : undefined,
      ...(stopReason.startsWith('malformed_') && { error: stopReason }),
      ...(asked.length < uses.length && { ranHostedTools: true }),
      ...readBill(this.usage),
    };
  }

  /** A whole block, the start of one or a delta. */
  private addPiece(index: number | undefined, piece: JsonObject): void {
    const open = this.blocks.get(index) ?? { text: '', reasoning: '', input: '' };
    this.blocks.set(index, open);
    const { toolUse } = piece;
    const reasoning = asObject(piece.reasoningContent);
    open.text += asText(piece.text) || joinTexts(asObject(piece.citationsContent).content);
    open.reasoning += asText(asObject(reasoning.reasoningText ?? reasoning).text);
    if (isRecord(toolUse) && toolUse.name) open.toolUse = toolUse;
    open.input += asText(asObject(toolUse).input);
    this.hasOutput ||= Boolean(open.text || open.reasoning || open.toolUse);
  }

  private addMetadata({ usage, serviceTier, trace }: JsonObject): void {
    const { answer } = this;
    this.hasMetadata = true;
    this.usage = laterReport(this.usage, usage);
    answer.serviceTier = asText(asObject(serviceTier).type) || answer.serviceTier;
    // A prompt router names the model that it chose, as an ARN.
    answer.model = asText(asObject(asObject(trace).promptRouter).invokedModelId) || answer.model;
  }
}

function readBill(reported: JsonObject): Billing {
  const [fresh, output] = [asCount(reported.inputTokens), asCount(reported.outputTokens)];
  if (fresh === undefined && output === undefined) return { usage: null };
  // Each cache count comes under two names, and not at all when it is zero.
  const cacheRead = asCount(reported.cacheReadInputTokens, reported.cacheReadInputTokenCount) ?? 0;
  const cacheWrite = asCount(reported.cacheWriteInputTokens, reported.cacheWriteInputTokenCount) ?? 0;
  const longTokens = asCount(asObjects(reported.cacheDetails).find(({ ttl }) => ttl === '1h')?.inputTokens);
  return {
    usage: { input: (fresh ?? 0) + cacheRead + cacheWrite, cacheRead, cacheWrite, output: output ?? 0, reasoning: 0 },
    ...(longTokens && { cacheWriteLongTokens: longTokens }),
  };
}
