import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Stands between a client and a loopback server, as a gateway does: it can want a key, and cut what passes. */
export async function startRelay(upstream: string, key?: string) {
  const server = createServer((request, response) => {
    relay.seen.push({ method: request.method, path: request.url, key: request.headers['x-api-key'] });
    if (relay.isDown) return void request.socket.destroy();
    if (key !== undefined && request.headers['x-api-key'] !== key) {
      return void response.writeHead(401).end(`Bad key ${String(request.headers['x-api-key'])}`);
    }
    const outgoing = forward(
      upstream + request.url,
      { method: request.method, headers: request.headers },
      (incoming) => {
        if (relay.losesAnswerTo?.(request.method, request.url)) return void response.destroy();
        response.writeHead(incoming.statusCode, incoming.headers).flushHeaders();
        let passed = 0;
        incoming.on('error', () => response.destroy());
        incoming.on('end', () => passed >= 0 && response.end());
        incoming.on('data', (bytes: Buffer) => {
          if (passed < 0) return;
          const room = request.url.includes('/stream') ? relay.streamBytes - passed : Infinity;
          passed += bytes.length;
          if (bytes.length < room) return void response.write(bytes);
          passed = -1;
          relay.cuts += 1;
          response.write(bytes.subarray(0, room), () => response.destroy());
        });
      },
    );
    outgoing.on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
    request.pipe(outgoing);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const relay = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    seen: [] as { method: string; path: string; key?: string | string[] }[],
    /** Each event stream is cut after this many bytes, wherever that falls. */
    streamBytes: Infinity,
    cuts: 0,
    isDown: false,
    losesAnswerTo: undefined as ((method: string, path: string) => boolean) | undefined,
    async close() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
  return relay;
}
