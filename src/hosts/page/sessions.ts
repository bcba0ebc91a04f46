/** What a page has in place of a daemon: the files that were opened in it, and the daemon's own queries over them. */
import { decodeBody } from '../../core/log/compression.ts';
import type { JsonObject, LogEvent } from '../../core/log/events.ts';
import { parseJsonBytes } from '../../core/log/json-scan.ts';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { Change, Client } from '../../core/protocol/client.ts';
import type { Opened, OpenRequest } from '../../core/protocol/page.ts';
import type { QueryName, QueryResult, SessionRecord } from '../../core/protocol/queries.ts';
import { sessionQueries } from '../../core/views/queries.ts';
import { exportCsv } from '../../export/csv.ts';
import { IndexCache } from '../../runtime/daemon/index-cache.ts';
import { parseParams } from '../../runtime/daemon/validation.ts';
import type { FileReader } from '../../sources/files/imported-file.ts';
import { pageReader, readPagePart } from '../../sources/files/page.ts';
import { importBytes, READERS } from '../../sources/files/readers.ts';
import { readOwnRecording } from './own-recording.ts';

const NO_USE = { input: 0, output: 0, usd: 0, partial: false };

/** A page has no keys, folders, tutor or trials, so these are all empty. */
const NOTHING_KEPT: { [N in QueryName]?: QueryResult<N> } = {
  'connections.list': [],
  'logs.list': [],
  'sidecar.answers': [],
  'sidecar.totals': { answers: 0, titles: 0, ...NO_USE },
  'trials.list': { trials: [], counts: {}, totals: { trials: 0, sends: 0, ...NO_USE } },
};

interface Held {
  record: SessionRecord;
  log: MemoryLog;
  prices: JsonObject;
}

export class PageSessions implements Client {
  readonly #held = new Map<string, Held>();
  readonly #watchers = new Set<(change: Change) => void>();
  readonly #indexes: IndexCache;

  /** `pause` lets other messages in while a long log is read. */
  constructor(pause: () => Promise<void>) {
    this.#indexes = new IndexCache((id) => {
      const { log, prices } = this.#require(id);
      const read = (afterSeq: number, limit = Infinity) => log.events.slice(afterSeq, afterSeq + limit);
      return { title: log.title, identity: log, read, readBlob: log.readBlob, prices };
    }, pause);
  }

  open({ name, bytes, own }: OpenRequest): Opened {
    const { log, prices: given } = own ? { ...own, log: readOwnRecording(bytes) } : readDropped(bytes, name);
    const prices = parseParams('Its prices', priceOverridesSchema, given) as JsonObject;
    const created = log.events.find((event) => event.kind === 'session.created');
    // Opening is not replaying: whatever the session was, this copy is only to look at.
    if (created) log.events[created.seq - 1] = { ...created, source: 'import', origin: name };
    const record: SessionRecord = {
      id: `file-${this.#held.size + 1}`,
      title: log.title || name,
      titledByUser: false,
      source: 'import',
      scripted: created?.scripted ?? false,
      createdAt: log.events[0]?.at ?? Date.now(),
      updatedAt: log.events.at(-1)?.at ?? Date.now(),
      lastSeq: log.events.length,
    };
    this.#held.set(record.id, { record, log, prices });
    for (const watcher of this.#watchers) watcher({ topic: 'sessions' });
    // The panel has its own note of what was struck.
    const warnings = log.events.flatMap((event) =>
      event.kind === 'gap' || (event.kind === 'notice' && event.level === 'warning' && !event.struck)
        ? event.message
        : [],
    );
    return { ...record, warnings };
  }

  csv(sessionId: string): string {
    return exportCsv(this.#indexes.current(sessionId, {}));
  }

  readonly query: Client['query'] = async (name, params) => {
    // Through JSON, so that a view model is the same as in every other client.
    return JSON.parse(JSON.stringify((await this.#answer(name, params)) ?? null)) as never;
  };

  async act(name: string): Promise<never> {
    throw new UserError('unavailable', `A page only shows sessions, so it cannot do ${name}.`);
  }

  subscribe(sessionId: string, afterSeq: number, onEvents: (events: LogEvent[]) => void | Promise<void>) {
    void Promise.resolve(onEvents(this.#require(sessionId).log.events.slice(afterSeq))).catch(() => {});
    return { dispose() {} };
  }

  watch(onChange: (change: Change) => void) {
    this.#watchers.add(onChange);
    return { dispose: () => void this.#watchers.delete(onChange) };
  }

  async readBlob(hash: string): Promise<Uint8Array> {
    const holder = [...this.#held.values()].find(({ log }) => log.blobs.has(hash));
    if (!holder) throw new UserError('not-found', 'No session in this page holds that content.');
    return holder.log.readBlob(hash);
  }

  #answer(name: QueryName, params: object): unknown {
    if (name === 'sessions.list') return [...this.#held.values()].map(({ record }) => record).reverse();
    if (Object.hasOwn(NOTHING_KEPT, name)) return NOTHING_KEPT[name];
    if (!Object.hasOwn(sessionQueries, name)) {
      throw new UserError('unavailable', `A page has no daemon, so it cannot answer ${name}.`);
    }
    const { sessionId } = params as { sessionId: string };
    return this.#indexes.query({ name, sessionId, params, prices: {} });
  }

  #require(sessionId: string): Held {
    const held = this.#held.get(sessionId);
    if (!held) throw new UserError('not-found', 'This page has no such session.');
    return held;
  }
}

/** A shared page brings its author's prices. */
function readDropped(bytes: Uint8Array, name: string): { log: MemoryLog; prices: unknown } {
  let prices: Uint8Array | undefined;
  const keepingPrices: FileReader['read'] = (file) => {
    const log = pageReader.read(file);
    if (log) prices = readPagePart(file.text, 'prices');
    return log;
  };
  const readers = READERS.map((reader) => (reader === pageReader ? { ...reader, read: keepingPrices } : reader));
  const log = importBytes(bytes, name, readers);
  return { log, prices: prices && parseJsonBytes(decodeBody(prices, 'gzip')) };
}
