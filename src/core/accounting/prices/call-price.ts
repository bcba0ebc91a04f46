import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { findOverride } from './price-table.ts';
import { priceCall, type Rates } from './prices.ts';

/** As the response names it, else the request. */
export function modelOf(index: SessionIndex, call: CallRecord): string {
  return call.response.model ?? index.requestOf(call).model;
}

/**
 * What a call in a session cost, with all that its response says about the bill. A cost that the server states holds
 * fees that no table knows, so only the user's own price overrules it. It comes with no rates of its own.
 */
export function priceOf(index: SessionIndex, call: CallRecord): { usd: number; rates?: Rates } | null {
  const { response, exchange, at } = call;
  if (!response.usage) return null;
  const model = modelOf(index, call);
  const price = priceCall({ ...response, url: exchange.url, model, at }, index.prices);
  if (response.statedUsd === undefined) return price;
  const own = findOverride(model, index.prices);
  const isOwnPrice = price !== null && (own?.input ?? own?.output) !== undefined;
  return isOwnPrice ? price : { usd: response.statedUsd, rates: price?.rates };
}
