import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../core/log/events.ts';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { Thread } from '../thread.ts';
import type { Batch, Receipt, StoreJob } from './store-thread.ts';

const COPY_EVERY_MS = 100;
const RETRY_AFTER_MS = 2000;

export interface MirrorOptions {
  home: string;
  warn: (message: string) => void;
  sessionId?: string;
  /** What is stored is taken out of the log, so that a capture of days does not fill the memory. */
  drains?: boolean;
  /** A `storeThread` that many mirrors share. Whoever made it ends it, with `closeStoreThread`. */
  thread?: Thread;
}

export function storeThread({ home, warn }: Pick<MirrorOptions, 'home' | 'warn'>): Thread {
  return new Thread('runtime/capture/store-thread.ts', {
    workerData: { home } satisfies StoreJob,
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
  #copying: Promise<void> | undefined;
  #stored = { events: 0, blobs: 0 };
  #isOpen = false;
  #prices: JsonObject = {};
  #failure: { message: string; at: number } | undefined;

  constructor(log: MemoryLog, { home, warn, sessionId = randomUUID(), drains = false, thread }: MirrorOptions) {
    this.#drains = drains;
    this.#log = log;
    this.#sessionId = sessionId;
    this.#thread = thread ?? storeThread({ home, warn });
    this.#ownsThread = !thread;
    this.#timer = setInterval(() => {
      const isResting = this.#failure && Date.now() - this.#failure.at < RETRY_AFTER_MS;
      if (isResting || log.events.length === this.#stored.events) return;
      this.#copying ??= this.#copy(false).finally(() => (this.#copying = undefined));
    }, COPY_EVERY_MS);
  }

  /** Stores the session now, and not with its first request. Call it first, if at all. */
  async open(): Promise<void> {
    this.#copying = this.#store(false);
    await this.#copying;
    this.#copying = undefined;
    if (this.#failure) throw new UserError('unavailable', `The capture cannot be stored. ${this.#failure.message}`);
  }

  /** Never rejects. `sessionId` is absent where nothing was stored, as when no request arrived. */
  async finish(): Promise<{ sessionId?: string; failure?: string; prices: JsonObject }> {
    clearInterval(this.#timer);
    await this.#copying;
    await this.#copy(true);
    if (this.#ownsThread) await closeStoreThread(this.#thread);
    return {
      sessionId: this.#isOpen ? this.#sessionId : undefined,
      failure: this.#failure?.message,
      prices: this.#prices,
    };
  }

  async #copy(isLast: boolean): Promise<void> {
    if (this.#isOpen || this.#log.events.length > 1) await this.#store(isLast);
  }

  async #store(isLast: boolean): Promise<void> {
    const { events, blobs } = this.#log;
    const reached = { events: events.length, blobs: blobs.size };
    const batch: Batch = {
      sessionId: this.#sessionId,
      title: this.#log.title,
      events: events.slice(this.#stored.events),
      blobs: [...blobs.values()].slice(this.#stored.blobs),
      isLast,
    };
    const { failure, prices } = await this.#thread
      .ask<Receipt>('store', batch)
      .catch((error: unknown): Receipt => ({ failure: messageOf(error) }));
    this.#prices = prices ?? this.#prices;
    this.#failure = failure === undefined ? undefined : { message: failure, at: Date.now() };
    if (failure !== undefined) return;
    this.#isOpen = true;
    if (this.#drains) {
      events.splice(0, reached.events);
      for (const hash of [...blobs.keys()].slice(0, reached.blobs)) blobs.delete(hash);
    } else {
      this.#stored = reached;
    }
  }
}
