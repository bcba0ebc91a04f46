/** The built CLI in a real pseudo-terminal, which `script` provides on Linux and macOS. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { CLI_PATH } from './cli.ts';
import { eventually } from './eventually.ts';
import { scrubbedEnv } from './home.ts';

export function openTerminal(args: string[], home: string, env: NodeJS.ProcessEnv = {}) {
  const words = [process.execPath, CLI_PATH, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  const line = `stty cols 110 rows 40; exec ${words.join(' ')}`;
  const scriptArgs =
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', line] : ['-qefc', line, '/dev/null'];
  const child = spawn('script', scriptArgs, { env: scrubbedEnv(home, { TERM: 'xterm', SHELL: '/bin/sh', ...env }) });
  const exited = once(child, 'close').then(([code]) => code as number);
  let raw = '';
  let readTo = 0;
  child.stdout.setEncoding('utf8').on('data', (text: string) => (raw += text));

  return {
    exited,
    raw: () => raw,
    /** Waits for text that was drawn after the last keys were typed. */
    sees: (pattern: RegExp) => eventually(() => assert.match(stripVTControlCharacters(raw.slice(readTo)), pattern)),
    type(keys: string) {
      readTo = raw.length;
      child.stdin.write(keys);
    },
    async dispose() {
      child.kill();
      await exited;
    },
  };
}
