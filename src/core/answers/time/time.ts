/** Where a session's time went. Each moment counts once, so the parts add up to the time on a wall clock. */
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { TIME_KINDS, type TimeKind } from '../../text/time.ts';
import { hasTimes, type Work, workOf } from './clock.ts';
import { type Span, Stopwatch } from '../../session/spans.ts';
import { toolStretches } from './stretches.ts';

/**
 * A moment in which several things go on belongs to the first of these. Tools are last, since one may only be waiting
 * for its subagent or for an answer to its question.
 */
const PRECEDENCE: TimeKind[] = ['streaming', 'waiting', 'model', 'approvals', 'tools'];
const SLOWEST = 5;
const TOGETHER_MS = 200;

export interface TimeSpent {
  totalMs: number;
  /** Only the kinds that took any time. */
  parts: { kind: TimeKind; ms: number }[];
  /** The longest calls, tools and gates. A call has the kind that most of it was. */
  slowest: { kind: TimeKind; ms: number; work: Work }[];
  /** Some of it is worked out from the gaps between messages. */
  inferred: boolean;
  /** Calls that have no times, and are in no part. */
  untimedCalls: number;
}

/** Null where the source kept no times. */
export function timeSpent(index: SessionIndex): TimeSpent | null {
  if (!hasTimes(index)) return null;
  const { work, clock } = workOf(index);
  const stretches = work.flatMap((each) => each.stretches);
  const byKind = Map.groupBy(stretches, ({ kind }) => kind);

  const spent = new Map<TimeKind, number>();
  const counted: Span[] = [];
  let countedMs = 0;
  for (const kind of PRECEDENCE) {
    for (const { from, to } of byKind.get(kind) ?? []) counted.push({ from: clock.read(from), to: clock.read(to) });
    const { totalMs } = new Stopwatch(counted);
    spent.set(kind, totalMs - countedMs);
    countedMs = totalMs;
  }
  spent.set('other', clock.totalMs - countedMs);

  return {
    totalMs: clock.totalMs,
    parts: TIME_KINDS.map((kind) => ({ kind, ms: spent.get(kind) ?? 0 })).filter(({ ms }) => ms > 0),
    slowest: slowestOf(index, work, clock),
    inferred: stretches.some(({ inferred }) => inferred),
    untimedCalls: index.calls.filter(({ exchange }) => exchange.untimed).length,
  };
}

/** Where times are inferred, tools that one answer asks for and whose results come back together are timed only as one. */
export function timedWith(index: SessionIndex, tool: ToolRecord): ToolRecord[] {
  const endOf = (each: ToolRecord) => toolStretches(index, each).find(({ inferred }) => inferred)?.to ?? Number.NaN;
  return (
    tool.call?.tools.filter((other) => other === tool || Math.abs(endOf(other) - endOf(tool)) < TOGETHER_MS) ?? [tool]
  );
}

function slowestOf(index: SessionIndex, all: Work[], clock: Stopwatch): TimeSpent['slowest'] {
  // A subagent's own steps are listed in its place.
  const standsAlone = (tool: ToolRecord) => {
    const together = timedWith(index, tool);
    return together[0] === tool && !together.some(({ subLane }) => subLane?.calls.length);
  };
  return all
    .filter((work) => work.type !== 'tool' || standsAlone(work.record))
    .map((work) => ({ work, ms: sumOf(work.stretches, (each) => clock.during(each)) }))
    .filter(({ ms }) => ms > 0)
    .sort((a, b) => b.ms - a.ms)
    .slice(0, SLOWEST)
    .map(({ work, ms }) => {
      const longest = work.stretches.reduce((a, b) => (clock.during(b) > clock.during(a) ? b : a));
      return { kind: longest.kind, ms, work };
    });
}
