/** Loads undici, so it is imported only once a call needs a proxy or added roots. */
import type { SecureContext } from 'node:tls';
import { Agent, type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';
import { describeFailure } from '../../core/log/exchange.ts';
import type { NetworkProxy } from '../../sources/http/network-proxy.ts';

/** As long as a direct connection may take. undici would wait five minutes for the answer to a CONNECT. */
const TUNNEL_TIMEOUT_MS = 10_000;

export function createDispatcher(proxy: NetworkProxy | undefined, secureContext?: SecureContext): Dispatcher {
  const connect = { secureContext };
  if (!proxy) return new Agent({ connect });
  return new EnvHttpProxyAgent({
    httpProxy: proxy.url,
    httpsProxy: proxy.url,
    noProxy: proxy.exempt,
    connect,
    proxyTls: connect,
    // Plain HTTP goes to the proxy as a request, since many proxies allow tunnels only to port 443.
    proxyTunnel: false,
    clientFactory: (origin, options) => tunnelsOf(new Pool(origin, options), proxy.variable),
  });
}

/** Makes a failed tunnel say that the proxy is at fault, and not the server behind it. */
function tunnelsOf(pool: Pool, variable: string): Pool {
  const open = pool.connect.bind(pool);
  async function connect(options: Dispatcher.ConnectOptions) {
    const timed = { ...options, headersTimeout: TUNNEL_TIMEOUT_MS };
    const tunnel = await open(timed).catch((error: unknown) => {
      throw new Error(`the proxy in ${variable} gave no answer: ${describeFailure(error)}`);
    });
    if (tunnel.statusCode === 200) return tunnel;
    tunnel.socket.on('error', () => {}).destroy();
    throw new Error(`the proxy in ${variable} refused the connection with status ${tunnel.statusCode}`);
  }
  return Object.assign(pool, { connect });
}
