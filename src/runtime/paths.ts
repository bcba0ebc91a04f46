import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export type Env = Record<string, string | undefined>;

/** A setting or a quoted argument reaches us with its `~` still in it. */
export function expandTilde(path: string, env: Env): string {
  if (!/^~($|[/\\])/.test(path)) return resolve(path);
  const userHome = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  return join(userHome, path.slice(1));
}

export function kernelHome(env: Env): string {
  return expandTilde(env.AGENT_XRAY_HOME?.trim() || '~/.agent-xray', env);
}

/** The package's root folder, which holds `dist/`, `media/` and `fixtures/demo/`. */
export function installDir(): string {
  // This code is two folders down both as source (src/runtime/) and when built (dist/node/).
  return resolve(import.meta.dirname, '..', '..');
}

/** What a transparent capture loads into Node programs. */
export function preloadFile(): string {
  return join(installDir(), 'dist', 'preload.cjs');
}
