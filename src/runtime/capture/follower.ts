import type { LogEvent } from '../../core/log/events.ts';

const STEP_EVERY_MS = 20;
/** The proxy shares this thread. */
const LONGEST_STEP_MS = 20;

/** Hands a growing log's events on, a few at a time between calls, so that the end of a capture finds little to do. */
export class Follower {
  readonly #events: readonly LogEvent[];
  readonly #take: (event: LogEvent) => void;
  readonly #timer: NodeJS.Timeout;
  #taken = 0;
  #fault: { error: unknown } | undefined;

  constructor(events: readonly LogEvent[], take: (event: LogEvent) => void, isReady = () => true) {
    this.#events = events;
    this.#take = take;
    this.#timer = setInterval(() => isReady() && this.#step(LONGEST_STEP_MS), STEP_EVERY_MS).unref();
  }

  /** Hands on the rest. A fault is thrown only now, since it must not end the proxy. */
  finish(): void {
    clearInterval(this.#timer);
    this.#step(Infinity);
    if (this.#fault) throw this.#fault.error;
  }

  #step(forMs: number): void {
    const until = performance.now() + forMs;
    try {
      for (let event = this.#events[this.#taken]; event && !this.#fault; event = this.#events[this.#taken]) {
        this.#taken++;
        this.#take(event);
        if (performance.now() > until) return;
      }
    } catch (error) {
      this.#fault = { error };
    }
  }
}
