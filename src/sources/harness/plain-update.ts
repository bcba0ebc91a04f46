import { AIMessage, BaseMessage, ToolMessage } from '@langchain/core/messages';
import { isRecord } from '../../core/log/json-scan.ts';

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

function plainMessage(message: BaseMessage): PlainMessage {
  const plain: PlainMessage = { type: message.type, id: message.id, text: message.text };
  if (AIMessage.isInstance(message) && message.tool_calls?.length) {
    plain.toolCalls = message.tool_calls.map(({ id, name, args }) => ({ id, name, args }));
  }
  if (!ToolMessage.isInstance(message)) return plain;
  return { ...plain, toolCallId: message.tool_call_id, name: message.name, status: message.status };
}

function messagesIn(value: unknown): BaseMessage[] {
  return Array.isArray(value) ? value.filter((message) => BaseMessage.isInstance(message)) : [];
}

/** A node may write to a channel several times. Lists are joined, records merged, and otherwise the last one counts. */
function combine(key: string, writes: unknown[], input: unknown): unknown {
  if (key === 'messages') {
    // A middleware's hook hands back the whole conversation, which would make the log grow with its square.
    const known = new Set(messagesIn(isRecord(input) ? input.messages : []).map(({ id }) => id));
    const messages = messagesIn(writes.flat()).filter(({ id, type }) => type !== 'remove' && !(id && known.has(id)));
    return messages.length > 0 ? messages.map(plainMessage) : undefined;
  }
  if (!writes.every(isRecord)) return writes.at(-1);
  const merged = Object.fromEntries(writes.flatMap((write) => Object.entries(write)));
  const isPatch = ['files', 'assets', 'sources'].includes(key);
  return isPatch && Object.keys(merged).length === 0 ? undefined : merged;
}

/** Takes a task's result, where LangGraph wraps repeated writes to one channel in `$writes`. */
export function plainUpdate(result: unknown, input?: unknown): PlainUpdate {
  const update: PlainUpdate = {};
  for (const [key, value] of Object.entries(isRecord(result) ? result : {})) {
    const writes = isRecord(value) && Array.isArray(value.$writes) ? value.$writes : [value];
    const combined = combine(key, writes, input);
    if (combined !== undefined && key !== 'jumpTo') update[key] = combined;
  }
  return update;
}
