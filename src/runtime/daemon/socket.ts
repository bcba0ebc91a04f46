/** The client interface over a local socket. Nothing is served until `hello` has shown the token and the version. */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  createMessageConnection,
  type MessageConnection,
  StreamMessageReader,
  StreamMessageWriter,
} from 'vscode-jsonrpc/node';
import { z } from 'zod';
import { UserError } from '../../core/log/user-error.ts';
import { PROTOCOL_VERSION } from '../../core/protocol/actions.ts';
import type { Client, Subscription } from '../../core/protocol/client.ts';
import { answer, ask, serveClient } from '../../core/protocol/rpc.ts';
import type { Listing } from './directory.ts';
import type { ActionRequest } from './once.ts';
import { parseParams } from './validation.ts';

/** macOS allows 104 bytes with the final zero, Linux 108. */
const MAX_SOCKET_PATH_BYTES = 100;
const HELLO_TIMEOUT_MS = 30_000;
const MAX_BYTES_BEFORE_HELLO = 64 * 1024;

const hello = z.object({ token: z.string(), version: z.int(), name: z.string().min(1).max(80) });
const forwarded = z.object({ name: z.string(), params: z.unknown(), actionId: z.string(), by: z.string().max(80) });

export interface SocketHost {
  client(by: string): Client;
  /** An action that another daemon hands over because it should be carried out here. */
  accept(request: ActionRequest): Promise<unknown>;
}

export interface Listener {
  address: string;
  token: string;
  dispose(): void;
}

export async function listen(home: string, id: string, host: SocketHost): Promise<Listener> {
  const token = randomBytes(32).toString('hex');
  const { address, folder } = chooseAddress(home, id);
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
    greet(socket, token, host);
  });
  await once(server.listen(address), 'listening');
  return {
    address,
    token,
    dispose() {
      server.close();
      for (const socket of sockets) socket.destroy();
      if (folder) rmSync(folder, { recursive: true, force: true });
    },
  };
}

export async function dial(listing: Listing, name: string): Promise<MessageConnection> {
  const socket = connect(listing.address);
  const connection = connectionOver(socket);
  const timeout = setTimeout(() => socket.destroy(), HELLO_TIMEOUT_MS);
  try {
    connection.listen();
    await ask(connection, 'hello', { token: listing.token, version: PROTOCOL_VERSION, name });
    return connection;
  } catch (error) {
    connection.dispose();
    throw error;
  } finally {
    clearTimeout(timeout);
  }
}

function greet(socket: Socket, token: string, host: SocketHost): void {
  const connection = connectionOver(socket);
  let served: Subscription | undefined;
  socket.on('data', () => {
    if (!served && socket.bytesRead > MAX_BYTES_BEFORE_HELLO) socket.destroy();
  });
  connection.onDispose(() => served?.dispose());

  answer(connection, 'hello', (params) => {
    const given = parseParams('hello', hello, params);
    const [shown, expected] = [Buffer.from(given.token), Buffer.from(token)];
    if (shown.length !== expected.length || !timingSafeEqual(shown, expected)) {
      throw new UserError('invalid', "The token is wrong. Read it from the daemon's file in the daemons folder.");
    }
    if (given.version !== PROTOCOL_VERSION) {
      throw new UserError(
        'invalid',
        `This daemon speaks protocol version ${PROTOCOL_VERSION} and the client ${given.version}. Update the older one.`,
      );
    }
    served ??= serveClient(connection, host.client(given.name));
    answer(connection, 'forward', (request) => host.accept(parseParams('forward', forwarded, request)));
    return { version: PROTOCOL_VERSION };
  });
  connection.listen();
}

/** Ties the two lives together, so that every pending request ends when the other side goes. */
function connectionOver(socket: Socket): MessageConnection {
  const reader = new StreamMessageReader(socket);
  // Half a message starts a timer that repeats for ever, and would keep the process alive.
  reader.partialMessageTimeout = 0;
  const connection = createMessageConnection(reader, new StreamMessageWriter(socket));
  socket.on('error', () => socket.destroy());
  socket.on('close', () => connection.dispose());
  connection.onError(() => socket.destroy());
  connection.onDispose(() => socket.destroy());
  return connection;
}

function chooseAddress(home: string, id: string): { address: string; folder?: string } {
  if (process.platform === 'win32') return { address: `\\\\.\\pipe\\agent-xray-${id}` };
  const address = join(home, 'daemons', `${id}.sock`);
  if (Buffer.byteLength(address) <= MAX_SOCKET_PATH_BYTES) {
    mkdirSync(join(home, 'daemons'), { recursive: true, mode: 0o700 });
    return { address };
  }
  const folder = mkdtempSync(join(tmpdir().length < 70 ? tmpdir() : '/tmp', 'agent-xray-'));
  return { address: join(folder, 'sock'), folder };
}
