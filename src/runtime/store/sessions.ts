import { UserError } from '../../core/log/user-error.ts';
import type { SessionRecord } from '../../core/protocol/queries.ts';
import type { Database } from './database.ts';
import type { Store } from './store.ts';

type SessionRow = Omit<SessionRecord, 'titledByUser' | 'scripted'> & { titledByUser: number; scripted: number };

const SELECT = `
  SELECT id, title, titled_by_user AS titledByUser, source, scripted,
    created_at AS createdAt, updated_at AS updatedAt, last_seq AS lastSeq
  FROM sessions`;

function toRecord(row: SessionRow): SessionRecord {
  return { ...row, titledByUser: row.titledByUser === 1, scripted: row.scripted === 1 };
}

/** The number by which other tables refer to a session. */
export function findSessionKey(db: Database, id: string): number | undefined {
  return db.get<{ key: number }>('SELECT key FROM sessions WHERE id = ?', id)?.key;
}

export function sessionKey(db: Database, id: string): number {
  const key = findSessionKey(db, id);
  if (key === undefined) throw new UserError('not-found', `There is no session ${id}. It may have been deleted.`);
  return key;
}

export function sessionTable(db: Database, onDelete: (key: number) => void): Store['sessions'] {
  return {
    create: ({ id, title, source, scripted, createdAt }) =>
      db.write(() => {
        if (findSessionKey(db, id) !== undefined) throw new UserError('conflict', `Session ${id} exists already.`);
        const sql = 'INSERT INTO sessions (id, title, source, scripted, created_at, updated_at) VALUES (?,?,?,?,?,?)';
        db.run(sql, id, title, source, Number(scripted), createdAt, createdAt);
      }),

    get(id) {
      const row = db.get<SessionRow>(`${SELECT} WHERE id = ?`, id);
      return row && toRecord(row);
    },

    list: () => db.all<SessionRow>(`${SELECT} ORDER BY created_at DESC, key DESC`).map(toRecord),

    rename: (id, title, byUser) =>
      db.write(() => {
        const sql = 'UPDATE sessions SET title = ?, titled_by_user = ? WHERE key = ? AND titled_by_user <= ?';
        db.run(sql, title, Number(byUser), sessionKey(db, id), Number(byUser));
      }),

    delete: (id) =>
      db.transaction(() => {
        const key = findSessionKey(db, id);
        if (key === undefined) return;
        db.run('DELETE FROM sessions WHERE key = ?', key);
        db.run('DELETE FROM documents WHERE scope = ?', id);
        db.run('DELETE FROM actions WHERE session_id = ?', id);
        db.exec('PRAGMA incremental_vacuum');
        onDelete(key);
        db.afterCommit(() => db.exec('PRAGMA wal_checkpoint(TRUNCATE)'));
      }),
  };
}
