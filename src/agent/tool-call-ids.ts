/**
 * Some Chat Completions servers give a tool call no id, or give parallel calls one index or none. The stock client drops
 * the first kind and merges the second, so each call is given what it lacks.
 */
import type { OpenAIClient } from '@langchain/openai';
import { sha256 } from './hash.ts';

type Chunk = OpenAIClient.ChatCompletionChunk;
type Piece = OpenAIClient.ChatCompletionChunk.Choice.Delta.ToolCall;

interface OpenCall {
  /** As the server sent them. */
  index: number | undefined;
  id: string | undefined;
  isNamed: boolean;
  argumentsText: string;
}

/** An id is made from the conversation, so that a replay comes to the same one. */
export async function* withToolCallIds(chunks: AsyncIterable<Chunk>, conversation: unknown): AsyncGenerator<Chunk> {
  const calls: OpenCall[] = [];
  let last: Chunk | undefined;
  for await (const chunk of chunks) {
    const delta = chunk.choices?.[0]?.delta;
    if (Array.isArray(delta?.tool_calls)) delta.tool_calls = delta.tool_calls.map((piece) => place(calls, piece));
    last = chunk;
    yield chunk;
  }

  // Only now, because a server may send the id after the name.
  const idOf = (index: number) => `call_${sha256(JSON.stringify([conversation, index])).slice(0, 24)}`;
  const ids = calls.flatMap(({ id }, index) => (id ? [] : { index, id: idOf(index) }));
  if (!last || ids.length === 0) return;
  yield { ...last, usage: null, choices: [{ index: 0, finish_reason: null, delta: { tool_calls: ids } }] };
}

function place(calls: OpenCall[], piece: Piece): Piece {
  const call = findContinued(calls, piece) ?? { index: piece.index, id: undefined, isNamed: false, argumentsText: '' };
  if (!calls.includes(call)) calls.push(call);
  const newId = (!call.id && piece.id) || undefined;
  call.id ??= newId;
  call.isNamed ||= Boolean(piece.function?.name);
  call.argumentsText += piece.function?.arguments ?? '';
  return { ...piece, index: calls.indexOf(call), id: newId };
}

function findContinued(calls: OpenCall[], { index, id, function: target }: Piece): OpenCall | undefined {
  const candidates = calls.filter((call) => typeof index !== 'number' || call.index === index);
  const sameId = id && candidates.findLast((call) => call.id === id);
  if (sameId) return sameId;
  const call = candidates.at(-1);
  if (!call?.isNamed || !target?.name) return call;
  return (id && call.id) || (target.arguments && isJson(call.argumentsText)) ? undefined : call;
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
