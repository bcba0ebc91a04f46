/**
 * Concurrent streams through `agent-xray capture`, store included, against a bare `node:http` pass-through, and
 * through `capture --transparent` against a bare tunnel. The upstream, the proxy and the client are three processes;
 * this file is the client and the bare proxies too.
 */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { serveOnLoopback } from '../../fixtures/loopback.ts';
import { chunkBytes } from '../../src/core/log/chunks.ts';
import { gatherExchanges } from '../../src/core/log/recorded.ts';
import { openStore } from '../../src/runtime/store/open-store.ts';
import { runCli } from '../support/cli.ts';
import { makeCertificates } from '../support/company-network.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';
import { median, report } from './report.ts';

const EVENTS = 200;
const CLIENT = [import.meta.filename, 'client'];

const frame = (index) =>
  `data: ${JSON.stringify({ id: 'c', choices: [{ index: 0, delta: { content: `w${index} ` } }] })}\n\n`;
const FRAMES = Array.from({ length: EVENTS }, (_, index) => frame(index));
const WHOLE = FRAMES.join('');

async function runClient() {
  const { OPENAI_BASE_URL: baseUrl, HTTPS_PROXY, STREAMS, CONNECTS_FIRST } = process.env;
  const each = (work) => Promise.all(Array.from({ length: Number(STREAMS) }, (_, index) => work(index)));
  const isTls = baseUrl.startsWith('https:');
  const agent = isTls ? new https.Agent({ proxyEnv: { HTTPS_PROXY }, keepAlive: true }) : undefined;
  if (CONNECTS_FIRST) await each(async () => text((await once(https.get(baseUrl, { agent }), 'response'))[0]));
  const startedAt = performance.now();
  await each(async (index) => {
    const messages = [{ role: 'user', content: `Question ${index}. ${'Some context. '.repeat(1500)}` }];
    const options = { method: 'POST', agent, headers: { authorization: 'Bearer sk-bench-0123456789' } };
    const request = (isTls ? https : http).request(`${baseUrl}/chat/completions`, options);
    const [response] = await once(request.end(JSON.stringify({ model: 'gpt-4o', stream: true, messages })), 'response');
    assert.equal(await text(response), WHOLE);
  });
  agent?.destroy();
  console.log(performance.now() - startedAt);
}

async function runPassThrough() {
  const proxy = await serveOnLoopback(async (request, response) => {
    const { method, headers, url } = request;
    const [answer] = await once(
      request.pipe(http.request(process.env.OPENAI_BASE_URL + url, { method, headers })),
      'response',
    );
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  });
  await execa(process.execPath, CLIENT, { env: { OPENAI_BASE_URL: proxy.origin }, stdio: 'inherit' });
  await proxy.close();
}

async function runTunnel() {
  const proxy = http.createServer().on('connect', ({ url }, client) => {
    const upstream = connect({ host: '127.0.0.1', port: Number(url.split(':')[1]), noDelay: true }, () => {
      client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      client.pipe(upstream).pipe(client);
    });
    for (const socket of [client, upstream]) socket.on('error', () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const env = { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}` };
  await execa(process.execPath, CLIENT, { env, stdio: 'inherit' });
  proxy.close();
}

async function serveOverTls(handle) {
  const { caFile, key, cert } = makeCertificates();
  const server = https.createServer({ key, cert }, handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { origin: `https://127.0.0.1:${server.address().port}`, caFile, close: () => once(server.close(), 'close') };
}

function eventsStoredIn(home) {
  const store = openStore(home);
  const exchanges = gatherExchanges(store.log.read(store.sessions.list()[0].id, 0));
  store.dispose();
  return exchanges.filter(({ chunks }) => String(Buffer.concat(chunks.map(chunkBytes))) === WHOLE).length * EVENTS;
}

async function compare(what, target, { streams = 100, gapMs = 10, rounds = 5, isTransparent, connectsFirst }) {
  const capture = isTransparent ? ['capture', '--transparent'] : ['capture'];
  const upstream = await (isTransparent ? serveOverTls : serveOnLoopback)(async (request, response) => {
    await text(request);
    if (request.method === 'GET') return void response.end();
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const next of FRAMES) {
      response.write(next);
      await (gapMs ? sleep(gapMs) : new Promise(setImmediate));
    }
    response.end();
  });
  const env = {
    OPENAI_BASE_URL: upstream.origin,
    NODE_EXTRA_CA_CERTS: upstream.caFile,
    STREAMS: String(streams),
    CONNECTS_FIRST: connectsFirst ? '1' : undefined,
  };
  const [bare, captured] = [[], []];
  let lost = 0;
  for (let round = 0; round < rounds; round++) {
    const options = { env: scrubbedEnv(undefined, env), extendEnv: false };
    bare.push(
      Number(
        (await execa(process.execPath, [import.meta.filename, isTransparent ? 'tunnel' : 'pass-through'], options))
          .stdout,
      ),
    );
    const home = tempDir();
    const result = await runCli([...capture, '--', process.execPath, ...CLIENT], { env, home });
    assert.equal(result.code, 0, result.stderr);
    captured.push(Number(result.stdout));
    lost += streams * EVENTS - eventsStoredIn(home);
  }
  await upstream.close();
  const detail = `${Math.round(median(captured))} ms against ${Math.round(median(bare))} ms`;
  report(`${streams} ${what}`, median(captured) / median(bare), {
    unit: '×',
    atMost: target,
    detail,
  });
  report('events missing from the store', lost, { atMost: 0, detail: `of ${rounds * streams * EVENTS}` });
}

if (process.argv[2] === 'client') await runClient();
else if (process.argv[2] === 'pass-through') await runPassThrough();
else if (process.argv[2] === 'tunnel') await runTunnel();
else {
  await compare('paced streams through capture', 1.25, {});
  // These rounds are short, and one can take half as long again as the next.
  await compare('unpaced streams through capture', 1.25, { gapMs: 0, rounds: 25 });
  const isTransparent = true;
  await compare('paced streams through --transparent, on open connections', 1.05, {
    isTransparent,
    connectsFirst: true,
    rounds: 9,
  });
  for (const streams of [20, 100]) {
    await compare('paced streams through --transparent, on new connections', 1.05, {
      isTransparent,
      streams,
      rounds: 9,
    });
  }
}
