/** The CLI's own `fetch`, which follows the proxy and CA variables. With none of them set, it is Node's as it is. */
import type { Dispatcher } from 'undici';
import { findNetworkProxy } from '../../sources/http/network-proxy.ts';
import { type TrustedRoots, trustedRoots } from '../../sources/http/trusted-roots.ts';

export interface Network {
  fetch: typeof fetch;
  /** Ends any connection that is still being made, which would keep the process alive. */
  dispose(): Promise<void>;
}

export function openNetwork(env: NodeJS.ProcessEnv, warn: (message: string) => void): Network {
  const dispatchers = new Map<string | undefined, Promise<Dispatcher>>();
  let roots: TrustedRoots | undefined;

  function readRoots(): TrustedRoots {
    if (roots) return roots;
    roots = trustedRoots(env);
    for (const problem of roots.problems) warn(`${problem}.`);
    return roots;
  }

  function dispatcherFor(url: URL): Promise<Dispatcher> | undefined {
    const proxy = findNetworkProxy(url, env);
    if (!proxy && url.protocol !== 'https:') return undefined;
    const { secureContext } = readRoots();
    if (!proxy && !secureContext) return undefined;
    const dispatcher =
      dispatchers.get(proxy?.variable) ??
      import('./dispatcher.ts').then(({ createDispatcher }) => createDispatcher(proxy, secureContext));
    dispatchers.set(proxy?.variable, dispatcher);
    return dispatcher;
  }

  return {
    async fetch(input, init) {
      const dispatcher = await dispatcherFor(new URL(input instanceof Request ? input.url : input));
      return fetch(input, dispatcher ? ({ ...init, dispatcher } as RequestInit) : init);
    },
    async dispose() {
      await Promise.allSettled([...dispatchers.values()].map(async (dispatcher) => (await dispatcher).destroy()));
    },
  };
}
