/** The thread behind `StoreMirror`. It owns the capture's session in the store and answers each batch with a receipt. */
import { randomUUID } from 'node:crypto';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { JsonObject, LogEvent } from '../../core/log/events.ts';
import { messageOf } from '../../core/log/user-error.ts';
import { Defaults } from '../kernel/defaults.ts';
import { LiveExport } from '../otlp/live-export.ts';
import { openStore } from '../store/open-store.ts';
import type { Store } from '../store/store.ts';
import { tell } from '../terminal-text.ts';

/** This module, or the chunk of the bundle that holds it. */
export const THREAD_URL = new URL(import.meta.url);

export interface StoreJob {
  home: string;
  sessionId: string;
  title: string;
}

export interface Batch {
  events: LogEvent[];
  blobs: Uint8Array[];
  isLast: boolean;
}

/** A batch is stored whole, or not at all. */
export interface Receipt {
  failure?: string;
  /** The user's own prices. */
  prices?: JsonObject;
}

function serve(port: MessagePort, { home, sessionId, title }: StoreJob): void {
  const owner = { id: randomUUID(), pid: process.pid };
  let store: Store | undefined;
  let spans: LiveExport | undefined;

  function write(open: Store, { events, blobs }: Batch): LogEvent[] {
    if (events[0]?.kind === 'session.created') {
      open.sessions.create({ id: sessionId, title, source: 'capture', scripted: false, createdAt: events[0].at });
      open.leases.acquire(sessionId, owner);
    }
    for (const blob of blobs) open.blobs.put(sessionId, blob);
    const drafts = events.map(({ seq: _seq, ...draft }) => draft);
    return drafts.length > 0 ? open.log.append(sessionId, owner.id, drafts) : [];
  }

  function close(open: Store, failure: string | undefined): void {
    try {
      if (failure !== undefined && open.sessions.get(sessionId)) {
        const message = `The rest of the capture was not stored. ${failure}`;
        open.log.append(sessionId, owner.id, [{ kind: 'gap', at: Date.now(), message }]);
      }
      open.leases.release(sessionId, owner.id);
      open.dispose();
    } catch {
      // The lease lapses with this process in any case.
    }
  }

  async function receive(batch: Batch): Promise<void> {
    const receipt: Receipt = {};
    try {
      const open = (store ??= openStore(home));
      spans ??= new LiveExport({
        home,
        env: process.env,
        store: open,
        prices: () => new Defaults(open).prices(),
        warn: tell,
      });
      receipt.prices = new Defaults(open).prices();
      for (const { seq } of open.transaction(() => write(open, batch))) spans.appended(sessionId, seq);
    } catch (error) {
      receipt.failure = messageOf(error);
    }
    if (batch.isLast && store) {
      spans?.finished(sessionId);
      await spans?.dispose();
      close(store, receipt.failure);
    }
    port.postMessage(receipt);
  }

  port.on('message', (batch: Batch) => void receive(batch));
}

const job = (workerData as { storeJob?: StoreJob } | null)?.storeJob;
if (parentPort && job) serve(parentPort, job);
