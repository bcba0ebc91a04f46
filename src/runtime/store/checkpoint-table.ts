/** The rows behind the checkpointer. What the documents mean is its business, so that this needs no LangChain. */
import type { Contents } from './content/session-contents.ts';
import type { Database } from './database.ts';
import { findSessionKey, sessionKey } from './sessions.ts';
import type { CheckpointKey, CheckpointTable } from './store.ts';

const FROM = 'FROM checkpoints JOIN threads ON thread = key WHERE session = ?';

export function checkpointTable(db: Database, contents: Contents, sessionId: string): CheckpointTable {
  const session = () => sessionKey(db, sessionId);

  function threadKey({ threadId, namespace }: CheckpointKey): number {
    const values = [session(), threadId, namespace];
    const row = db.get<{ key: number }>(
      'SELECT key FROM threads WHERE session = ? AND id = ? AND namespace = ?',
      ...values,
    );
    return row?.key ?? db.run('INSERT INTO threads (session, id, namespace) VALUES (?, ?, ?)', ...values);
  }

  return {
    list({ threadId, namespace, id, beforeId, limit = -1 }) {
      const filters = Object.entries({
        'threads.id =': threadId,
        'namespace =': namespace,
        'checkpoints.id =': id,
        'checkpoints.id <': beforeId,
      }).filter((filter): filter is [string, string] => filter[1] !== undefined);
      const sql = `
        SELECT threads.id AS threadId, namespace, checkpoints.id AS id ${FROM} AND state IS NOT NULL
        ${filters.map(([test]) => `AND ${test} ?`).join(' ')} ORDER BY checkpoints.id DESC LIMIT ?`;
      const values = filters.map(([, value]) => value);
      return db.all<CheckpointKey>(sql, findSessionKey(db, sessionId) ?? null, ...values, limit);
    },

    read: ({ threadId, namespace, id }, part) =>
      db.snapshot(() => {
        const key = findSessionKey(db, sessionId);
        if (key === undefined) return undefined;
        const sql = `SELECT ${part} AS packed ${FROM} AND threads.id = ? AND namespace = ? AND checkpoints.id = ?`;
        const packed = db.get<{ packed: Uint8Array | null }>(sql, key, threadId, namespace, id)?.packed;
        return packed ? contents.memo(key).packer.unpack(packed).toString() : undefined;
      }),

    write: (key, part, text) =>
      db.write(() => {
        const sql = `
          INSERT INTO checkpoints (thread, id, ${part}) VALUES (?, ?, ?)
          ON CONFLICT DO UPDATE SET ${part} = excluded.${part}`;
        db.run(sql, threadKey(key), key.id, contents.memo(session()).packer.pack(Buffer.from(text)));
      }),

    putValue: (bytes) => db.write(() => contents.memo(session()).put(bytes)),
    getValue: (id) => db.snapshot(() => contents.memo(session()).get(id)),

    deleteThread(threadId) {
      db.run('DELETE FROM threads WHERE session = ? AND id = ?', findSessionKey(db, sessionId) ?? null, threadId);
    },
  };
}
