import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { installDir } from '../../src/runtime/paths.ts';
import { scrubbedEnv, tempDir } from './home.ts';

export const CLI_PATH = join(installDir(), 'dist', 'cli.cjs');

export interface CliOptions {
  env?: NodeJS.ProcessEnv;
  /** AGENT_XRAY_HOME. Give two runs the same one to share a store. */
  home?: string;
  cwd?: string;
}

export interface CliResult {
  /** Null when a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

interface RunningCli {
  child: ChildProcessWithoutNullStreams;
  exited: Promise<CliResult>;
  /** Resolves once stdout or stderr matches, and rejects if the program ends first. */
  waitFor(pattern: RegExp): Promise<RegExpExecArray>;
  stop(signal?: NodeJS.Signals): Promise<CliResult>;
}

const running = new Set<ChildProcessWithoutNullStreams>();
process.once('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

/** Starts the built CLI in a scrubbed environment, with its stdin left open. */
export function spawnCli(args: string[], { env, home, cwd = tempDir('cwd') }: CliOptions = {}): RunningCli {
  if (!existsSync(CLI_PATH)) throw new Error('The CLI is not built: run `npm run build`.');
  const child = spawn(process.execPath, [CLI_PATH, ...args], { env: scrubbedEnv(home, env), cwd });
  running.add(child);
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => (output[stream] += text));
  }
  // A program may end without reading its input.
  child.stdin.on('error', () => {});
  const exited = new Promise<CliResult>((resolve, reject) => {
    child.once('error', reject).once('close', (code) => {
      running.delete(child);
      resolve({ code, ...output });
    });
  });

  const waitFor = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((resolve, reject) => {
      const check = () => {
        const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
        if (!match) return;
        child.stdout.off('data', check);
        child.stderr.off('data', check);
        resolve(match);
      };
      child.stdout.on('data', check);
      child.stderr.on('data', check);
      check();
      exited.then(
        () => reject(new Error(`The CLI ended without printing ${pattern}:\n${output.stdout}${output.stderr}`)),
        reject,
      );
    });

  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return exited;
  };
  return { child, exited, waitFor, stop };
}

/** Runs the built CLI to its end. */
export function runCli(args: string[], options: CliOptions & { input?: string | Uint8Array } = {}): Promise<CliResult> {
  const { child, exited } = spawnCli(args, options);
  child.stdin.end(options.input);
  return exited;
}
