/** The agent's own calls, without its side calls and subagents, sorted into conversations. */
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { sideCallOf, stepBefore } from '../../session/side-calls.ts';

/** On the current branch, in order. */
export function ownCallsOf(index: SessionIndex): CallRecord[] {
  return index.calls.filter(
    (call) => !index.lanes.get(call.lane)?.parent && index.branches.includes(call) && !sideCallOf(index, call),
  );
}

/** A handoff stays in its conversation, and a fork begins another. */
export function conversationsOf(index: SessionIndex, own: CallRecord[]): CallRecord[][] {
  const byCall = new Map<CallRecord | undefined, CallRecord[]>();
  for (const call of own) {
    const step = stepBefore(index, call);
    const calls = (step?.lane === call.lane || call.wire?.takesOver ? byCall.get(step) : undefined) ?? [];
    calls.push(call);
    byCall.set(call, calls);
  }
  return [...new Set(byCall.values())];
}

/**
 * Whether a conversation is one of several that a program holds at once, as a server does. Where none overlap and all
 * are one user's, each took the place of the one before it.
 */
export function isOneOfSeveral(conversation: CallRecord[], all: CallRecord[][]): boolean {
  const promptOf = ([first]: CallRecord[]) => first?.wire?.speaker.prompt;
  const endOf = (calls: CallRecord[]) => calls.at(-1)?.exchange.end?.seq ?? calls.at(-1)?.seq ?? 0;
  const startOf = ([first]: CallRecord[]) => first?.seq ?? 0;
  const alike = all.filter((each) => promptOf(each) === promptOf(conversation));
  if (new Set(alike.map(([first]) => first?.wire?.user || undefined)).size > 1) return true;
  if (alike.some((each, at) => at > 0 && startOf(each) < endOf(alike[at - 1] ?? []))) return true;
  // Another agent's conversation that lies wholly inside this one, or around it, may be its helper's or its caller's.
  const [start, end] = [startOf(conversation), endOf(conversation)];
  return all.some((other) => startOf(other) > start && startOf(other) < end && endOf(other) > end);
}
