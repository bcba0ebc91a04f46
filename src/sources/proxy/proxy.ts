/**
 * The capture proxy. Each base-URL variable gets a route to the place that it named before. Bytes are passed on first
 * and shown to the observer after, so that watching costs the program as little as it can.
 */
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { HeaderList } from '../../core/log/events.ts';
import {
  describeFailure,
  type ExchangeObserver,
  type Observe,
  observeSafely,
  pairHeaders,
} from '../../core/log/exchange.ts';
import { UserError } from '../../core/log/user-error.ts';
import { BodyCopy } from '../http/body-copy.ts';
import { DecodingObserver } from '../http/decoding-observer.ts';
import { dropConnection, type Gateway, openGateway, type Route, sendError } from './gateway.ts';
import { PROVIDERS, type Provider, SETUPS } from './providers.ts';
import { UpstreamAgents } from './upstream-agents.ts';

/** These belong to one connection, not to the message. */
const HOP_HEADERS =
  /^(?:host|connection|keep-alive|proxy-connection|proxy-authorization|te|trailer|transfer-encoding|upgrade|expect|http2-settings)$/i;

export interface ProxyOptions {
  /** The environment that the program would have had. */
  env: NodeJS.ProcessEnv;
  /** What each SDK's base-URL variable would hold. These outrank the environment. */
  upstreams?: Partial<Record<Provider, string>>;
  observe: Observe;
}

interface Upstream {
  url: URL;
  agents: UpstreamAgents;
}

/** `dispose` resolves once every observer has heard its end. */
export async function startProxy(options: ProxyOptions): Promise<Gateway> {
  const { routes, dispose } = proxyRoutes(options);
  const gateway = await openGateway(routes, options.env);
  return { env: gateway.env, dispose: () => gateway.dispose().then(dispose) };
}

/** Call `dispose` after the gateway's own. */
export function proxyRoutes(options: ProxyOptions): { routes: Route[]; dispose(this: void): Promise<void> } {
  const agents = new UpstreamAgents(options.env);
  const open = new Set<Promise<void>>();

  function route(provider: Provider, variable: string): Route {
    const url = upstreamUrl(provider, variable, options);
    return {
      variable,
      basePath: url.pathname.replace(/\/+$/, ''),
      handle(request, response, target) {
        // The AI SDK expects `/v1` in Anthropic's base URL, where Anthropic's own SDK expects none.
        const path = provider === 'anthropic' && /^\/messages\b/.test(target) ? `/v1${target}` : target;
        const ended = forward(request, response, { url, agents }, withQuery(path, url.search), options.observe)
          .catch((error: unknown) => sendError(response, 400, `Cannot forward this (${describeFailure(error)}).`))
          .finally(() => open.delete(ended));
        open.add(ended);
      },
    };
  }

  const routes = PROVIDERS.flatMap((provider) => SETUPS[provider].variables.map((name) => route(provider, name)));
  return {
    routes,
    async dispose() {
      await Promise.all(open);
      agents.dispose();
    },
  };
}

/** The official variable never falls back on another's value: its SDK would not have sent a key there. */
function upstreamUrl(provider: Provider, variable: string, { env, upstreams }: ProxyOptions): URL {
  const { variables, defaultUrl } = SETUPS[provider];
  const given = upstreams?.[provider];
  const source = [variable, variables[0]].find((name) => env[name]?.trim());
  const url = URL.parse(given ?? env[source ?? ''] ?? defaultUrl);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  const name = given === undefined ? source : `The upstream for ${provider}`;
  throw new UserError('invalid', `${name} must be a URL that starts with http:// or https://.`);
}

function withQuery(path: string, search: string): string {
  return search && path.includes('?') ? `${path}&${search.slice(1)}` : path + search;
}

function endToEndHeaders(rawHeaders: string[]): string[] {
  return rawHeaders.filter((_, index) => !HOP_HEADERS.test(rawHeaders[index - (index % 2)] ?? ''));
}

/** Node adds `Host`, and turns userinfo in the upstream's URL into `Authorization` as the program's client would have. */
function forwardedHeaders(request: IncomingMessage): http.OutgoingHttpHeaders {
  const flat = endToEndHeaders(request.rawHeaders);
  const names = flat.filter((_, index) => index % 2 === 0);
  const headers = Object.fromEntries(names.map((name) => [name, request.headersDistinct[name.toLowerCase()]]));
  return request.headers['transfer-encoding'] ? { ...headers, 'Transfer-Encoding': 'chunked' } : headers;
}

function sentHeaders(outgoing: http.ClientRequest): HeaderList {
  const pairs = Object.entries(outgoing.getHeaders()).filter(([name]) => !HOP_HEADERS.test(name));
  return pairs.flatMap(([name, values]) => [values].flat().map((value): [string, string] => [name, String(value)]));
}

function forward(
  request: IncomingMessage,
  response: ServerResponse,
  { url, agents }: Upstream,
  path: string,
  observe: Observe,
): Promise<void> {
  return new Promise((resolve) => {
    const method = request.method ?? 'GET';
    const outgoing = (url.protocol === 'https:' ? https : http).request(url, {
      path,
      method,
      headers: forwardedHeaders(request),
      agent: agents.agentFor(url),
    });
    request.pipe(outgoing);

    // The observer starts when the request is whole, or sooner if the exchange gets ahead of it.
    const body = new BodyCopy(request);
    let started: ExchangeObserver | undefined;
    function observer(): ExchangeObserver {
      if (started) return started;
      const sent = { method, url: url.origin + path, headers: sentHeaders(outgoing), body: body.bytes() };
      started = new DecodingObserver(observeSafely(observe, sent), resolve);
      return started;
    }
    request.on('end', observer);

    function fail(error: unknown): void {
      const cause = agents.explain(url, error);
      observer().end('failed', cause);
      request.unpipe(outgoing).resume();
      if (!response.headersSent) sendError(response, 502, `Cannot reach ${url.origin} (${cause}).`);
      else if (!response.writableEnded) dropConnection(response);
    }
    outgoing.on('error', fail);
    outgoing.on('response', (incoming) => {
      try {
        relay(incoming, response, observer, fail);
      } catch (error) {
        // Node reads some status lines and headers that it will not write.
        outgoing.destroy();
        observer().end('failed', describeFailure(error));
        response.destroy();
      }
    });
    response.on('close', () => {
      if (response.writableFinished) return;
      observer().end('aborted');
      outgoing.destroy();
    });
  });
}

function relay(
  incoming: IncomingMessage,
  response: ServerResponse,
  observer: () => ExchangeObserver,
  fail: (error: unknown) => void,
): void {
  const status = incoming.statusCode ?? 502;
  incoming.on('error', (error) => fail(new Error('the upstream closed the connection early', { cause: error })));
  response.sendDate = false;
  response.writeHead(status, incoming.statusMessage, endToEndHeaders(incoming.rawHeaders));
  // An empty write sends the headers now, and in Latin-1 as they came, which `flushHeaders` does not.
  response.write(Buffer.alloc(0));
  incoming.pipe(response);
  observer().response(status, pairHeaders(incoming.rawHeaders));
  incoming.on('data', (bytes: Buffer) => observer().chunk(bytes));
  incoming.on('end', () => observer().end('complete'));
}
