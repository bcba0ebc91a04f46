/**
 * LangChain's messages, as a LangGraph server writes them in JSON. Where the wire cannot be seen, a call is rebuilt
 * from these: its request is the messages that its node was given, and its response is what the graph streamed.
 */
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import type { Usage } from './billing.ts';
import type { CallReader, ContentPart, Message, ToolCall } from './call.ts';
import { readRequest } from './define-api.ts';
import { asCount, asObject, asObjects, asText, parseJson } from './json.ts';
import { type Answer, createResponseReader, emptyAnswer, type Fold } from './response-reader.ts';

const ROLES = new Map<string, Message['role']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['human', 'user'],
  ['user', 'user'],
  ['ai', 'assistant'],
  ['assistant', 'assistant'],
  ['AIMessageChunk', 'assistant'],
  ['tool', 'tool'],
]);

/** Blocks that say again what `tool_calls` does, or that are not sent back as text. */
const UNCOUNTED_BLOCK = /^(tool_use|tool_call|function_call|input_json|reasoning|thinking|redacted_thinking)/;

/** Undefined for what is no message, such as a `RemoveMessage`. */
export function roleOf(message: JsonObject): Message['role'] | undefined {
  return ROLES.get(asText(message.type) || asText(message.role));
}

export function messageText({ content }: JsonObject): string {
  if (!Array.isArray(content)) return asText(content);
  return content.map((block) => asText(isRecord(block) && isText(block) ? block.text : block)).join('');
}

export function toolCallsOf(message: JsonObject): ToolCall[] {
  return asObjects(message.tool_calls).map(({ id, name, args }) => ({
    id: asText(id),
    name: asText(name),
    arguments: args ?? {},
  }));
}

export function modelNameOf(message: JsonObject): string {
  const { model_name: name, model } = asObject(message.response_metadata);
  return asText(name) || asText(model);
}

function isText(block: JsonObject): boolean {
  return block.type === 'text' || block.type === 'text_delta';
}

function reasoningOf({ content, additional_kwargs: extra }: JsonObject): string {
  const { reasoning, reasoning_content: plain } = asObject(extra);
  const summaryOf = (holder: Json | undefined) => asObjects(asObject(holder).summary).map(({ text }) => asText(text));
  const blocks = asObjects(content).flatMap((block) => [
    asText(block.thinking ?? block.reasoning),
    ...summaryOf(block),
  ]);
  return blocks.join('') || asText(plain) || summaryOf(reasoning).join('');
}

function usageOf(message: JsonObject): Usage | null {
  const usage = asObject(message.usage_metadata);
  const [input, output] = [asCount(usage.input_tokens), asCount(usage.output_tokens)];
  if (!input && !output) return null;
  const details = asObject(usage.input_token_details);
  return {
    input: input ?? 0,
    cacheRead: asCount(details.cache_read) ?? 0,
    cacheWrite: asCount(details.cache_creation) ?? 0,
    output: output ?? 0,
    reasoning: asCount(asObject(usage.output_token_details).reasoning) ?? 0,
  };
}

/** A chunk's usage is what it adds, as when LangChain joins chunks. */
function addUsage(sum: Usage | null, more: Usage | null): Usage | null {
  if (!sum || !more) return sum ?? more;
  return {
    input: sum.input + more.input,
    cacheRead: sum.cacheRead + more.cacheRead,
    cacheWrite: sum.cacheWrite + more.cacheWrite,
    output: sum.output + more.output,
    reasoning: sum.reasoning + more.reasoning,
  };
}

function readMessage(message: JsonObject): Message[] {
  const role = roleOf(message);
  if (!role) return [];
  const text = messageText(message);
  const others = asObjects(message.content).filter(
    (block) => !isText(block) && !UNCOUNTED_BLOCK.test(asText(block.type)),
  );
  const content: ContentPart[] = [
    ...(text === '' ? [] : [{ type: 'text' as const, text }]),
    ...others.map(({ type }): ContentPart => ({ type: 'other', label: asText(type), value: null, opaque: true })),
  ];
  if (role === 'tool') {
    const result = { toolCallId: asText(message.tool_call_id), name: asText(message.name) || undefined, content };
    return [{ role, parts: [{ type: 'tool-result', ...result, isError: message.status === 'error' }] }];
  }
  const asked = toolCallsOf(message).map(
    (call): ContentPart => ({ type: 'tool-call', call, argumentsText: JSON.stringify(call.arguments) }),
  );
  return [{ role, parts: [...content, ...asked] }];
}

/** Takes `{ chunk }` for each streamed piece, then `{ message }` if the whole went into the state. */
class MessageFold implements Fold {
  private answer = emptyAnswer();
  private statesCache = false;
  private readonly asked = new Map<Json, { id: string; name: string; json: string }>();

  get hasOutput(): boolean {
    const { text, reasoning, toolCalls } = this.answer;
    return text !== '' || reasoning !== '' || toolCalls.length > 0 || this.asked.size > 0;
  }

  add({ chunk, message }: JsonObject): void {
    if (isRecord(message)) this.settle(message);
    else if (isRecord(chunk)) this.extend(chunk);
  }

  read(): Answer {
    const streamed = [...this.asked.values()].map(({ id, name, json }) => ({
      id,
      name,
      arguments: parseJson(json || '{}') ?? json,
    }));
    const cacheUnstated = this.answer.usage !== null && !this.statesCache;
    return { ...this.answer, cacheUnstated, toolCalls: [...this.answer.toolCalls, ...streamed] };
  }

  private settle(message: JsonObject): void {
    const streamed = this.answer;
    this.asked.clear();
    this.answer = emptyAnswer();
    this.extend({ ...message, tool_call_chunks: [] });
    this.answer.usage ??= streamed.usage;
    this.answer.reasoning ||= streamed.reasoning;
    this.answer.finish ??= 'stop';
  }

  private extend(chunk: JsonObject): void {
    const { answer } = this;
    this.statesCache ||= asCount(asObject(asObject(chunk.usage_metadata).input_token_details).cache_read) !== undefined;
    answer.id ??= asText(chunk.id) || undefined;
    answer.model ??= modelNameOf(chunk) || undefined;
    answer.text += messageText(chunk);
    answer.reasoning += reasoningOf(chunk);
    answer.usage = addUsage(answer.usage, usageOf(chunk));

    const { finish_reason: finish, stop_reason: stop } = asObject(chunk.response_metadata);
    const reason = asText(finish ?? stop);
    if (/^(length|max_tokens)$/i.test(reason)) answer.finish = 'length';
    else if (reason !== '' || answer.usage) answer.finish ??= 'stop';

    const pieces = asObjects(chunk.tool_call_chunks);
    if (pieces.length === 0) answer.toolCalls.push(...toolCallsOf(chunk));
    for (const { index, id, name, args } of pieces) {
      const key = index ?? id ?? null;
      const known = this.asked.get(key) ?? { id: '', name: '', json: '' };
      this.asked.set(key, {
        id: known.id || asText(id),
        name: known.name || asText(name),
        json: known.json + asText(args),
      });
    }
  }
}

export const LANGCHAIN: CallReader = {
  api: 'langchain-state',
  keptIn: 'the graph’s state',
  readRequest: (_, body) =>
    readRequest('langchain-state', '', body, ({ model, messages }) => ({
      model: asText(model),
      stream: true,
      system: [],
      tools: [],
      messages: asObjects(messages).flatMap(readMessage),
      held: { type: 'unlogged-head', id: '' },
      settings: {},
    })),
  readResponse: () => createResponseReader(new MessageFold()),
};
