/** Opens the connections that the program would have: directly, or through the network proxy that its environment names. */
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import net, { type Socket } from 'node:net';
import tls, { type SecureContext, type TLSSocket } from 'node:tls';
import { describeFailure } from '../../../core/log/exchange.ts';
import { percentDecoded } from '../../../core/text/file-links.ts';
import { findNetworkProxy, isExempt, type NetworkProxy } from '../../http/network-proxy.ts';
import { type Address, urlOf } from './hosts.ts';

export class Dialer {
  readonly #env: NodeJS.ProcessEnv;
  readonly #secureContext: SecureContext | undefined;
  /** The latest TLS session by host name. Resuming it spares both sides the certificates. */
  readonly #sessions = new Map<string, Buffer>();

  constructor(env: NodeJS.ProcessEnv, secureContext: SecureContext | undefined) {
    this.#env = env;
    this.#secureContext = secureContext;
  }

  /** There is no time limit: `signal` ends it when the program has stopped waiting. */
  async dial(address: Address, signal: AbortSignal, isDirect = false): Promise<Socket> {
    const url = urlOf(address, address.port !== 80);
    const proxy = isDirect ? undefined : findNetworkProxy(url, this.#env);
    if (proxy && !isExempt(address, proxy.exempt))
      return this.#tunnel(proxy, `${url.hostname}:${address.port}`, signal);
    const socket = net.connect({ ...address, noDelay: true, allowHalfOpen: true }).on('error', () => {});
    return opened(socket, 'connect', signal);
  }

  /** `name` is what the certificate must be for. */
  secure(socket: Socket, name: string, protocols: string[] | undefined, signal: AbortSignal): Promise<TLSSocket> {
    socket.allowHalfOpen = false;
    const names = { host: name, servername: net.isIP(name) ? undefined : name };
    const trust = { secureContext: this.#secureContext, session: this.#sessions.get(name) };
    const secured = tls.connect({ socket, ...names, ...trust, ALPNProtocols: protocols });
    // Node gives one only for a server that it has verified.
    secured.once('session', (session: Buffer) => this.#sessions.set(name, session));
    return opened(
      secured.on('error', () => {}),
      'secureConnect',
      signal,
    );
  }

  async #tunnel({ url, variable }: NetworkProxy, authority: string, signal: AbortSignal): Promise<Socket> {
    const { protocol, hostname, origin, username, password } = new URL(url);
    const login = Buffer.from(`${percentDecoded(username)}:${percentDecoded(password)}`).toString('base64');
    const headers = { Host: authority, ...(username && { 'Proxy-Authorization': `Basic ${login}` }) };
    const trust = { secureContext: this.#secureContext, servername: net.isIP(hostname) ? '' : hostname };
    const options = { method: 'CONNECT', path: authority, headers, agent: false, ...trust };
    const request = (protocol === 'https:' ? https : http).request(origin, options).on('error', () => {});
    const [{ statusCode }, socket, head] = (await once(request.end(), 'connect', { signal }).catch((error: unknown) => {
      request.destroy();
      throw new Error(`the proxy in ${variable} gave no answer: ${describeFailure(error)}`);
    })) as [IncomingMessage, Socket, Buffer];
    socket.on('error', () => {}).setNoDelay();
    if (statusCode === 200) {
      socket.unshift(head);
      return socket;
    }
    socket.destroy();
    throw new Error(`the proxy in ${variable} refused the connection with status ${statusCode}`);
  }
}

async function opened<Opening extends Socket>(socket: Opening, event: string, signal: AbortSignal): Promise<Opening> {
  try {
    await once(socket, event, { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
