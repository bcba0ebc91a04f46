import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { QUIET, realPath } from '../../../scripts/lib/real-parts.mjs';
import { eventually } from '../../support/eventually.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';

/** A file that set-up installed, such as `installed('agents', 'bin', 'langgraph')`. */
export function installed(...path: string[]): string {
  const file: string = realPath(...path);
  if (!existsSync(file)) throw new Error(`${file} is not installed: run \`npm run test:real\`.`);
  return file;
}

const running = new Set<number>();

/** Ollama starts runners of its own, so each server leads a process group, and all of it is ended. */
function endGroup(pid: number): void {
  if (!running.delete(pid)) return;
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

process.once('exit', () => running.forEach(endGroup));
// Ctrl+C does not reach another process group.
process.once('SIGINT', () => process.exit(130));
process.once('SIGTERM', () => process.exit(143));

/** Starts a server with its telemetry off, and resolves once `readyUrl` answers. */
export async function startProgram(command: string, args: string[], env: NodeJS.ProcessEnv, readyUrl: string) {
  const child = spawn(command, args, {
    env: scrubbedEnv(undefined, { ...QUIET, ...env }),
    cwd: tempDir('cwd'),
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  await once(child, 'spawn');
  running.add(child.pid);
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  const closed = once(child, 'close');
  const stop = async () => {
    endGroup(child.pid);
    await closed;
  };
  const isReady = await eventually(async () => {
    if (child.exitCode !== null || child.signalCode !== null) return false;
    if (!(await fetch(readyUrl)).ok) throw new Error('Not ready.');
    return true;
  }, 240_000).catch(() => false);
  if (!isReady) {
    await stop();
    throw new Error(`${command} did not start:\n${log}`);
  }
  return { stop, log: () => log };
}
