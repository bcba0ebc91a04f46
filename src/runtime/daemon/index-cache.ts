import { setImmediate as yieldToQueries } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import type { JsonObject } from '../../core/log/events.ts';
import { priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { SessionIndex } from '../../core/session/session-index.ts';
import { sessionQueries } from '../../core/views/queries.ts';
import type { OpenIndex } from '../../core/views/query.ts';
import { agentChecks } from '../agent-checks.ts';
import { requireSession, type Store } from '../store/store.ts';
import { isEarly, lookUp, parseParams } from './validation.ts';

const KEPT_SESSIONS = 8;
const SLICE_EVENTS = 500;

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
  private readonly kept = new LRUCache<string, { index: SessionIndex; pricesText: string }>({ max: KEPT_SESSIONS });
  private readonly reading = new Map<SessionIndex, Promise<void>>();

  constructor(store: Store) {
    this.store = store;
  }

  /** With `early`, it answers at once from as much of the log as has been read. */
  async query({ name, sessionId, params, prices }: QueryRequest): Promise<unknown> {
    const query = lookUp<AnyQuery>(sessionQueries, name, 'query');
    const parsed = parseParams(name, query.params, params) as never;
    const run = (index: SessionIndex) => query.run(index, parsed, (otherId) => this.current(otherId, prices));
    const index = this.open(sessionId, prices);
    if (!this.reading.has(index) && this.readSlice(sessionId, index)) return run(index);

    const reading = this.reading.get(index) ?? this.readInSlices(sessionId, index);
    if (isEarly(params)) return run(index);
    await reading;
    return run(this.current(sessionId, prices));
  }

  current(sessionId: string, prices: JsonObject): SessionIndex {
    const index = this.open(sessionId, prices);
    while (!this.readSlice(sessionId, index));
    return index;
  }

  private open(sessionId: string, prices: JsonObject): SessionIndex {
    const pricesText = JSON.stringify(prices);
    const known = this.kept.get(sessionId);
    this.kept.delete(sessionId);
    requireSession(this.store, sessionId);

    const index =
      known?.pricesText === pricesText
        ? known.index
        : new SessionIndex(
            (hash, room) => this.store.blobs.get(hash, room),
            parseParams('prices', priceOverridesSchema, prices),
            agentChecks,
          );
    this.kept.set(sessionId, { index, pricesText });
    return index;
  }

  /** Returns whether the index has caught up. One that failed halfway is never used again. */
  private readSlice(sessionId: string, index: SessionIndex): boolean {
    try {
      const events = this.store.log.read(sessionId, index.events.length, SLICE_EVENTS);
      for (const event of events) index.apply(event);
      return events.length < SLICE_EVENTS;
    } catch (error) {
      this.kept.delete(sessionId);
      throw error;
    }
  }

  /** Between slices the thread answers other queries, so a long session holds up no other. */
  private readInSlices(sessionId: string, index: SessionIndex): Promise<void> {
    const read = async () => {
      do await yieldToQueries();
      while (!this.readSlice(sessionId, index));
    };
    const reading = read().finally(() => this.reading.delete(index));
    // Only early queries may have asked so far. The first whole one meets the same fault.
    reading.catch(() => {});
    this.reading.set(index, reading);
    return reading;
  }
}
