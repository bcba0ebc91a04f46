import { hashOf } from '#bytes';
import { UserError } from '../../core/log/user-error.ts';
import type { Contents } from './content/session-contents.ts';
import type { Database } from './database.ts';
import { sessionKey } from './sessions.ts';
import { damaged } from './sqlite.ts';
import type { Store } from './store.ts';

export function blobTable(db: Database, contents: Contents): Store['blobs'] {
  return {
    put(sessionId, bytes) {
      const hash = hashOf(bytes);
      const digest = Buffer.from(hash, 'hex');
      db.write(() => {
        const key = sessionKey(db, sessionId);
        if (db.get('SELECT 1 FROM blobs WHERE hash = ? AND session = ?', digest, key)) return;
        db.run('INSERT INTO blobs VALUES (?, ?, ?)', digest, key, contents.memo(key).put(bytes));
      });
      return { hash, sizeBytes: bytes.byteLength };
    },

    get(hash, room) {
      const bytes = db.snapshot(() => {
        const sql = 'SELECT session, content FROM blobs WHERE hash = ? ORDER BY session DESC LIMIT 1';
        const row = db.get<{ session: number; content: number }>(sql, Buffer.from(hash, 'hex'));
        return row && contents.memo(row.session).get(row.content, room);
      });
      if (!bytes) throw new UserError('not-found', `The store has no content ${hash}. Its session may be deleted.`);
      if (hashOf(bytes) !== hash) throw damaged(`The stored content ${hash} is damaged.`);
      return bytes;
    },
  };
}
