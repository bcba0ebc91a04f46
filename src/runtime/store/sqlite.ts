/** Loading `node:sqlite`, and saying what its errors mean to a user. */
import type { DatabaseSync } from 'node:sqlite';
import { messageOf, UserError } from '../../core/log/user-error.ts';

type Sqlite = typeof import('node:sqlite');

// https://sqlite.org/rescode.html
const BUSY = 5;
const READONLY = 8;
const IOERR = 10;
const CORRUPT = 11;
const FULL = 13;
const CANTOPEN = 14;
const NOTADB = 26;

/** Node 22 warns on loading the module, which would put noise on the stderr of every command. */
function loadSqlite(): Sqlite {
  const emitWarning = Reflect.get(process, 'emitWarning');
  process.emitWarning = () => {};
  try {
    const sqlite: Sqlite | undefined = process.getBuiltinModule?.('node:sqlite');
    if (sqlite) return sqlite;
  } finally {
    process.emitWarning = emitWarning;
  }
  throw new UserError(
    'unavailable',
    `Sessions are kept in node:sqlite, which this Node (${process.version}) lacks. Update Node to 22.13 or later, or the editor.`,
  );
}

export function openSqlite(file: string, options: { readOnly?: boolean } = {}): DatabaseSync {
  return new (loadSqlite().DatabaseSync)(file, options);
}

function resultCode(error: unknown): number | undefined {
  const isSqlite = error instanceof Error && 'errcode' in error && typeof error.errcode === 'number';
  return isSqlite ? Number(error.errcode) & 0xff : undefined;
}

export function isBusy(error: unknown): boolean {
  return resultCode(error) === BUSY;
}

export function damaged(what: string, cause?: unknown): UserError {
  return new UserError('storage', `${what} Restore the store from a backup, or move it aside to start anew.`, {
    cause,
  });
}

/** A `UserError` for what a user can mend; any other error as it is. */
export function explain(error: unknown, file: string): unknown {
  const options = { cause: error };
  switch (resultCode(error)) {
    case BUSY:
      return new UserError('busy', `Another program keeps ${file} locked. Try again when it has finished.`, options);
    case FULL:
      return new UserError('storage', `The disk that holds ${file} is full. Free some space and try again.`, options);
    case CORRUPT:
    case NOTADB:
      return damaged(`${file} is damaged or is not an Agent X-ray store.`, error);
    case READONLY:
    case CANTOPEN:
    case IOERR:
      return new UserError(
        'storage',
        `Cannot use ${file}: ${messageOf(error)}. Check its permissions and the free space on its disk.`,
        options,
      );
    default:
      return error;
  }
}
