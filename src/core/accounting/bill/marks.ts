/** What the debugger or a replay did to a call, and the time that the debugger took from a run. */
import type { ExchangeRecord } from '../../session/records.ts';
import { Stopwatch } from '../../session/spans.ts';
import type { CallMarks, RunMarks } from '../../text/marks.ts';
import { type Charge, sumCharges } from './cost.ts';

const LISTED_CALLS = 6;

export type ShownState = Charge['state'] | 'paused' | 'unsent';

/** Undefined for an ordinary call. */
export function marksOf(exchange: ExchangeRecord): CallMarks | undefined {
  const { paused, requestEdit, answerEdit, unsent, end, http } = exchange;
  const marks: CallMarks = {
    ...(paused && { paused: paused.side }),
    ...(requestEdit && { request: requestEdit.kept ? 'kept' : 'edited' }),
    ...(answerEdit && { answer: http?.status === 200 ? 'edited' : 'written' }),
    ...(unsent && end && { unsent }),
    ...(isReplayed(exchange) && { replayed: true }),
  };
  return Object.keys(marks).length > 0 ? marks : undefined;
}

export function isEdited({ requestEdit, answerEdit }: ExchangeRecord): boolean {
  return (requestEdit ?? answerEdit) !== undefined;
}

/** By a proxy. A replay of our own agent says so once, for all of its calls. */
function isReplayed({ replayed, http, laneInferred, turn, answerEdit }: ExchangeRecord): boolean {
  return replayed === true && laneInferred && turn === undefined && (http?.status ?? answerEdit) !== undefined;
}

/** A call that the debugger holds is not running, and one that it never let go was not refused. */
export function shownStateOf({ state, exchange }: Charge): ShownState {
  if (exchange.paused) return 'paused';
  return state === 'refused' && exchange.unsent ? 'unsent' : state;
}

/** Also the provider's error that a written answer took the place of. */
export function errorOf({ call, answerEdit, end }: ExchangeRecord): string | undefined {
  return (answerEdit?.original ?? call?.response)?.error ?? end?.error;
}

export function runMarksOf(charges: readonly Charge[]): RunMarks {
  const numbersOf = (test: (exchange: ExchangeRecord) => unknown) =>
    charges.flatMap(({ exchange }) => (exchange.call && test(exchange) ? exchange.call.number : []));
  const edited = numbersOf(isEdited);
  const live = charges.filter(({ exchange }) => !isReplayed(exchange));
  return {
    editedCalls: edited.slice(0, LISTED_CALLS),
    editedCount: edited.length,
    pausedCalls: numbersOf(({ paused }) => paused).slice(0, LISTED_CALLS),
    replayedCount: charges.length - live.length,
    liveUsd: sumCharges(live).usd,
  };
}

/** From the first request to `until`, less the time in which one of them was paused and none was under way. */
export function activeMs(exchanges: readonly ExchangeRecord[], until: number): number {
  const pauses = exchanges.flatMap((exchange) => exchange.pauses ?? []);
  if (pauses.length === 0) return until - Math.min(until, exchanges[0]?.at ?? until);
  const from = exchanges[0]?.pauses?.[0]?.[0] ?? Infinity;
  const start = exchanges.reduce((first, { at }) => Math.min(first, at), from);
  const running = exchanges.flatMap(({ at, end, unsent }): Span[] => (unsent ? [] : [[at, end?.at]]));
  return Math.max(0, until - start - coveredMs([...pauses, ...running], until) + coveredMs(running, until));
}

type Span = readonly [from: number, to?: number | undefined];

function coveredMs(spans: Span[], until: number): number {
  return new Stopwatch(spans.map(([from, to = until]) => ({ from, to }))).read(until);
}
