/** Sessions to and from files. This is bulk work, so it runs in a worker thread. */
import { rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EventDraft, JsonObject } from '../../core/log/events.ts';
import { encodeRecording } from '../../export/recording.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { ActionParams } from '../../core/protocol/actions.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { exportCsv } from '../../export/csv.ts';
import { encodeHar } from '../../export/har.ts';
import { importFile } from '../../sources/files/read-file.ts';
import type { Store } from '../store/store.ts';

/** A running turn writes to the same store from another thread, so it must never wait long for this. */
const TRANSACTION_MS = 20;
const PAUSE_MS = 3;

export interface ImportRequest {
  sessionId: string;
  path: string;
}

export type ExportRequest = ActionParams<'session.export'> & { prices: JsonObject };

export async function importSession(store: Store, { sessionId, path }: ImportRequest): Promise<void> {
  const log = await importFile(path);
  const created = log.events.find((event) => event.kind === 'session.created');
  const owner = { id: `import-${sessionId}`, pid: process.pid };
  const scripted = created?.scripted ?? false;
  // If the process dies or the disk fills, the part that was stored must not pass for the whole.
  const title = `Unfinished import of ${log.title}`;
  store.sessions.create({ id: sessionId, title, source: 'import', scripted, createdAt: Date.now() });
  try {
    store.leases.acquire(sessionId, owner);
    await inShortTransactions(store, log.blobs.values(), (bytes) => store.blobs.put(sessionId, bytes));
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
}

export async function exportSession(store: Store, index: SessionIndex, request: ExportRequest): Promise<void> {
  const title = store.sessions.get(request.sessionId)?.title ?? '';
  const encoders = {
    recording: () => encodeRecording({ title, events: index.events, readBlob: index.readBlob }),
    har: () => encodeHar(index),
    csv: () => exportCsv(index),
    async otlp() {
      const { encodeOtlp } = await import('../../export/otlp/sdk-spans.ts');
      return encodeOtlp({ index, sessionId: request.sessionId, includeContent: request.includeContent ?? false });
    },
  };
  await writeWhole(request.path, await encoders[request.format]());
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

/** A failed export leaves the file that was there as it was. */
async function writeWhole(path: string, content: Uint8Array | string): Promise<void> {
  const draft = `${path}.${process.pid}.part`;
  try {
    const existing = await stat(path).catch(() => undefined);
    if (existing && !existing.isFile()) return await writeFile(path, content);
    await writeFile(draft, content);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    const cause = messageOf(error).replaceAll(draft, path);
    throw new UserError('invalid', `Cannot write ${path}. ${cause}`, { cause: error });
  }
}
