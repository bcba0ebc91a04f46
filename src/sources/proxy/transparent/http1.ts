/**
 * Carries HTTP/1.1 connections to read hosts, request by request, so that an interceptor can take any of them.
 * A request goes on with its own headers, in their own case and order.
 */
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { describeFailure } from '../../../core/log/exchange.ts';
import { forward, headersToRecord, headersToSend } from '../forward.ts';
import { type Interceptor, intercept } from '../intercept.ts';
import type { UpstreamAgents } from '../upstream-agents.ts';
import { UNWATCHED, type Watch, type Watcher } from '../watcher.ts';
import { isRecorded } from './hosts.ts';
import { splice } from './splice.ts';

export const PROXY_HEADERS = /^proxy-(?:authorization|connection)$/i;

export const SERVER_OPTIONS = {
  // A model may be silent for many minutes, and only the client may decide that it has waited long enough.
  requestTimeout: 0,
  headersTimeout: 0,
  keepAliveTimeout: 0,
  maxHeaderSize: 256 * 1024,
  requireHostHeader: false,
  // An offer of HTTP/2 is an upgrade too, and comes with an ordinary request.
  shouldUpgradeCallback: ({ headers }: IncomingMessage) => /websocket/i.test(headers.upgrade ?? ''),
};

export const BACK_TO_HTTP = 'HTTP/1.1 426 Upgrade Required\r\nConnection: close\r\nContent-Length: 0\r\n\r\n';

/** Clients of the Responses API give up their WebSocket on that answer, and use HTTP, which can be read. */
export function canFallBack(path: string): boolean {
  return /\/responses(?:\?|$)/.test(path);
}

/** The bytes of a request up to its body, with this path, and less the headers that `dropped` names. */
export function requestHead({ method, rawHeaders }: IncomingMessage, path: string, dropped?: RegExp): Buffer {
  const lines = rawHeaders.flatMap((name, index) =>
    index % 2 || dropped?.test(name) ? [] : `${name}: ${rawHeaders[index + 1]}\r\n`,
  );
  return Buffer.from(`${method} ${path} HTTP/1.1\r\n${lines.join('')}\r\n`, 'latin1');
}

/** Where one of the program's connections leads. */
export interface FarEnd {
  url: URL;
  /** The program's own connection, under any TLS. */
  tcp: Socket;
  reopen(this: void): Promise<Socket>;
  /** For an intercepted request, which may outlast the connection. */
  agents: UpstreamAgents;
}

/** The upstream of one of the program's connections. It opens another only when the last has closed. */
class Link extends http.Agent {
  readonly far: FarEnd;
  #unused: Socket | undefined;

  constructor(far: FarEnd, first: Socket | undefined) {
    super({ keepAlive: true });
    this.far = far;
    this.#unused = first;
  }

  async take(): Promise<Socket> {
    const unused = this.#unused;
    this.#unused = undefined;
    const socket = unused?.readable ? unused : await this.far.reopen();
    socket.allowHalfOpen = false;
    return socket;
  }

  override createConnection(_: object, done: (error: Error | null, socket: Duplex) => void): undefined {
    this.take().then((socket) => done(null, socket), done as (error: Error) => void);
  }

  override destroy(): void {
    this.#unused?.destroy();
    super.destroy();
  }
}

export class Http1Carrier {
  readonly #watcher: Watcher;
  readonly #interceptor: Interceptor | undefined;
  readonly #links = new WeakMap<Socket, Link>();
  /** It listens nowhere, and only parses the connections that it is handed. */
  readonly #server;

  constructor(watcher: Watcher, interceptor: Interceptor | undefined) {
    this.#interceptor = interceptor;
    this.#watcher = watcher;
    this.#server = http.createServer(SERVER_OPTIONS);
    this.#server.on('request', (request, response) => this.#forward(request, response));
    this.#server.on('upgrade', (request, _, head) => void this.#upgrade(request, head));
  }

  carry(client: Socket, upstream: Socket | undefined, far: FarEnd): void {
    const link = new Link(far, upstream);
    this.#links.set(client, link);
    client.on('close', () => link.destroy());
    this.#server.emit('connection', client);
    client.resume();
  }

  #watch(request: IncomingMessage, url: URL, hasBody: boolean): Watch {
    const { method = 'GET', url: path = '/' } = request;
    if (!isRecorded(url, path)) return UNWATCHED;
    const sent = { method, url: url.origin + path, headers: headersToRecord(request.headersDistinct) };
    return this.#watcher.watch(sent, hasBody ? request : undefined);
  }

  #forward(request: IncomingMessage, response: ServerResponse): void {
    const { method = 'GET', url: path = '/', rawHeaders: headers, socket } = request;
    const agent = this.#links.get(socket) as Link;
    const { url, agents } = agent.far;
    // The program meets the same fault that we did, and not an answer of ours.
    const unanswered = () => socket.destroy();
    if (isRecorded(url, path) && this.#interceptor?.takes(method, url.origin + path)) {
      const onward = { url, path, method, headers: headersToSend(request, PROXY_HEADERS), agents, isVerbatim: true };
      return intercept(this.#interceptor, request, response, onward, unanswered);
    }
    try {
      const { maxHeaderSize } = SERVER_OPTIONS;
      const outgoing = http.request({ method, path, headers, agent, setDefaultHeaders: false, maxHeaderSize });
      forward(request, response, outgoing, {
        watch: () => this.#watch(request, url, true),
        explain: describeFailure,
        unanswered,
      });
    } catch {
      // Node reads some requests that it will not write.
      socket.destroy();
    }
  }

  /** A WebSocket passes unread, and only its opening is recorded. */
  async #upgrade(request: IncomingMessage, head: Buffer): Promise<void> {
    const { url: path = '', socket } = request;
    const link = this.#links.get(socket) as Link;
    if (canFallBack(path)) return void socket.end(BACK_TO_HTTP);
    const observer = this.#watch(request, link.far.url, false)();
    socket.on('close', () => observer.end('aborted'));
    try {
      const upstream = await link.take();
      upstream.write(Buffer.concat([requestHead(request, path), head]));
      splice(socket, upstream, link.far.tcp);
      upstream.once('data', (answer: Buffer) => {
        observer.response(Number(answer.toString('latin1', 9, 12)) || 502, []);
        observer.end('complete');
      });
    } catch (error) {
      observer.end('failed', describeFailure(error));
      socket.destroy();
    }
  }
}
