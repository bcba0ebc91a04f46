import assert from 'node:assert/strict';
import { buffer } from 'node:stream/consumers';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { recordExchange } from '../../../src/sources/http/exchange-recorder.ts';
import { teeFetch } from '../../../src/sources/http/tee.ts';
import { eventually } from '../../support/eventually.ts';
import { closedOrigin, exchangesOf, useServers } from '../../support/traffic.ts';

describe('teeFetch', () => {
  const { serve } = useServers();
  let log;
  let watched;
  beforeEach(() => {
    log = new MemoryLog();
    watched = teeFetch(fetch, recordExchange(log));
  });
  const ending = () => exchangesOf(log).map(({ answer, outcome }) => [answer, outcome]);

  const bodies = {
    'a string': (url) => [url, { method: 'POST', body: 'é=1' }],
    'part of a buffer': (url) => [new URL(url), { method: 'post', body: Buffer.from('..é=1').subarray(2) }],
    'a blob': (url) => [url, { method: 'POST', body: new Blob(['é=1']) }],
    'a Request': (url) => [new Request(url, { method: 'POST', body: 'é=1', headers: { 'x-a': 'b' } })],
  };
  for (const [name, argumentsFor] of Object.entries(bodies)) {
    it(`sends ${name} exactly as an unwatched fetch does, and records it`, async () => {
      const origin = await serve(async (request, response) => {
        response.writeHead(201, 'Made').end(JSON.stringify([request.rawHeaders, String(await buffer(request))]));
      });
      const url = `${origin}/a`;
      const answer = await (await fetch(...argumentsFor(url))).text();
      const response = await watched(...argumentsFor(url));
      const copy = response.clone();
      assert.deepEqual([copy.status, copy.statusText, copy.url, copy.ok], [201, 'Made', url, true]);
      assert.deepEqual([await response.text(), await copy.text()], [answer, answer]);
      const expected = { method: 'POST', url, body: 'é=1', status: 201, answer, outcome: 'complete' };
      await eventually(() => assert.deepEqual(exchangesOf(log), [expected]));
    });
  }

  it('records a body that nobody reads', async () => {
    await watched(await serve((_request, response) => response.writeHead(429).end('slow down')));
    await eventually(() => assert.deepEqual(ending(), [['slow down', 'complete']]));
  });

  it('passes on an abort, with its reason', async () => {
    const stop = new AbortController();
    const response = await watched(await serve((_request, out) => out.write('one')), { signal: stop.signal });
    const reader = response.body.getReader();
    await reader.read();
    stop.abort(new Error('Stop'));
    await assert.rejects(reader.read(), /Stop/);
    assert.deepEqual(ending(), [['one', 'aborted']]);
  });

  it('closes the connection when the body is cancelled', async () => {
    const closed = Promise.withResolvers();
    const response = await watched(await serve((_request, out) => out.on('close', closed.resolve).write('one')));
    for await (const _chunk of response.body) break;
    await closed.promise;
    assert.deepEqual(ending(), [['one', 'aborted']]);
  });

  it('gives the chunks before a dropped stream, then its error', async () => {
    const held = Promise.withResolvers();
    const response = await watched(await serve((_request, out) => out.write('one', () => held.resolve(out))));
    await eventually(() => assert.equal(ending()[0][0], 'one'));
    (await held.promise).destroy();
    await eventually(() => assert.deepEqual(ending(), [['one', 'failed']]));
    const reader = response.body.getReader();
    assert.equal(Buffer.from((await reader.read()).value).toString(), 'one');
    await assert.rejects(reader.read(), /terminated/);
  });

  it('records why a server could not be reached', async () => {
    await assert.rejects(watched(await closedOrigin()), /fetch failed/);
    assert.match(log.events.at(-1).error, /ECONNREFUSED/);
  });

  it('never fails a call for a fault in the observer', async () => {
    const origin = await serve((_request, response) => response.end('whole'));
    const broken = () => assert.fail('broken observer');
    for (const observe of [broken, () => ({ response: broken, chunk: broken, end: broken })]) {
      assert.equal(await (await teeFetch(fetch, observe)(origin)).text(), 'whole');
    }
  });
});
