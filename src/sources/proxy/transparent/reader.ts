/**
 * Opens up a connection to a read host. The upstream is met first, and offered what the program offered, so that the
 * program agrees on the same protocol with us as it would have with the upstream. Whatever turns out not to be HTTP,
 * and any server that we cannot verify, is tunnelled after all: the program then judges it as it would have.
 */
import type { Socket } from 'node:net';
import tls, { type TLSSocket } from 'node:tls';
import { getExtensionData, readTlsClientHello } from 'read-tls-client-hello';
import { describeFailure } from '../../../core/log/exchange.ts';
import type { Watcher } from '../watcher.ts';
import type { Authority } from './authority.ts';
import { type Dialer, splice } from './dialer.ts';
import { type Address, urlOf } from './hosts.ts';
import { Http1Carrier } from './http1.ts';
import { carryHttp2 } from './http2.ts';

const TLS_HANDSHAKE = 0x16;
const HTTP_REQUEST = /^(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) /;

export interface Connection {
  client: Socket;
  address: Address;
  /** Aborts when the program hangs up. */
  signal: AbortSignal;
  dial(): Promise<Socket>;
}

export interface ReaderParts {
  authority: Authority;
  dialer: Dialer;
  watcher: Watcher;
  warn(message: string): void;
  missed(host: string, reason: string): void;
}

export class Reader {
  readonly #parts: ReaderParts;
  readonly #http1: Http1Carrier;
  readonly #servers = new Map<string, Promise<tls.Server>>();
  /** By the program's port, which is all that ties a secured connection to the one under it. */
  readonly #handshakes = new Map<number | undefined, (secured: TLSSocket) => void>();

  constructor(parts: ReaderParts) {
    this.#parts = parts;
    this.#http1 = new Http1Carrier(parts.watcher);
  }

  async read(connection: Connection, upstream: Socket): Promise<void> {
    const { client, address } = connection;
    const first = await firstBytes(client, upstream);
    if (first?.[0] === TLS_HANDSHAKE) await this.#readTls(connection, upstream);
    else if (!isHttp(first)) splice(client, upstream);
    else this.#http1.carry(client, upstream, urlOf(address, false), () => connection.dial());
  }

  async #readTls(connection: Connection, plain: Socket): Promise<void> {
    const { client, address, signal } = connection;
    const { dialer, watcher } = this.#parts;
    const url = urlOf(address, true);
    const hello = await readTlsClientHello(client).catch(() => undefined);
    const name = (hello && getExtensionData(hello, 'sni')?.serverName) ?? address.host;
    const offered = hello && getExtensionData(hello, 'alpn')?.protocols;

    let upstream: TLSSocket;
    try {
      upstream = await dialer.secure(plain, name, offered, signal);
    } catch (error) {
      signal.throwIfAborted();
      const advice = 'If its certificate is from a private CA, name that CA’s file in SSL_CERT_FILE';
      this.#parts.missed(url.host, `it could not be verified (${describeFailure(error)}). ${advice}`);
      return splice(client, await connection.dial());
    }
    const agreed = upstream.alpnProtocol ? [upstream.alpnProtocol] : undefined;
    const secured = await this.#accept(client, name, agreed);
    if (!secured) {
      upstream.destroy();
      return this.#parts.warn(
        `The program broke off its connection to ${url.host}. If it trusts only certificates of its own, add the file in NODE_EXTRA_CA_CERTS to them, or capture it without --transparent.`,
      );
    }
    if (upstream.alpnProtocol === 'h2') return carryHttp2(secured, upstream, url, watcher);
    if (!agreed && !isHttp(await firstBytes(secured, upstream))) return splice(secured, upstream);
    this.#http1.carry(secured, upstream, url, async () => dialer.secure(await connection.dial(), name, agreed, signal));
  }

  /** Undefined where the program hangs up instead. */
  async #accept(client: Socket, name: string, protocols: string[] | undefined): Promise<TLSSocket | undefined> {
    const key = `${name} ${protocols?.[0]}`;
    const starting = this.#servers.get(key) ?? this.#startServer(name, protocols);
    this.#servers.set(key, starting);
    const server = await starting;
    if (client.destroyed) return undefined;
    const { remotePort } = client;
    return new Promise<TLSSocket | undefined>((resolve) => {
      this.#handshakes.set(remotePort, resolve);
      client.once('close', () => resolve(undefined));
      server.emit('connection', client);
    }).finally(() => this.#handshakes.delete(remotePort));
  }

  async #startServer(name: string, ALPNProtocols: string[] | undefined): Promise<tls.Server> {
    const server = tls.createServer({ ...(await this.#parts.authority.issue(name)), ALPNProtocols });
    server.on('tlsClientError', (_, socket) => socket.destroy());
    return server.on('secureConnection', (socket) =>
      this.#handshakes.get(socket.remotePort)?.(socket.on('error', () => {})),
    );
  }
}

function isHttp(bytes: Buffer | undefined): boolean {
  return HTTP_REQUEST.test(bytes?.toString('latin1', 0, 8) ?? '');
}

/** What the program says first, left unread. Undefined where the server speaks first, or either hangs up. */
async function firstBytes(client: Socket, upstream: Socket): Promise<Buffer | undefined> {
  await new Promise<void>((resolve) => {
    function wake(): void {
      for (const socket of [client, upstream]) socket.off('readable', wake).off('close', wake);
      resolve();
    }
    for (const socket of [client, upstream]) socket.on('readable', wake).on('close', wake);
    if (client.destroyed || upstream.destroyed) wake();
  });
  const bytes = client.read() as Buffer | null;
  if (bytes) client.unshift(bytes);
  return bytes ?? undefined;
}
