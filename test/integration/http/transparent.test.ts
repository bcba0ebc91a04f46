import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import { duplexPair } from 'node:stream';
import { text } from 'node:stream/consumers';
import tls from 'node:tls';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { preloadFile } from '../../../src/runtime/paths.ts';
import { recordExchange } from '../../../src/sources/http/exchange-recorder.ts';
import { startTransparentProxy } from '../../../src/sources/proxy/transparent/proxy.ts';
import { eventually } from '../../support/eventually.ts';
import { startProviderServer } from '../../support/provider-server.ts';
import { closedOrigin } from '../../support/traffic.ts';

const EMPTY_POST = 'POST /own HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n';

describe('the transparent proxy', () => checkProxy());
describe('the transparent proxy, with an interceptor that takes nothing', () => checkProxy({ takes: () => false }));

function checkProxy(interceptor) {
  let server;
  let handle;
  let proxy;
  let log;
  let warnings;
  before(
    async () => (server = await startProviderServer({ handle: (request, response) => handle(request, response) })),
  );
  after(() => server.close());
  beforeEach(async () => {
    [log, warnings] = [new MemoryLog(), []];
    const warn = (message) => warnings.push(message);
    const parts = { preloadFile: preloadFile(), observe: recordExchange(log), warn, onGap: warn, interceptor };
    proxy = await startTransparentProxy({ env: { SSL_CERT_FILE: server.caFile }, hosts: ['localhost'], ...parts });
  });
  afterEach(() => proxy?.dispose());

  const outcomes = () => log.events.filter(({ kind }) => kind === 'http.end').map(({ outcome }) => outcome);
  const ended = (...expected) => eventually(() => assert.deepEqual(outcomes(), expected));

  async function tunnel(port = server.port, login) {
    const { origin, username, password } = new URL(proxy.env.HTTPS_PROXY);
    const headers = { 'proxy-authorization': `Basic ${btoa(login ?? `${username}:${password}`)}` };
    const request = http.request(origin, { method: 'CONNECT', path: `127.0.0.1:${port}`, headers, agent: false });
    const [{ statusCode }, socket, head] = await once(request.end(), 'connect');
    socket.on('error', () => {}).unshift(head);
    return { statusCode, socket };
  }

  /** A TLS server of the test's own. `serve` also gets the connection under the secured one. */
  async function upstreamThat(serve) {
    const own = net.createServer((tcp) => {
      const socket = new tls.TLSSocket(tcp, { isServer: true, ...server.identity, ALPNProtocols: ['http/1.1'] });
      serve(
        socket.on('error', () => {}),
        tcp.on('error', () => {}),
      );
    });
    await once(own.unref().listen(0, '127.0.0.1'), 'listening');
    return own.address().port;
  }

  const secure = (...protocols) => secureTo(server.port, ...protocols);

  async function secureTo(port, ...ALPNProtocols) {
    const { socket } = await tunnel(port);
    const ca = readFileSync(proxy.env.NODE_EXTRA_CA_CERTS);
    const secured = tls.connect({ socket, host: '127.0.0.1', ca, ALPNProtocols }).on('error', () => {});
    await once(secured, 'secureConnect');
    return secured;
  }

  /** Each opens one connection, and gives a function that posts on it and resolves to the answer's stream. */
  const CLIENTS = {
    async 'HTTP/1.1'() {
      const socket = await secure('http/1.1');
      const agent = Object.assign(new http.Agent({ keepAlive: true, maxSockets: 1 }), {
        createConnection: () => socket,
      });
      return async (body = '{}') =>
        (await once(http.request({ agent, method: 'POST', path: '/own' }).end(body), 'response'))[0];
    },
    async 'HTTP/2'() {
      const socket = await secure('h2');
      const session = http2.connect(server.origin, { createConnection: () => socket }).on('error', () => {});
      return async (body = '{}') => {
        const stream = session.request({ ':method': 'POST', ':path': '/own' }).end(body);
        await once(stream, 'response');
        return stream;
      };
    },
  };

  for (const [protocol, open] of Object.entries(CLIENTS)) {
    describe(`over ${protocol}`, () => {
      it('passes each chunk on before the next is written, and hangs up when the program does', async () => {
        const left = Promise.withResolvers();
        handle = (_, response) => response.on('close', left.resolve).write('first');
        const answer = await (await open())();
        assert.equal(String((await once(answer, 'data'))[0]), 'first');
        answer.on('error', () => {}).destroy(answer.socket ? undefined : new Error('enough'));
        await left.promise;
        await ended('aborted');
      });

      it('does not pass a cut answer off as a whole one', async () => {
        let held;
        handle = (_, response) => (held = response).write('first');
        const answer = await (await open())();
        await once(answer, 'data');
        held.destroy(new Error('cut'));
        await assert.rejects(text(answer));
        await ended('failed');
      });

      it('carries large bodies both ways on one connection to the upstream', async () => {
        handle = async (request, response) => response.end(await text(request));
        const [before, post, body] = [server.connections, await open(), 'é'.repeat(1_000_000)];
        for (let round = 0; round < 3; round++) assert.ok((await text(await post(body))) === body);
        assert.equal(server.connections - before, 1);
        await ended('complete', 'complete', 'complete');
      });

      it('ends an open exchange when it is disposed', async () => {
        handle = (_, response) => response.write('first');
        (await (await open())()).on('error', () => {});
        await proxy.dispose();
        proxy = undefined;
        assert.equal(outcomes().length, 1);
        assert.notEqual(outcomes()[0], 'complete');
      });
    });
  }

  if (interceptor) {
    it('connects again where the upstream has closed a connection that the program keeps', async () => {
      handle = (_, response) => response.writeHead(200, { connection: 'close' }).end('once');
      const [before, post] = [server.connections, await CLIENTS['HTTP/1.1']()];
      assert.deepEqual([await text(await post()), await text(await post())], ['once', 'once']);
      assert.equal(server.connections - before, 2);
    });
  } else {
    it('gives the program the very bytes that the upstream sent, and closes when it does', async () => {
      const sent = 'HTTP/1.1 200 Fine\r\nKeep-Alive: timeout=7\r\nX-Name:  é\r\n\r\nno length';
      handle = ({ socket }) => socket.end(sent);
      const socket = await secure('http/1.1');
      socket.write(EMPTY_POST);
      assert.equal(await text(socket), sent);
      await ended('complete');
    });

    it('passes on a reset as one, so that an answer with no length is not taken for whole', async () => {
      let under;
      const port = await upstreamThat((socket, tcp) => {
        under = tcp;
        socket.once('data', () => socket.write('HTTP/1.1 200 OK\r\n\r\nhalf'));
      });
      const socket = await secureTo(port, 'http/1.1');
      socket.write(EMPTY_POST);
      await once(socket, 'data');
      under.resetAndDestroy();
      await assert.rejects(text(socket), { code: 'ECONNRESET' });
      await ended('failed');
    });
  }

  it('records a request to an upstream that hangs up after each handshake', async () => {
    const left = Promise.withResolvers();
    const port = await upstreamThat((socket) =>
      socket
        .on('secure', () => socket.end())
        .on('close', left.resolve)
        .resume(),
    );
    const socket = await secureTo(port, 'http/1.1');
    await left.promise;
    socket.write(EMPTY_POST);
    await ended('failed');
  });

  it('does not blame a certificate for a handshake that the upstream cuts', async () => {
    const cutting = net.createServer((tcp) => tcp.once('data', () => tcp.resetAndDestroy()));
    await once(cutting.unref().listen(0, '127.0.0.1'), 'listening');
    await assert.rejects(secureTo(cutting.address().port), { code: 'ECONNRESET' });
    assert.match(warnings.join(), /because its TLS handshake failed \(read ECONNRESET\)\.$/);
  });

  it("keeps a key out of the log that a WebSocket sends as its protocol, and that the server's refusal repeats", async () => {
    const key = 'sk-PLANTED-0123456789';
    const refusal = `HTTP/1.1 401 No\r\nX-Reason: bad ${key}\r\nContent-Length: 0\r\n\r\n`;
    const socket = await secureTo(await upstreamThat((own) => own.once('data', () => own.end(refusal))));
    const protocols = `Sec-WebSocket-Protocol: realtime, openai-insecure-api-key.${key}`;
    socket.write(`GET /v1/realtime HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n${protocols}\r\n\r\n`);
    assert.equal(await text(socket), refusal);
    await ended('complete');
    assert.match(JSON.stringify(log.events), /sec-websocket-protocol/);
    assert.doesNotMatch(JSON.stringify(log.events), /PLANTED/);
  });

  it('reads a hello that comes in pieces', async () => {
    const [{ socket }, [near, far]] = [await tunnel(), duplexPair()];
    const ca = readFileSync(proxy.env.NODE_EXTRA_CA_CERTS);
    const secured = tls.connect({ socket: near, servername: 'other.test', ca, ALPNProtocols: ['h2'] });
    const [hello] = await once(far, 'data');
    for (const piece of [hello.subarray(0, 3), hello.subarray(3, 90), hello.subarray(90)]) {
      socket.setNoDelay().write(piece);
      // A round trip through the proxy, after which it has seen this piece alone.
      await tunnel(server.port, 'xray:guess');
    }
    socket.pipe(far).pipe(socket);
    await once(secured, 'secureConnect');
    assert.match(secured.getPeerCertificate().subjectaltname, /^DNS:other\.test$/);
    assert.equal(secured.alpnProtocol, 'h2');
    secured.destroy();
  });

  it('does not take a server that it verified under one name for another', async () => {
    handle = (_, response) => response.end('seen');
    assert.equal(await text(await (await CLIENTS['HTTP/1.1']())()), 'seen');
    for (let round = 0; round < 2; round++) {
      const { socket } = await tunnel();
      const secured = tls.connect({ socket, servername: 'wrong.test', ca: readFileSync(server.caFile) });
      assert.equal((await once(secured, 'error'))[0].code, 'ERR_TLS_CERT_ALTNAME_INVALID');
    }
    assert.match(warnings.join(), /were not seen, because it could not be verified/);
  });

  it('passes on trailers, which gRPC needs', async () => {
    handle = (_, response) => {
      response.addTrailers({ 'grpc-status': '0' });
      response.end('reply');
    };
    const socket = await secure('h2');
    const stream = http2
      .connect(server.origin, { createConnection: () => socket })
      .on('error', () => {})
      .request({ ':path': '/own' });
    assert.equal((await once(stream.resume(), 'trailers'))[0]['grpc-status'], '0');
  });

  it('carries a WebSocket and records its opening, but turns one for the Responses API back to HTTP', async () => {
    server.plain.once('upgrade', (_, socket) => {
      socket.write('HTTP/1.1 101 Switching Protocols\r\n\r\n');
      socket.pipe(socket);
    });
    const opening = (path) => `GET ${path} HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n`;
    const exchange = async (socket, sent) => String((await once(socket.write(sent) && socket, 'data'))[0]);
    const socket = await secure();
    assert.match(await exchange(socket, opening('/v1/realtime')), /^HTTP\/1.1 101/);
    assert.equal(await exchange(socket, 'a frame'), 'a frame');
    assert.match(await exchange(await secure(), opening('/v1/responses')), /^HTTP\/1.1 426/);
    const recorded = log.events.flatMap(({ url, status }) => url ?? status ?? []);
    assert.deepEqual(recorded, [`${server.origin}/v1/realtime`, 101]);
  });

  it('carries a plain WebSocket that is asked for by its whole URL', async () => {
    server.plain.once('upgrade', ({ url, rawHeaders }, socket) => {
      socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
      socket.once('data', (frame) => socket.end(`${url} ${rawHeaders.join(' ')} ${frame}`));
    });
    const { origin, username, password } = new URL(proxy.env.HTTPS_PROXY);
    const login = { 'Proxy-Authorization': `Basic ${btoa(`${username}:${password}`)}` };
    const headers = { Host: 'a', Connection: 'Upgrade', ...login, Upgrade: 'websocket' };
    const [, socket] = await once(http.get(origin, { path: `${server.plainOrigin}/live`, headers }), 'upgrade');
    socket.write('frame');
    assert.equal(await text(socket), '/live Host a Connection Upgrade Upgrade websocket frame');
  });

  it("passes on a request's trailers", async () => {
    handle = async (request, response) => response.end(`${await text(request)} ${request.trailers.sum}.`);
    const socket = await secure();
    const head = 'POST /own HTTP/1.1\r\nHost: a\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n';
    socket.write(`${head}2\r\nhi\r\n0\r\nsum: 7\r\n\r\n`);
    assert.match(await text(socket), /hi 7\./);
  });

  it('leaves alone what is not HTTP on a read host, whoever speaks first', async () => {
    for (const greeting of ['', 'ready ']) {
      const database = net.createServer({ allowHalfOpen: true }, (socket) => {
        socket.write(greeting);
        socket.pipe(socket);
      });
      await once(database.listen(0, '127.0.0.1'), 'listening');
      const { socket } = await tunnel(database.address().port);
      if (greeting) await once(socket, 'readable');
      assert.equal(await text(socket.end('\0SELECT 1')), `${greeting}\0SELECT 1`);
      database.close();
    }
    assert.deepEqual(log.events, []);
  });

  it('turns away whoever lacks its password', async () => {
    const before = server.connections;
    assert.equal((await tunnel(server.port, 'xray:guess')).statusCode, 407);
    const plain = http.get(new URL(proxy.env.HTTPS_PROXY).origin, { path: `${server.plainOrigin}/own`, agent: false });
    assert.equal((await once(plain, 'response'))[0].resume().statusCode, 407);
    assert.equal(server.connections, before);
  });

  it('refuses the tunnel to a host that is down, and says so once', async () => {
    const port = Number(new URL(await closedOrigin()).port);
    assert.deepEqual([(await tunnel(port)).statusCode, (await tunnel(port)).statusCode], [502, 502]);
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /Cannot reach 127\.0\.0\.1:\d+ \(.*ECONNREFUSED/);
  });
}
