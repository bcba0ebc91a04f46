/** The program that is debugged, as a process with its children. */
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import pidtree from 'pidtree';
import { notStarted } from '../launch/not-started.ts';

/** The editor gives an adapter two seconds to stop in. */
const GRACE_MS = 1000;
const POLL_MS = 20;
/** A child that outlives the program holds its pipes open, so their end is not waited for longer than this. */
const DRAIN_MS = 200;

export interface Command {
  command: string[];
  cwd: string;
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
}

export interface Program {
  /** Its exit status, as a shell would give it. */
  exited: Promise<number>;
  /** Ends it, and whatever it has started. */
  stop(): Promise<void>;
}

/** Where a program runs. */
export interface Place {
  /** The environment that a program has there. */
  env: NodeJS.ProcessEnv;
  start(command: Command): Promise<Program>;
  dispose(): void;
}

export type Output = (stream: 'stdout' | 'stderr', text: string) => void;

/** Without `onOutput` it shares this process's terminal, and so its process group. */
export async function startProgram({ command, cwd, env }: Command, onOutput?: Output): Promise<Program> {
  const [file = '', ...args] = command;
  const running = execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    reject: false,
    buffer: false,
    stdio: onOutput ? ['ignore', 'pipe', 'pipe'] : 'inherit',
    detached: onOutput !== undefined && process.platform !== 'win32',
    windowsHide: onOutput !== undefined,
  });
  const { pid, nodeChildProcess: child } = running;
  if (pid === undefined) throw notStarted(file, (await running).code);
  for (const name of ['stdout', 'stderr'] as const)
    child[name]?.setEncoding('utf8').on('data', (text: string) => onOutput?.(name, text));

  let hasExited = false;
  const exited = new Promise<number>((resolve) => {
    child.once('exit', (code, signal) => {
      hasExited = true;
      const status = code ?? 128 + (signal ? constants.signals[signal] : 0);
      void Promise.race([running, sleep(DRAIN_MS, undefined, { ref: false })]).then(() => resolve(status));
    });
  });

  async function stop(): Promise<void> {
    // The tree has children that made a group of their own, and the group has those whose parent has gone.
    const tree = hasExited ? [] : await pidtree(pid as number, { root: true }).catch(() => [pid as number]);
    const targets = onOutput ? [...tree, -(pid as number)] : tree;
    if (!onOutput) signalAll([-process.pid], 'SIGTERM');
    signalAll(targets, 'SIGTERM');
    const deadline = Date.now() + GRACE_MS;
    while (signalAll(targets, 0) && Date.now() < deadline) await sleep(POLL_MS);
    signalAll(targets, 'SIGKILL');
    await exited;
  }
  return { exited, stop };
}

/** True where any of them was there. */
function signalAll(pids: number[], signal: NodeJS.Signals | 0): boolean {
  const reached = pids.filter((pid) => {
    try {
      return process.kill(pid, signal);
    } catch {
      return false;
    }
  });
  return reached.length > 0;
}

/** For a client that has no terminal to offer. */
export function withoutTerminal(env: NodeJS.ProcessEnv, onOutput: Output): Place {
  return { env, start: (command) => startProgram(command, onOutput), dispose() {} };
}
