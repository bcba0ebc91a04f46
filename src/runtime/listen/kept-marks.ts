import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hashOf } from '#bytes';
import { messageOf } from '../../core/log/user-error.ts';
import type { Marks } from '../../sources/otlp/innermost.ts';

const MARKS_KEPT = 100_000;
const HASH_CHARS = 16;

/** What is known of the latest spans, so that a batch which is sent again after a restart counts once. */
export class KeptMarks implements Marks {
  readonly #file: string;
  readonly #warn: (message: string) => void;
  /** Oldest first. */
  #hashes = new Set<string>();
  #unsaved: string[] = [];

  constructor(home: string, warn: (message: string) => void) {
    this.#file = join(home, 'listen-spans');
    this.#warn = warn;
    this.#attempt(() => {
      const text = readFileSync(this.#file, { encoding: 'latin1', flag: 'a+' });
      this.#hashes = new Set(text.split('\n').filter(Boolean));
    });
  }

  has(mark: string): boolean {
    return this.#hashes.has(hashOf(mark).slice(0, HASH_CHARS));
  }

  add(mark: string): void {
    const hash = hashOf(mark).slice(0, HASH_CHARS);
    if (!this.#hashes.has(hash)) this.#unsaved.push(hash);
    this.#hashes.add(hash);
  }

  /** Gives the function that saves what has been added until now. */
  takeUnsaved(): () => void {
    const added = this.#unsaved.splice(0);
    return () => this.#save(added);
  }

  #save(added: string[]): void {
    const lines = (hashes: string[]) => hashes.map((hash) => `${hash}\n`).join('');
    if (this.#hashes.size <= 2 * MARKS_KEPT) {
      if (added.length > 0) this.#attempt(() => appendFileSync(this.#file, lines(added)));
      return;
    }
    const latest = [...this.#hashes].slice(-MARKS_KEPT);
    this.#hashes = new Set(latest);
    this.#attempt(() => {
      writeFileSync(`${this.#file}.new`, lines(latest));
      renameSync(`${this.#file}.new`, this.#file);
    });
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#warn(`A batch of spans that is sent again after a restart may count twice (${messageOf(error)}).`);
    }
  }
}
