import assert from 'node:assert/strict';
import { Duplex } from 'node:stream';
import { setImmediate as turn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { tapHttp1 } from '../../../src/sources/proxy/transparent/http1-tap.ts';
import { Watcher } from '../../../src/sources/proxy/watcher.ts';

const post = (body = '{}') => `POST /v1/messages HTTP/1.1\r\nHost: a\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
const OK = 'HTTP/1.1 200 OK\r\n';
const CHUNKED = 'Transfer-Encoding: chunked\r\n\r\n';
const TOO_LARGE = 'HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n';
const WHOLE = `${OK}Content-Length: 2\r\n\r\nhi`;

function socket() {
  const stream = new Duplex({
    read() {},
    write(bytes, _, done) {
      stream.written += bytes.toString('latin1');
      done();
    },
  });
  return Object.assign(stream, { written: '', destroySoon: () => stream.end(() => stream.destroy()) });
}

/** Each step is a side, and the text that it sends or null for its end. Every byte must arrive. */
async function tap(...steps) {
  const sides = { client: socket(), upstream: socket() };
  const [seen, gaps] = [[], []];
  const watcher = new Watcher(({ method, body }) => {
    const exchange = { method, sent: Buffer.from(body).toString('latin1'), answer: '' };
    seen.push(exchange);
    return {
      response: (status) => (exchange.status = status),
      chunk: (bytes) => (exchange.answer += bytes.toString('latin1')),
      end: (outcome) => (exchange.outcome = outcome),
    };
  });
  tapHttp1(
    sides.client,
    sides.upstream,
    { url: new URL('https://a') },
    { watcher, missed: (_, reason) => gaps.push(reason) },
  );
  for (const [side, text] of steps) {
    sides[side].push(text, 'latin1');
    await turn();
  }
  const sentBy = (side) => steps.map(([sender, text]) => (sender === side ? text : '')).join('');
  assert.deepEqual([sides.upstream.written, sides.client.written], [sentBy('client'), sentBy('upstream')]);
  return { seen, gaps };
}

const ends = ({ seen }) => seen.map(({ status, answer, outcome }) => `${status} ${answer} ${outcome}`);

describe('reading HTTP/1.1 from a copy', () => {
  it('sees the same exchanges however their bytes are framed and split', async () => {
    const part = fc.uint8Array({ minLength: 1, maxLength: 40 }).map((bytes) => Buffer.from(bytes).toString('latin1'));
    const body = fc.record({ parts: fc.array(part, { maxLength: 3 }), isChunked: fc.boolean() });
    const framed = ({ parts, isChunked }) =>
      isChunked
        ? `${CHUNKED}${parts.map((text) => `${text.length.toString(16)};a=b\r\n${text}\r\n`).join('')}0\r\nSum: 7\r\n\r\n`
        : `content-length: ${parts.join('').length}\r\n\r\n${parts.join('')}`;
    const exchanges = fc.array(fc.tuple(body, body, fc.boolean()), { maxLength: 4 });
    const property = fc.asyncProperty(exchanges, fc.integer({ min: 1, max: 300 }), async (all, size) => {
      const requests = all.map(([asked]) => `POST / HTTP/1.1\r\n${framed(asked)}`);
      const answers = all.map(
        ([, given, hints]) => `${hints ? 'HTTP/1.1 100 Continue\r\n\r\n' : ''}${OK}${framed(given)}`,
      );
      const split = (side, texts) =>
        (texts.join('').match(new RegExp(`.{1,${size}}`, 'gs')) ?? []).map((text) => [side, text]);
      const seen = all.map(([asked, given]) => {
        const [sent, answer] = [asked.parts.join(''), given.parts.join('')];
        return { method: 'POST', sent, status: 200, answer, outcome: 'complete' };
      });
      assert.deepEqual(await tap(...split('client', requests), ...split('upstream', answers)), { seen, gaps: [] });
    });
    await fc.assert(property, { seed: 14 });
  });

  it('expects no body after HEAD, 204 or 304, whatever length they state', async () => {
    const requests = `HEAD / HTTP/1.1\r\n\r\nQUERY / HTTP/1.1\r\n\r\n${post()}${post()}`;
    const answers = [200, 204, 304].map((status) => `HTTP/1.1 ${status}\r\nContent-Length: 9\r\n\r\n`).join('');
    const result = await tap(['client', requests], ['upstream', answers + WHOLE]);
    assert.deepEqual(ends(result), ['200  complete', '204  complete', '304  complete', '200 hi complete']);
    assert.equal(result.seen[1].method, 'QUERY');
  });

  it('keeps a refusal that comes before the request is whole, and goes on', async () => {
    const [start, rest] = [post('abcd').slice(0, -2), 'cd'];
    const result = await tap(
      ['client', start],
      ['upstream', TOO_LARGE],
      ['client', rest + post()],
      ['upstream', WHOLE],
    );
    assert.deepEqual(ends(result), ['413  complete', '200 hi complete']);
  });

  it('still reads and passes on a refusal after the upstream has stopped taking the upload', async () => {
    const [client, upstream] = [socket(), socket()];
    upstream._write = (_bytes, _, done) => done(Object.assign(new Error('write EPIPE'), { code: 'EPIPE' }));
    const reset = Promise.withResolvers();
    const statuses = [];
    const watcher = new Watcher(() => ({ response: (status) => statuses.push(status), chunk() {}, end() {} }));
    tapHttp1(client, upstream, { url: new URL('https://a'), tcp: { resetAndDestroy: reset.resolve } }, { watcher });
    client.push(post('abcd').slice(0, -2));
    await turn();
    upstream.push(TOO_LARGE);
    upstream.push(null);
    await reset.promise;
    assert.deepEqual([client.written, statuses], [TOO_LARGE, [413]]);
  });

  it('says which side left an exchange unfinished', async () => {
    const begun = [
      ['client', post() + post()],
      ['upstream', `${OK}${CHUNKED}2\r\nhi\r\n`],
    ];
    assert.deepEqual(ends(await tap(...begun, ['upstream', null])), ['200 hi failed', 'undefined  failed']);
    const left = await tap(...begun, ['client', null], ['upstream', null]);
    assert.deepEqual(ends(left), ['200 hi aborted', 'undefined  aborted']);
  });

  it('does not read the frames of a WebSocket, even those that come with its opening', async () => {
    const opening = 'GET /v1/realtime HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n';
    const result = await tap(['client', opening], ['upstream', 'HTTP/1.1 101\r\n\r\nframe\n'], ['client', 'frame\n']);
    assert.deepEqual([ends(result), result.gaps], [['101  complete'], []]);
  });

  for (const [what, answer] of Object.entries({
    'no status line': 'hello\r\n',
    'a negative length': `${OK}Content-Length: -40\r\n\r\nhi`,
    'a length that is no number': `${OK}Content-Length: some\r\n\r\nhi`,
    'a chunk of negative size': `${OK}${CHUNKED}-6\r\nhi`,
  })) {
    it(`passes on an answer with ${what}, and reports a gap`, async () => {
      const { seen, gaps } = await tap(['client', post()], ['upstream', answer], ['client', post()]);
      assert.deepEqual([seen.map(({ outcome }) => outcome), gaps.length], [['failed'], 1]);
      assert.match(gaps[0], /did not keep to HTTP\/1\.1/);
    });
  }
});
