/** Calls that a program makes beside its agent's conversation. */
import type { CallRecord } from './records.ts';
import type { SessionIndex } from './session-index.ts';

/** What the call is for, such as `title`, or undefined for a step of an agent's own conversation. */
export function sideCallOf(index: SessionIndex, call: CallRecord): string | undefined {
  if (call.exchange.purpose) return call.exchange.purpose;
  const lane = index.lanes.get(call.lane);
  const isAlone = call.exchange.laneInferred && lane?.calls.length === 1 && !lane.parent && lane.id !== 'main';
  return isAlone && index.requestOf(call).tools.length === 0 ? 'other' : undefined;
}
