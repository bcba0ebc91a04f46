/** The proxy that a captured program runs behind. */
import type { Observe } from '../../core/log/exchange.ts';
import { UserError } from '../../core/log/user-error.ts';
import { type FileVariable, readEnvFiles } from '../../sources/proxy/env-files.ts';
import type { Gateway } from '../../sources/proxy/gateway.ts';
import type { Interceptor } from '../../sources/proxy/intercept.ts';
import { type Provider, SETUPS } from '../../sources/proxy/providers.ts';
import { behindListener, withoutListener } from '../listen/address.ts';
import { preloadFile } from '../paths.ts';

const RUNS_HERE =
  '- it runs here with this environment, not in a container, under sudo or in a server that was already running (use agent-xray listen for those).';

export interface Program {
  command: string[];
  cwd: string;
  /** The environment that it would have had. */
  env: NodeJS.ProcessEnv;
  /** By default, what it may load from its `.env`. */
  inFiles?: FileVariable[];
}

export interface ProxyFlags {
  upstream?: Partial<Record<Provider, string>>;
  transparent?: boolean;
  host?: string[];
}

export interface CaptureProxy extends Gateway {
  /** What to try, when no call has arrived. */
  advice(): string[];
}

export interface Watchers {
  observe: Observe;
  interceptor?: Interceptor;
  /** Nothing is sent but what the interceptor sends. */
  isReplay?: boolean;
  warn(this: void, message: string): void;
  /** Hears of calls that may have passed unseen. */
  onGap(this: void, message: string): void;
}

export async function openCaptureProxy(
  { command, cwd, env, inFiles = behindListener(readEnvFiles(cwd, command), env) }: Program,
  { upstream, transparent, host }: ProxyFlags,
  { onGap, ...watchers }: Watchers,
): Promise<CaptureProxy> {
  const common = { env: withoutListener(env), ...watchers };
  if (!transparent) {
    if (host) throw new UserError('invalid', '--host needs --transparent. Without it, use --upstream NAME=URL.');
    const { checkEnvFiles, startProxy } = await import('../../sources/proxy/proxy.ts');
    const options = { ...common, upstreams: upstream, inFiles: () => inFiles };
    checkEnvFiles(options);
    return { ...(await startProxy(options)), advice: baseUrlAdvice };
  }
  if (upstream) {
    throw new UserError(
      'invalid',
      '--transparent sends each call where the program does, so it takes no --upstream. To read another host, use --host.',
    );
  }
  const { startTransparentProxy } = await import('../../sources/proxy/transparent/proxy.ts');
  const proxy = await startTransparentProxy({
    ...common,
    hosts: host,
    inFiles,
    preloadFile: preloadFile(),
    onGap,
  });
  return { ...proxy, advice: () => transparentAdvice(proxy.tunnelled()) };
}

function baseUrlAdvice(): string[] {
  const variables = Object.values(SETUPS).map((setup) => setup.variables[0]);
  return [
    'No model call arrived. Check that:',
    `- the program takes its base URL from one of ${variables.join(', ')};`,
    '- its code, config file or .env does not set a base URL over that one;',
    RUNS_HERE,
    'For an endpoint in code, and for Azure, Bedrock, Vertex or Ollama, use capture --transparent.',
  ];
}

function transparentAdvice(tunnelled: string): string[] {
  return [
    'No model call arrived. Check that:',
    "- the model's host is one that is read: add any other with --host, such as --host localhost:11434;",
    '- the program follows HTTPS_PROXY, which aiohttp does only with trust_env=True;',
    RUNS_HERE,
    tunnelled,
  ];
}
