/** The front door that the capture proxy and `listen` share, and the variables that lead a program to it. */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { isLoopback } from '../../core/log/exchange.ts';

export interface Route {
  variable: string;
  /** Put at the end of the variable's URL, because some clients look for `/v1` there. */
  basePath: string;
  /** `target` is the path and query as they were sent, from where `basePath` begins. */
  handle(request: IncomingMessage, response: ServerResponse, target: string): void;
}

export interface Gateway {
  /** The variables to set in a program's environment, over those that it would have had. */
  env: Record<string, string>;
  /** Cuts off any exchange that is still open. */
  dispose(): Promise<void>;
}

/** Where a gateway is to be found again after a restart, also from a container. */
export interface Address {
  host: string;
  port: number;
  secret: string;
}

/** Names that a site cannot point at us: an IP address, one label, or one that only a local network resolves. */
const LOCAL_HOST = /^(?:[\d.]+|\[[\da-f:.]+\]|[\w-]+|[\w.-]+\.(?:internal|local|localhost))(?::\d+)?$/i;

export function newSecret(): string {
  return randomBytes(16).toString('hex');
}

/** Without an `address`, it is on loopback, at a port and under a secret that last as long as it does. */
export async function openGateway(routes: Route[], env: NodeJS.ProcessEnv, address?: Address): Promise<Gateway> {
  const { host, port, secret } = address ?? { host: '127.0.0.1', port: 0, secret: newSecret() };
  const isOwnHost = address ? (name: string) => LOCAL_HOST.test(name) : isLoopback;
  const byName = new Map(routes.map((route, index) => [address ? lastingName(route) : `${index}`, route]));
  // A model may be silent for many minutes, and only the client may decide that it has waited long enough.
  const options = { requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 256 * 1024 };
  const server = createServer(options, (request, response) => {
    const [, token = '', name = '', target = ''] =
      /^\/([0-9a-f]{32})\/([\w-]+)([/?].*)?$/.exec(request.url ?? '') ?? [];
    const route = token && timingSafeEqual(Buffer.from(token), Buffer.from(secret)) && byName.get(name);
    if (isFromWebPage(request, isOwnHost)) return sendError(response, 403, 'Requests from web pages are refused.');
    if (!route) return sendError(response, 404, 'Not found. Use the whole base URL from the environment variable.');
    if (/websocket/i.test(request.headers.upgrade ?? '')) {
      response.setHeader('connection', 'close');
      return sendError(response, 426, 'WebSockets are not carried. Use HTTP.');
    }
    route.handle(request, response, target.startsWith('/') ? target : `/${target}`);
  });
  await once(server.listen(port, host), 'listening');

  const bound = { host, port: (server.address() as AddressInfo).port, secret };
  const urls = [...byName].map(
    ([name, route]) => [route.variable, `${urlOf(bound)}/${name}${route.basePath}`] as const,
  );
  return {
    env: { ...Object.fromEntries(urls), ...loopbackExemption(env) },
    async dispose() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** What a program on this machine calls. */
export function urlOf({ host, port, secret }: Address): string {
  const name = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${name.includes(':') ? `[${name}]` : name}:${port}/${secret}`;
}

/** A route's place in the list may change, and a URL that is kept must not then lead to another provider. */
export function lastingName({ variable }: Pick<Route, 'variable'>): string {
  return variable.toLowerCase().replaceAll('_', '-');
}

/** A page cannot leave these headers out, and one that rebinds its own name to loopback still sends that name. */
function isFromWebPage({ headers }: IncomingMessage, isOwnHost: (name: string) => boolean): boolean {
  return headers.origin !== undefined || 'sec-fetch-site' in headers || !isOwnHost(headers.host ?? 'localhost');
}

/** Where a network proxy is set, a program must not ask it for our loopback address. */
export function loopbackExemption(env: NodeJS.ProcessEnv): Record<string, string> {
  const usesProxy = Object.entries(env).some(([name, value]) => value && /^(?:https?|all)_proxy$/i.test(name));
  const exempt = env.no_proxy || env.NO_PROXY;
  if (!usesProxy || exempt === '*') return {};
  const hosts = [exempt, '127.0.0.1', 'localhost'].filter(Boolean).join(',');
  return { NO_PROXY: hosts, no_proxy: hosts };
}

/** In a shape that each provider's SDK shows as the error's message. */
export function errorJson(status: number, message: string): string {
  const error = { type: 'agent_xray_error', code: status, message: `Agent X-ray: ${message}` };
  return JSON.stringify({ type: 'error', error });
}

export function sendError(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(errorJson(status, message));
}

/** Ends the connection in the middle of a body, once what was written has left. */
export function dropConnection(response: ServerResponse): void {
  response.socket?.destroySoon();
}
