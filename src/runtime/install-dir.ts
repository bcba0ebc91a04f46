import { resolve } from 'node:path';

/** The package's root folder, which holds `dist/`, `media/` and `fixtures/demo/`. */
export function installDir(): string {
  // This code is two folders down both as source (src/runtime/) and when built (dist/node/).
  return resolve(import.meta.dirname, '..', '..');
}
