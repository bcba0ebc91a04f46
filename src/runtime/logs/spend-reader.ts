/**
 * Reads files and stored sessions for Spend, in two steps. Counting parses little and is quick. Taking a session apart
 * tokenizes all of it. The result of each is kept in the index until its source changes.
 */
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { hashOf } from '#bytes';
import manifest from '../../../package.json' with { type: 'json' };
import {
  type Counted,
  countedCall,
  type Counts,
  type Digest,
  joinSessions,
  type SpendSession,
} from '../../core/answers/spend/sessions.ts';
import type { PriceOverrides } from '../../core/log/price-overrides.ts';
import { UserError } from '../../core/log/user-error.ts';
import { isCodingAgent } from '../../core/text/coding-agents.ts';
import type { LogsState } from '../../core/protocol/logs.ts';
import { plural } from '../../core/text/format.ts';
import { NO_PROJECT } from '../../core/text/spend.ts';
import { findSubagentFiles, readLogFile } from '../../sources/files/log-files.ts';
import type { Store } from '../store/store.ts';
import type { FileSource, Sources } from './find-sources.ts';
import { type LogIndex, logIdOf, type Work } from './log-index.ts';

/** Raise the number when a reader, or the sharing of a bill, would give another answer. */
const READERS = `2 ${manifest.version} ${manifest.devDependencies['@pydantic/genai-prices']}`;
const STRETCH_MS = 100;

export type Progress = NonNullable<LogsState['progress']>;

export interface SpendReaderParts {
  index: LogIndex;
  prices: PriceOverrides;
  store: () => Store | undefined;
  onProgress(progress: Progress): void;
  signal?: AbortSignal;
}

const wholeSessions = () => import('./whole-sessions.ts');

export class SpendReader {
  readonly #parts: SpendReaderParts;
  readonly #pricesKey: string;
  #unsaved: [Work, string | undefined, unknown][] = [];

  constructor(parts: SpendReaderParts) {
    this.#parts = parts;
    this.#pricesKey = hashOf(JSON.stringify(parts.prices), 'sha1').slice(0, 12);
  }

  /** The notes say what was passed over. */
  async count(sources: Sources): Promise<{ sessions: SpendSession[]; notes: string[] }> {
    const { index, prices, store } = this.#parts;
    const counted: Counted[] = [];
    const passedOver = [...sources.refused];
    const files = new Map(sources.files.map((file) => [file.path, file]));

    await this.#each('counting', files, async ([path, file]) => {
      const found = await this.#countFile(file);
      if (found === undefined) passedOver.push(path);
      if (!found) return;
      const { agent, ownId, parentId, project } = found;
      // An id opens a log only through the index.
      const id = ownId === undefined || index.fault ? path : logIdOf(path);
      counted.push({ ...found, project: project || NO_PROJECT, id, path });
      const subagents = file.isNamed && ownId && !parentId ? findSubagentFiles(path, agent, ownId) : [];
      for (const other of subagents) if (!files.has(other)) files.set(other, { path: other });
    });
    await this.#each('counting', new Set(sources.stored), async ({ id, title, lastSeq }) => {
      const stamp = `${READERS} ${lastSeq}`;
      const counts = await this.#worked('counts', id, stamp, undefined, async () =>
        (await wholeSessions()).countStored(store(), id, prices),
      );
      counted.push({ ...counts, project: counts.project || NO_PROJECT, id, title, stamp });
    });

    const sessions = joinSessions(counted);
    this.#save(() => {
      index.prune(sources.isGone);
      const allowed = index.allowed();
      for (const { id, path = '', agent = '', ownId, project, title, changedAt = 0 } of sessions) {
        const { allowedFor } = files.get(path) ?? {};
        if (ownId === undefined || !isCodingAgent(agent) || (allowedFor && !allowed.includes(allowedFor))) continue;
        index.remember({ id, path, agent, project, title, updatedAt: changedAt }, allowedFor !== undefined);
      }
    });
    return { sessions, notes: notesOn(passedOver, sources.leftOut) };
  }

  /** Gives each its digest. One whose file has gone since it was counted gets none. */
  async takeApart(sessions: SpendSession[]): Promise<void> {
    const { prices, store } = this.#parts;
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    await this.#each('taking-apart', new Set(sessions.filter(({ stamp }) => stamp !== '')), async (session) => {
      const stamps = [session, ...session.subagents].map(({ stamp }) => stamp);
      const stamp = hashOf(`${stamps.join()} ${session.calls.length} ${zone}`, 'sha1');
      const digest = () => unlessUnreadable(async () => (await wholeSessions()).digestOf(session, store, prices));
      session.digest =
        (await this.#worked<Digest | null>('digest', session.path ?? session.id, stamp, session.agent, digest)) ??
        undefined;
    });
  }

  /** Undefined for a file that cannot be read, and null for what an agent keeps among its logs. A named file throws. */
  async #countFile({ path, isNamed, allowedFor }: FileSource): Promise<Omit<Counted, 'id'> | null | undefined> {
    const { prices } = this.#parts;
    const countOther = async () => (await wholeSessions()).countFile(path, prices);
    const stats = await unlessUnreadable(() => statSync(path));
    // A pipe's size and time say nothing of what is in it, and it can be read only once.
    if (stats?.isFile()) {
      const stamp = `${READERS} ${stats.size} ${stats.mtimeMs}`;
      const changedAt = Math.floor(stats.mtimeMs);
      const read = await unlessUnreadable(async () => ({
        log: await this.#worked('log', path, stamp, allowedFor, () => countLog(path, changedAt, prices)),
      }));
      if (read && !read.log && allowedFor) return null;
      const counts =
        read &&
        (read.log ?? (await this.#worked('counts', path, stamp, undefined, () => unlessUnreadable(countOther))));
      if (counts) return { ...counts, stamp, changedAt };
    }
    return isNamed ? { ...(await countOther()), stamp: '' } : undefined;
  }

  async #worked<Value>(
    kind: string,
    source: string,
    stamp: string,
    agent: string | undefined,
    work: () => Promise<Value>,
  ): Promise<Value> {
    // The editor and the command line may have different prices, and each keeps its own.
    const key = { source, what: `${kind} ${this.#pricesKey}`, stamp };
    const known = this.#parts.index.recall<Value>(key);
    if (known !== undefined) return known;
    const value = await work();
    this.#unsaved.push([key, (value as Counts | null)?.agent ?? agent, value]);
    return value;
  }

  /** Between stretches it saves, reports, and can be stopped. `items` may grow meanwhile. */
  async #each<Item>(
    step: Progress['step'],
    items: Iterable<Item> & { size: number },
    work: (item: Item) => Promise<unknown>,
  ): Promise<void> {
    let [done, until] = [0, performance.now() + STRETCH_MS];
    for (const item of items) {
      await work(item);
      done += 1;
      if (performance.now() < until) continue;
      this.#save();
      this.#parts.onProgress({ step, done, total: items.size });
      await letOthersRun();
      this.#parts.signal?.throwIfAborted();
      until = performance.now() + STRETCH_MS;
    }
    this.#save();
  }

  /** The answer does not need the index, so one that is full or locked only makes the next run slower. */
  #save(more?: () => void): void {
    const { index } = this.#parts;
    const unsaved = this.#unsaved.splice(0);
    if (unsaved.length === 0 && !more) return;
    try {
      index.write(() => {
        for (const [key, agent, value] of unsaved) index.keep(key, agent, value);
        more?.();
      });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
}

async function unlessUnreadable<Value>(read: () => Value | Promise<Value>): Promise<Value | null> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof UserError || (error as NodeJS.ErrnoException).syscall) return null;
    throw error;
  }
}

/** Null for a file that is no coding agent's log. */
async function countLog(path: string, changedAt: number, prices: PriceOverrides): Promise<Counts | null> {
  const log = readLogFile(path, true);
  if (!log) return null;
  const { priceCall } = await import('../../core/accounting/prices/prices.ts');
  const logged = [...log.transcript.calls.values()];
  const calls = logged.map((call) => {
    const { key: id, model, usage, inheritedSince } = call;
    const at = (inheritedSince ?? call.at) || changedAt;
    const usd = priceCall({ ...call, at, url: '' }, prices)?.usd ?? null;
    return countedCall({ id, at, model, usage, usd, kind: inheritedSince === undefined ? undefined : 'inherited' });
  });
  const { id = '', parentId, project = '' } = log.facts;
  const short = logged.filter(({ outputMayBeShort }) => outputMayBeShort).length;
  const unread = log.problems.damaged + log.problems.torn;
  return {
    title: log.title || basename(path),
    project,
    agent: log.format.agent,
    ownId: id,
    parentId,
    calls,
    unread,
    short,
  };
}

function notesOn(passedOver: string[], leftOut: number): string[] {
  return [
    passedOver.length > 0 &&
      `Passed over: ${plural(passedOver.length, 'file or folder', 'files or folders')} that could not be read as a log or a recording, such as ${passedOver[0]}.`,
    leftOut > 0 && `Left out: ${plural(leftOut, 'stored session')} that you replayed, or opened from a recording.`,
  ].filter((note) => note !== false);
}
