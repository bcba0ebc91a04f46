/** Connections to the capture proxy's upstreams, or to a collector, which follow the proxy and CA variables. */
import http from 'node:http';
import https from 'node:https';
import { describeFailure } from '../../core/log/exchange.ts';
import { findNetworkProxy } from '../http/network-proxy.ts';
import { trustedRoots } from '../http/trusted-roots.ts';
import { loopbackExemption } from './gateway.ts';

/** Below the five seconds after which many servers close an idle connection. It does not apply to one in use. */
export const IDLE_CONNECTION_MS = 4000;

export class UpstreamAgents {
  private readonly env: NodeJS.ProcessEnv;
  private readonly roots;
  private readonly byOrigin = new Map<string, http.Agent>();

  constructor(env: NodeJS.ProcessEnv, roots = trustedRoots(env)) {
    this.env = env;
    this.roots = roots;
  }

  /** Throws where the proxy's variable is no proxy. */
  agentFor(url: URL): http.Agent {
    const known = this.byOrigin.get(url.origin);
    if (known) return known;
    const proxy = findNetworkProxy(url, this.env);
    const proxyEnv = proxy && { [proxy.variable]: proxy.url, ...loopbackExemption(this.env) };
    const options = { keepAlive: true, timeout: IDLE_CONNECTION_MS, proxyEnv, secureContext: this.roots.secureContext };
    const agent = url.protocol === 'https:' ? new https.Agent(options) : new http.Agent(options);
    this.byOrigin.set(url.origin, agent);
    return agent;
  }

  /** Why `url` was not reached. Node quotes a proxy's URL with its password. */
  explain(url: URL, error: unknown): string {
    const cause = describeFailure(error).replace(/\/\/[^\s/]*@/g, '//');
    return [cause, ...(url.protocol === 'https:' ? this.roots.problems : [])].join('; ');
  }

  dispose(): void {
    for (const agent of this.byOrigin.values()) agent.destroy();
  }
}
