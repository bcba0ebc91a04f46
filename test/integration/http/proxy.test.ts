import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import zlib from 'node:zlib';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { recordExchange } from '../../../src/sources/http/exchange-recorder.ts';
import { startProxy } from '../../../src/sources/proxy/proxy.ts';
import { eventually } from '../../support/eventually.ts';
import { closedOrigin, everythingIn, exchangesOf, messagesOf, useServers } from '../../support/traffic.ts';

async function send(url, { body, ...options } = {}) {
  const [response] = await once(http.request(url, { method: 'POST', agent: false, ...options }).end(body), 'response');
  return response;
}
const textOf = async (url, options?) => String(await buffer(await send(url, options)));

describe('the capture proxy', () => {
  const { serve, keep } = useServers();
  let log;
  beforeEach(() => {
    log = new MemoryLog();
  });

  async function proxyTo(origin, observe = recordExchange(log)) {
    const upstreams = { openai: `${origin}/api/v1/`, anthropic: origin, gemini: origin };
    const proxy = keep(await startProxy({ env: {}, upstreams, observe }));
    return { ...proxy, origin, url: `${proxy.env.OPENAI_BASE_URL}/chat/completions` };
  }
  const proxyFor = async (handle, observe?) => proxyTo(await serve(handle), observe);
  const endsAs = (...expected) =>
    eventually(() =>
      assert.deepEqual(
        exchangesOf(log).flatMap(({ answer, outcome }) => [answer, outcome]),
        expected,
      ),
    );

  it('passes on method, path, headers, status and bytes as a direct call would, and keeps no key', async () => {
    const { env, origin } = await proxyFor(async (request, response) => {
      const body = await buffer(request);
      const { connection: _connection, ...headers } = request.headers;
      response.sendDate = false;
      response.writeHead(418, 'Odd', ['Set-Cookie', 'a=PLANTED', 'Set-Cookie', 'b=2', 'X-Name', 'caf\xe9']);
      response.end(
        Buffer.from(
          JSON.stringify([
            request.method,
            request.url,
            Object.entries(headers).sort(([a], [b]) => a.localeCompare(b)),
            body,
          ]),
        ),
      );
    });
    const options = {
      method: 'PUT',
      headers: { Authorization: 'Bearer PLANTED-1234', 'X-Beta': 'a,b' },
      body: Buffer.of(0, 0xff),
    };
    const observed = async (base) => {
      const response = await send(`${base}/new%20thing//x?key=PLANTED-5678&a=%2f`, options);
      return [response.statusCode, response.statusMessage, response.rawHeaders, String(await buffer(response))];
    };
    assert.deepEqual(await observed(env.OPENAI_BASE_URL), await observed(`${origin}/api/v1`));
    await eventually(() => assert.equal(exchangesOf(log)[0].outcome, 'complete'));
    assert.equal(exchangesOf(log)[0].url, `${origin}/api/v1/new%20thing//x?key=REDACTED&a=%2f`);
    assert.doesNotMatch(everythingIn(log), /PLANTED/);
  });

  it('passes on the headers and each chunk before the next is written', async () => {
    let upstream;
    const { url } = await proxyFor((_request, response) => (upstream = response).flushHeaders());
    const response = await send(url);
    for (const text of ['one', 'two']) {
      upstream.write(text);
      assert.equal(String((await once(response, 'data'))[0]), text);
    }
    upstream.end();
    await endsAs('onetwo', 'complete');
  });

  it('waits out a silence longer than its limit for idle connections', async () => {
    const { url } = await proxyFor((_request, response) => setTimeout(() => response.end('late'), 5500));
    assert.equal(await textOf(url), 'late');
  });

  const codecs = {
    gzip: zlib.gzipSync,
    deflate: zlib.deflateSync,
    br: zlib.brotliCompressSync,
    zstd: zlib.zstdCompressSync,
  };
  for (const [encoding, compress] of Object.entries(codecs)) {
    it(`forwards ${encoding} byte for byte both ways, and shows it decoded`, async () => {
      const headers = { 'content-encoding': encoding };
      const { url } = await proxyFor((request, response) => request.pipe(response.writeHead(200, headers)));
      const body = compress('{"model":"m"}');
      assert.deepEqual(await buffer(await send(url, { headers, body })), body);
      await endsAs('{"model":"m"}', 'complete');
      assert.equal(exchangesOf(log)[0].body, '{"model":"m"}');
    });
  }

  it('shows a compressed stream while it is still open, and a falsely labelled body as it is', async () => {
    const { url } = await proxyFor((request, response) => {
      response.writeHead(200, { 'content-encoding': 'gzip' });
      if (request.method === 'GET') response.end('plain');
      else response.write(zlib.gzipSync('first', { finishFlush: zlib.constants.Z_SYNC_FLUSH }));
    });
    await textOf(url, { method: 'GET' });
    (await send(url)).on('error', () => {});
    await endsAs('plain', 'complete', 'first', undefined);
  });

  it('hangs up on the upstream when the program does', async () => {
    const closed = Promise.withResolvers();
    const { url } = await proxyFor((_request, response) => response.on('close', closed.resolve).write('one'));
    const response = await send(url);
    await once(response, 'data');
    response.destroy();
    await closed.promise;
    await endsAs('one', 'aborted');
  });

  it('drops the program when the upstream drops, after what had arrived', async () => {
    const { url } = await proxyFor((_request, response) => response.write('one', () => response.destroy()));
    let received = '';
    const response = (await send(url)).on('data', (bytes) => (received += bytes));
    await assert.rejects(once(response, 'end'), /aborted/);
    assert.equal(received, 'one');
    await endsAs('one', 'failed');
  });

  it('answers 502, with the cause, for an upstream that is down', async () => {
    const response = await send((await proxyTo(await closedOrigin())).url);
    assert.equal(response.statusCode, 502);
    assert.match(JSON.parse(await buffer(response)).error.message, /Cannot reach http:\/\/127.*ECONNREFUSED/);
    await endsAs('', 'failed');
  });

  it('passes on an answer that comes before a large request has been sent', async () => {
    const { url } = await proxyFor((_request, response) => response.writeHead(413).end('too large'));
    const request = http.request(url, { method: 'POST', agent: false }).on('error', () => {});
    request.write('start');
    assert.equal((await once(request, 'response'))[0].statusCode, 413);
    await endsAs('too large', 'complete');
    request.destroy();
  });

  it('ends open exchanges when it is disposed', async () => {
    const proxy = await proxyFor((_request, response) => response.write('one'));
    await once(
      (await send(proxy.url)).on('error', () => {}),
      'data',
    );
    await proxy.dispose();
    assert.equal(log.events.at(-1).outcome, 'aborted');
  });

  it('gives the whole reply when the store throws, and reports the gap', async () => {
    const writer = { putBlob: () => assert.fail('disk full'), append: (draft) => log.append(draft) };
    const { url } = await proxyFor((_request, response) => response.end('whole'), recordExchange(writer));
    assert.equal(await textOf(url, { body: '{}' }), 'whole');
    assert.match(messagesOf(log, 'gap').join(), /disk full/);
  });

  it('turns away web pages, WebSockets and anyone without the path, and forwards none of them', async () => {
    let forwarded = 0;
    const { url, origin } = await proxyFor((_request, response) => response.end(String(++forwarded)));
    const statusOf = async (options, to = url) => (await send(to, options)).resume().statusCode;
    assert.equal(await statusOf({ headers: { origin: 'https://page.test' } }), 403);
    assert.equal(await statusOf({ headers: { 'sec-fetch-site': 'cross-site' } }), 403);
    assert.equal(await statusOf({ headers: { host: 'rebound.test' } }), 403);
    assert.equal(await statusOf({ method: 'GET', headers: { connection: 'Upgrade', upgrade: 'websocket' } }), 426);
    assert.equal(await statusOf({}, url.replace(/[0-9a-f]{32}/, '0'.repeat(32))), 404);
    assert.equal(await statusOf({ path: '/v1/chat/completions' }), 404);
    assert.equal(await statusOf({ path: `${origin}/v1/chat/completions` }), 404);
    assert.deepEqual([forwarded, log.events], [0, []]);
  });

  it('serves a client that offers HTTP/2, and hands a redirect back unfollowed', async () => {
    const { url } = await proxyFor((request, response) =>
      request.pipe(response.writeHead(307, { location: '/moved' })),
    );
    const response = await send(url, { headers: { connection: 'Upgrade', upgrade: 'h2c' }, body: 'hi' });
    assert.deepEqual(
      [response.statusCode, response.headers.location, String(await buffer(response))],
      [307, '/moved', 'hi'],
    );
  });

  it('forwards each variable to what it held before', async () => {
    const origin = await serve((request, response) => response.end(`${request.url} ${request.headers.authorization}`));
    const before = {
      OPENAI_BASE_URL: `${origin}/one`,
      OPENAI_API_BASE: `${origin.replace('//', '//me:pw@')}/two`,
      ANTHROPIC_BASE_URL: origin,
      GOOGLE_GEMINI_BASE_URL: `${origin}/overruled`,
    };
    const { env } = keep(
      await startProxy({ env: before, upstreams: { gemini: origin }, observe: recordExchange(log) }),
    );
    assert.equal(await textOf(`${env.OPENAI_BASE_URL}/x`), '/one/x undefined');
    assert.equal(await textOf(`${env.OPENAI_API_BASE}/x`), `/two/x Basic ${btoa('me:pw')}`);
    assert.equal(await textOf(`${env.ANTHROPIC_API_URL}/v1/messages`), '/v1/messages undefined');
    assert.equal(await textOf(`${env.ANTHROPIC_BASE_URL}/messages`), '/v1/messages undefined');
    assert.equal(await textOf(`${env.GOOGLE_GEMINI_BASE_URL}/v1beta/x`), '/v1beta/x undefined');
  });

  it("keeps the program's calls to it away from a network proxy, and sends its own through one", async () => {
    const origin = await serve((request, response) => response.end(request.url));
    // The same server, under a name that is not exempt.
    const upstreams = { openai: origin.replace('127.0.0.1', '[::ffff:7f00:1]'), anthropic: origin, gemini: origin };
    const before = { HTTP_PROXY: origin, NO_PROXY: 'intra.test' };
    const { env } = keep(await startProxy({ env: before, upstreams, observe: recordExchange(log) }));
    assert.equal(env.NO_PROXY, 'intra.test,127.0.0.1,localhost');
    assert.equal(await textOf(`${env.OPENAI_BASE_URL}/x`), `${upstreams.openai}/x`);
    assert.equal(await textOf(`${env.ANTHROPIC_BASE_URL}/x`), '/x');
  });

  it('names a variable that holds no URL', async () => {
    const starting = startProxy({ env: { ANTHROPIC_BASE_URL: 'localhost:1' }, observe: recordExchange(log) });
    await assert.rejects(starting, { name: 'UserError', message: /^ANTHROPIC_BASE_URL must be a URL/ });
  });
});
