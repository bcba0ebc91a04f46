/** Traffic seen only on the wire has no turns, so they are found in what each request adds to its conversation. */
import { lastPromptOf, type Prompt, promptKeyOf } from './prompts.ts';
import type { CallRecord } from './records.ts';
import type { SessionIndex } from './session-index.ts';

const turns = new WeakMap<CallRecord, string>();

/** The id of the logged turn, or else of one that is named for the call that opened it. */
export function turnOf(index: SessionIndex, call: CallRecord): string {
  const known = (each: CallRecord) => each.turn ?? turns.get(each);
  const passed: CallRecord[] = [];
  let first = call;
  while (known(first) === undefined && first.previous && !opensTurn(index, first)) {
    passed.push(first);
    first = first.previous;
  }
  const turn = known(first) ?? `seq-${first.seq}`;
  for (const each of passed) turns.set(each, turn);
  return turn;
}

/** The prompt that this call is the first to carry. Its earlier messages are counted only in a conversation's first call. */
export function openingOf(index: SessionIndex, call: CallRecord): Prompt | undefined {
  if (!opensTurn(index, call)) return undefined;
  const prompt = lastPromptOf(index.requestOf(call));
  return call.previous ? { ...prompt, earlierMessages: 0 } : prompt;
}

function opensTurn(index: SessionIndex, call: CallRecord): boolean {
  const { previous } = call;
  if (!previous) return true;
  const keyOf = (each: CallRecord) => each.wire?.promptKey ?? promptKeyOf(index.requestOf(each));
  const key = keyOf(call);
  if (key === '' || call.wire?.chore === 'summary') return false;
  const { finish, toolCalls } = previous.response;
  // The model was at work and none of its answers is left, so a summary has taken the place of its results.
  if (toolCalls.length > 0 && (key.startsWith('0 ') || call.wire?.summary)) return false;
  return key !== keyOf(previous) || (finish !== undefined && finish !== 'error');
}
