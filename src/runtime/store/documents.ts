/** The two tables of small JSON documents. */
import type { Json } from '../../core/log/events.ts';
import type { Database } from './database.ts';
import type { Store } from './store.ts';

export function actionTable(db: Database): Store['actions'] {
  return {
    get(actionId) {
      const row = db.get<{ result: string }>('SELECT result FROM actions WHERE id = ?', actionId);
      return row && { result: JSON.parse(row.result) as Json };
    },
    put(actionId, result, sessionId) {
      db.run('REPLACE INTO actions VALUES (?, ?, ?)', actionId, sessionId ?? null, JSON.stringify(result));
    },
  };
}

export function valueTable(db: Database): Store['values'] {
  return {
    get(scope, key) {
      const row = db.get<{ value: string }>('SELECT value FROM documents WHERE scope = ? AND key = ?', scope, key);
      return row && (JSON.parse(row.value) as Json);
    },
    set(scope, key, value) {
      db.run('REPLACE INTO documents VALUES (?, ?, ?)', scope, key, JSON.stringify(value));
    },
    delete(scope, key) {
      db.run('DELETE FROM documents WHERE scope = ? AND key = ?', scope, key);
    },
    list(scope, keyPrefix) {
      // No UTF-8 text holds the byte FF, so it bounds every key with the prefix.
      const sql = `SELECT key, value FROM documents WHERE scope = ? AND key >= ? AND key < ? || x'ff' ORDER BY key`;
      const rows = db.all<{ key: string; value: string }>(sql, scope, keyPrefix, keyPrefix);
      return rows.map(({ key, value }) => ({ key, value: JSON.parse(value) as Json }));
    },
  };
}
