/** Where a session's money went. Each way of dividing it adds up to the same bill. */
import { type Charge, chargesOf } from '../../accounting/bill/cost.ts';
import { priceOf } from '../../accounting/prices/prices.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatCount } from '../../text/format.ts';
import { byLane, byModel, byTurn } from './by-call.ts';
import { byPart, byTool, sumAmounts } from './by-row.ts';
import type { Breakdown, BreakdownBy, Item } from './views.ts';

const DIVIDERS = { part: byPart, tool: byTool, lane: byLane, turn: byTurn, model: byModel };

export const BREAKDOWNS = Object.keys(DIVIDERS) as [BreakdownBy, ...BreakdownBy[]];

/** Shares are of tokens where some model has no price, since money would then leave its calls out. */
function measureOf(index: SessionIndex, by: BreakdownBy, charges: Charge[]): Breakdown['measure'] {
  const needsRates = by === 'part' || by === 'tool';
  const isPriced = ({ exchange: { call }, usage, usd }: Charge) =>
    !call || !usage || (needsRates ? priceOf(index, call)?.rates !== undefined : usd !== null);
  return charges.every(isPriced) && charges.some(({ usd }) => usd) ? 'usd' : 'tokens';
}

/** The costliest first, and then whatever is left. Beyond the first `limit` items, the rest are one. */
export function divideBill(index: SessionIndex, by: BreakdownBy, limit = Infinity) {
  const charges = chargesOf(index).filter(({ state }) => state !== 'running');
  const items = DIVIDERS[by](index, charges).filter(({ tokens, usd }) => tokens > 0 || usd !== 0);
  const measure = measureOf(index, by, charges);
  const isRest = ({ kind }: Item) => Number(kind === 'other');
  items.sort((a, b) => isRest(a) - isRest(b) || (b[measure] ?? 0) - (a[measure] ?? 0) || b.tokens - a.tokens);
  const rest = items.length > limit + 1 ? items.splice(limit) : [];
  if (rest.length > 0) items.push({ ...sumAmounts(rest), label: `${formatCount(rest.length)} more`, kind: 'other' });
  return { measure, items };
}

export function breakdownOf(index: SessionIndex, by: BreakdownBy, limit: number): Breakdown {
  const { measure, items } = divideBill(index, by, limit);
  const whole = sumOf(items, (item) => item[measure] ?? 0);
  const shareOf = ({ describe, ...item }: Item) => ({
    ...item,
    detail: describe?.() ?? '',
    share: whole > 0 ? (item[measure] ?? 0) / whole : 0,
  });
  return { measure, items: items.map(shareOf) };
}
