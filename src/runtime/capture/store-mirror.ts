import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { JsonObject } from '../../core/log/events.ts';
import type { TitledLog } from '../../core/log/recording.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { Batch, Receipt, StoreJob } from './store-thread.ts';

const COPY_EVERY_MS = 100;
const RETRY_AFTER_MS = 2000;

/**
 * Keeps a stored session up with a log in memory, so that a capture shows live in the editor. SQLite can block for as
 * long as another process holds its lock, so the writing is done on a thread where it cannot hold up the proxy. What
 * the store refuses is offered again until the end.
 */
export class StoreMirror {
  readonly #log: TitledLog;
  readonly #job: StoreJob;
  readonly #timer: NodeJS.Timeout;
  readonly #drains: boolean;
  #worker: Promise<Worker> | undefined;
  #copying: Promise<void> | undefined;
  #stored = { events: 0, blobs: 0 };
  #isOpen = false;
  #prices: JsonObject = {};
  #failure: { message: string; at: number } | undefined;

  /** With `drains`, what is stored is taken out of the log, so that a capture of days does not fill the memory. */
  constructor(log: TitledLog, home: string, { drains = false } = {}) {
    this.#drains = drains;
    this.#log = log;
    this.#job = { home, sessionId: randomUUID(), title: log.title };
    this.#timer = setInterval(() => {
      const isResting = this.#failure && Date.now() - this.#failure.at < RETRY_AFTER_MS;
      if (isResting || log.events.length === this.#stored.events) return;
      this.#copying ??= this.#copy(false).finally(() => (this.#copying = undefined));
    }, COPY_EVERY_MS);
  }

  /** Stores the session now, and not with its first request. Call it first, if at all. Gives the session's id. */
  async open(): Promise<string> {
    this.#copying = this.#store(false);
    await this.#copying;
    this.#copying = undefined;
    if (this.#failure) throw new UserError('unavailable', `The capture cannot be stored. ${this.#failure.message}`);
    return this.#job.sessionId;
  }

  /** Never rejects. `sessionId` is absent where nothing was stored, as when no request arrived. */
  async finish(): Promise<{ sessionId?: string; failure?: string; prices: JsonObject }> {
    clearInterval(this.#timer);
    await this.#copying;
    await this.#copy(true);
    await this.#worker?.then((worker) => worker.terminate()).catch(() => {});
    return {
      sessionId: this.#isOpen ? this.#job.sessionId : undefined,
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
      events: events.slice(this.#stored.events),
      blobs: [...blobs.values()].slice(this.#stored.blobs),
      isLast,
    };
    const { failure, prices } = await this.#send(batch).catch((error: unknown): Receipt => {
      this.#worker = undefined;
      return { failure: messageOf(error) };
    });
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

  async #send(batch: Batch): Promise<Receipt> {
    this.#worker ??= import('./store-thread.ts').then(
      ({ THREAD_URL }) => new Worker(THREAD_URL, { workerData: { storeJob: this.#job } }),
    );
    const worker = await this.#worker;
    worker.postMessage(batch);
    const [receipt] = (await once(worker, 'message')) as [Receipt];
    return receipt;
  }
}
