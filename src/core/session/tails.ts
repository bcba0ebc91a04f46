/**
 * The open end of every conversation. A server has thousands, so a request is not compared with them all: each is
 * filed under what a later request may repeat of it, and a request looks up what it holds, the rarest first.
 */
import type { Tail } from './continuation.ts';
import type { CallRecord } from './records.ts';

/** A look-up gives about this many at most, which bounds the work for one call. */
const MOST_COMPARED = 200;
/** Every tail is filed under this key. */
export const ANY = '';

export class Tails {
  private readonly byCall = new Map<CallRecord, { tail: Tail; keys: string[] }>();
  /** Oldest first. */
  private readonly byKey = new Map<string, Tail[]>();

  get(call: CallRecord): Tail | undefined {
    return this.byCall.get(call)?.tail;
  }

  /** Adds a tail, or more keys to one that is there. */
  file(tail: Tail, keys: string[]): void {
    const entry = this.byCall.get(tail.call) ?? { tail, keys: [] };
    this.byCall.set(tail.call, entry);
    const known = new Set(entry.keys);
    for (const key of new Set([ANY, ...keys])) {
      if (known.has(key)) continue;
      entry.keys.push(key);
      const filed = this.byKey.get(key);
      if (filed) filed.push(tail);
      else this.byKey.set(key, [tail]);
    }
  }

  delete(tail: Tail): void {
    for (const key of this.byCall.get(tail.call)?.keys ?? []) {
      const filed = this.byKey.get(key) ?? [];
      filed.splice(filed.lastIndexOf(tail), 1);
      if (filed.length === 0) this.byKey.delete(key);
    }
    this.byCall.delete(tail.call);
  }

  /** Newest first. */
  latest(count: number): Tail[] {
    return (this.byKey.get(ANY) ?? []).slice(-count).reverse();
  }

  /** Oldest first. Of a key that too many share, only the latest are given. */
  find(keys: string[]): Tail[] {
    const lists = keys.map((key) => this.byKey.get(key) ?? []).sort((a, b) => a.length - b.length);
    const found = new Set<Tail>();
    for (const filed of lists) {
      if (found.size >= MOST_COMPARED) break;
      for (const tail of filed.slice(-MOST_COMPARED)) found.add(tail);
    }
    return [...found].sort((a, b) => a.call.seq - b.call.seq);
  }
}
