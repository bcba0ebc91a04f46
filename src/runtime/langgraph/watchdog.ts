/**
 * A process that ends a dev server's whole tree once its own input closes, which also happens when ours is killed.
 *
 * The server saves its threads on SIGTERM, and loses them all if it is cut short. Its launchers do cut it short when
 * they are signalled too: the CLI sends a second SIGTERM, and tsx a SIGKILL after 60 ms with no reply. So the server,
 * the innermost process that was given the port, is signalled first and alone.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';

const SAVING_MS = 5000;
const ENDING_MS = 2000;

const WATCHDOG = String.raw`
const { spawnSync } = require('node:child_process');
const [pid, port] = process.argv.slice(1).map(Number);
const signal = (target, name) => { try { return process.kill(target, name); } catch { return false; } };

async function end(target, patienceMs) {
  const deadline = performance.now() + patienceMs;
  signal(target, 'SIGTERM');
  while (signal(target, 0) && performance.now() < deadline) await new Promise((done) => setTimeout(done, 50));
}

function findServer() {
  const listing = spawnSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,pgid=,args='], { encoding: 'utf8', maxBuffer: Infinity });
  const rows = (listing.stdout ?? '').split('\n').map((line) => line.trim().split(/\s+/));
  const given = rows.filter(([, , group, ...args]) => Number(group) === pid && args.join(' ').includes(port));
  return given.find(([own]) => !given.some(([, parent]) => parent === own))?.[0];
}

process.stdin.resume().on('close', async () => {
  if (process.platform === 'win32') return spawnSync('taskkill', ['/T', '/F', '/PID', String(pid)], { windowsHide: true });
  const server = findServer();
  if (server) await end(Number(server), ${SAVING_MS});
  await end(-pid, server ? ${ENDING_MS} : ${SAVING_MS});
  signal(-pid, 'SIGKILL');
});`;

/** The result ends the process `pid`, which serves on `port`, and all that it started. */
export function watchOver(pid: number, port: number): () => Promise<unknown> {
  const watchdog = spawn(process.execPath, ['-e', WATCHDOG, `${pid}`, `${port}`], {
    env: { ELECTRON_RUN_AS_NODE: '1', SystemRoot: process.env.SystemRoot, PATH: process.env.PATH },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    windowsHide: true,
  });
  const done = once(watchdog, 'exit').catch(() => process.kill(pid));
  return () => {
    watchdog.stdin.destroy();
    return done;
  };
}
