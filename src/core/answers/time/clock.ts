/** The time in which a session was at work: not between two turns, held by the debugger, or dead after a crash. */
import { isBilled } from '../../accounting/bill/cost.ts';
import type { LogEvent } from '../../log/events.ts';
import { Memo } from '../../session/memo.ts';
import type { ExchangeRecord, GateRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { type Span, Stopwatch, subtract } from '../../session/spans.ts';
import { exchangeStretches, gapBetween, gateStretches, latestAt, type Stretch, toolStretches } from './stretches.ts';

export type Work = { stretches: Stretch[] } & (
  | { type: 'exchange'; record: ExchangeRecord }
  | { type: 'tool'; record: ToolRecord }
  | { type: 'gate'; record: GateRecord }
);

const known = new Memo<SessionIndex, { work: Work[]; clock: Stopwatch }>();
const knownPauses = new Memo<SessionIndex, Stopwatch>();

/** Its time is the sum of what its subagent did. */
export function isSubagentTool(work: Work): boolean {
  return work.type === 'tool' && Boolean(work.record.subLane?.calls.length);
}

export function hasTimes(index: SessionIndex): boolean {
  for (const exchange of index.exchanges.values()) if (!exchange.untimed && isBilled(exchange)) return true;
  return false;
}

/** On every branch, as the bill is. */
export function workOf(index: SessionIndex): { work: Work[]; clock: Stopwatch } {
  const measure = () => {
    const work: Work[] = [];
    for (const record of index.exchanges.values()) {
      // An image that a tool asks for is that tool's time.
      if (record.call || (record.purpose !== 'tool' && isBilled(record)))
        work.push({ type: 'exchange', record, stretches: exchangeStretches(index, record) });
    }
    for (const record of index.tools) work.push({ type: 'tool', record, stretches: toolStretches(index, record) });
    for (const record of index.gates.values())
      work.push({ type: 'gate', record, stretches: gateStretches(index, record) });
    // A subagent's tool lasts through a failed turn's wait to be resumed.
    const own = work.flatMap((each) => (index.hasAgentState && each.type === 'tool' ? [] : each.stretches));
    const busy = [...own, ...turnSpans(index), ...gapsInTurns(index)];
    return { work, clock: new Stopwatch(subtract(busy, [...pausesOf(index), ...outagesOf(index)])) };
  };
  return known.get(index, measure, index.events.length);
}

/** How much of a span the session spent in the debugger. */
export function pausedMs(index: SessionIndex, span: Span): number {
  return knownPauses.get(index, () => new Stopwatch(pausesOf(index)), index.events.length).during(span);
}

/** When the debugger held a call, and no other was under way. */
function pausesOf(index: SessionIndex): Span[] {
  if (index.eventsOf('debug.paused').length === 0) return [];
  const exchanges = [...index.exchanges.values()].filter(isBilled);
  const held = exchanges.flatMap(({ pauses = [] }) => pauses).map(([from, to = latestAt(index)]) => ({ from, to }));
  const underWay = exchanges.flatMap((exchange) => exchangeStretches(index, exchange));
  return subtract(held, underWay);
}

/** What a dead daemon had open is ended only by the next one, which may start days later. */
function outagesOf(index: SessionIndex): Span[] {
  const isSignOfLife = (event: LogEvent) => {
    if (event.kind === 'graph.task') return event.error === undefined;
    return 'outcome' in event ? event.outcome === 'ok' || event.outcome === 'complete' : event.turn !== undefined;
  };
  return index.eventsOf('turn.ended').flatMap(({ outcome, seq, at }) => {
    const last = outcome === 'cut' && index.events.findLast((event) => event.seq < seq && isSignOfLife(event));
    return last ? { from: last.at, to: at } : [];
  });
}

function turnSpans(index: SessionIndex): Span[] {
  // A coding agent's turn may lie idle for hours, until a job in the background wakes it.
  if (index.created?.agent !== undefined) return [];
  const resumes = Map.groupBy(index.eventsOf('turn.resumed'), ({ turn }) => turn);
  const ends = Map.groupBy(index.eventsOf('turn.ended'), ({ turn }) => turn);
  return [...index.turns.values()].flatMap(({ id, started, calls }) => {
    if (calls.length > 0 && calls.every(({ exchange }) => exchange.untimed)) return [];
    return [started, ...(resumes.get(id) ?? [])].map(({ at, seq }) => ({
      from: at,
      to: ends.get(id)?.find((end) => end.seq > seq)?.at ?? latestAt(index),
    }));
  });
}

/** Where no turns were logged, a program is known to be at work after it was asked for a tool, or has to try again. */
function gapsInTurns(index: SessionIndex): Span[] {
  if (index.hasAgentState) return [];
  return index.calls.flatMap((call) => {
    const { previous } = call;
    if (!previous?.exchange.end) return [];
    const goesOn = previous.tools.length > 0 || (previous.response.finish ?? 'error') === 'error';
    return (goesOn && gapBetween(index, previous, call)) || [];
  });
}
