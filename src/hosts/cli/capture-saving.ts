import { SIGNALS } from './capture-child.ts';
import { tell } from './terminal-text.ts';

const NOTICEABLE_MS = 1000;
/** Saving hangs while the store is locked or a pipe has no reader, so there has to be a way out. */
const INSIST_AFTER_MS = 5000;

/** The run has been paid for, so a Ctrl-C that was meant for the program must not cut short the saving of it. */
export class SavingGuard {
  #timer: NodeJS.Timeout | undefined;
  #firstSignalAt: number | undefined;

  begin(): void {
    for (const signal of SIGNALS) process.on(signal, this.#hold);
    this.#timer = setTimeout(() => tell('Saving the capture…'), NOTICEABLE_MS);
  }

  end(): void {
    clearTimeout(this.#timer);
    for (const signal of SIGNALS) process.off(signal, this.#hold);
  }

  readonly #hold = (signal: NodeJS.Signals): void => {
    clearTimeout(this.#timer);
    if (this.#firstSignalAt === undefined) {
      this.#firstSignalAt = performance.now();
      tell(`Saving the capture first. To give up on it, interrupt again in ${INSIST_AFTER_MS / 1000} seconds.`);
    } else if (performance.now() - this.#firstSignalAt >= INSIST_AFTER_MS) {
      this.end();
      process.kill(process.pid, signal);
    }
  };
}
