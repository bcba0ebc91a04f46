/** The proxy that a captured program runs behind. */
import type { Observe } from '../../core/log/exchange.ts';
import type { Gateway } from '../../sources/proxy/gateway.ts';
import { type Provider, SETUPS } from '../../sources/proxy/providers.ts';
import { startProxy } from '../../sources/proxy/proxy.ts';

export interface ProxyFlags {
  upstream?: Partial<Record<Provider, string>>;
}

export interface CaptureProxy extends Gateway {
  /** What to try, when nothing at all has arrived. */
  advice(): string[];
}

export async function openCaptureProxy({ upstream }: ProxyFlags, observe: Observe): Promise<CaptureProxy> {
  const proxy = await startProxy({ env: process.env, upstreams: upstream, observe });
  return { ...proxy, advice };
}

function advice(): string[] {
  const variables = Object.values(SETUPS).map((setup) => setup.variables[0]);
  return [
    'No model call arrived. Check that:',
    `- the program takes its base URL from one of ${variables.join(', ')};`,
    '- its code, config file or .env does not set a base URL over that one (give it with --upstream instead);',
    '- it runs here with this environment, not in a container, under sudo or in a server that was already running.',
  ];
}
