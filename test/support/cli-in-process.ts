/** The CLI's own entry point, run from the source in this process, which spares starting Node and loading the code. */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mock } from 'node:test';
import type { CliOptions, CliResult } from './cli.ts';
import { scrubbedEnv, tempDir } from './home.ts';

const MAIN = import.meta.resolve('../../src/hosts/cli/main.ts');

let isRunning = false;

/** In place, since a new thread copies the real environment and not whatever `process.env` names. */
function setEnv(env: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
}

/** Gathers what is written, as a pipe would. The function that it returns puts the stream back and gives the text. */
function divert(stream: NodeJS.WriteStream): () => string {
  const { isTTY } = stream;
  const listeners = stream.listeners('error');
  const write = mock.method(stream, 'write', () => true);
  stream.isTTY = false;
  return () => {
    const chunks = write.mock.calls.map((call) => Buffer.from(call.arguments[0]));
    write.mock.restore();
    stream.isTTY = isTTY;
    for (const added of stream.listeners('error').slice(listeners.length)) stream.off('error', added as () => void);
    return Buffer.concat(chunks).toString();
  };
}

/**
 * Like `runCli`, one call at a time. Use `runCli` for stdin, signals, a program that the CLI starts, a variable that Node
 * reads as it starts, and to show that the process ends. Each command keeps at least one such test.
 */
export async function callCli(
  args: string[],
  { env, home, cwd = tempDir('cwd') }: CliOptions = {},
): Promise<CliResult> {
  assert.ok(!isRunning, 'A call of the CLI borrows the whole process, so two cannot overlap.');
  const own = { argv: process.argv, exitCode: process.exitCode, env: { ...process.env }, cwd: process.cwd() };
  const result = { code: 0, stdout: '', stderr: '' };
  process.chdir(cwd);
  setEnv(scrubbedEnv(home, env));
  Object.assign(process, { argv: [process.execPath, 'agent-xray', ...args], exitCode: 0 });
  const [stdout, stderr] = [divert(process.stdout), divert(process.stderr)];
  isRunning = true;
  try {
    // Under a new URL the entry point runs again, while all that it imports stays loaded.
    const { finished } = await import(`${MAIN}?call=${randomUUID()}`);
    await finished;
  } finally {
    isRunning = false;
    process.removeAllListeners('SIGXFSZ');
    Object.assign(result, { code: process.exitCode, stdout: stdout(), stderr: stderr() });
    Object.assign(process, { argv: own.argv, exitCode: own.exitCode });
    setEnv(own.env);
    process.chdir(own.cwd);
  }
  return result;
}
