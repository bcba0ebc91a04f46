/**
 * Gives each command in a terminal a session of its own. The shell reports where commands start and end. One that
 * reports nothing, or a job that it put in the background, has its calls gathered under the terminal's name.
 */
import type { Observe } from '../../../core/log/exchange.ts';

/** The shell's report goes round by the window, so a quick program's first call can get here before it. */
const REPORT_DELAY_MS = 10_000;

export interface RunSession {
  observe: Observe;
  rename(title: string): void;
  finish(): Promise<void>;
}

interface Run {
  session: RunSession;
  /** When its first call came, if no command was known to run then. */
  unnamedSince?: number;
  exchanges: Set<Promise<void>>;
}

export class Runs {
  readonly #begin: (title: string | undefined) => RunSession;
  readonly #now: () => number;
  readonly #finishing = new Set<Promise<void>>();
  #title: string | undefined;
  #run: Run | undefined;

  /** `begin` is called at a run's first request, since most commands make none. */
  constructor(begin: (title: string | undefined) => RunSession, now = Date.now) {
    this.#begin = begin;
    this.#now = now;
  }

  readonly observe: Observe = (request) => {
    const { session, exchanges } = (this.#run ??= {
      session: this.#begin(this.#title),
      unnamedSince: this.#title === undefined ? this.#now() : undefined,
      exchanges: new Set(),
    });
    const observer = session.observe(request);
    const { promise, resolve } = Promise.withResolvers<void>();
    exchanges.add(promise);
    return {
      ...observer,
      end(outcome, error) {
        exchanges.delete(promise);
        observer.end(outcome, error);
        resolve();
      },
    };
  };

  commandStarted(title: string): void {
    const run = this.#run;
    if (run?.unnamedSince !== undefined && this.#now() - run.unnamedSince < REPORT_DELAY_MS) {
      run.unnamedSince = undefined;
      run.session.rename(title);
    } else {
      this.commandEnded();
    }
    this.#title = title;
  }

  /** Some shells know the command line for certain only at its end. */
  commandEnded(title?: string): void {
    const run = this.#run;
    if (title && title !== this.#title) run?.session.rename(title);
    this.#run = undefined;
    this.#title = undefined;
    if (!run) return;
    const finishing = Promise.all(run.exchanges)
      .then(() => run.session.finish())
      .finally(() => this.#finishing.delete(finishing));
    this.#finishing.add(finishing);
  }

  async dispose(): Promise<void> {
    this.commandEnded();
    await Promise.all(this.#finishing);
  }
}
