import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { openStore, storeFile } from '../../src/runtime/store/open-store.ts';
import type { Store } from '../../src/runtime/store/store.ts';
import { tempDir } from './home.ts';

export const OWNER = { id: 'owner', pid: process.pid };

export function addSession(store: Store, id: string, owner = OWNER) {
  store.sessions.create({ id, title: id, source: 'live', scripted: false, createdAt: 1 });
  store.leases.acquire(id, owner);
}

/** A store with one session, `s`, that `OWNER` holds. */
export function newStore(options = {}) {
  const home = tempDir('store');
  const store = openStore(home, options);
  addSession(store, 's');
  return { home, store };
}

/** Exact once every connection has closed. */
export const fileBytes = (home: string) => statSync(storeFile(home)).size;

export const noise = (seed: unknown, length: number) =>
  createHash('shake256', { outputLength: length }).update(JSON.stringify(seed)).digest();

/** Text that compression cannot much shrink, so that only sharing can keep a store small. */
export const noiseText = (seed: unknown, length: number) => noise(seed, length).toString('base64').slice(0, length);

export const notice = (message: string, at = 2) => ({ kind: 'notice', level: 'info', message, at }) as const;
