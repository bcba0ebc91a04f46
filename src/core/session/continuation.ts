import type { CallRequest } from '../calls/call.ts';
import { endsOf, isDistinct, keysOfAnswer, type Outline } from './outline.ts';
import type { CallRecord } from './records.ts';

/** A call that no other has continued yet. */
export interface Tail {
  call: CallRecord;
  outline: Outline;
  /** The keys of every answer before it in its conversation. */
  answers: Set<string>;
  /** The keys of its own answer, once that has ended. */
  answer?: string[];
  /** What a request has of that answer if it quotes it, once one was looked for. */
  quotes?: string[];
  /** It was taken for a side call, though it repeats a conversation. */
  isAside?: boolean;
}

/** How surely a request continues a tail; 0 where it does not. A side call is continued only by one that has its answer. */
export function continuationScore(tail: Tail, outline: Outline, isSideCall: boolean): number {
  const { call, outline: earlier, answers, answer, isAside } = tail;
  if (outline.heldId !== undefined && outline.heldId === earlier.heldId) return Infinity;
  const isSameAgent = outline.sender.agent !== undefined && earlier.persona === outline.persona;
  const isSameHolder = outline.heldId === earlier.heldId;
  if (isSameHolder && isSameRequest(earlier, outline)) {
    // While the first is in flight, or once it has succeeded, the same request is a twin's and not a retry.
    if (hasFailed(call)) return earlier.persona === outline.persona || earlier.system === outline.system ? 10 : 0;
    if (isAside || isSideCall) return 0;
    const isRedone = call.previous !== undefined || (earlier.system !== outline.system && isTwin(earlier, outline));
    return call.exchange.end && (isSameAgent || isRedone) ? 0.5 : 0;
  }

  const shared = [...earlier.keys].filter((key) => outline.keys.has(key));
  const echoed = (answer ?? keysOfAnswer(call.response)).filter((key) => outline.keys.has(key));
  if (isSideCall && echoed.length === 0) return 0;
  const fresh = echoed.filter((key) => !earlier.keys.has(key));
  const holdsEnd = shared.length > 0 && shared.at(-1) === [...earlier.keys].at(-1);
  const grew = outline.messageCount > earlier.messageCount;

  const isSure = fresh.some(isDistinct);
  if (outline.heldId !== undefined && !isSure) return 0;
  const repliesToIt = fresh.some((key) => outline.answerKeys.has(key));
  if (isAside && (!repliesToIt || earlier.persona !== outline.persona)) return 0;
  const follows = echoed.length > 0 && holdsEnd;
  const isRelated =
    isSure ||
    follows ||
    isSameAgent ||
    (holdsEnd && grew && (shared.length === earlier.keys.size || shared.length > 2)) ||
    (earlier.persona === outline.persona && repliesToIt) ||
    // Examples that every run opens with are assistant turns too, but no model gave them here.
    shared.some((key) => answers.has(key) || (key.startsWith('id:') && isDistinct(key) && grew));
  if (!isRelated) return 0;
  return (
    1 + Number(isSure) * 4 + Number(repliesToIt) * 2 + Number(follows) + shared.length / Math.max(1, earlier.keys.size)
  );
}

export function hasOnlyGrown(earlier: Outline, later: Outline, { messages }: CallRequest): boolean {
  return later.heldId !== undefined || (!earlier.heldId && earlier.ends === endsOf(messages, earlier.messageCount));
}

export function isSameRequest(a: Outline, b: Outline): boolean {
  return (
    a.messageCount === b.messageCount && a.keys.size === b.keys.size && [...a.keys].every((key) => b.keys.has(key))
  );
}

/** The same messages to the same program, whatever its clock says. */
export function isTwin(a: Outline, b: Outline): boolean {
  return isSameRequest(a, b) && a.persona === b.persona && a.timeless === b.timeless;
}

export function hasFailed({ exchange, response }: CallRecord): boolean {
  if (!exchange.end) return false;
  return (
    response.error !== undefined ||
    (response.text === '' && response.toolCalls.length === 0 && !response.usage) ||
    (exchange.end.outcome !== 'complete' && response.finish === undefined)
  );
}

/** The latest of those with the highest score above zero. */
export function highest(tails: Tail[], scoreOf: (tail: Tail) => number): Tail | undefined {
  let best: Tail | undefined;
  let bestScore = 0;
  for (const tail of tails) {
    const score = scoreOf(tail);
    if (score > 0 && score >= bestScore) [best, bestScore] = [tail, score];
  }
  return best;
}
