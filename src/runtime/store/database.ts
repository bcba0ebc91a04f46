import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { UserError } from '../../core/log/user-error.ts';
import { MIGRATIONS } from './migrations.ts';
import { damaged, explain, isBusy, openSqlite, openWithoutWriting } from './sqlite.ts';

/** "XRAY", so that another program's database is never taken for a store. */
const APPLICATION_ID = 0x58524159;
const BUSY_TIMEOUT_MS = 30_000;
const RETRY_MS = 10;
const WAL_LIMIT_BYTES = 4 << 20;

/** `read-alone` makes no file at all, and so does not keep step with a process that writes meanwhile. */
export type OpenMode = 'write' | 'read' | 'read-alone';

/** One connection to the store's file: its set-up, prepared statements and nested transactions. */
export class Database {
  readonly #file: string;
  readonly #sqlite: DatabaseSync;
  readonly #migrations: readonly string[];
  readonly #statements = new Map<string, StatementSync>();
  readonly #rollbackListeners: (() => void)[] = [];
  #depth = 0;
  #afterCommit: (() => void)[] = [];
  /** Set when SQLite has ended the whole transaction by itself, as it may on a full disk. */
  #aborted: { error: unknown } | undefined;
  #closed = false;

  constructor(file: string, migrations = MIGRATIONS, mode: OpenMode = 'write') {
    this.#file = file;
    this.#migrations = migrations;
    this.#sqlite = this.#guard(() =>
      mode === 'read-alone' ? openWithoutWriting(file) : openSqlite(file, { readOnly: mode === 'read' }),
    );
    try {
      this.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
      const version = this.snapshot(() => this.#identify());
      if (mode === 'write') this.#setUp(version);
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#guard(() => this.#prepare(sql).get(...values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#guard(() => this.#prepare(sql).all(...values) as Row[]);
  }

  /** Returns the id of the row that was last inserted. */
  run(sql: string, ...values: SQLInputValue[]): number {
    const run = () => Number(this.#guard(() => this.#prepare(sql).run(...values)).lastInsertRowid);
    return this.write(run);
  }

  exec(sql: string): void {
    this.#guard(() => this.#sqlite.exec(sql));
  }

  pragma(name: string): number {
    return this.get<Record<string, number>>(`PRAGMA ${name}`)?.[name] ?? 0;
  }

  /** Joins the open transaction, or starts one. Cheaper than `transaction`, which can be undone on its own. */
  write<T>(work: () => T): T {
    return this.#depth > 0 ? work() : this.transaction(work);
  }

  transaction<T>(work: () => T, options: { durable?: boolean } = {}): T {
    if (this.#depth > 0) {
      // The sync level cannot change inside a transaction, but a checkpoint syncs the log too.
      if (options.durable) this.afterCommit(() => this.exec('PRAGMA wal_checkpoint(FULL)'));
      return this.#bracket(work, 'SAVEPOINT nested', 'RELEASE nested', 'ROLLBACK TO nested; RELEASE nested');
    }
    const checkedWork = () => {
      // A newer version in another window may have migrated the file since it was opened.
      this.#refuseNewer(this.pragma('user_version'));
      return work();
    };
    if (options.durable) this.exec('PRAGMA synchronous = FULL');
    try {
      const result = this.#bracket(checkedWork, 'BEGIN IMMEDIATE', 'COMMIT', 'ROLLBACK');
      for (const task of this.#afterCommit.splice(0)) task();
      return result;
    } finally {
      this.#afterCommit = [];
      if (options.durable) this.exec('PRAGMA synchronous = NORMAL');
    }
  }

  /** Reads that must agree with each other while other processes write. */
  snapshot<T>(work: () => T): T {
    return this.#depth > 0 ? work() : this.#bracket(work, 'BEGIN', 'COMMIT', 'ROLLBACK');
  }

  afterCommit(task: () => void): void {
    this.#afterCommit.push(task);
  }

  /** For caches, which may hold rows that no longer exist. */
  onRollback(listener: () => void): void {
    this.#rollbackListeners.push(listener);
  }

  dispose(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#sqlite.close();
  }

  #bracket<T>(work: () => T, begin: string, commit: string, rollback: string): T {
    this.#guard(() => this.#prepare(begin).run());
    this.#depth++;
    try {
      const result = work();
      this.#guard(() => this.#prepare(commit).run());
      return result;
    } catch (error) {
      for (const listener of this.#rollbackListeners) listener();
      if (!this.#aborted) this.exec(rollback);
      throw error;
    } finally {
      if (--this.#depth === 0) this.#aborted = undefined;
    }
  }

  #guard<T>(work: () => T): T {
    if (this.#closed) throw new UserError('unavailable', 'The store is closed.');
    if (this.#aborted) throw this.#aborted.error;
    try {
      return work();
    } catch (cause) {
      const error = explain(cause, this.#file);
      if (this.#depth > 0 && !this.#isInTransaction()) this.#aborted = { error };
      throw error;
    }
  }

  /** `DatabaseSync` only says so itself from Node 22.16. */
  #isInTransaction(): boolean {
    try {
      this.#sqlite.exec('BEGIN; ROLLBACK');
      return false;
    } catch {
      return true;
    }
  }

  #prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #setUp(version: number): void {
    if (version === 0) this.#retryWhileBusy('PRAGMA auto_vacuum = INCREMENTAL');
    this.#retryWhileBusy('PRAGMA journal_mode = WAL');
    this.exec(`
      PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
    if (version === this.#migrations.length) return;
    this.transaction(() => {
      for (const step of this.#migrations.slice(this.pragma('user_version'))) this.exec(step);
      this.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${this.#migrations.length}`);
    });
  }

  /** Returns the schema version, having written nothing to a file that is not ours to change. */
  #identify(): number {
    const isEmpty = !this.get('SELECT 1 FROM sqlite_schema');
    if (!isEmpty && this.pragma('application_id') !== APPLICATION_ID) {
      throw damaged(`${this.#file} is not an Agent X-ray store.`);
    }
    const version = this.pragma('user_version');
    this.#refuseNewer(version);
    return version;
  }

  #refuseNewer(version: number): void {
    if (version <= this.#migrations.length) return;
    throw new UserError(
      'storage',
      `${this.#file} was written by a newer Agent X-ray (store version ${version}; this one knows ` +
        `${this.#migrations.length}). Update Agent X-ray, or set AGENT_XRAY_HOME to another folder.`,
    );
  }

  /** SQLite skips its busy timeout where waiting could deadlock, as when processes race to switch to WAL. */
  #retryWhileBusy(sql: string): void {
    const deadline = Date.now() + BUSY_TIMEOUT_MS;
    for (;;) {
      try {
        return this.#sqlite.exec(sql);
      } catch (error) {
        if (!isBusy(error) || Date.now() > deadline) throw explain(error, this.#file);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS * (1 + Math.random()));
      }
    }
  }
}
