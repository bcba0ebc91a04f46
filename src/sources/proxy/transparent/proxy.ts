/** The transparent proxy. The program keeps its own endpoints: model hosts are read on the way, and all else is tunnelled. */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { getCACertificates } from 'node:tls';
import { describeFailure, type Observe } from '../../../core/log/exchange.ts';
import { findNetworkProxy } from '../../http/network-proxy.ts';
import { trustedRoots } from '../../http/trusted-roots.ts';
import type { FileVariable } from '../env-files.ts';
import { forward, headersToRecord, headersToSend } from '../forward.ts';
import { type Gateway, sendError } from '../gateway.ts';
import { type Interceptor, intercept } from '../intercept.ts';
import { UpstreamAgents } from '../upstream-agents.ts';
import { UNWATCHED, Watcher } from '../watcher.ts';
import { watchArrivals } from './arrivals.ts';
import { createAuthority } from './authority.ts';
import { prepareChild } from './child-env.ts';
import { Dialer } from './dialer.ts';
import { type Address, addressOf, isRecorded, readHosts } from './hosts.ts';
import { PROXY_HEADERS, requestHead, SERVER_OPTIONS } from './http1.ts';
import { Http2Interceptor } from './http2-intercept.ts';
import { Reader } from './reader.ts';
import { splice } from './splice.ts';

const MAX_LISTED_HOSTS = 20;
const LOGIN_NEEDED = 'Proxy-Authenticate: Basic realm="Agent X-ray"';

export interface TransparentOptions {
  /** The environment that the program would have had. */
  env: NodeJS.ProcessEnv;
  /** More hosts to read, as `HOST` or `HOST:PORT`. */
  hosts?: string[];
  /** Its `.env` may name a model's host, a proxy or a CA too. */
  inFiles?: FileVariable[];
  /** The built `preload.ts`. Node does not start without it, so it must outlive every program. */
  preloadFile: string;
  observe: Observe;
  interceptor?: Interceptor;
  /** Nothing reaches a read host but what the interceptor sends. */
  isReplay?: boolean;
  /** Each of these two hears a message once. */
  warn(this: void, message: string): void;
  /** A model's host was reached unread, so calls may be missing. */
  onGap(this: void, message: string): void;
}

export interface TransparentProxy extends Gateway {
  /** After `dispose`: a sentence that names the hosts that were not read. */
  tunnelled(this: void): string;
}

export async function startTransparentProxy(options: TransparentOptions): Promise<TransparentProxy> {
  // Our variables hide those in a file, so we have to follow them in the program's place.
  const loaded = (options.inFiles ?? []).toReversed().filter(({ name }) => !name.startsWith('NODE_'));
  const env = withAllProxy({ ...Object.fromEntries(loaded.map(({ name, value }) => [name, value])), ...options.env });
  const hosts = readHosts(options.hosts ?? [], env);
  // Throws now for a proxy that we could not follow, rather than at the first call.
  for (const scheme of ['https', 'http']) findNetworkProxy(new URL(`${scheme}://example.com`), env);
  // Some clients trust the system's store, and nothing else.
  const roots = trustedRoots(env, getCACertificates('system'));
  const [warn, onGap] = [onceEach(options.warn), onceEach(options.onGap)];
  for (const problem of roots.problems) warn(`${problem}.`);
  const missed = (host: string, reason: string) => onGap(`Calls to ${host} were not seen, because ${reason}.`);

  const authority = await createAuthority();
  const dialer = new Dialer(env, roots.secureContext);
  const agents = new UpstreamAgents(env, roots);
  const directAgents = new UpstreamAgents({}, roots);
  const watcher = new Watcher(options.observe);
  const { interceptor, isReplay } = options;
  const http2Interceptor = interceptor && new Http2Interceptor(interceptor, dialer);
  const reader = new Reader({ authority, dialer, watcher, interceptor, http2Interceptor, warn, missed });
  const secret = randomBytes(16).toString('hex');
  const authorization = `Basic ${btoa(`xray:${secret}`)}`;
  const sockets = new Set<Socket>();
  const tunnelled = new Set<string>();

  function isAdmitted({ headers }: IncomingMessage): boolean {
    const given = Buffer.from(headers['proxy-authorization'] ?? '');
    return given.length === authorization.length && timingSafeEqual(given, Buffer.from(authorization));
  }

  function isRead({ host, port }: Address): boolean {
    if (hosts.pattern.test(`${host}:${port}`)) return true;
    tunnelled.add(`${host}:${port}`);
    return false;
  }

  function keep(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  }

  function keepBack({ host }: URL): never {
    const message = `Something for ${host} was not sent, because a replay answers only the HTTP requests that a capture records.`;
    warn(message);
    throw new Error(message);
  }

  async function connect(request: IncomingMessage, client: Socket, url: URL | null): Promise<void> {
    const preloaded = request.headers['x-ray-preload'];
    function refuse(status: string): void {
      if (!preloaded) client.write(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`);
      client.destroySoon();
    }
    if (!isAdmitted(request)) return refuse(`407 Proxy Authentication Required\r\n${LOGIN_NEEDED}`);
    if (!url) return refuse('400 Bad Request');
    const address = addressOf(url);
    const reads = isRead(address);
    const left = new AbortController();
    client.on('close', () => left.abort());
    // Node's own plain connections know nothing of a network proxy.
    const isDirect = preloaded === 'plain';
    const isKeptBack = reads && isReplay;
    const dial = async () => (isKeptBack ? keepBack(url) : keep(await dialer.dial(address, left.signal, isDirect)));

    if (reads) await allArrived();
    let upstream: Socket | undefined;
    try {
      if (!isKeptBack) upstream = await dial();
    } catch (error) {
      if (reads && !left.signal.aborted) warn(`Cannot reach ${url.host} (${describeFailure(error)}).`);
      return refuse('502 Bad Gateway');
    }
    if (request.method === 'CONNECT' && !preloaded) client.write('HTTP/1.1 200 Connection established\r\n\r\n');
    if (!reads && upstream) return splice(client, upstream);
    const connection = { client, address, signal: left.signal, dial, agents: isDirect ? directAgents : agents };
    await reader.read(connection, upstream).catch(() => {
      for (const socket of [client, upstream]) socket?.destroy();
    });
  }

  /** Plain HTTP comes as a request for a whole URL, and so does HTTPS from a few clients. */
  function carry(request: IncomingMessage, response: ServerResponse): void {
    const { method = 'GET', url: target = '' } = request;
    const url = URL.parse(target);
    if (!isAdmitted(request)) {
      return sendError(response.setHeader('proxy-authenticate', 'Basic'), 407, 'Use the whole URL in HTTPS_PROXY.');
    }
    if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return sendError(response, 400, 'This is a proxy.');
    const path = pathOf(request);
    const reads = isRead(addressOf(url));
    const isWatched = reads && isRecorded(url, path);
    const headers = headersToSend(request, PROXY_HEADERS);
    const unanswered = () => response.destroy();
    if (isWatched && interceptor?.takes(method, url.origin + path)) {
      return intercept(
        interceptor,
        request,
        response,
        { url, path, method, headers, agents, isVerbatim: true },
        unanswered,
      );
    }
    if (reads && isReplay) keepBack(url);
    const onward = { path, method, headers, agent: agents.agentFor(url), setDefaultHeaders: false };
    const outgoing = (url.protocol === 'https:' ? https : http).request(url, onward);
    const sent = { method, url: url.origin + path, headers: headersToRecord(outgoing.getHeaders()) };
    forward(request, response, outgoing, {
      watch: () => (isWatched ? watcher.watch(sent, request) : UNWATCHED),
      explain: (error) => agents.explain(url, error),
      unanswered,
    });
  }

  const server = http.createServer(SERVER_OPTIONS, (request, response) => {
    try {
      carry(request, response);
    } catch (error) {
      sendError(response, 400, `Cannot forward this (${describeFailure(error)}).`);
    }
  });
  const allArrived = watchArrivals(server);
  server.on('connection', keep).on('connect', (request, client: Socket, head) => {
    client.unshift(head);
    void connect(request, client, URL.parse(`https://${request.url}`));
  });
  // A plain WebSocket is asked for by its whole URL, and from then on it is a tunnel.
  server.on('upgrade', (request, client: Socket, head) => {
    client.unshift(Buffer.concat([requestHead(request, pathOf(request), PROXY_HEADERS), head]));
    void connect(request, client, URL.parse(request.url?.replace(/^ws/, 'http') ?? ''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const proxyUrl = new URL(`http://xray:${secret}@127.0.0.1:${(server.address() as AddressInfo).port}`);
  const trust = { certificate: authority.certificate, roots: roots.certificates };
  const child = prepareChild({ ...options, ...trust, env, proxyUrl, authorization, hosts });

  function notePassed(): void {
    for (const address of child.passed()) {
      if (!hosts.pattern.test(address)) tunnelled.add(address);
      else
        missed(withoutUsualPort(address), 'the program has its own name lookup, local address or client certificate');
    }
  }

  return {
    env: child.env,
    tunnelled: () => listTunnelled([...tunnelled].map(withoutUsualPort)),
    async dispose() {
      const closed = once(server.close(), 'close');
      for (const socket of sockets) socket.destroy();
      await closed;
      await watcher.settled();
      for (const upstreams of [agents, directAgents, http2Interceptor]) upstreams?.dispose();
      notePassed();
      child.dispose();
    },
  };
}

/** Our variables would outrank `ALL_PROXY` in the program, so we have to follow it in its place. */
function withAllProxy(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const all = env.all_proxy || env.ALL_PROXY;
  return all ? { ...env, HTTPS_PROXY: env.HTTPS_PROXY || all, HTTP_PROXY: env.HTTP_PROXY || all } : env;
}

/** As it was sent: a URL parser would tidy it. */
function pathOf({ url = '' }: IncomingMessage): string {
  return url.replace(/^\w+:\/\/[^/?]*\/?/, '/');
}

function listTunnelled(hosts: string[]): string {
  if (hosts.length === 0) return 'No other host was tunnelled.';
  const more = hosts.length > MAX_LISTED_HOSTS ? ` and ${hosts.length - MAX_LISTED_HOSTS} more` : '';
  return `These hosts were tunnelled, and not read: ${hosts.slice(0, MAX_LISTED_HOSTS).join(', ')}${more}.`;
}

function withoutUsualPort(address: string): string {
  return address.replace(/:443$/, '');
}

function onceEach(tell: (message: string) => void): (message: string) => void {
  const told = new Set<string>();
  return (message) => {
    if (!told.has(message)) tell(message);
    told.add(message);
  };
}
