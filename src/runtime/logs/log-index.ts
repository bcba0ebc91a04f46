/**
 * The little that is kept of coding agents' logs: whose folders may be read, where each log lies, and its counts. It is
 * a file apart from the store, since all but the permissions can be worked out again, and losing those is safe.
 */
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { hashOf } from '#bytes';
import { UserError } from '../../core/log/user-error.ts';
import { type CodingAgent, isCodingAgent } from '../../core/text/coding-agents.ts';
import type { LogQueries, LogRecord } from '../../core/protocol/logs.ts';
import { makePrivateFolder } from '../store/home.ts';
import { explain, isDamaged, openSqlite } from '../store/sqlite.ts';

const SCHEMA = `
  PRAGMA busy_timeout = 5000;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS allowed (agent TEXT PRIMARY KEY);
  CREATE TABLE IF NOT EXISTS logs (
    id TEXT PRIMARY KEY, path TEXT, agent TEXT, project TEXT, title TEXT, updatedAt INTEGER, listed INTEGER
  );
  CREATE TABLE IF NOT EXISTS worked (source TEXT, what TEXT, stamp TEXT, agent TEXT, value TEXT, PRIMARY KEY (source, what));`;
const COLUMNS = 'id, path, agent, project, title, updatedAt';

/** Something worked out from a file or a stored session, which holds while its stamp does. */
export interface Work {
  /** A path, or a stored session's id. */
  source: string;
  what: string;
  stamp: string;
}

export function logIdOf(path: string): string {
  return `log-${hashOf(path, 'sha1').slice(0, 12)}`;
}

export class LogIndex {
  readonly #file: string;
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  /** Why nothing can be kept, as on a read-only home. Everything else then works from memory. */
  readonly fault?: unknown;

  /** With `inMemory`, it leaves the home as it is, and learns what is kept there from `catchUp`. */
  constructor(home: string, { inMemory = false } = {}) {
    this.#file = join(home, 'logs.sqlite');
    try {
      if (!inMemory) makePrivateFolder(home);
      this.#db = open(inMemory ? ':memory:' : this.#file);
    } catch (error) {
      this.fault = explain(error, this.#file);
      this.#db = open(':memory:');
    }
  }

  /** For an index in memory: copies what the file holds now. A file that cannot be read allows nothing. */
  catchUp(): void {
    const before = this.allowed();
    this.#db.exec('DELETE FROM allowed');
    try {
      if (existsSync(this.#file)) this.#copyFile();
    } catch (error) {
      if (!(explain(error, this.#file) instanceof UserError)) throw error;
    }
    const now = this.allowed();
    for (const agent of before) if (!now.includes(agent)) this.allow(agent, false);
  }

  #copyFile(): void {
    this.#all('ATTACH ? AS kept', this.#file);
    try {
      // Another process may have made the file, and not yet its tables, of which this is the last.
      if (this.#all("SELECT 1 FROM kept.sqlite_schema WHERE name = 'worked'").length === 0) return;
      this.#db.exec(`
        INSERT INTO main.allowed SELECT * FROM kept.allowed;
        REPLACE INTO main.logs SELECT * FROM kept.logs;
        INSERT OR IGNORE INTO main.worked SELECT * FROM kept.worked`);
    } finally {
      this.#db.exec('DETACH kept');
    }
  }

  allowed(): CodingAgent[] {
    return this.#all<{ agent: string }>('SELECT agent FROM allowed')
      .map(({ agent }) => agent)
      .filter(isCodingAgent);
  }

  /** Taking it back also forgets all that was read from that agent's logs. */
  allow(agent: CodingAgent, isAllowed: boolean): void {
    if (this.fault) throw this.fault;
    this.write(() => {
      if (isAllowed) this.#all('REPLACE INTO allowed VALUES (?)', agent);
      else for (const table of ['allowed', 'logs', 'worked']) this.#all(`DELETE FROM ${table} WHERE agent = ?`, agent);
    });
    if (!isAllowed) this.#db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  }

  find(id: string): LogRecord | undefined {
    return this.#all<LogRecord>(`SELECT ${COLUMNS} FROM logs WHERE id = ?`, id)[0];
  }

  startingWith(prefix: string): LogRecord[] {
    return this.#all(`SELECT ${COLUMNS} FROM logs WHERE instr(id, ?) = 1 ORDER BY updatedAt DESC`, prefix);
  }

  projects(): LogQueries['logs.projects'] {
    const sums = 'count(*) AS logs, max(updatedAt) AS updatedAt';
    return this.#all(`SELECT project, ${sums} FROM logs WHERE listed GROUP BY project ORDER BY 3 DESC`);
  }

  list(project: string | undefined, limit: number): LogRecord[] {
    const sql = `SELECT ${COLUMNS} FROM logs WHERE listed AND project = coalesce(?, project) ORDER BY updatedAt DESC LIMIT ?`;
    return this.#all(sql, project ?? null, limit);
  }

  /** Only a log from an allowed folder is listed, but any that is remembered opens by its id. */
  remember({ id, path, agent, project, title, updatedAt }: LogRecord, isListed: boolean): void {
    const sql = `
      INSERT INTO logs VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET project = excluded.project, title = excluded.title, updatedAt = excluded.updatedAt, listed = max(listed, excluded.listed)
      WHERE updatedAt != excluded.updatedAt OR listed < excluded.listed`;
    this.#all(sql, id, path, agent, project, title, updatedAt, Number(isListed));
  }

  recall<Value>({ source, what, stamp }: Work): Value | undefined {
    const [row] = this.#all<{ value: string }>(
      'SELECT value FROM worked WHERE source = ? AND what = ? AND stamp = ?',
      source,
      what,
      stamp,
    );
    return row && (JSON.parse(row.value) as Value);
  }

  keep({ source, what, stamp }: Work, agent: string | undefined, value: unknown): void {
    this.#all('REPLACE INTO worked VALUES (?, ?, ?, ?, ?)', source, what, stamp, agent ?? null, JSON.stringify(value));
  }

  /** Forgets each file and stored session of which `isGone` holds. */
  prune(isGone: (source: string) => boolean): void {
    for (const { source } of this.#all<{ source: string }>('SELECT source FROM worked UNION SELECT path FROM logs')) {
      if (!isGone(source)) continue;
      this.#all('DELETE FROM worked WHERE source = ?', source);
      this.#all('DELETE FROM logs WHERE id = ?', logIdOf(source));
    }
  }

  write(work: () => void): void {
    try {
      this.#db.exec('BEGIN IMMEDIATE');
      work();
      this.#db.exec('COMMIT');
    } catch (error) {
      if (this.#db.isTransaction) this.#db.exec('ROLLBACK');
      throw explain(error, this.#file);
    }
  }

  dispose(): void {
    this.#db.close();
  }

  #all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement.all(...values).map((row) => ({ ...row }) as Row);
  }
}

function open(file: string, mayStartAnew = true): DatabaseSync {
  const db = openSqlite(file);
  try {
    db.exec(SCHEMA);
    return db;
  } catch (error) {
    db.close();
    if (!mayStartAnew || !isDamaged(error)) throw error;
    for (const ending of ['', '-wal', '-shm']) rmSync(file + ending, { force: true });
    return open(file, false);
  }
}
