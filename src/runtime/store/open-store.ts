import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../core/log/user-error.ts';
import { blobTable } from './blobs.ts';
import { checkpointTable } from './checkpoint-table.ts';
import { contentsOf } from './content/session-contents.ts';
import { Database, type OpenMode } from './database.ts';
import { actionTable, valueTable } from './documents.ts';
import { eventLog } from './event-log.ts';
import { makePrivateFolder } from './home.ts';
import { leaseTable } from './leases.ts';
import { MIGRATIONS } from './migrations.ts';
import { OwnerLock } from './owner-lock.ts';
import { sessionTable } from './sessions.ts';
import { isWriteFault } from './sqlite.ts';
import type { Store } from './store.ts';

const MODES: OpenMode[] = ['write', 'read', 'read-alone'];

export function storeFile(home: string): string {
  return join(home, 'store.sqlite');
}

/** Any number of processes may have one home open. `maxBytes` makes the store act as on a disk of that size. */
export function openStore(home: string, options: { maxBytes?: number } = {}): Store {
  makePrivateFolder(home);
  const db = new Database(storeFile(home));
  if (options.maxBytes) db.exec(`PRAGMA max_page_count = ${Math.ceil(options.maxBytes / db.pragma('page_size'))}`);
  return storeOf(db, home);
}

/** For a command that only reads, which works in a home that is read-only or full. Undefined if nothing is stored yet. */
export function openStoreToRead(home: string): Store | undefined {
  const file = storeFile(home);
  if (!existsSync(file)) return undefined;
  const db = openDatabaseToRead(file);
  if (db.pragma('user_version') > 0) return storeOf(db, home);
  db.dispose();
  return undefined;
}

/** A connection that may write is tried first, since only that migrates the store and tidies up after itself. */
function openDatabaseToRead(file: string, [mode, ...others] = MODES): Database {
  try {
    return new Database(file, MIGRATIONS, mode);
  } catch (error) {
    if (others.length > 0 && error instanceof UserError && isWriteFault(error.cause))
      return openDatabaseToRead(file, others);
    throw error;
  }
}

function storeOf(db: Database, home: string): Store {
  const contents = contentsOf(db);
  const ownerLock = new OwnerLock(join(home, 'owners'));
  return {
    transaction: (work, transactionOptions) => db.transaction(work, transactionOptions),
    changeCount: () => db.pragma('data_version'),
    sessions: sessionTable(db, (key) => contents.delete(key)),
    log: eventLog(db),
    blobs: blobTable(db, contents),
    leases: leaseTable(db, ownerLock),
    ownerLock,
    actions: actionTable(db),
    values: valueTable(db),
    checkpoints: (sessionId) => checkpointTable(db, contents, sessionId),
    dispose() {
      db.dispose();
      ownerLock.dispose();
    },
  };
}
