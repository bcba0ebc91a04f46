/** The proxy and the span receiver of `listen`, behind one lasting address. */
import { randomInt } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { headerValue, type Observe } from '../../core/log/exchange.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { recordExchange } from '../../sources/http/exchange-recorder.ts';
import { receiverRoute } from '../../sources/otlp/receiver.ts';
import { Sightings } from '../../sources/otlp/sightings.ts';
import { type Gateway, newSecret, openGateway, type Route, urlOf } from '../../sources/proxy/gateway.ts';
import { proxyRoutes } from '../../sources/proxy/proxy.ts';
import type { Env } from '../paths.ts';
import { openStore } from '../store/open-store.ts';
import { type KeptAddress, keepAddress, readAddress } from './address.ts';
import { findOtherListener, SELF_VARIABLE, selfRoute } from './other-listener.ts';
import { Runs } from './runs.ts';
import { SpanIntake } from './span-intake.ts';
import { chooseUpstreams, type UpstreamFlags, withLastingPath } from './upstreams.ts';

/** Below the ports that systems hand to outgoing connections, any of which could take ours while we are off. */
const FIRST_PORTS = [20_000, 30_000] as const;
const PORTS_TRIED = 20;

export interface ListenerOptions {
  home: string;
  /** Without `listen`'s own URLs. */
  env: Env;
  host: string;
  /** By default the one that is kept. 0 picks a new one. */
  port?: number;
  upstreams: UpstreamFlags;
  /** The title of every session. */
  name?: string;
  /** Each hears a message once. */
  tell: (message: string) => void;
  warn: (message: string) => void;
}

export interface Listener {
  variables: Record<string, string>;
  /** The environment that says where each URL leads. */
  upstreams: Env;
  /** Resolves to whether all was stored. */
  dispose(): Promise<boolean>;
}

export async function startListener(options: ListenerOptions): Promise<Listener> {
  const { home, env, name } = options;
  const [tell, warn] = [onceEach(options.tell), onceEach(options.warn)];
  // Found out now, and not after a day of calls.
  openStore(home).dispose();
  const earlier = readAddress(home);
  const kept = earlier ?? { port: 0, secret: newSecret(), upstreams: {} };
  const upstreams = chooseUpstreams(options.upstreams, env, kept);

  const onStart = ({ id, title }: { id: string; title: string }) => tell(`Recording "${title}" as session ${id}`);
  const runs = new Runs({ home, warn, onStart });
  const sightings = new Sightings();
  const observe = sightings.watch(recordIn(runs, name));
  const proxy = proxyRoutes({ env: upstreams.env, upstreams: options.upstreams, observe, warn });
  const intake = new SpanIntake({ home, runs, sightings, name, tell, warn });
  const routes = [...proxy.routes.map(withLastingPath), receiverRoute(intake), selfRoute(() => variables)];

  const { gateway, port } = await bind(routes, options, kept);
  const variables: Record<string, string> = variablesOf(gateway);
  const address = { port, secret: kept.secret, upstreams: upstreams.toKeep };
  try {
    if (!isDeepStrictEqual(address, earlier)) keepAddress(home, address, !earlier);
  } catch (error) {
    await gateway.dispose();
    // Two windows may make the first start at once. The one that lost takes the other's address.
    if (!earlier && readAddress(home)) return startListener(options);
    throw error;
  }
  for (const warning of upstreams.warnings) warn(warning);
  return {
    variables,
    upstreams: upstreams.env,
    async dispose() {
      await gateway.dispose();
      await proxy.dispose();
      intake.dispose();
      return runs.dispose();
    },
  };
}

/** A request does not say which program sent it, so all share a session, named for the first one's client library. */
function recordIn(runs: Runs, name: string | undefined): Observe {
  return (request) => {
    const client = /^[\w.-]{1,40}(?:\/[a-z]{1,20}\b)?/i.exec(headerValue(request.headers, 'user-agent') ?? '')?.[0];
    const { log, end } = runs.beginCall('proxy', name ?? `${client ?? 'Calls'} through listen`);
    const recorder = recordExchange(log)(request);
    return {
      response: (status, headers) => recorder.response(status, headers),
      chunk: (bytes) => recorder.chunk(bytes),
      end(outcome, error) {
        recorder.end(outcome, error);
        end();
      },
    };
  };
}

async function bind(routes: Route[], options: ListenerOptions, { port: keptPort, secret }: KeptAddress) {
  const { host, env } = options;
  const wanted = options.port ?? keptPort;
  for (let tried = 1; ; tried++) {
    const port = wanted || randomInt(...FIRST_PORTS);
    try {
      return { port, gateway: await openGateway(routes, env, { host, port, secret }) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') {
        throw new UserError('invalid', `Cannot listen on ${host}, port ${port} (${messageOf(error)}).`);
      }
      if (!wanted && tried < PORTS_TRIED) continue;
      const other = port === keptPort && (await findOtherListener(urlOf({ host, port, secret })));
      if (other) throw other;
      // One of ours may have let go just now.
      if (tried === 1) continue;
      const advice = 'Stop that program, or choose another port, which changes the URLs (listen --port N).';
      throw new UserError('busy', `Port ${port} is in use by another program. ${advice}`);
    }
  }
}

/** No value holds a space or needs quotes, which a shell, a `.env` and Docker would each read in their own way. */
function variablesOf({ env }: Gateway): Record<string, string> {
  const own = Object.entries(env).filter(([name]) => name !== SELF_VARIABLE);
  const bare = Object.fromEntries(own.map(([name, value]) => [name, value.replace(/\s+/g, '')]));
  // Some SDKs speak gRPC unless they are told otherwise.
  return { ...bare, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf' };
}

function onceEach(say: (message: string) => void): (message: string) => void {
  const said = new LRUCache<string, true>({ max: 1000 });
  return (message) => {
    if (!said.has(message)) say(message);
    said.set(message, true);
  };
}
