/** Where the money and the time went, as `inspect` reports them. Programs read it, so fields are added and never changed. */
import type { SessionIndex } from '../../session/session-index.ts';
import { BREAKDOWNS, divideBill } from '../breakdown/breakdown.ts';
import { timeSpent } from '../time/time.ts';

/** Beyond the first `limit` items of each, the rest are one. */
export function reportBreakdowns(index: SessionIndex, limit?: number) {
  const itemsBy = (by: (typeof BREAKDOWNS)[number]) =>
    divideBill(index, by, limit).items.map(({ label, tokens, usd, partial }) => ({
      name: label,
      tokens,
      cost: usd,
      partial,
    }));
  return Object.fromEntries(BREAKDOWNS.map((by) => [by, itemsBy(by)]));
}

export function reportTime(index: SessionIndex) {
  const time = timeSpent(index);
  return time && { totalMs: time.totalMs, parts: time.parts, inferred: time.inferred, untimedCalls: time.untimedCalls };
}
