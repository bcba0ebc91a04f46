/** Heads whose bytes were let go. A few bytes that each was the first to have tell when its conversation goes on. */
import { FROM_OWN_LITERAL, type Recipe } from './recipe.ts';

const MARK_BYTES = 64;
/** An edit near the start, such as a time in the prompt, shifts the rest a little. */
const MAX_SHIFT_BYTES = 512;
const KEPT = 4096;

export interface Mark {
  at: number;
  /** In Latin-1. */
  text: string;
}

interface Sleeper {
  id: number;
  depth: number;
  size: number;
  mark: Mark;
}

/** From the middle of the longest stretch of new bytes, since its ends are often a message's envelope. */
export function markOf(bytes: Buffer, { pieces }: Recipe): Mark | undefined {
  let [position, at, longest] = [0, 0, 0];
  for (const [source, , length] of pieces) {
    if (source === FROM_OWN_LITERAL && length > longest) [at, longest] = [position + (length >> 1), length];
    position += length;
  }
  const start = Math.max(0, at - MARK_BYTES / 2);
  return longest > 0 ? { at: start, text: bytes.toString('latin1', start, start + MARK_BYTES) } : undefined;
}

export class SleepingHeads {
  readonly #sleepers: Sleeper[] = [];

  add(sleeper: Sleeper): void {
    if (this.#sleepers.push(sleeper) > KEPT) this.#sleepers.shift();
  }

  /** Takes out the latest one that `bytes` seem to continue. */
  take(bytes: Buffer): Sleeper | undefined {
    const found = this.#sleepers.findLastIndex(({ size, mark: { at, text } }) => {
      if (size < bytes.length / 2 || at > bytes.length) return false;
      const nearby = bytes.subarray(Math.max(0, at - MAX_SHIFT_BYTES), at + MARK_BYTES + MAX_SHIFT_BYTES);
      return nearby.includes(text, 0, 'latin1');
    });
    return found < 0 ? undefined : this.#sleepers.splice(found, 1)[0];
  }
}
