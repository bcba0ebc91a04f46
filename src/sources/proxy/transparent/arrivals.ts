/**
 * Node takes in one connection with each turn of its loop, and handshakes and streams make those turns long. The last
 * of a rush would wait behind the streams of the first, and a program that fans out waits for its last call.
 */
import type { EventEmitter } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';

const LONGEST_WAIT_MS = 50;

/** Gives a function that resolves once the connections that came together have all been taken in. */
export function watchArrivals(server: EventEmitter, now = () => performance.now()): () => Promise<void> {
  let count = 0;
  let rush: Promise<void> | undefined;

  async function takeIn(): Promise<void> {
    const until = now() + LONGEST_WAIT_MS;
    // This only ends the turn in which the first came.
    await turn();
    for (let seen = 0; seen !== count && now() < until; ) {
      seen = count;
      await turn();
    }
    rush = undefined;
  }

  server.on('connection', () => {
    count++;
    rush ??= takeIn();
  });
  return async () => rush;
}
