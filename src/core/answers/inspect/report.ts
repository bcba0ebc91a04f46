/** What `inspect` answers, on the command line and over MCP. Programs read it, so fields are added and never changed. */
import { chargesOf, sumCharges } from '../../accounting/bill/cost.ts';
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { errorOf, marksOf, runMarksOf } from '../../accounting/bill/marks.ts';
import { cacheBreakOf } from '../../accounting/cache/cache-break.ts';
import { modelOf, priceOf } from '../../accounting/prices/prices.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import { type BlobReader, endsExchange, type LogEvent } from '../../log/events.ts';
import type { PriceOverrides } from '../../log/price-overrides.ts';
import { laneLabels } from '../../session/lanes.ts';
import type { CallRecord } from '../../session/records.ts';
import { SessionIndex } from '../../session/session-index.ts';
import type { Evidence, Finding } from '../findings/finding.ts';
import { runOf } from '../what-if/run.ts';

/** How much of every call an answer needs. The last two both take in the rows. */
export type Reach = 'bill' | 'rows' | 'findings' | 'simulation';

/** Works each call out while the index still holds its request and rows, so that neither is made twice. */
export function indexForInspection(
  log: { events: LogEvent[]; readBlob: BlobReader },
  prices?: PriceOverrides,
  reach: Reach = 'findings',
): SessionIndex {
  if (reach === 'bill') return SessionIndex.of(log, prices);
  const index = new SessionIndex(log.readBlob, prices);
  for (const event of log.events) {
    index.apply(event);
    const call = index.calls.at(-1);
    // A kept edit follows its request at once, and would have it laid out again.
    const isSettled =
      call?.seq === event.seq ? log.events[event.seq]?.kind !== 'debug.edited' : event.kind === 'debug.edited';
    if (call && isSettled) layoutOf(index, call);
    if (reach === 'rows' || !endsExchange(event)) continue;
    lifetimesOf(index);
    const ended = index.exchanges.get(event.exchange)?.call;
    if (reach === 'simulation') runOf(index);
    else if (ended) cacheBreakOf(index, ended);
  }
  return index;
}

export function summarizeCall(index: SessionIndex, call: CallRecord) {
  const { response, exchange } = call;
  const layout = layoutOf(index, call);
  const marks = marksOf(exchange);
  return {
    call: call.number,
    api: call.reader.api,
    model: modelOf(index, call),
    status: exchange.http?.status ?? null,
    lane: call.lane,
    laneLabel: laneLabels(index).get(call.lane) ?? call.lane,
    ...(marks && { marks }),
    usage: response.usage,
    estimate: layout.estimate,
    cost: exchange.unsent ? 0 : (priceOf(index, call)?.usd ?? null),
    text: response.text,
    toolCalls: response.toolCalls.map((tool) => ({ name: tool.name, arguments: tool.arguments })),
    finish: response.finish ?? null,
    error: errorOf(exchange) ?? null,
    problems: [...layout.problems, ...response.problems],
  };
}

export function reportCall(index: SessionIndex, call: CallRecord) {
  const rows = rowsOf(index, call).map(({ kind, label, tokens, cached }) => ({ kind, label, tokens, cached }));
  return { ...summarizeCall(index, call), rows, cacheBreak: cacheBreakOf(index, call) };
}

export type ReportedTotals = ReturnType<typeof reportTotals>;

/** Of one branch, or else of all. The counts are those of `calls`. The cost also holds images, and sums what is known. */
export function reportTotals(index: SessionIndex, branch?: string) {
  const charges = chargesOf(index, branch);
  const { calls, input, cacheRead, cacheWrite, output } = sumCharges(charges.filter(({ exchange }) => exchange.call));
  const unpriced = charges.filter(({ usd }) => usd === null).length;
  const unpricedFees = charges.filter(({ feesLeftOut }) => feesLeftOut).length;
  const cost = sumCharges(charges).usd ?? 0;
  const { editedCount, replayedCount, liveUsd } = runMarksOf(charges);
  return {
    calls,
    input,
    cacheRead,
    cacheWrite,
    output,
    cost,
    unpriced,
    ...(unpricedFees > 0 && { unpricedFees }),
    ...(editedCount > 0 && { edited: editedCount }),
    ...(replayedCount > 0 && { replayed: replayedCount, spent: liveUsd }),
  };
}

/** Evidence names a call by its place in `calls`, from 1. */
export function reportFinding({ id: _id, evidence, ...finding }: Finding) {
  return { ...finding, evidence: evidence.map(reportEvidence) };
}

function reportEvidence({ call, edited, label, tokens, usd, phrase }: Evidence) {
  return { call, ...(edited && { edited }), label, tokens, usd, phrase };
}

/** What a reader of the session must be told beside any figure. The less grave come only with `all`. */
export function noticesOf(index: SessionIndex, all = false): string[] {
  return index.events.flatMap((event) =>
    event.kind === 'gap' || (event.kind === 'notice' && (all || event.level === 'warning')) ? event.message : [],
  );
}
