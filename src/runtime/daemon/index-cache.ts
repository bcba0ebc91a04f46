import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import type { JsonObject } from '../../core/log/events.ts';
import { priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { SessionIndex } from '../../core/session/session-index.ts';
import { sessionQueries } from '../../core/views/queries.ts';
import type { OpenIndex } from '../../core/views/query.ts';
import { agentChecks } from '../agent-checks.ts';
import type { FindLog, SessionLog } from './session-logs.ts';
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

interface Kept {
  index: SessionIndex;
  log: SessionLog;
  pricesText: string;
}

/**
 * The indexes of the sessions looked at lately, each brought up to date with its log when it is asked for.
 * The HTML page's worker runs this too, so it may not use Node.
 */
export class IndexCache {
  private readonly findLog: FindLog;
  private readonly pause: () => Promise<void>;
  private readonly kept = new LRUCache<string, Kept>({ max: KEPT_SESSIONS });
  private readonly reading = new Map<SessionIndex, Promise<void>>();

  constructor(findLog: FindLog, pause = () => new Promise<void>((resolve) => setImmediate(resolve))) {
    this.findLog = findLog;
    this.pause = pause;
  }

  /** With `early`, it answers at once from as much of the log as has been read. */
  async query({ name, sessionId, params, prices }: QueryRequest): Promise<unknown> {
    const query = lookUp<AnyQuery>(sessionQueries, name, 'query');
    const parsed = parseParams(name, query.params, params) as never;
    const run = (index: SessionIndex) => query.run(index, parsed, (otherId) => this.current(otherId, prices));
    const kept = this.open(sessionId, prices);
    const { index } = kept;
    if (!this.reading.has(index) && this.readSlice(sessionId, kept)) return run(index);

    const reading = this.reading.get(index) ?? this.readInSlices(sessionId, kept);
    if (isEarly(params)) return run(index);
    await reading;
    return run(this.current(sessionId, prices));
  }

  current(sessionId: string, prices: JsonObject): SessionIndex {
    const kept = this.open(sessionId, prices);
    while (!this.readSlice(sessionId, kept));
    return kept.index;
  }

  private open(sessionId: string, usersPrices: JsonObject): Kept {
    const known = this.kept.get(sessionId);
    this.kept.delete(sessionId);
    const log = this.findLog(sessionId);
    const prices = log.prices ?? usersPrices;
    const pricesText = JSON.stringify(prices);

    const index =
      known?.pricesText === pricesText && known.log.identity === log.identity
        ? known.index
        : new SessionIndex(log.readBlob, parseParams('prices', priceOverridesSchema, prices), agentChecks);
    const kept = { index, log, pricesText };
    this.kept.set(sessionId, kept);
    return kept;
  }

  /** Returns whether the index has caught up. One that failed halfway is never used again. */
  private readSlice(sessionId: string, { index, log }: Kept): boolean {
    try {
      const events = log.read(index.events.length, SLICE_EVENTS);
      for (const event of events) index.apply(event);
      return events.length < SLICE_EVENTS;
    } catch (error) {
      this.kept.delete(sessionId);
      throw error;
    }
  }

  /** Between slices the thread answers other queries, so a long session holds up no other. */
  private readInSlices(sessionId: string, kept: Kept): Promise<void> {
    const read = async () => {
      do await this.pause();
      while (!this.readSlice(sessionId, kept));
    };
    const reading = read().finally(() => this.reading.delete(kept.index));
    // Only early queries may have asked so far. The first whole one meets the same fault.
    reading.catch(() => {});
    this.reading.set(kept.index, reading);
    return reading;
  }
}
