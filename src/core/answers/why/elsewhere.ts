/** The verdict on a phrase that no call of the agent's own ever had. */
import { piecesOf } from '../../accounting/rows/layouts.ts';
import { laneLabels } from '../../session/lanes.ts';
import type { CallRecord, LaneRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { type SideCall, sideCallOf } from '../../session/side-calls.ts';
import { struckTextOf } from '../../session/struck.ts';
import { plural } from '../../text/format.ts';
import { hidesMessages } from './removal.ts';
import type { Sightings } from './sightings.ts';
import type { Verdict } from './views.ts';

export const SIDE_CALLS: Record<SideCall, string> = {
  title: 'a side call for a title',
  guard: 'a side call to a guard',
  summary: 'a side call for a summary',
  other: 'a side call',
  tool: 'a call that a tool made',
  embedding: 'a request for embeddings',
};

export function elsewhere(seen: Sightings, own: CallRecord[]): Verdict {
  const holders = seen.index.calls.filter((call) => seen.holds(call));
  const current = holders.filter((call) => seen.index.branches.includes(call));
  return (
    inSubagent(seen, current, own) ??
    inWholeResult(seen, own) ??
    onOtherBranch(seen.index, holders, own) ??
    never(seen.index, current, own)
  );
}

function inSubagent(seen: Sightings, holders: CallRecord[], own: CallRecord[]): Verdict | undefined {
  const { index } = seen;
  const holder = holders.findLast((call) => index.lanes.get(call.lane)?.parent && !sideCallOf(index, call));
  const lane = holder && index.lanes.get(holder.lane);
  if (!holder || !lane) return undefined;
  const name = `the subagent “${laneLabels(index).get(lane.id)}”`;
  const last = lane.calls.findLast((call) => !sideCallOf(index, call));
  if (holder === last && (own.length === 0 || isAtWork(index, lane))) {
    return {
      verdict: 'present',
      lostAt: null,
      cause: null,
      text: `Only ${name} has it, in call ${holder.number}, and it has not reported yet.`,
    };
  }
  const lostAt = own.find((call) => call.seq > (last ?? holder).seq)?.number ?? null;
  const wasReported = holder === last && lane.parent?.depth === 0 && seen.find(holder.response.text) !== undefined;
  const when = lostAt === null ? '' : ` in call ${lostAt}`;
  if (wasReported && lane.tool && lostAt !== null) {
    return {
      verdict: 'lost',
      lostAt,
      cause: 'eviction',
      text: `It was in the report of ${name}, but your agent got only part of that report${when}.`,
    };
  }
  return {
    verdict: 'lost',
    lostAt,
    cause: 'boundary',
    text: `It stayed in ${name}. Your agent got only a report${when}, and that does not hold it.`,
  };
}

function isAtWork(index: SessionIndex, { tool }: LaneRecord): boolean {
  if (!tool || tool.ended || tool.carried) return false;
  return !index.turns.get(tool.turn ?? '')?.end;
}

/** A harness or a trace keeps what a tool returned, which may be more than the model was sent. */
function inWholeResult(seen: Sightings, own: CallRecord[]): Verdict | undefined {
  const { index } = seen;
  const holds = ({ ended }: ToolRecord) => ended && seen.inText(ended.result.hash, () => index.readText(ended.result));
  const tool = index.tools.findLast((each) => index.branches.includes(each) && holds(each));
  if (!tool) return undefined;
  const isNext = (call: CallRecord) =>
    call.seq > (tool.ended?.seq ?? 0) && !sideCallOf(index, call) && index.branches.includes(call);
  const next = index.lanes.get(tool.lane)?.calls.find(isNext);
  const verdict = { verdict: 'never', lostAt: null } as const;
  if (!next)
    return { ...verdict, cause: null, text: `It is in the result of ${tool.name}, which no call has carried.` };
  if (own.length === 0 || hidesMessages(index, next)) return undefined;
  const wasSent = piecesOf(index, next).some(
    ({ band, toolCallId, toolName }) => band === 'results' && (toolCallId === tool.id || toolName === tool.name),
  );
  const text = wasSent
    ? `It was in the output of ${tool.name}, but the model got only part of that in call ${next.number}. The phrase was in the part that your agent cut.`
    : `It was in the output of ${tool.name}, but not in what call ${next.number} was seen to send.`;
  return { ...verdict, cause: wasSent ? 'eviction' : null, text };
}

function onOtherBranch(index: SessionIndex, holders: CallRecord[], own: CallRecord[]): Verdict | undefined {
  const left = holders.findLast((call) => !index.branches.includes(call));
  if (!left) return undefined;
  const lostAt = own.find((call) => call.seq > left.seq)?.number ?? null;
  return {
    verdict: 'lost',
    lostAt,
    cause: 'rewind',
    text: `The session was rewound. Call ${left.number} had it, on a branch that was left behind.`,
  };
}

function never(index: SessionIndex, sideCalls: CallRecord[], own: CallRecord[]): Verdict {
  const [first] = sideCalls;
  const kind = SIDE_CALLS[(first && sideCallOf(index, first)) ?? 'other'];
  const isHidden = own.some((call) => hidesMessages(index, call));
  const more = sideCalls.length > 1 ? `, and ${plural(sideCalls.length - 1, 'more side call')}` : '';
  const found = first
    ? `Only call ${first.number} held it, which is ${kind}${more}.`
    : `It is in no request or answer of the ${plural(index.calls.length, 'call')}.`;
  const keptIn = own.find(({ reader }) => reader.isAgentLog)?.reader.keptIn;
  const caveat = isHidden
    ? ' Some of the history cannot be seen, so the model may have it.'
    : first
      ? ' The agent itself never had it.'
      : keptIn
        ? ` The system prompt and the tool schemas may not be in ${keptIn}.`
        : '';
  const struck =
    !first && struckTextOf(index) ? ' Text was struck from this copy, so the phrase may have been struck.' : '';
  return { verdict: 'never', lostAt: null, cause: isHidden || struck ? 'unseen' : null, text: found + struck + caveat };
}
