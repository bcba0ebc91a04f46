import { randomUUID } from 'node:crypto';
import { performance } from 'node:perf_hooks';
import type { JsonObject } from '../../core/log/events.ts';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { blobsOf } from '../../core/log/recording-format.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { release } from '../node-bytes.ts';
import { Thread } from '../thread.ts';
import type { Batch, Receipt, SessionEnd, StoreJob } from './store-thread.ts';

const COPY_EVERY_MS = 100;
const RETRY_AFTER_MS = 2000;
/** While this thread is this busy with traffic, the store waits, so as not to take a core from it. */
const BUSY_SHARE = 0.5;
const LONGEST_WAIT_MS = 1000;
/** A batch is copied to the thread, and holds the store's lock while it is written. */
const BATCH_BYTES = 4 << 20;
const BATCH_EVENTS = 2000;

export interface MirrorOptions {
  home: string;
  warn: (message: string) => void;
  sessionId?: string;
  /** What is stored is taken out of the log, so that a capture of days does not fill the memory. */
  drains?: boolean;
  /** A `storeThread` that many mirrors share. Whoever made it ends it, with `closeStoreThread`. */
  thread?: Thread;
  /** Hears of each batch that the store has taken or refused. */
  onReceipt?: (failure?: string) => void;
}

interface Stored {
  sessionId?: string;
  failure?: string;
  prices: JsonObject;
}

export function storeThread({ home, warn }: Pick<MirrorOptions, 'home' | 'warn'>): Thread {
  return new Thread('runtime/capture/store-thread.ts', {
    workerData: { home } satisfies StoreJob,
    youngHeapMb: 3,
    serve: (connection) => connection.onNotification('warn', ({ message }: { message: string }) => warn(message)),
  });
}

/** Never rejects: each session's receipt has already said what was stored. */
export function closeStoreThread(thread: Thread): Promise<void> {
  return thread.dispose('close').catch(() => {});
}

/**
 * Keeps a stored session up with a log in memory, so that a capture shows live in the editor. SQLite can block for as
 * long as another process holds its lock, so the writing is done on a thread where it cannot hold up the proxy. What
 * the store refuses is offered again until the end.
 */
export class StoreMirror {
  readonly #log: MemoryLog;
  readonly #sessionId: string;
  readonly #timer: NodeJS.Timeout;
  readonly #drains: boolean;
  readonly #thread: Thread;
  readonly #ownsThread: boolean;
  readonly #onReceipt: MirrorOptions['onReceipt'];
  #copying: Promise<unknown> | undefined;
  /** How many of the events that are in the log. */
  #stored = 0;
  #finished: Promise<Stored> | undefined;
  #isOpen = false;
  #prices: JsonObject | undefined;
  #failure: { message: string; at: number } | undefined;

  constructor(log: MemoryLog, options: MirrorOptions) {
    const { home, warn, sessionId = randomUUID(), drains = false, thread, onReceipt } = options;
    this.#onReceipt = onReceipt;
    this.#drains = drains;
    this.#log = log;
    this.#sessionId = sessionId;
    this.#thread = thread ?? storeThread({ home, warn });
    this.#ownsThread = !thread;
    // It then starts beside the program, and not in the middle of its first calls.
    this.#thread.warmUp();
    let load = performance.eventLoopUtilization();
    let waitedMs = 0;
    this.#timer = setInterval(() => {
      const { utilization, idle, active } = performance.eventLoopUtilization(load);
      load = performance.eventLoopUtilization();
      const isResting = this.#failure && Date.now() - this.#failure.at < RETRY_AFTER_MS;
      if (isResting || log.events.length === this.#stored || (!this.#isOpen && log.events.length === 1)) return;
      waitedMs += idle + active;
      if (this.#copying || (utilization > BUSY_SHARE && waitedMs < LONGEST_WAIT_MS)) return;
      waitedMs = 0;
      this.#copying = this.#copy(false).finally(() => (this.#copying = undefined));
    }, COPY_EVERY_MS);
  }

  /** The user's own prices, once the store has taken or refused a batch. */
  get prices(): JsonObject | undefined {
    return this.#prices;
  }

  /** Stores the session now, and not with its first request. Call it first, if at all. */
  async open(): Promise<void> {
    this.#copying = this.#store();
    await this.#copying;
    this.#copying = undefined;
    if (this.#failure) throw new UserError('unavailable', `The capture cannot be stored. ${this.#failure.message}`);
  }

  /** Resolves once the store has taken or refused all that the log holds now. */
  async flush(): Promise<void> {
    while (this.#copying) await this.#copying;
    this.#copying = (this.#finished ?? this.#copy(false)).finally(() => (this.#copying = undefined));
    await this.#copying;
  }

  /** Never rejects. `sessionId` is absent where nothing was stored, as when no request arrived. */
  finish(): Promise<Stored> {
    return (this.#finished ??= this.#finish());
  }

  async #finish(): Promise<Stored> {
    clearInterval(this.#timer);
    await this.#copying;
    await this.#copy(true);
    if (this.#ownsThread) await closeStoreThread(this.#thread);
    return {
      sessionId: this.#isOpen ? this.#sessionId : undefined,
      failure: this.#failure?.message,
      prices: this.#prices ?? {},
    };
  }

  /** Stores what the log holds now. What comes meanwhile waits for the next time, so that batches are not tiny. */
  async #copy(isLast: boolean): Promise<void> {
    if (!this.#isOpen && this.#log.events.length <= 1) return;
    let left = this.#log.events.length - this.#stored;
    do left -= await this.#store();
    while (left > 0 && !this.#failure);
    if (!isLast) return;
    const end: SessionEnd = { sessionId: this.#sessionId, failure: this.#failure?.message };
    // The lease lapses with a thread that has died.
    await this.#thread.ask('release', end).catch(() => {});
  }

  /** Gives the number of events that it offered. */
  async #store(): Promise<number> {
    const { events, blobs, title } = this.#log;
    const batch: Batch = { sessionId: this.#sessionId, title, events: [], blobs: [] };
    const hashes = new Set<string>();
    const rebuilt: Uint8Array[] = [];
    function room(length: number): Uint8Array {
      const bytes = Buffer.allocUnsafeSlow(length);
      rebuilt.push(bytes);
      return bytes;
    }
    let sizeBytes = 0;
    for (const event of events.slice(this.#stored, this.#stored + BATCH_EVENTS)) {
      if (sizeBytes >= BATCH_BYTES) break;
      batch.events.push(event);
      for (const { hash } of blobsOf(event)) {
        // One that has been drained is in the store already.
        const bytes = hashes.has(hash) ? undefined : blobs.get(hash, room);
        hashes.add(hash);
        if (bytes) batch.blobs.push(bytes);
        sizeBytes += bytes?.length ?? 0;
      }
    }
    const { failure, prices } = await this.#thread
      .ask<Receipt>('store', batch)
      .catch((error: unknown): Receipt => ({ failure: messageOf(error) }));
    for (const bytes of rebuilt) release(bytes);
    this.#prices = prices ?? this.#prices ?? {};
    this.#failure = failure === undefined ? undefined : { message: failure, at: Date.now() };
    if (failure === undefined) this.#passOver(batch.events.length, hashes);
    this.#onReceipt?.(failure);
    return batch.events.length;
  }

  #passOver(events: number, hashes: Set<string>): void {
    this.#isOpen = true;
    if (this.#drains) {
      this.#log.events.splice(0, events);
      for (const hash of hashes) this.#log.blobs.delete(hash);
    } else {
      this.#stored += events;
    }
  }
}
