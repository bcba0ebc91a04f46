import type { Database } from '../database.ts';
import { SessionContents } from './session-contents.ts';

const SESSIONS_KEPT = 6;

/** Keeps the caches of the sessions most recently used. Dropping one costs time and never data. */
export class Contents {
  readonly #db: Database;
  readonly #sessions = new Map<number, SessionContents>();

  constructor(db: Database) {
    this.#db = db;
    db.onRollback(() => this.#sessions.clear());
  }

  of(session: number): SessionContents {
    const contents = this.#sessions.get(session) ?? new SessionContents(this.#db, session);
    this.#sessions.delete(session);
    this.#sessions.set(session, contents);
    const [oldest] = this.#sessions.keys();
    if (oldest !== undefined && this.#sessions.size > SESSIONS_KEPT) this.forget(oldest);
    return contents;
  }

  forget(session: number): void {
    this.#sessions.delete(session);
  }
}
