/** A file into the store. This is bulk work, so a daemon does it in a worker thread. */
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EventDraft } from '../../core/log/events.ts';
import { Scratch } from '../../core/log/scratch.ts';
import { importFile } from '../../sources/files/read-file.ts';
import type { Store } from '../store/store.ts';

/** A running turn writes to the same store from another thread, so it must never wait long for this. */
const TRANSACTION_MS = 20;
const PAUSE_MS = 3;

export interface ImportRequest {
  sessionId: string;
  path: string;
}

/** Gives the log's warnings, such as the entries that had to be skipped. */
export async function importSession(store: Store, { sessionId, path }: ImportRequest): Promise<string[]> {
  const log = await importFile(path);
  const created = log.events.find((event) => event.kind === 'session.created');
  const owner = { id: `import-${sessionId}`, pid: process.pid };
  const scripted = created?.scripted ?? false;
  // If the process dies or the disk fills, the part that was stored must not pass for the whole.
  const title = `Unfinished import of ${log.title}`;
  store.sessions.create({ id: sessionId, title, source: 'import', scripted, createdAt: Date.now() });
  try {
    store.leases.acquire(sessionId, owner);
    const { room } = new Scratch();
    const put = (hash: string) => store.blobs.put(sessionId, log.readBlob(hash, room));
    await inShortTransactions(store, log.blobs.keys().values(), put);
    await inShortTransactions(store, log.events.values(), (event) => {
      // Opening is not replaying: whatever the session was, this copy is only to look at.
      const draft: EventDraft = event === created ? { ...created, source: 'import', origin: basename(path) } : event;
      store.log.append(sessionId, owner.id, [draft]);
    });
    store.sessions.rename(sessionId, log.title, false);
    store.leases.release(sessionId, owner.id);
  } catch (error) {
    store.sessions.delete(sessionId);
    throw error;
  }
  return log.events.flatMap((event) => (event.kind === 'notice' && event.level === 'warning' ? event.message : []));
}

async function inShortTransactions<Item>(store: Store, items: Iterator<Item>, write: (item: Item) => void) {
  let next = items.next();
  while (!next.done) {
    store.transaction(() => {
      const until = performance.now() + TRANSACTION_MS;
      for (; !next.done && performance.now() < until; next = items.next()) write(next.value);
    });
    if (!next.done) await sleep(PAUSE_MS);
  }
}
