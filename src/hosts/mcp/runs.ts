/**
 * All that the server reads. It opens only regular files, says nothing of what is in one that it cannot read, and
 * writes nowhere: what it learns of logs stays in memory.
 */
import { type Stats, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import { indexForInspection } from '../../core/answers/inspect/report.ts';
import { type PriceOverrides, priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { SessionRecord } from '../../core/protocol/queries.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { storedPrices } from '../../runtime/kernel/stored-prices.ts';
import { findNamedSources, findOwnSources } from '../../runtime/logs/find-sources.ts';
import { LogIndex } from '../../runtime/logs/log-index.ts';
import { SpendReader } from '../../runtime/logs/spend-reader.ts';
import { findNamed } from '../../runtime/names.ts';
import { type Env, expandTilde, kernelHome } from '../../runtime/paths.ts';
import { openStoreToRead } from '../../runtime/store/open-store.ts';
import type { Store } from '../../runtime/store/store.ts';
import { findSubagentFiles, mayBeLogFile, readLogSession } from '../../sources/files/log-files.ts';
import { importFile } from '../../sources/files/read-file.ts';
import { writeSession } from '../../sources/logs/write-session.ts';

const KEPT_RUNS = 3;
/** The server lives as long as its client, and a large run should not. */
const KEPT_MS = 15 * 60_000;

interface Kept {
  index: SessionIndex;
  isCurrent(): boolean;
}

export class Runs {
  readonly #env: Env;
  readonly #home: string;
  readonly #prices: PriceOverrides | 'editor';
  readonly #kept = new LRUCache<string, Kept>({
    max: KEPT_RUNS,
    ttl: KEPT_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  #openStore?: Store;
  #logIndex?: LogIndex;

  constructor(env: Env, prices: PriceOverrides | 'editor') {
    this.#env = env;
    this.#home = kernelHome(env);
    this.#prices = prices;
  }

  sessions(): SessionRecord[] {
    return this.#store()?.sessions.list() ?? [];
  }

  /** As the user's permissions stand now. */
  logs(): LogIndex {
    this.#logIndex ??= new LogIndex(this.#home, { inMemory: true });
    this.#logIndex.catchUp();
    return this.#logIndex;
  }

  /** A run is read again only once it, or a price, has changed. */
  async open(name: string): Promise<SessionIndex> {
    const known = { sessions: () => this.sessions(), logs: (prefix: string) => this.logs().startingWith(prefix) };
    const { path, session } = findNamed(this.#expanded(name), known);
    const prices = this.#currentPrices();
    const key = JSON.stringify([session ? session.id : resolve(path), prices]);
    let kept = this.#kept.get(key);
    if (!kept?.isCurrent()) {
      this.#kept.delete(key);
      kept = session ? this.#readStored(session.id, prices) : await readFile(path, prices);
      this.#kept.set(key, kept);
    }
    return kept.index;
  }

  /** With no names, over the stored sessions and the logs that the user has allowed. */
  async countSpend(given: string[]) {
    const [index, store] = [this.logs(), () => this.#store()];
    const names = given.map((name) => this.#expanded(name));
    const sources =
      names.length > 0 ? findNamedSources(names, index, store) : findOwnSources(index, store(), this.#env);
    for (const { path, isNamed } of sources.files) if (isNamed) requirePlainFile(path);
    const reader = new SpendReader({ index, prices: this.#currentPrices(), store, onProgress() {} });
    const counted = await quotingNothing('one of those paths', () => reader.count(sources));
    return { ...counted, reader, allowed: index.allowed() };
  }

  /** Between questions it holds no file open. */
  rest(): void {
    this.#openStore?.dispose();
    this.#openStore = undefined;
  }

  #store(): Store | undefined {
    return (this.#openStore ??= openStoreToRead(this.#home));
  }

  /** No shell has done it. */
  #expanded(name: string): string {
    return /^~[/\\]/.test(name) ? expandTilde(name, this.#env) : name;
  }

  #currentPrices(): PriceOverrides {
    if (this.#prices !== 'editor') return this.#prices;
    const store = this.#store();
    return store ? priceOverridesSchema.parse(storedPrices(store)) : {};
  }

  #readStored(id: string, prices: PriceOverrides): Kept {
    const store = () => {
      const opened = this.#store();
      if (opened) return opened;
      throw new UserError('not-found', `There is no session "${id}".`);
    };
    const events = store().log.read(id, 0);
    return {
      index: indexForInspection({ events, readBlob: (hash, room) => store().blobs.get(hash, room) }, prices),
      isCurrent: () => store().sessions.get(id)?.lastSeq === events.length,
    };
  }
}

async function readFile(path: string, prices: PriceOverrides): Promise<Kept> {
  requirePlainFile(path);
  const startedAt = Date.now();
  const { log, filesNow } = await quotingNothing(path, async () => {
    const read = mayBeLogFile(path) ? readLogSession(path)?.log : undefined;
    if (!read) return { log: await importFile(path), filesNow: () => [path] };
    const [agent, id] = [read.format.agent, read.facts.id];
    return {
      log: writeSession(read, { name: basename(path), source: 'import' }),
      filesNow: () => [path, ...findSubagentFiles(path, agent, id)],
    };
  });
  const statsNow = () => (statsOf(path) ? filesNow() : []).map(statsOf);
  const stampOf = (all: (Stats | undefined)[]) =>
    all.map((its) => [its?.ino, its?.size, its?.mtimeMs, its?.ctimeMs]).join();
  const stats = statsNow();
  // A file that changed while it was read is read again.
  const isNewer = (its?: Stats) => its && its.ctimeMs > startedAt + 1 && its.ctimeMs < Date.now() + 1;
  const stamp = stats.length === 0 || stats.some(isNewer) ? undefined : stampOf(stats);
  return { index: indexForInspection(log, prices), isCurrent: () => stampOf(statsNow()) === stamp };
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** A pipe or a device may never end, and one of them is the protocol's own. Those under /proc claim to be empty. */
function requirePlainFile(path: string): void {
  const stats = statsOf(path);
  if (!stats) throw new UserError('not-found', `Cannot read ${path}. There is no such file.`);
  if (stats.isFile() && stats.size > 0) return;
  const what = stats.isDirectory() ? 'a folder' : stats.isFile() ? 'empty' : 'not a regular file';
  throw new UserError('invalid', `Cannot read ${path}. It is ${what}.`);
}

/** The file may be of any kind, so no word of a reader's or a parser's about it is passed on. */
async function quotingNothing<Result>(name: string, read: () => Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof UserError && error.code !== 'invalid') throw error;
    const message =
      `Cannot read ${name}. It is not a recording, a HAR file, a VCR cassette, a trace or a coding agent's log, or it ` +
      'is damaged, too large or not yours to read. In a terminal, `agent-xray inspect` names the cause.';
    throw new UserError('invalid', message, { cause: error });
  }
}
