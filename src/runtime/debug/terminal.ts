/**
 * Runs a program in the editor's terminal. The editor types a command into a shell and says nothing of its end, so the
 * command is a small runner of ours, which is told the rest over a socket. No key then reaches the shell's history.
 */
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { UserError } from '../../core/log/user-error.ts';
import { ask } from '../../core/protocol/rpc.ts';
import { installDir } from '../paths.ts';
import type { Place } from './program.ts';

const START_MS = 60_000;
/** What a shell reports for a program whose terminal was closed. */
const HUNG_UP = 129;

/** `run` has the editor run these words in a terminal. */
export async function inTerminal(run: (words: string[]) => Promise<void>, signal: AbortSignal): Promise<Place> {
  const folder = mkdtempSync(join(tmpdir(), 'agent-xray-'));
  const path = process.platform === 'win32' ? `\\\\.\\pipe\\${basename(folder)}` : join(folder, 'terminal');
  const runner = import.meta.filename.endsWith('.ts') ? 'src/runtime/debug/runner.ts' : 'dist/node/runner.mjs';
  const server = createServer();
  let socket: Socket;
  try {
    await once(server.listen(path), 'listening');
    const connected = once(server, 'connection', { signal: AbortSignal.any([signal, AbortSignal.timeout(START_MS)]) });
    const tooLate = (cause: unknown) => {
      throw new UserError('unavailable', 'The program did not start in the terminal. See what it says there.', {
        cause,
      });
    };
    const started = run([process.execPath, join(installDir(), runner), path]);
    [[socket]] = await Promise.all([connected.catch(tooLate) as Promise<[Socket]>, started]);
  } finally {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  }

  const connection = createMessageConnection(socket, socket);
  connection.onClose(() => connection.dispose());
  connection.listen();
  return {
    env: await ask<NodeJS.ProcessEnv>(connection, 'env', {}),
    async start(command) {
      await ask(connection, 'start', command);
      return {
        exited: ask<number>(connection, 'exited', {}).catch(() => HUNG_UP),
        stop: () => ask<void>(connection, 'stop', {}).catch(() => {}),
      };
    },
    dispose: () => socket.end(),
  };
}
