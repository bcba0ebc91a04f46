import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

/** What a program needs to start at all. Keys, proxies and tracing settings are never passed on. */
const PASSED_ON = [
  'LANG',
  'TMPDIR',
  'TEMP',
  'TMP',
  'SystemRoot',
  'ComSpec',
  'PATHEXT',
  'AGENT_XRAY_CHROMIUM',
  'NODE_COMPILE_CACHE',
];

let parent: string | undefined;

/** A new empty folder, removed when the process ends. Its path is short, as socket paths must be. */
export function tempDir(name = 't'): string {
  if (!parent) {
    const made = realpathSync(mkdtempSync(join(tmpdir(), 'xray-')));
    process.once('exit', () => rmSync(made, { recursive: true, force: true, maxRetries: 5 }));
    parent = made;
  }
  return mkdtempSync(join(parent, `${name}-`));
}

/** An environment with nothing of the user's. `home` becomes AGENT_XRAY_HOME; an `undefined` in `extra` unsets. */
export function scrubbedEnv(home = tempDir('home'), extra: NodeJS.ProcessEnv = {}): Record<string, string> {
  const userHome = tempDir('user');
  mkdirSync(home, { recursive: true });
  const env = {
    ...Object.fromEntries(PASSED_ON.map((name) => [name, process.env[name]])),
    PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: userHome,
    USERPROFILE: userHome,
    AGENT_XRAY_HOME: home,
    // Whether the agent has browser tools must not depend on what is on PATH.
    AGENT_XRAY_BROWSER_CLI: 'no-agent-browser',
    ...extra,
  };
  return Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined));
}
