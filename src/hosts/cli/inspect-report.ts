/** What `inspect --json` prints. Programs read it, so fields are added and never changed. */
import { chargesOf, sumCharges, totalsOf } from '../../core/accounting/bill/cost.ts';
import { lifetimesOf } from '../../core/accounting/bill/lifetimes.ts';
import { unreadOf } from '../../core/accounting/bill/unread.ts';
import { cacheBreakOf } from '../../core/accounting/cache/cache-break.ts';
import { modelOf, priceOf } from '../../core/accounting/prices/prices.ts';
import { layoutOf } from '../../core/accounting/rows/layouts.ts';
import { rowsOf } from '../../core/accounting/rows/rows.ts';
import { findingsOf } from '../../core/answers/findings/findings.ts';
import { endsExchange } from '../../core/log/events.ts';
import type { PriceOverrides } from '../../core/log/price-overrides.ts';
import type { CallRecord } from '../../core/session/records.ts';
import { SessionIndex } from '../../core/session/session-index.ts';
import type { ReadLog } from './read-log.ts';
import { terminalJson } from './terminal-text.ts';

/** Works each call out while the index still holds its request and rows, so that neither is made twice. */
export function indexForInspection(log: ReadLog, prices?: PriceOverrides): SessionIndex {
  const index = new SessionIndex(log.readBlob, prices);
  for (const event of log.events) {
    index.apply(event);
    const call = index.calls.at(-1);
    if (call?.seq === event.seq) layoutOf(index, call);
    if (!endsExchange(event)) continue;
    lifetimesOf(index);
    const ended = index.exchanges.get(event.exchange)?.call;
    if (ended) cacheBreakOf(index, ended);
  }
  return index;
}

export function summarizeCall(index: SessionIndex, call: CallRecord) {
  const { response, exchange } = call;
  const layout = layoutOf(index, call);
  return {
    api: call.reader.api,
    model: modelOf(index, call),
    status: exchange.http?.status ?? null,
    lane: call.lane,
    usage: response.usage,
    estimate: layout.estimate,
    cost: priceOf(index, call)?.usd ?? null,
    text: response.text,
    toolCalls: response.toolCalls.map((tool) => ({ name: tool.name, arguments: tool.arguments })),
    finish: response.finish ?? null,
    error: response.error ?? exchange.end?.error ?? null,
    problems: [...layout.problems, ...response.problems],
  };
}

function reportCall(index: SessionIndex, call: CallRecord) {
  const rows = rowsOf(index, call).map(({ kind, label, tokens, cached }) => ({ kind, label, tokens, cached }));
  return { ...summarizeCall(index, call), rows, cacheBreak: cacheBreakOf(index, call) };
}

/** One call to a line, made as it is printed: the rows of a long conversation grow with its square. */
export function* inspectionJson(index: SessionIndex): Generator<string> {
  yield index.created?.scripted ? '{"scripted":true,"calls":[' : '{"calls":[';
  for (const call of index.calls) yield `${call.number > 1 ? ',' : ''}\n${terminalJson(reportCall(index, call))}`;
  yield `\n],"findings":[${reportFindings(index)
    .map((finding) => `\n${terminalJson(finding)}`)
    .join(',')}\n],`;
  yield `\n"totals":${terminalJson(reportTotals(index))},\n"unread":${terminalJson(unreadOf(index, true))}}\n`;
}

/** The counts are those of `calls`. The cost also holds images, and sums what is known. */
export function reportTotals(index: SessionIndex) {
  const { calls, input, cacheRead, cacheWrite, output } = totalsOf(index, index.calls);
  const charges = chargesOf(index);
  const unpriced = charges.filter(({ usd }) => usd === null).length;
  const unpricedFees = charges.filter(({ feesLeftOut }) => feesLeftOut).length;
  const cost = sumCharges(charges).usd ?? 0;
  return { calls, input, cacheRead, cacheWrite, output, cost, unpriced, ...(unpricedFees > 0 && { unpricedFees }) };
}

/** Evidence names a call by its place in `calls`, from 1. */
function reportFindings(index: SessionIndex) {
  return findingsOf(index).findings.map(({ id: _id, evidence, ...finding }) => ({
    ...finding,
    evidence: evidence.map(({ call, label, tokens, usd }) => ({ call, label, tokens, usd })),
  }));
}
