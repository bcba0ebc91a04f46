/**
 * Opens up a connection to a read host. The upstream is met first, and offered what the program offered, so that the
 * program agrees on the same protocol with us as it would have with the upstream. Whatever turns out not to be HTTP,
 * and any server that we cannot verify, is tunnelled after all: the program then judges it as it would have.
 * In a replay there is no upstream to meet, and whatever the interceptor does not take is refused.
 */
import type { Socket } from 'node:net';
import tls, { type TLSSocket } from 'node:tls';
import { describeFailure } from '../../../core/log/exchange.ts';
import type { Interceptor } from '../intercept.ts';
import type { UpstreamAgents } from '../upstream-agents.ts';
import type { Watcher } from '../watcher.ts';
import type { Authority } from './authority.ts';
import { type ClientHello, isWholeRecord, readClientHello } from './client-hello.ts';
import type { Dialer } from './dialer.ts';
import { type Address, urlOf } from './hosts.ts';
import { tapHttp1 } from './http1-tap.ts';
import { type FarEnd, Http1Carrier } from './http1.ts';
import { carryHttp2 } from './http2.ts';
import type { Http2Interceptor } from './http2-intercept.ts';
import { splice } from './splice.ts';

const TLS_HANDSHAKE = 0x16;
const HTTP_REQUEST = /^(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) /;
/** The program's connection never leaves this machine, so it is spared the slower post-quantum ones. */
const KEY_EXCHANGES = 'X25519:P-256:P-384:P-521';

export interface Connection {
  client: Socket;
  address: Address;
  /** Aborts when the program hangs up. */
  signal: AbortSignal;
  dial(this: void): Promise<Socket>;
  agents: UpstreamAgents;
}

export interface ReaderParts {
  authority: Authority;
  dialer: Dialer;
  watcher: Watcher;
  interceptor: Interceptor | undefined;
  http2Interceptor: Http2Interceptor | undefined;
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
    this.#http1 = new Http1Carrier(parts.watcher, parts.interceptor);
  }

  async read(connection: Connection, upstream: Socket | undefined): Promise<void> {
    const { client, address, dial, agents } = connection;
    const first = await firstBytes(client, upstream);
    if (first?.[0] === TLS_HANDSHAKE) await this.#readTls(connection, upstream, readClientHello(first));
    else if (!isHttp(first)) splice(client, upstream ?? (await dial()));
    else this.#carryHttp1(client, upstream, { url: urlOf(address, false), tcp: client, reopen: dial, agents });
  }

  async #readTls(connection: Connection, plain: Socket | undefined, hello: ClientHello): Promise<void> {
    const { client, address, signal, dial, agents } = connection;
    const { dialer } = this.#parts;
    const url = urlOf(address, true);
    const { name = address.host, protocols: offered } = hello;

    let upstream: TLSSocket | undefined;
    try {
      upstream = plain && (await dialer.secure(plain, name, offered, signal));
    } catch (error) {
      signal.throwIfAborted();
      this.#parts.missed(url.host, whyUnsecured(error));
      return splice(client, await dial());
    }
    // Of an upstream that was not met, only this is known: it speaks HTTP/2 if the program offers nothing else.
    const protocol = upstream ? upstream.alpnProtocol : ['http/1.1', 'h2'].find((known) => offered?.includes(known));
    const agreed = protocol ? [protocol] : undefined;
    const secured = await this.#accept(client, name, agreed);
    if (!secured) {
      upstream?.destroy();
      return this.#parts.warn(
        `The program broke off its connection to ${url.host}. If it trusts only certificates of its own, add the file in NODE_EXTRA_CA_CERTS to them, or capture it without --transparent.`,
      );
    }
    if (protocol === 'h2') return carryHttp2(secured, upstream, url, this.#parts);
    const reopen = async () => dialer.secure(await dial(), name, agreed, signal);
    const first = await firstBytes(secured, upstream);
    if (!agreed && !isHttp(first)) return splice(secured, upstream ?? (await reopen()), client);
    this.#carryHttp1(secured, upstream, { url, tcp: client, reopen, agents });
  }

  /**
   * A copy will not do for an interceptor, which holds, changes or answers requests. Nor will it where the upstream
   * has spoken or hung up unasked, since the connection might end before we see what the program wanted.
   */
  #carryHttp1(client: Socket, upstream: Socket | undefined, far: FarEnd): void {
    const isWaiting = upstream?.readable && upstream.readableLength === 0;
    if (isWaiting && !this.#parts.interceptor) tapHttp1(client, upstream, far, this.#parts);
    else this.#http1.carry(client, upstream, far);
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
    const identity = await this.#parts.authority.issue(name);
    const server = tls.createServer({ ...identity, ALPNProtocols, ecdhCurve: KEY_EXCHANGES });
    server.on('tlsClientError', (_, socket) => socket.destroy());
    return server.on('secureConnection', (socket) =>
      this.#handshakes.get(socket.remotePort)?.(socket.on('error', () => {})),
    );
  }
}

function whyUnsecured(error: unknown): string {
  const cause = describeFailure(error);
  if (!/certificate/i.test(cause)) return `its TLS handshake failed (${cause})`;
  return `it could not be verified (${cause}). If its certificate is from a private CA, name that CA’s file in SSL_CERT_FILE`;
}

function isHttp(bytes: Buffer | undefined): boolean {
  return HTTP_REQUEST.test(bytes?.toString('latin1', 0, 8) ?? '');
}

/** What the program says first, left unread. Undefined where the server speaks first, or either hangs up. */
async function firstBytes(client: Socket, upstream: Socket | undefined): Promise<Buffer | undefined> {
  const sockets = upstream ? [client, upstream] : [client];
  let bytes = await nextBytes(client, sockets);
  while (bytes?.[0] === TLS_HANDSHAKE && !isWholeRecord(bytes)) {
    const more = await nextBytes(client, sockets);
    if (!more) break;
    bytes = Buffer.concat([bytes, more]);
  }
  if (bytes) client.unshift(bytes);
  return bytes;
}

async function nextBytes(client: Socket, sockets: Socket[]): Promise<Buffer | undefined> {
  await new Promise<void>((resolve) => {
    function wake(): void {
      for (const socket of sockets) socket.off('readable', wake).off('close', wake);
      resolve();
    }
    for (const socket of sockets) socket.on('readable', wake).on('close', wake);
    if (sockets.some(({ destroyed }) => destroyed)) wake();
  });
  return (client.read() as Buffer | null) ?? undefined;
}
