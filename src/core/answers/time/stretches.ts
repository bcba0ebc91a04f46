/** When each call, tool and gate was at work, as far as its source shows. What is not known gets no stretch. */
import { isBilled } from '../../accounting/bill/cost.ts';
import type { CallRecord, ExchangeRecord, GateRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { turnOf } from '../../session/wire-turns.ts';
import type { TimeKind } from '../../text/time.ts';
import type { Span } from '../../session/spans.ts';

export interface Stretch extends Span {
  kind: TimeKind;
  /** It was not timed itself, but lies between two messages that were. */
  inferred?: boolean;
  /** It has not ended, so `to` is only the log's latest time. */
  running?: boolean;
}

/** The core has no clock of its own, so whatever still runs has run until the last event. */
export function latestAt({ events }: SessionIndex): number {
  return events.at(-1)?.at ?? 0;
}

function stretch(index: SessionIndex, kind: TimeKind, from: number, to?: number, inferred?: boolean): Stretch {
  return { kind, from, to: Math.max(from, to ?? latestAt(index)), inferred, running: to === undefined };
}

export function exchangeStretches(index: SessionIndex, exchange: ExchangeRecord): Stretch[] {
  const { at, end, call, http } = exchange;
  if (exchange.untimed || exchange.unsent) return [];
  if (!call && exchange.purpose === 'tool') return [stretch(index, 'tools', at, end?.at)];
  if (!call) return [stretch(index, isBilled(exchange) ? 'model' : 'other', at, end?.at)];
  if (call.firstTokenMs === undefined) {
    const isUnanswered = end?.outcome !== 'complete' || (http?.status ?? 0) >= 400;
    // A coding agent logs when an answer came, but not when its request left.
    return [stretch(index, isUnanswered ? 'waiting' : 'model', at, end?.at, call.reader.isAgentLog)];
  }
  if (end && !call.cameInPieces) return [stretch(index, 'model', at, end.at)];
  const waiting = stretch(index, 'waiting', at, Math.min(at + call.firstTokenMs, end?.at ?? Infinity));
  return [waiting, stretch(index, 'streaming', waiting.to, end?.at)];
}

export function toolStretches(index: SessionIndex, tool: ToolRecord): Stretch[] {
  const { call, started, ended, carried, subLane } = tool;
  if (call?.exchange.untimed) return [];
  if (started) {
    if (!ended && index.turns.get(tool.turn ?? '')?.end) return [];
    // A tool is started again after each gate of its subagent.
    const from = Math.min(started.at, subLane?.calls[0]?.at ?? Infinity);
    const inferred = index.created?.agent !== undefined || undefined;
    // It ran while its answer was still coming, or the log wrote both at once.
    if (inferred && ended && ended.at <= from) return [];
    return [stretch(index, 'tools', from, ended?.at, inferred)];
  }
  // Our own agent logs every start, so this one never ran.
  if (index.hasAgentState || !call) return [];
  // Its result waited for the subagent that was started beside it, so the gap says nothing of it.
  if (carried && !subLane && call.tools.some((other) => other.subLane)) return [];
  const gap = carried ? gapBetween(index, call, carried.call) : ended && { from: answeredAt(call), to: ended.at };
  return gap && gap.to > gap.from ? [stretch(index, 'tools', gap.from, gap.to, true)] : [];
}

export function gateStretches(index: SessionIndex, { at, decided, lapsed, turn }: GateRecord): Stretch[] {
  const lapsedAt = lapsed
    ? index.eventsOf('turn.ended').find((end) => end.turn === turn && end.at >= at)?.at
    : undefined;
  return [stretch(index, 'approvals', at, decided?.at ?? lapsedAt)];
}

/** From an answer to a later request of the same turn. Before a new turn, the time was a person's. */
export function gapBetween(index: SessionIndex, earlier: CallRecord, later: CallRecord): Span | undefined {
  if (earlier.exchange.untimed || later.exchange.untimed) return undefined;
  if (turnOf(index, earlier) !== turnOf(index, later)) return undefined;
  // The request's own time moves to when the debugger let it go.
  return { from: answeredAt(earlier), to: index.events[later.seq - 1]?.at ?? later.at };
}

/** When the program had the answer, which the debugger may have held. */
function answeredAt({ exchange }: CallRecord): number {
  return Math.max(exchange.end?.at ?? exchange.at, exchange.pauses?.at(-1)?.[1] ?? 0);
}
