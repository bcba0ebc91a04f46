/** A company's network on loopback: a proxy, and an HTTPS server whose certificate is from a throwaway CA. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import { type AddressInfo, connect, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import tls from 'node:tls';
import { tempDir } from './home.ts';

/** Only the proxy knows this name. */
export const INNER_HOST = 'models.test';
/** The system's own, since Node can read certificates but not make them. */
const OPENSSL = 'openssl';

export function makeCertificates() {
  const folder = tempDir('ca');
  const make = (name: string, ...more: string[]) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const args = ['req', '-x509', ...key, '-days', '1', '-subj', `/CN=${name}`, '-out', `${name}.pem`, ...more];
    execFileSync(OPENSSL, args, { cwd: folder, stdio: 'pipe' });
  };
  make('ca', '-addext', 'keyUsage=critical,keyCertSign');
  const names = `subjectAltName=DNS:${INNER_HOST},DNS:other.test,DNS:localhost,IP:127.0.0.1`;
  make('server', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', names, '-addext', 'basicConstraints=CA:FALSE');
  const read = (name: string) => readFileSync(join(folder, name));
  return { caFile: join(folder, 'ca.pem'), key: read('server.key'), cert: read('server.pem') };
}

/** Whatever is asked of the proxy or the HTTPS server ends at `origin`, a plain loopback server, or else at `tunnelsTo`. */
export async function startCompanyNetwork(origin: string, tunnelsTo?: { port: number }) {
  const { caFile, key, cert } = makeCertificates();
  const innerPort = Number(new URL(origin).port);
  const sockets = new Set<Socket>();
  const splice = (socket: Socket, port: number) => {
    const onward = connect(port, '127.0.0.1');
    sockets.add(onward.on('error', () => socket.destroy()));
    socket.on('error', () => onward.destroy());
    socket.pipe(onward).pipe(socket);
  };
  async function listen(server: Server): Promise<number> {
    server.on('connection', (socket: Socket) => sockets.add(socket.on('error', () => {})));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  }

  const secure = tls.createServer({ key, cert }, (socket) => splice(socket, innerPort));
  const securePort = await listen(secure);
  const proxy = http.createServer((request, response) => {
    const { method, headers, url = '' } = request;
    network.asked.push(`${method} ${url}`);
    const onward = http.request(origin + new URL(url).pathname, { method, headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    request.pipe(onward);
  });
  proxy.on('connect', ({ url, headers }, socket: Socket) => {
    network.asked.push(`CONNECT ${url}`);
    if (network.fault === 'drops') return void socket.end();
    if (network.fault === 'stalls') return;
    if (network.login && headers['proxy-authorization'] !== `Basic ${btoa(network.login)}`) {
      return void socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    }
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    splice(socket, tunnelsTo?.port ?? securePort);
  });

  const network = {
    caFile,
    securePort,
    proxyUrl: `http://127.0.0.1:${await listen(proxy)}`,
    /** The request lines that reached the proxy. */
    asked: [] as string[],
    /** What the proxy does with a CONNECT instead of answering it. */
    fault: undefined as 'drops' | 'stalls' | undefined,
    /** The `user:password` that a tunnel needs. */
    login: undefined as string | undefined,
    async close() {
      for (const socket of sockets) socket.destroy();
      await Promise.all([secure, proxy].map((server) => once(server.close(), 'close')));
    },
  };
  return network;
}
