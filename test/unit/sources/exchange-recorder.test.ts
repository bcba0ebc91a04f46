import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { recordExchange } from '../../../src/sources/http/exchange-recorder.ts';
import { eventually } from '../../support/eventually.ts';
import { CHAT_URL, cutAt, everythingIn, exchangesOf, logOf, messagesOf, SEEDED } from '../../support/traffic.ts';

const KEY = 'sk-PLANTED/0123+abc';
const request = { method: 'POST', url: CHAT_URL, headers: [], body: Buffer.from('{}') };

describe('recordExchange', () => {
  it('writes chunks in batches while the stream is open, each with its own time, in their lane', async () => {
    const log = new MemoryLog();
    let now = 1000;
    const observer = recordExchange(log, { lane: 'reader', node: 'model' }, () => now)(request);
    observer.response(200, []);
    for (const text of ['a', 'b']) {
      now += 5;
      observer.chunk(Buffer.from(text));
    }
    await eventually(() => assert.equal(log.events.length, 3));
    assert.deepEqual(log.events[2].chunks, [
      { afterMs: 5, text: 'a' },
      { afterMs: 10, text: 'b' },
    ]);
    observer.end('complete');
    assert.deepEqual(
      log.events.map(({ kind, lane, node }) => `${kind} ${lane} ${node}`),
      ['http.request reader model', ...['response', 'chunks', 'end'].map((kind) => `http.${kind} reader undefined`)],
    );
  });

  it('reports one gap as soon as a failing writer takes it', () => {
    const log = new MemoryLog();
    let isFull = true;
    const orFull = (method) => (value) => (isFull ? assert.fail('disk full') : log[method](value));
    const observer = recordExchange({ putBlob: orFull('putBlob'), append: orFull('append') })(request);
    observer.response(200, []);
    isFull = false;
    observer.chunk(Buffer.from('a'));
    observer.end('complete');
    assert.deepEqual(messagesOf(log, 'gap'), ['Part of an HTTP exchange was not recorded: disk full']);
  });

  const places = {
    'a bearer token': { headers: [['authorization', `Bearer ${KEY}`]] },
    'basic authentication': { headers: [['proxy-authorization', `Basic ${btoa(`me:${KEY}`)}`]] },
    ...Object.fromEntries(
      [
        'x-api-key',
        'api-key',
        'x-goog-api-key',
        'x-amz-security-token',
        'helicone-auth',
        'cf-access-client-secret',
      ].map((name) => [name, { headers: [[name, KEY]] }]),
    ),
    'a cookie': { headers: [['cookie', `theme=dark; id=${KEY}`]] },
    'a query': { url: `${CHAT_URL}?alt=sse&key=${encodeURIComponent(KEY)}` },
    'a URL in a header': { headers: [['referer', `https://a.test/?api_key=${KEY}`]] },
    userinfo: { url: `https://me:${encodeURIComponent(KEY)}@models.test/` },
    'a JSON field': { body: { mcp_servers: [{ authorization_token: KEY }] } },
    'a form': {
      headers: [['content-type', 'application/x-www-form-urlencoded']],
      body: `refresh_token=${encodeURIComponent(KEY)}`,
    },
  };
  for (const [name, place] of Object.entries(places)) {
    it(`keeps no key from ${name}, wherever it is echoed`, () => {
      const answer = [`Bad key ${KEY}, ${KEY.replace('/', '\\/')} or ${encodeURIComponent(KEY)}.`];
      const log = logOf({ body: { note: KEY }, answer, answerHeaders: [['x-echo', KEY]], error: KEY, ...place });
      assert.doesNotMatch(everythingIn(log), /PLANTED|bWU6/);
      assert.equal(exchangesOf(log)[0].answer, 'Bad key REDACTED, REDACTED or REDACTED.');
    });
  }

  it('keeps no token or cookie that a response hands out', () => {
    const log = logOf({
      answer: [`{"access_token": "${KEY}"}`],
      answerHeaders: [['set-cookie', 'id=PLANTED; Path=/']],
    });
    assert.doesNotMatch(everythingIn(log), /PLANTED/);
  });

  it('removes an echoed key wherever the stream is cut, and loses nothing else', async () => {
    const echo = Buffer.from(`sk-${KEY} é ${KEY}${KEY} sk-PLA`);
    const property = fc.property(fc.array(fc.nat()), (points) => {
      const log = logOf({ headers: [['x-api-key', KEY]], answer: cutAt(echo, points) });
      assert.equal(exchangesOf(log)[0].answer, 'sk-REDACTED é REDACTEDREDACTED sk-PLA');
    });
    await fc.assert(property, SEEDED);
  });

  it('stores a compressed request decoded, so that it is shown and its keys are found', () => {
    const headers = [
      ['content-encoding', 'gzip'],
      ['x-api-key', KEY],
    ];
    assert.equal(exchangesOf(logOf({ headers, body: gzipSync(`my ${KEY}`) }))[0].body, 'my REDACTED');
  });

  it('leaves alone what only looks like a credential', () => {
    const kept = [
      ['idempotency-key', 'retry-1234567890'],
      ['x-ratelimit-remaining-tokens', '149999000'],
    ];
    const body = JSON.stringify({ content: 'A key is not-needed for {"api_key": "example-1234"}', max_tokens: 9 });
    const url = `${CHAT_URL}?api-version=1&pageToken=abc`;
    const log = logOf({ url, headers: [...kept, ['authorization', 'Bearer not-needed']], body });
    assert.deepEqual(log.events[0].headers, [...kept, ['authorization', 'REDACTED']]);
    assert.deepEqual([exchangesOf(log)[0].body, exchangesOf(log)[0].url], [body, url]);
  });
});
