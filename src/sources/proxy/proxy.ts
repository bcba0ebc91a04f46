/** The base-URL proxy. Each base-URL variable gets a route to the place that it named before. */
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { describeFailure, type Observe } from '../../core/log/exchange.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { FileVariable } from './env-files.ts';
import { forward, headersToRecord, headersToSend } from './forward.ts';
import { dropConnection, type Gateway, openGateway, type Route, sendError } from './gateway.ts';
import { type Interceptor, intercept } from './intercept.ts';
import { AZURE_VARIABLE, hiddenBaseUrl, misdirection, remedy } from './key-rules.ts';
import { PROVIDERS, type Provider, SETUPS } from './providers.ts';
import { UpstreamAgents } from './upstream-agents.ts';
import { Watcher } from './watcher.ts';

export interface ProxyOptions {
  /** The environment that the program would have had. */
  env: NodeJS.ProcessEnv;
  /** What each SDK's base-URL variable would hold. These outrank the environment. */
  upstreams?: Partial<Record<Provider, string>>;
  observe: Observe;
  interceptor?: Interceptor;
  /** The interceptor takes every request, and the key rules hold only for those that it sends. */
  isReplay?: boolean;
  /** What the program that runs now may load from its `.env`. */
  inFiles?(this: void): FileVariable[];
  /** What to do about a refusal, where that is not a flag of the command line. */
  remedy?: string;
  /** Hears each reason once, when a request is refused or a variable is left unset. */
  warn?(this: void, message: string): void;
}

interface Upstream {
  provider: Provider;
  variable: string;
  url: URL;
  /** The user named this URL for this very variable, so the program would have used it too. */
  isChosen: boolean;
  /** Nobody named a URL for the provider. */
  isDefault: boolean;
}

/** `dispose` resolves once every observer has heard its end. */
export async function startProxy(options: ProxyOptions): Promise<Gateway> {
  const { routes, dispose } = proxyRoutes(options);
  // A variable that is left unset would let a replay's calls go live.
  const unset = options.isReplay ? [] : variablesLeftToAzure(options);
  const gateway = await openGateway(
    routes.filter(({ variable }) => !unset.includes(variable)),
    options.env,
  );
  return { env: gateway.env, dispose: () => gateway.dispose().then(dispose) };
}

/** Call `dispose` after the gateway's own. */
export function proxyRoutes(options: ProxyOptions): { routes: Route[]; dispose(this: void): Promise<void> } {
  const agents = new UpstreamAgents(options.env);
  const watcher = new Watcher(options.observe);
  const upstreams = upstreamsOf(options);
  const told = new Set<string>();

  function handle(upstream: Upstream, request: IncomingMessage, response: ServerResponse, target: string): void {
    const { provider, url, isDefault } = upstream;
    const rival = upstreams.find((other) => other.provider === provider && other.url.origin !== url.origin)?.variable;
    const reason = hiddenUrl(upstream, options) ?? (isDefault ? misdirection(provider, request, rival) : undefined);
    const refusal =
      reason &&
      `A request was not sent to ${url.host}, because ${reason}. ${options.remedy ?? remedy(provider, options.isReplay)}`;
    if (refusal && !options.isReplay) {
      if (!told.has(refusal)) options.warn?.(refusal);
      told.add(refusal);
      return sendError(response.setHeader('x-should-retry', 'false'), 400, refusal);
    }
    // The AI SDK expects `/v1` in Anthropic's base URL, where Anthropic's own SDK expects none.
    const whole = provider === 'anthropic' && /^\/messages\b/.test(target) ? `/v1${target}` : target;
    try {
      send(request, response, url, withQuery(whole, url.search), refusal);
    } catch (error) {
      sendError(response, 400, `Cannot forward this (${describeFailure(error)}).`);
    }
  }

  /** Node adds `Host`, and turns userinfo in the URL into `Authorization` as the program's client would have. */
  function send(request: IncomingMessage, response: ServerResponse, url: URL, path: string, refusal?: string): void {
    const { method = 'GET' } = request;
    const framing = request.headers['transfer-encoding'] && { 'Transfer-Encoding': 'chunked' };
    const headers = { ...headersToSend(request), ...framing };
    const unanswered = (cause: string) => sendError(response, 502, `Cannot reach ${url.origin} (${cause}).`);
    if (options.interceptor?.takes(method, url.origin + path)) {
      const base = basePathOf(url);
      const route = { path: path.startsWith(`${base}/`) ? path.slice(base.length) : path, refusal };
      const onward = { url, path, method, headers: headersToSend(request), agents, route };
      // A recorded failure to connect happens again as one.
      const fail = options.isReplay ? () => dropConnection(response) : unanswered;
      return intercept(options.interceptor, request, response, onward, fail);
    }
    const agent = agents.agentFor(url);
    const outgoing = (url.protocol === 'https:' ? https : http).request(url, { path, method, headers, agent });
    const sent = { method, url: url.origin + path, headers: headersToRecord(outgoing.getHeaders()) };
    forward(request, response, outgoing, {
      watch: () => watcher.watch(sent, request),
      explain: (error) => agents.explain(url, error),
      unanswered,
    });
  }

  return {
    routes: upstreams.map((upstream) => ({
      variable: upstream.variable,
      basePath: basePathOf(upstream.url),
      handle: (request, response, target) => handle(upstream, request, response, target),
    })),
    async dispose() {
      await watcher.settled();
      agents.dispose();
    },
  };
}

/** For a program whose folder is known before it starts: throws where its requests would be refused for its `.env`. */
export function checkEnvFiles(options: Omit<ProxyOptions, 'observe'>): void {
  for (const upstream of upstreamsOf(options)) {
    const reason = hiddenUrl(upstream, options);
    if (!reason) continue;
    const message = `Not started, because ${reason}, and its key would go to ${upstream.url.host}.`;
    throw new UserError('invalid', `${message} ${remedy(upstream.provider, options.isReplay)}`);
  }
}

function hiddenUrl({ variable, url, isChosen }: Upstream, { inFiles }: Pick<ProxyOptions, 'inFiles'>) {
  return isChosen ? undefined : hiddenBaseUrl(variable, url, inFiles?.() ?? []);
}

/** npm's Azure client prefers OpenAI's variable to its own endpoint, and refuses to start with both. */
function variablesLeftToAzure(options: ProxyOptions): string[] {
  if (!options.env[AZURE_VARIABLE]?.trim() && !options.inFiles?.().some(({ name }) => name === AZURE_VARIABLE))
    return [];
  const unset = upstreamsOf(options).filter(({ provider, isDefault }) => provider === 'openai' && isDefault);
  if (unset.length > 0) {
    options.warn?.(
      `${AZURE_VARIABLE} is set, so calls to Azure and OpenAI are left alone and not seen. ${options.remedy ?? 'Use capture --transparent to see them.'}`,
    );
  }
  return unset.map(({ variable }) => variable);
}

function upstreamsOf({ env, upstreams }: Pick<ProxyOptions, 'env' | 'upstreams'>): Upstream[] {
  return PROVIDERS.flatMap((provider) => {
    const { variables, defaultUrl } = SETUPS[provider];
    const given = upstreams?.[provider];
    return variables.map((variable) => {
      // The official variable never falls back on another's value: its SDK would not have sent a key there.
      const source = [variable, variables[0]].find((name) => env[name]?.trim());
      const url = URL.parse(given ?? env[source ?? ''] ?? defaultUrl);
      if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
        const name = given === undefined ? source : `The upstream for ${provider}`;
        throw new UserError('invalid', `${name} must be a URL that starts with http:// or https://.`);
      }
      const isChosen = given !== undefined || source === variable;
      return { provider, variable, url, isChosen, isDefault: !isChosen && source === undefined };
    });
  });
}

function basePathOf({ pathname }: URL): string {
  return pathname.replace(/\/+$/, '');
}

function withQuery(path: string, search: string): string {
  return search && path.includes('?') ? `${path}&${search.slice(1)}` : path + search;
}
