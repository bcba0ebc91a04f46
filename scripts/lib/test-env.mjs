import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cacheDir } from './locations.mjs';
import { withSiblingsOnPath } from './processes.mjs';

const SYSTEM =
  /^(PATH|PATHEXT|LANG|TERM|CI|NO_COLOR|TMPDIR|TEMP|TMP|SystemRoot|ComSpec|ProgramFiles|DISPLAY|XAUTHORITY)$/i;
const OURS = /^(AGENT_XRAY_(CHROMIUM|CODE_SERVER|CORPUS|VSCODE|TEST_\w+)|UPDATE_\w+)$/;

/** What tests and benchmarks run in: a temporary home, and none of the user's keys, proxies or tracing. */
export function testEnv(node) {
  const home = mkdtempSync(join(tmpdir(), 'xray-'));
  process.once('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  const kept = Object.entries(process.env).filter(([name]) => SYSTEM.test(name) || OURS.test(name));
  return withSiblingsOnPath(node, {
    ...Object.fromEntries(kept),
    HOME: home,
    USERPROFILE: home,
    AGENT_XRAY_HOME: join(home, '.agent-xray'),
    AGENT_XRAY_CACHE: cacheDir(),
  });
}
