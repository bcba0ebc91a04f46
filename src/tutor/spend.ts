/** What sidecar calls cost. This loads the price table, so it is imported only once there is a call to price. */
import type { JsonObject } from '../log/events.ts';
import { priceOverridesSchema } from '../xray/prices/overrides.ts';
import { priceCall } from '../xray/prices/prices.ts';
import type { SidecarRecord } from './records.ts';

/** Null where a call reported no usage, or its model has no price. */
export function costsOf(records: SidecarRecord[], prices: JsonObject): (number | null)[] {
  const overrides = priceOverridesSchema.parse(prices);
  return records.map(({ bill }) => (bill ? (priceCall(bill, overrides)?.usd ?? null) : 0));
}
