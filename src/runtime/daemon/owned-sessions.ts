import type { Owner, Store } from '../store/store.ts';
import type { Session } from '../turns/session.ts';

/** The sessions whose lease this daemon holds, each with its one agent loop. */
export class OwnedSessions {
  private readonly store: Store;
  private readonly owner: Owner;
  private readonly open: (sessionId: string) => Session;
  private readonly sessions = new Map<string, Session>();
  private readonly closing = new Map<string, Promise<void>>();
  private disposed = false;

  constructor(store: Store, owner: Owner, open: (sessionId: string) => Session) {
    this.store = store;
    this.owner = owner;
    this.open = open;
  }

  get(sessionId: string): Session | undefined {
    return this.sessions.get(sessionId);
  }

  /** Undefined when another daemon got there first, or this one is letting go. */
  take(sessionId: string): Session | undefined {
    const held = this.sessions.get(sessionId);
    if (held) return held;
    if (this.disposed || this.closing.has(sessionId)) return undefined;
    if (this.store.leases.acquire(sessionId, this.owner).id !== this.owner.id) return undefined;
    try {
      const session = this.open(sessionId);
      this.sessions.set(sessionId, session);
      return session;
    } catch (error) {
      this.store.leases.release(sessionId, this.owner.id);
      throw error;
    }
  }

  /** Stops the session's work. `last` runs while the lease is still held. */
  async release(sessionId: string, last?: () => void): Promise<void> {
    const session = this.sessions.get(sessionId);
    if (!session) return this.closing.get(sessionId);
    this.sessions.delete(sessionId);
    const closing = session
      .dispose()
      .then(last)
      .finally(() => {
        this.closing.delete(sessionId);
        this.store.leases.release(sessionId, this.owner.id);
      });
    this.closing.set(sessionId, closing);
    return closing;
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await Promise.allSettled([...this.sessions.keys(), ...this.closing.keys()].map((id) => this.release(id)));
  }
}
