/** What sidecar calls cost. This loads the price table, so it is imported only once there is a call to price. */

import { priceCall } from '../../core/accounting/prices/prices.ts';
import { priceOverridesSchema } from '../../core/log/config.ts';
import type { JsonObject } from '../../core/log/events.ts';
import type { SidecarRecord } from './records.ts';

/** Null where a call reported no usage, or its model has no price. */
export function costsOf(records: SidecarRecord[], prices: JsonObject): (number | null)[] {
  const overrides = priceOverridesSchema.parse(prices);
  return records.map(({ bill }) => (bill ? (priceCall(bill, overrides)?.usd ?? null) : 0));
}
