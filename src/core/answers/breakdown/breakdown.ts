/** Where a session's money went. Each way of dividing it adds up to the same bill. */
import { chargesOf } from '../../accounting/bill/cost.ts';
import { priceOf } from '../../accounting/prices/prices.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatCount } from '../../text/format.ts';
import { byLane, byModel, byTurn } from './by-call.ts';
import { byPart, byTool, sumAmounts } from './by-row.ts';
import type { Amount, Breakdown, BreakdownBy, Item } from './views.ts';

const DIVIDERS = { part: byPart, tool: byTool, lane: byLane, turn: byTurn, model: byModel };

export const BREAKDOWNS = Object.keys(DIVIDERS) as [BreakdownBy, ...BreakdownBy[]];

/** Beyond the first `limit` items, the rest are one. */
export function breakdownOf(index: SessionIndex, by: BreakdownBy, limit = Infinity): Breakdown {
  const charges = chargesOf(index).filter(({ state }) => state !== 'running');
  const all = DIVIDERS[by](index, charges).filter(({ tokens, usd }) => tokens > 0 || usd !== 0);
  const needsRates = by === 'part' || by === 'tool';
  const isPriced = charges.every(({ exchange: { call }, usage, usd }) => {
    return !call || !usage || (needsRates ? priceOf(index, call)?.rates !== undefined : usd !== null);
  });
  const measure = isPriced && all.some(({ usd }) => usd) ? 'usd' : 'tokens';
  const sizeOf = (amount: Amount) => amount[measure] ?? 0;
  const isRest = ({ kind }: Item) => Number(kind === 'other');
  all.sort((a, b) => isRest(a) - isRest(b) || sizeOf(b) - sizeOf(a) || b.tokens - a.tokens);

  const rest = all.length > limit + 1 ? all.splice(limit) : [];
  if (rest.length > 0) all.push({ ...sumAmounts(rest), label: `${formatCount(rest.length)} more`, kind: 'other' });
  const whole = sumOf(all, sizeOf);
  const items = all.map(({ describe, ...item }) => ({
    ...item,
    detail: describe?.() ?? '',
    share: whole > 0 ? sizeOf(item) / whole : 0,
  }));
  return { measure, items };
}
