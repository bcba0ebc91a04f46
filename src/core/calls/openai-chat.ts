import type { JsonObject } from '../log/events.ts';
import { laterReport } from './billing.ts';
import type { CallRequest, CallResponse, ContentPart, Message } from './call.ts';
import { defineApi, readingOnce, type RequestFields } from './define-api.ts';
import { asCount, asList, asObject, asObjects, asText, parseJson, without } from './json.ts';
import { readOpenAiBlock } from './openai-content.ts';
import { readOpenAiUsage, readTimings } from './openai-usage.ts';
import {
  argumentsText,
  marked,
  readContent,
  readRole,
  splitSystem,
  toolCall,
  toolCallPart,
  toolSchema,
} from './parts.ts';
import { type Answer, emptyAnswer, errorText, type Fold } from './response-reader.ts';

export const OPENAI_CHAT = defineApi({
  api: 'openai-chat',
  callPath: /\/chat\/completions$/,
  readFields: readChatRequest,
  createFold: () => new ChatFold(),
});

/** A streamed chat completion reports usage only if it is asked to. */
export function omitsUsage({ stream, settings }: CallRequest): boolean {
  return stream && asObject(settings.stream_options).include_usage !== true;
}

const readMessageOnce = readingOnce(readMessage);

function readChatRequest(body: JsonObject, path: string): RequestFields {
  const tools = asObjects(body.tools).map((tool) => {
    const definition = tool.function ?? tool.custom;
    return toolSchema(tool, asObject(definition ?? tool), definition === undefined);
  });
  const legacyTools = asObjects(body.functions).map((tool) => toolSchema(tool, tool, false));
  return {
    model: asText(body.model) || (/\/deployments\/([^/]+)/.exec(path)?.[1] ?? ''),
    stream: body.stream === true,
    ...splitSystem(asObjects(body.messages).map(readMessageOnce)),
    tools: [...tools, ...legacyTools],
    settings: without(body, ['model', 'stream', 'messages', 'tools', 'functions']),
  };
}

function readMessage(message: JsonObject): Message {
  const role = readRole(message.role);
  const name = asText(message.name);
  const content = readContent(message.content, readOpenAiBlock);
  if (role === 'tool') {
    const cacheMark = content.findLast((part) => part.cacheMark)?.cacheMark;
    const toolCallId = asText(message.tool_call_id);
    const result: ContentPart = { type: 'tool-result', toolCallId, content, ...(name && { name }) };
    return { role, parts: [marked(cacheMark ? { ...result, cacheMark } : result, message)] };
  }

  const parts = [...readReasoning(message), ...content, ...readContent(message.refusal, readOpenAiBlock)];
  for (const call of asObjects(message.tool_calls)) {
    const target = asObject(call.function ?? call.custom);
    parts.push(toolCallPart(call.id, target.name, target.arguments ?? target.input));
  }
  const legacyCall = asObject(message.function_call);
  if (legacyCall.name) parts.push(toolCallPart('', legacyCall.name, legacyCall.arguments));
  const last = parts.pop();
  if (last) parts.push(marked(last, message));
  return { role, parts, ...(name && { name }) };
}

function readReasoning(message: JsonObject): ContentPart[] {
  const details = asObjects(message.reasoning_details);
  const detailText = details.map((detail) => asText(detail.text) || asText(detail.summary)).join('');
  const text = asText(message.reasoning_content) || asText(message.reasoning) || detailText;
  const opaque = details.some((detail) => Boolean(detail.data ?? detail.signature));
  return text || opaque ? [{ type: 'reasoning', text, opaque }] : [];
}

const FINISHES = new Map<string, CallResponse['finish']>([
  ['length', 'length'],
  ['model_length', 'length'],
  ['max_tokens', 'length'],
  ['content_filter', 'filtered'],
  ['error', 'error'],
]);

/**
 * A whole completion is read as a stream of one chunk. Some servers send `delta` and `message` side by side: Perplexity
 * puts an empty delta beside a whole answer, and the answer so far beside each delta. So the two are kept apart, and
 * the message counts only where the deltas brought nothing.
 */
class ChatFold implements Fold {
  private readonly answer = emptyAnswer();
  private readonly streamed = new ChatMessage();
  private whole = new ChatMessage();
  private usage: JsonObject = {};
  private timed: ReturnType<typeof readTimings>;

  get hasOutput(): boolean {
    return this.streamed.hasOutput || this.whole.hasOutput;
  }

  add(chunk: JsonObject): void {
    const { answer } = this;
    answer.id ||= asText(chunk.id) || undefined;
    answer.model = asText(chunk.model) || answer.model;
    answer.serviceTier = asText(chunk.service_tier) || answer.serviceTier;
    answer.error = errorText(chunk.error) || answer.error;
    const choice = asObjects(chunk.choices).find(({ index }) => (asCount(index) ?? 0) === 0) ?? {};
    this.usage = [choice.usage, asObject(chunk.x_groq).usage, chunk.usage].reduce(laterReport, this.usage);
    this.timed = readTimings(chunk.timings) ?? this.timed;

    this.streamed.add(asObject(choice.delta), false);
    if (choice.message && choice.delta) this.whole = new ChatMessage();
    if (!this.streamed.hasOutput) this.whole.add(asObject(choice.message), true);
    answer.error = errorText(choice.error) || answer.error;
    const reason = asText(choice.finish_reason);
    if (reason) answer.finish = FINISHES.get(reason) ?? 'stop';
    else if (choice.message && !choice.delta) answer.finish = 'stop';
  }

  read(): Answer {
    return {
      ...this.answer,
      ...(readOpenAiUsage(this.usage) ?? this.timed),
      ...(this.streamed.hasOutput ? this.streamed : this.whole).read(),
    };
  }
}

interface PartialCall {
  index: number | undefined;
  id: string;
  name: string;
  argumentsText: string;
}

/** The assistant's message, built from its deltas or from the whole of it. */
class ChatMessage {
  private text = '';
  private reasoning = '';
  private ranHostedTools = false;
  private readonly calls: PartialCall[] = [];

  get hasOutput(): boolean {
    return this.text !== '' || this.reasoning !== '' || this.calls.length > 0;
  }

  read(): Pick<Answer, 'text' | 'reasoning' | 'toolCalls' | 'ranHostedTools'> {
    const { text, reasoning, ranHostedTools } = this;
    const toolCalls = this.calls.map((call) => toolCall(call.id, call.name, call.argumentsText));
    return { text, reasoning, toolCalls, ...(ranHostedTools && { ranHostedTools }) };
  }

  add(delta: JsonObject, isWhole: boolean): void {
    for (const part of [...readContent(delta.content, readOpenAiBlock), ...readReasoning(delta)]) {
      if (part.type === 'text') this.text += part.text;
      if (part.type === 'reasoning') this.reasoning += part.text;
    }
    this.text += asText(delta.refusal);
    if (asList(delta.executed_tools).length > 0 || asList(delta.annotations).length > 0) this.ranHostedTools = true;

    for (const piece of asObjects(delta.tool_calls)) {
      if (piece.function) this.addCallPiece(piece, isWhole);
    }
    const legacy = asObject(delta.function_call);
    if (legacy.name || legacy.arguments) this.addCallPiece({ function: legacy }, isWhole);
  }

  private addCallPiece(source: JsonObject, isWhole: boolean): void {
    const target = asObject(source.function);
    const piece: PartialCall = {
      index: asCount(source.index),
      id: asText(source.id),
      name: asText(target.name),
      argumentsText: argumentsText(target.arguments),
    };
    const call = isWhole ? undefined : this.findContinued(piece);
    if (!call) {
      this.calls.push(piece);
      return;
    }
    call.id ||= piece.id;
    if (piece.name !== call.name) call.name += piece.name;
    call.argumentsText += piece.argumentsText;
  }

  /** Some servers give parallel calls one index or none, and some repeat the id and name in every piece. */
  private findContinued(piece: PartialCall): PartialCall | undefined {
    const sameIndex = (call: PartialCall) => piece.index === undefined || call.index === piece.index;
    const sameId = piece.id && this.calls.findLast((call) => call.id === piece.id && sameIndex(call));
    if (sameId) return sameId;
    const call = this.calls.findLast(sameIndex);
    if (!call || !piece.name || !call.name) return call;
    const hasOwnId = piece.id !== '' && call.id !== '';
    const followsWholeCall = piece.argumentsText !== '' && parseJson(call.argumentsText) !== undefined;
    return hasOwnId || followsWholeCall ? undefined : call;
  }
}
