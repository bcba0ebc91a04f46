import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { blobTable } from './blobs.ts';
import { checkpointTable } from './checkpoint-table.ts';
import { contentsOf } from './content/session-contents.ts';
import { Database } from './database.ts';
import { actionTable, valueTable } from './documents.ts';
import { eventLog } from './event-log.ts';
import { leaseTable } from './leases.ts';
import { OwnerLock } from './owner-lock.ts';
import { sessionTable } from './sessions.ts';
import type { Store } from './store.ts';

export function storeFile(home: string): string {
  return join(home, 'store.sqlite');
}

function makePrivateFolder(home: string): void {
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    const { mode, uid } = statSync(home);
    const isShared = (mode & 0o1000) !== 0;
    if (uid === process.getuid?.() && !isShared && mode & 0o077) chmodSync(home, mode & 0o700);
  } catch (error) {
    const message = `Cannot use ${home} as the Agent X-ray home (${messageOf(error)}). Set AGENT_XRAY_HOME to a folder of yours.`;
    throw new UserError('storage', message, { cause: error });
  }
}

/** Any number of processes may have one home open. `maxBytes` makes the store act as on a disk of that size. */
export function openStore(home: string, options: { maxBytes?: number } = {}): Store {
  makePrivateFolder(home);
  const db = new Database(storeFile(home));
  if (options.maxBytes) db.exec(`PRAGMA max_page_count = ${Math.ceil(options.maxBytes / db.pragma('page_size'))}`);
  const contents = contentsOf(db);
  const ownerLock = new OwnerLock(join(home, 'owners'));
  return {
    transaction: (work, transactionOptions) => db.transaction(work, transactionOptions),
    changeCount: () => db.pragma('data_version'),
    sessions: sessionTable(db, (key) => contents.delete(key)),
    log: eventLog(db),
    blobs: blobTable(db, contents),
    leases: leaseTable(db, ownerLock),
    actions: actionTable(db),
    values: valueTable(db),
    checkpoints: (sessionId) => checkpointTable(db, contents, sessionId),
    dispose() {
      db.dispose();
      ownerLock.dispose();
    },
  };
}
