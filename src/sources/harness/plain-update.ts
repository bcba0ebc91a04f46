/** Reads a task's writes, whether they are LangChain's own objects or a server's JSON of them. */
import { asObject, asObjects, asText } from '../../core/calls/json.ts';
import { messageText, roleOf, toolCallsOf } from '../../core/calls/langchain.ts';
import type { Json, JsonObject } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';

const TYPES = { user: 'human', assistant: 'ai', tool: 'tool', system: 'system' };

/** A message in a `graph.update`. Its exact form, images and reasoning included, is in the request that carries it. */
export interface PlainMessage {
  /** LangChain's: `human`, `ai`, `tool` or `system`. */
  type: string;
  id?: string;
  text: string;
  toolCalls?: { id?: string; name: string; args: unknown }[];
  toolCallId?: string;
  name?: string;
  status?: string;
}

export type PlainUpdate = Record<string, unknown> & { messages?: PlainMessage[] };

function plainMessage(message: JsonObject): PlainMessage {
  const optional = (field: string) => asText(message[field]) || undefined;
  const type = TYPES[roleOf(message) ?? 'user'];
  const plain: PlainMessage = { type, id: optional('id'), text: messageText(message) };
  const toolCalls = toolCallsOf(message).map(({ id, name, arguments: args }) => ({ id, name, args }));
  if (type !== 'tool') return toolCalls.length > 0 ? { ...plain, toolCalls } : plain;
  return { ...plain, toolCallId: asText(message.tool_call_id), name: optional('name'), status: optional('status') };
}

/** LangGraph wraps repeated writes to one channel in `$writes`. */
export function eachWrite(value: Json | undefined): Json[] {
  return isRecord(value) && Array.isArray(value.$writes) ? value.$writes : [value ?? null];
}

/** A middleware's hook hands back the whole conversation, which would make the log grow with its square. */
export function newMessages(writes: JsonObject, state: JsonObject): JsonObject[] {
  const known = new Set(asObjects(state.messages).map(({ id }) => id));
  return eachWrite(writes.messages)
    .flatMap((write) => asObjects(write))
    .filter((message) => roleOf(message) !== undefined && !(message.id && known.has(message.id)));
}

/** Of several writes to a channel, records are merged, and otherwise the last one counts. */
function combine(key: string, writes: Json[]): unknown {
  if (!writes.every(isRecord)) return writes.at(-1);
  const merged = Object.fromEntries(writes.flatMap((write) => Object.entries(asObject(write))));
  const isPatch = ['files', 'assets', 'sources'].includes(key);
  return isPatch && Object.keys(merged).length === 0 ? undefined : merged;
}

export function plainUpdate(result: unknown, input?: unknown): PlainUpdate {
  const writes = asObject(result as Json);
  const messages = newMessages(writes, asObject(input as Json)).map(plainMessage);
  const update: PlainUpdate = {};
  for (const [key, value] of Object.entries(writes)) {
    if (value === undefined || key === 'jumpTo') continue;
    const combined = key !== 'messages' ? combine(key, eachWrite(value)) : messages.length > 0 ? messages : undefined;
    if (combined !== undefined) update[key] = combined;
  }
  return update;
}
