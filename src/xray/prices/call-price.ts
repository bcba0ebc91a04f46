import type { CallRecord } from '../index/records.ts';
import type { SessionIndex } from '../index/session-index.ts';
import { type Price, priceCall } from './prices.ts';

/** As the response names it, else the request. */
export function modelOf(index: SessionIndex, call: CallRecord): string {
  return call.response.model ?? index.requestOf(call).model;
}

/** What a call in a session cost, with all that its response says about the bill. */
export function priceOf(index: SessionIndex, call: CallRecord): Price | null {
  const { response, exchange, at } = call;
  if (!response.usage) return null;
  return priceCall({ ...response, url: exchange.request.url, model: modelOf(index, call), at }, index.prices);
}
