import type { z } from 'zod';
import type { JsonObject } from '../log/events.ts';
import type { Store } from '../store/store.ts';
import { SessionIndex } from '../xray/index/session-index.ts';
import { priceOverridesSchema } from '../xray/prices/overrides.ts';
import { sessionQueries } from '../xray/queries.ts';
import type { OpenIndex } from '../xray/query.ts';
import { noSuchSession } from './router.ts';
import { lookUp, parseParams } from './validation.ts';

const KEPT_SESSIONS = 8;
const BATCH_EVENTS = 5000;

export interface QueryRequest {
  name: string;
  sessionId: string;
  params: unknown;
  prices: JsonObject;
}

type AnyQuery = { params: z.ZodType; run(index: SessionIndex, params: never, open: OpenIndex): unknown };

/** The indexes of the sessions looked at lately, each brought up to date with the store when it is asked for. */
export class IndexCache {
  private readonly store: Store;
  private readonly kept = new Map<string, { index: SessionIndex; pricesText: string }>();

  constructor(store: Store) {
    this.store = store;
  }

  query({ name, sessionId, params, prices }: QueryRequest): unknown {
    const query = lookUp<AnyQuery>(sessionQueries, name, 'query');
    const parsed = parseParams(name, query.params, params);
    return query.run(this.current(sessionId, prices), parsed as never, (otherId) => this.current(otherId, prices));
  }

  current(sessionId: string, prices: JsonObject): SessionIndex {
    const pricesText = JSON.stringify(prices);
    const known = this.kept.get(sessionId);
    // It is put back only once it has caught up, so an index that failed halfway is never used again.
    this.kept.delete(sessionId);
    if (!this.store.sessions.get(sessionId)) throw noSuchSession(sessionId);

    const index =
      known?.pricesText === pricesText
        ? known.index
        : new SessionIndex((hash) => this.store.blobs.get(hash), parseParams('prices', priceOverridesSchema, prices));
    for (let more = true; more; ) {
      const events = this.store.log.read(sessionId, index.events.length, BATCH_EVENTS);
      for (const event of events) index.apply(event);
      more = events.length === BATCH_EVENTS;
    }

    this.kept.set(sessionId, { index, pricesText });
    const [oldest] = this.kept.keys();
    if (oldest !== undefined && this.kept.size > KEPT_SESSIONS) this.kept.delete(oldest);
    return index;
  }
}
