/**
 * Proof that a process lives. It keeps a file locked, and the system drops the lock however the process ends. A pid
 * proves less: it is reused, above all after a reboot, and means nothing in another container. SQLite does the
 * locking, since Node has no portable call for it.
 */
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { explain, isBusy, openSqlite } from './sqlite.ts';

/** A younger file may belong to a process that is about to lock it. */
const SWEEP_AFTER_MS = 60_000;

export class OwnerLock {
  readonly #folder: string;
  readonly #name = randomUUID();
  #held: DatabaseSync | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Takes this process's lock if it has not yet, and returns its name. */
  hold(): string {
    if (this.#held) return this.#name;
    const file = join(this.#folder, this.#name);
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      this.#sweep();
      const lock = openSqlite(file);
      lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
      this.#held = lock;
    } catch (error) {
      throw explain(error, file);
    }
    return this.#name;
  }

  isHeld(name: string): boolean {
    if (name === this.#name) return this.#held !== undefined;
    const file = join(this.#folder, name);
    let probe: DatabaseSync | undefined;
    try {
      probe = openSqlite(file, { readOnly: true });
      probe.exec('SELECT 1 FROM sqlite_schema');
      return false;
    } catch (error) {
      if (isBusy(error)) return true;
      if (!existsSync(file)) return false;
      throw explain(error, file);
    } finally {
      probe?.close();
    }
  }

  dispose(): void {
    if (!this.#held) return;
    this.#held.close();
    this.#held = undefined;
    this.#remove(this.#name);
  }

  #sweep(): void {
    for (const name of readdirSync(this.#folder)) {
      if (name.length !== this.#name.length) continue;
      const stats = statSync(join(this.#folder, name), { throwIfNoEntry: false });
      if (stats && Date.now() - stats.mtimeMs > SWEEP_AFTER_MS && !this.isHeld(name)) this.#remove(name);
    }
  }

  #remove(name: string): void {
    try {
      rmSync(join(this.#folder, name), { force: true });
    } catch {
      // Windows refuses while another process probes the file. It is empty, and a later sweep takes it.
    }
  }
}
