import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { delimiter, dirname } from 'node:path';

/** Like `spawn`, but also for the .cmd shims of Windows, which only its shell can start. */
function start(command, args, options) {
  if (!/\.(cmd|bat)$/i.test(command)) return spawn(command, args, options);
  const line = [command, ...args].map((word) => `"${word}"`).join(' ');
  return spawn(line, { ...options, shell: true });
}

function exitStatus(child, command) {
  return new Promise((resolve) => {
    child.once('error', (error) => {
      console.error(`Could not start ${command}: ${error.message}`);
      resolve(127);
    });
    child.once('close', (code, signal) => resolve(code ?? 128 + constants.signals[signal]));
  });
}

/** Runs a program on this terminal and resolves to its exit status. */
export function run(command, args, options = {}) {
  return exitStatus(start(command, args, { stdio: 'inherit', ...options }), command);
}

/** Runs a program and resolves to its exit status and all that it printed. */
export async function collect(command, args, options = {}) {
  const child = start(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  const status = await exitStatus(child, command);
  return { status, output };
}

/** Lets another program stand in for this one: it gets our signals, and we end as it does. */
export function handOver(command, args, options = {}) {
  const child = start(command, args, { stdio: 'inherit', ...options });
  process.on('SIGTERM', () => child.kill('SIGTERM'));
  process.on('SIGHUP', () => child.kill('SIGHUP'));
  // A terminal sends Ctrl+C to both of us, and a second one would mean "quit now".
  process.on('SIGINT', () => process.stdin.isTTY || child.kill('SIGINT'));
  void exitStatus(child, command).then((status) => process.exit(status));
}

/** An environment in which the programs beside `program` come first, as `#!/usr/bin/env node` needs. */
export function withSiblingsOnPath(program, env = process.env) {
  const name = Object.keys(env).find((key) => key.toUpperCase() === 'PATH') ?? 'PATH';
  return { ...env, [name]: [dirname(program), env[name]].filter(Boolean).join(delimiter) };
}
