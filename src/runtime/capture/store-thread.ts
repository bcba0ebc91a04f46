/** The thread behind `StoreMirror`. It owns the captures' sessions in the store and answers each batch with a receipt. */
import { randomUUID } from 'node:crypto';
import { workerData } from 'node:worker_threads';
import type { JsonObject, LogEvent } from '../../core/log/events.ts';
import { messageOf } from '../../core/log/user-error.ts';
import { answer, tell } from '../../core/protocol/rpc.ts';
import { storedPrices } from '../kernel/stored-prices.ts';
import { release } from '../node-bytes.ts';
import { LiveExport } from '../otlp/live-export.ts';
import { openStore } from '../store/open-store.ts';
import type { Store } from '../store/store.ts';
import { parentConnection } from '../thread.ts';

export interface StoreJob {
  home: string;
}

export interface Batch {
  sessionId: string;
  title: string;
  events: LogEvent[];
  blobs: Uint8Array[];
}

export interface SessionEnd {
  sessionId: string;
  /** Why the rest was not stored. */
  failure?: string;
}

/** A batch is stored whole, or not at all. */
export interface Receipt {
  failure?: string;
  /** The user's own prices. */
  prices?: JsonObject;
}

const { home } = workerData as StoreJob;
const connection = parentConnection();
const owner = { id: randomUUID(), pid: process.pid };
let store: Store | undefined;
let spans: LiveExport | undefined;

function write(open: Store, { sessionId, title, events, blobs }: Batch): LogEvent[] {
  if (events[0]?.kind === 'session.created') {
    const { scripted = false, at } = events[0];
    open.sessions.create({ id: sessionId, title, source: 'capture', scripted, createdAt: at });
  }
  // With each batch, since this thread may be taking over from one that died.
  open.leases.acquire(sessionId, owner);
  for (const blob of blobs) open.blobs.put(sessionId, blob);
  const drafts = events.map(({ seq: _seq, ...draft }) => draft);
  return drafts.length > 0 ? open.log.append(sessionId, owner.id, drafts) : [];
}

function endSession(open: Store, sessionId: string, failure: string | undefined): void {
  try {
    if (failure !== undefined && open.sessions.get(sessionId)) {
      const message = `The rest of the capture was not stored. ${failure}`;
      open.log.append(sessionId, owner.id, [{ kind: 'gap', at: Date.now(), message }]);
    }
    open.leases.release(sessionId, owner.id);
  } catch {
    // The lease lapses with this process in any case.
  }
}

answer(connection, 'store', (batch: Batch) => {
  const { sessionId } = batch;
  const receipt: Receipt = {};
  try {
    const open = (store ??= openStore(home));
    const prices = () => storedPrices(open);
    const warn = (message: string) => tell(connection, 'warn', { message });
    spans ??= new LiveExport({ home, env: process.env, store: open, prices, warn });
    receipt.prices = prices();
    for (const { seq } of open.transaction(() => write(open, batch))) spans.appended(sessionId, seq);
  } catch (error) {
    receipt.failure = messageOf(error);
  }
  for (const blob of batch.blobs) release(blob);
  return receipt;
});
answer(connection, 'release', ({ sessionId, failure }: SessionEnd) => {
  spans?.finished(sessionId);
  if (store) endSession(store, sessionId, failure);
});
answer(connection, 'close', async () => {
  await spans?.dispose();
  store?.dispose();
});
connection.listen();
