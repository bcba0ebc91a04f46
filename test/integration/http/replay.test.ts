import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { openReplayProxy } from '../../../src/runtime/launch/replay.ts';
import { replayFetch } from '../../../src/sources/proxy/replay-fetch.ts';
import { ReplayMatcher } from '../../../src/sources/proxy/replay-matcher.ts';
import { Replayer } from '../../../src/sources/proxy/replayer.ts';
import { tempDir } from '../../support/home.ts';
import { CHAT_URL, logOf, useServers } from '../../support/traffic.ts';

const ask = (content) => ({ model: 'm', messages: [{ role: 'user', content }] });
const post = (body, init = {}) => ({ method: 'POST', body: JSON.stringify(body), ...init });
const fetchOf = (...exchanges) => replayFetch(new ReplayMatcher(logOf(...exchanges)));
const textOf = async (answering) => (await answering).text();

describe('replay as a fetch', () => {
  it('answers in any order, and identical requests in recorded order', async () => {
    const replay = fetchOf(
      { body: ask('a'), status: 429, answer: ['busy'] },
      { body: ask('a'), answer: ['A'] },
      { body: ask('b'), answer: ['B', '!'] },
    );
    const answers = [];
    for (const content of 'baaa') answers.push(await textOf(replay(CHAT_URL, post(ask(content)))));
    assert.deepEqual(answers, ['B!', 'busy', 'A', 'A']);
  });

  it("looks past JSON's layout, compression, keys, the order of a query and a local port", async () => {
    const replay = fetchOf({
      url: 'http://localhost:1/x?b=2&a=1&key=old-key-123',
      body: '{ "b": 1.0, "a": "\\u00e9" }',
    });
    const response = await replay('http://127.0.0.1:2/x?a=1&b=2', {
      method: 'POST',
      body: gzipSync('{"a":"é","b":1}'),
    });
    assert.deepEqual([response.url, await response.text()], ['http://127.0.0.1:2/x?a=1&b=2', '{}']);
  });

  it('looks past the boundary of a form', async () => {
    const form = new FormData();
    form.set('prompt', 'a cat');
    const replay = fetchOf({ body: await new Response(form).text(), answer: ['drawn'] });
    assert.equal(await textOf(replay(CHAT_URL, { method: 'POST', body: form })), 'drawn');
  });

  it('names the nearest request and the first difference, with a diff', async () => {
    const replay = fetchOf({ body: ask('Sum these numbers') }, { body: ask('Be brief.\nIt is Monday today.') });
    await assert.rejects(replay(CHAT_URL, post(ask('Be brief.\nIt is Friday today.'))), {
      name: 'ReplayMiss',
      message: /nearest is call 2 .* at body\.messages\[0\]\.content: recorded ".*Monday.*", sent ".*Friday/,
      detail: /\n-It is Monday today.*\n\+It is Friday today/,
    });
  });

  it('misses on another host, query or method, and on an empty recording', async () => {
    const replay = fetchOf({ method: 'GET', url: 'https://a.test/?q=1' });
    await assert.rejects(replay('https://b.test/?q=1'), /url: recorded "a.test\/\?q=1", sent "b.test/);
    await assert.rejects(replay('https://a.test/?q=2'), /sent "a.test\/\?q=2"/);
    await assert.rejects(replay('https://a.test/?q=1', { method: 'DELETE' }), /method: recorded "GET"/);
    await assert.rejects(fetchOf()(CHAT_URL), /holds no requests/);
  });

  it('fails where the recording failed, but passes over an attempt that its caller abandoned', async () => {
    const replay = fetchOf(
      { body: {}, status: 0, outcome: 'failed', error: 'ECONNREFUSED' },
      { body: {}, answer: ['half'], outcome: 'failed' },
      { body: {}, answer: ['stop'], outcome: 'aborted' },
      { body: {}, answer: ['whole'] },
    );
    await assert.rejects(replay(CHAT_URL, post({})), (error) => error.cause.message === 'ECONNREFUSED');
    await assert.rejects(textOf(replay(CHAT_URL, post({}))), /terminated/);
    assert.equal(await textOf(replay(CHAT_URL, post({}))), 'whole');
  });

  it('can give an abandoned attempt its turn', () => {
    const matcher = new ReplayMatcher(logOf({ outcome: 'aborted' }, {}), { keepsAborted: true });
    const take = () => matcher.take({ method: 'POST', url: CHAT_URL, headers: [] }).request.exchange;
    assert.deepEqual([take(), take()], ['x1', 'x2']);
  });

  it('holds a chunk back for its recorded time only when paced, and can be stopped meanwhile', async () => {
    const log = logOf({ body: {}, answer: ['now', 'in an hour'] });
    log.events[2].chunks[1].afterMs = 3_600_000;
    assert.equal(await textOf(replayFetch(new ReplayMatcher(log))(CHAT_URL, post({}))), 'nowin an hour');

    const stop = new AbortController();
    const response = await replayFetch(new ReplayMatcher(log), 'recorded')(CHAT_URL, post({}, { signal: stop.signal }));
    const reader = response.body.getReader();
    await reader.read();
    setTimeout(() => stop.abort(new Error('Stop')), 20);
    await assert.rejects(reader.read(), /Stop/);
  });
});

describe('replay as a server', () => {
  const { keep } = useServers();
  async function serverOf(env, ...exchanges) {
    const matcher = new ReplayMatcher(logOf(...exchanges), { keepsAborted: true });
    const replayer = new Replayer({ matcher, pace: 'instant', onMiss() {}, onLive: assert.fail });
    const hearers = { replayer, warn: assert.fail, onGap: assert.fail };
    return keep(await openReplayProxy({ command: [], cwd: tempDir(), env }, { mayGoLive: false }, hearers));
  }

  it('answers whatever base URL was recorded, with headers that fit the decoded body', async () => {
    const answerHeaders = Object.entries({
      'content-encoding': 'gzip',
      'content-length': '3',
      'content-type': '**REDACTED**',
      'x-request-id': 'r1',
      location: '/elsewhere',
    });
    const recorded = {
      url: 'https://a.test/chat/completions#stream',
      body: {},
      answer: ['data: 1\n\n'],
      answerHeaders,
    };
    const response = await fetch(`${(await serverOf({}, recorded)).env.OPENAI_BASE_URL}/chat/completions`, post({}));
    assert.deepEqual(
      [
        await response.text(),
        ...['content-type', 'x-request-id', 'location'].map((name) => response.headers.get(name)),
      ],
      ['data: 1\n\n', 'text/event-stream', 'r1', null],
    );
  });

  it('answers a miss with an error that no client retries', async () => {
    const { env } = await serverOf({}, { body: ask('a') });
    const response = await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, post({ ...ask('a'), seed: 1 }));
    assert.equal(response.status, 400);
    assert.match((await response.json()).error.message, /body\.seed: recorded nothing, sent 1$/);
  });

  it('drops the connection where the recorded one failed, after what had arrived', async () => {
    const { env } = await serverOf(
      {},
      { body: {}, status: 0, outcome: 'failed' },
      { body: {}, answer: ['half'], outcome: 'failed' },
    );
    const send = () => fetch(`${env.OPENAI_BASE_URL}/chat/completions`, post({}));
    await assert.rejects(send(), /fetch failed/);
    const reader = (await send()).body.getReader();
    assert.equal(String(Buffer.from((await reader.read()).value)), 'half');
    await assert.rejects(reader.read(), /terminated/);
  });

  it('answers whatever the variables hold, and whoever the key is from', async () => {
    const { env } = await serverOf({ OPENAI_API_BASE: 'none', AZURE_OPENAI_ENDPOINT: 'https://a.test' }, { body: {} });
    const headers = { authorization: 'Bearer gsk_123' };
    assert.equal((await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, post({}, { headers }))).status, 200);
  });

  it('supplies a placeholder only for a key that is not set', async () => {
    const { env } = await serverOf({ OPENAI_API_KEY: 'mine' });
    assert.deepEqual([env.OPENAI_API_KEY, typeof env.ANTHROPIC_API_KEY], [undefined, 'string']);
  });
});
