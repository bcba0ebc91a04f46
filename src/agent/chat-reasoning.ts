/**
 * Chat Completions has no place for reasoning, so servers add their own, and refuse a conversation with tool calls
 * unless it comes back: `reasoning_content` (Kimi, DeepSeek), `reasoning_details` (OpenRouter) and `extra_content`
 * (Gemini). The stock client drops all three.
 */
import { AIMessage, type BaseMessage } from '@langchain/core/messages';
import type { OpenAIClient } from '@langchain/openai';

type Chunk = OpenAIClient.ChatCompletionChunk;
type Detail = Record<string, unknown>;

interface Fields {
  reasoning_content?: string;
  reasoning_details?: Detail[];
  extra_content?: unknown;
}

interface Reasoning {
  fields: Fields;
  /** The `extra_content` of each tool call, in order. */
  calls: unknown[];
}

/** Names the reasoning in a stream's last delta and in the message. It is JSON text, which merging chunks leaves alone. */
export const REASONING_KEY = 'returned_reasoning';

/** A block of text or of summary is streamed in pieces, and its signature holds only for the whole. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const key = piece.type === 'reasoning.text' ? 'text' : piece.type === 'reasoning.summary' ? 'summary' : undefined;
  if (!key || !last || last.type !== piece.type || last.index !== piece.index) {
    details.push({ ...piece });
    return;
  }
  const text = [last[key], piece[key]].filter((part) => typeof part === 'string').join('');
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [key]: text });
}

/** Ends the stream with one more chunk, which holds all of its reasoning. Tool calls must already have their indexes. */
export async function* withReasoning(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
  const fields: Fields = {};
  const calls: unknown[] = [];
  let last: Chunk | undefined;
  for await (const chunk of chunks) {
    const delta = chunk.choices?.[0]?.delta as (Chunk['choices'][0]['delta'] & Fields) | undefined;
    if (typeof delta?.reasoning_content === 'string') {
      fields.reasoning_content = (fields.reasoning_content ?? '') + delta.reasoning_content;
    }
    if (Array.isArray(delta?.reasoning_details)) {
      for (const piece of delta.reasoning_details) addDetail((fields.reasoning_details ??= []), piece);
    }
    if (delta?.extra_content) fields.extra_content = delta.extra_content;
    for (const call of delta?.tool_calls ?? []) if ('extra_content' in call) calls[call.index] = call.extra_content;
    last = chunk;
    yield chunk;
  }
  if (!last || Object.keys(fields).length + calls.length === 0) return;
  const delta = { content: '', [REASONING_KEY]: JSON.stringify({ fields, calls } satisfies Reasoning) };
  yield { ...last, usage: null, choices: [{ index: 0, finish_reason: null, delta }] };
}

/** Puts each reply's reasoning into the message that the stock client made of it. */
export function returnReasoning(
  sent: OpenAIClient.ChatCompletionMessageParam[],
  conversation: BaseMessage[],
): OpenAIClient.ChatCompletionMessageParam[] {
  const replies = conversation.filter((message) => AIMessage.isInstance(message)).values();
  return sent.map((message) => {
    if (message.role !== 'assistant') return message;
    const kept = replies.next().value?.additional_kwargs[REASONING_KEY];
    if (typeof kept !== 'string') return message;
    const { fields, calls } = JSON.parse(kept) as Reasoning;
    const toolCalls = message.tool_calls?.map((call, index) => ({ ...call, extra_content: calls[index] ?? undefined }));
    return { ...message, ...fields, tool_calls: toolCalls };
  });
}
