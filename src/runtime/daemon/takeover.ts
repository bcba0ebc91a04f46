import { LRUCache } from 'lru-cache';
import { abilitiesOf } from '../../core/session/abilities.ts';
import type { Store } from '../store/store.ts';

const CHECK_MS = 1000;
const WATCHED_SESSIONS = 16;

/**
 * A daemon that dies leaves its turn looking as if it still ran, and writes nothing that would say so. This keeps an
 * eye on the sessions that clients look at, and hands an unfinished one with no owner to `takeIfUnfinished`.
 */
export class Takeover {
  private readonly store: Store;
  private readonly takeIfUnfinished: (sessionId: string) => Promise<void>;
  /** Each session's last event when it was last found with no owner. */
  private readonly checkedSeqs = new LRUCache<string, number>({ max: WATCHED_SESSIONS });
  private readonly timer = setInterval(() => void this.checkAll(), CHECK_MS);

  constructor(store: Store, takeIfUnfinished: (sessionId: string) => Promise<void>) {
    this.store = store;
    this.takeIfUnfinished = takeIfUnfinished;
  }

  async watch(sessionId: string): Promise<void> {
    if (this.checkedSeqs.has(sessionId)) return;
    this.checkedSeqs.set(sessionId, -1);
    await this.check(sessionId);
  }

  dispose(): void {
    clearInterval(this.timer);
    this.checkedSeqs.clear();
  }

  private async checkAll(): Promise<void> {
    // A copy, since a check reorders the cache.
    const watched = [...this.checkedSeqs.keys()];
    for (const sessionId of watched) await this.check(sessionId);
  }

  private async check(sessionId: string): Promise<void> {
    try {
      const session = this.store.sessions.get(sessionId);
      if (!session || !abilitiesOf(session).run || this.checkedSeqs.peek(sessionId) === session.lastSeq) return;
      if (this.store.leases.holder(sessionId)) return;
      this.checkedSeqs.set(sessionId, session.lastSeq);
      await this.takeIfUnfinished(sessionId);
    } catch {
      // The session can still be read. The next action on it takes it over too, and reports what stands in the way.
    }
  }
}
