import type { Json } from '../../core/log/events.ts';
import type { Caller } from '../../core/protocol/actions.ts';
import type { Store } from '../store/store.ts';

/** An action as it travels between daemons. */
export interface ActionRequest {
  name: string;
  params: unknown;
  actionId: string;
  by: string;
}

/** Makes an action take effect once, however often it is sent and whichever daemon gets it. */
export class Once {
  private readonly store: Store;
  private readonly running = new Map<string, Promise<unknown>>();

  constructor(store: Store) {
    this.store = store;
  }

  async run(request: ActionRequest, sessionId: string | undefined, handle: (caller: Caller) => unknown) {
    const { actionId, by } = request;
    const done = this.store.actions.get(actionId);
    if (done) return done.result;
    const running = this.running.get(actionId);
    if (running) return running;

    const commit = <Result>(effect: () => Result): Result =>
      this.store.transaction(
        () => {
          const raced = this.store.actions.get(actionId);
          if (raced) return raced.result as Result;
          const result = effect();
          const ownedBy = sessionId !== undefined && this.store.sessions.get(sessionId) ? sessionId : undefined;
          this.store.actions.put(actionId, (result ?? {}) as Json, ownedBy);
          return result;
        },
        { durable: true },
      );
    const work = (async () => {
      const result = await handle({ by, commit });
      return this.store.actions.get(actionId) ? result : commit(() => result);
    })();
    this.running.set(actionId, work);
    try {
      return await work;
    } finally {
      this.running.delete(actionId);
    }
  }
}
