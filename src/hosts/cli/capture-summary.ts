import { chargesOf, sumCharges, type Totals } from '../../core/accounting/bill/cost.ts';
import type { JsonObject } from '../../core/log/events.ts';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { SessionIndex } from '../../core/session/session-index.ts';
import { formatCost, formatCount, formatShare, plural } from '../../core/text/format.ts';

const MAX_LISTED_REQUESTS = 3;

/** The lines that end a capture: the bill, or what to check when there is none. */
export function summarize(log: MemoryLog, prices: JsonObject, advice: string[]): string[] {
  const index = SessionIndex.of(log, priceOverridesSchema.safeParse(prices).data);
  const charges = chargesOf(index);
  const gaps = log.events.flatMap((event) => (event.kind === 'gap' ? [event.message] : []));
  if (charges.length === 0) return [...adviceOnNoCalls(index, advice), ...gaps];

  const byModel = [...Map.groupBy(charges, (charge) => charge.model || 'unknown model')];
  const lines = byModel.map(([model, own]) => `${model}: ${describe(sumCharges(own))}`);
  if (byModel.length > 1) lines.push(`Total: ${describe(sumCharges(charges))}`);

  const failed = charges.filter(({ state }) => state !== 'done');
  if (failed[0]) {
    const { http, end, call } = failed[0].exchange;
    const reason =
      end?.error ?? call?.response.error ?? (end?.outcome === 'aborted' ? 'aborted' : `status ${http?.status}`);
    lines.push(`${plural(failed.length, 'call')} did not succeed. The first: ${reason.slice(0, 200)}`);
  }
  if (charges.some(({ state, usage }) => state === 'done' && !usage)) {
    lines.push('Some answers reported no usage. A streamed chat completion needs stream_options.include_usage.');
  }
  return [...lines, ...gaps];
}

function describe(totals: Totals): string {
  const { calls, input, output, cacheShare } = totals;
  const cached = cacheShare ? ` (${formatShare(cacheShare)} cached)` : '';
  const tokens = input + output > 0 ? [`${plural(input, 'token')} in${cached}`, `${formatCount(output)} out`] : [];
  return [plural(calls, 'call'), ...tokens, totals.usd === null ? 'cost unknown' : formatCost(totals)].join(', ');
}

function adviceOnNoCalls(index: SessionIndex, advice: string[]): string[] {
  const others = [...index.exchanges.values()].map(({ http, url }) => `${http?.method} ${url}`);
  if (others.length > 0) {
    const examples = [...new Set(others)].slice(0, MAX_LISTED_REQUESTS).join(', ');
    return [`No model call arrived, only ${plural(others.length, 'other request')}: ${examples}`];
  }
  return advice;
}
