import type { JsonObject } from '../../core/log/events.ts';
import { KERNEL_SCOPE, type Store } from '../store/store.ts';

export const PRICES_KEY = 'prices';

/** The user's own prices. It is apart from `Defaults`, whose schemas would slow the start of a capture's thread. */
export function storedPrices(store: Store): JsonObject {
  return (store.values.get(KERNEL_SCOPE, PRICES_KEY) ?? {}) as JsonObject;
}
