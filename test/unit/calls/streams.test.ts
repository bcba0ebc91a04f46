import assert from 'node:assert/strict';
import zlib from 'node:zlib';
import * as fc from 'fast-check';
import { findApi } from '../../../src/core/calls/apis.ts';
import { apiJson } from '../../support/arbitraries.ts';
import { answerOf, bytesOf, requestOf, sse, URLS } from '../../support/bodies.ts';

const WORDS = ['naïve ', '日本語 "{[\\', '👩‍🔬'];
const TEXT = WORDS.join('');
const geminiChunks = WORDS.map((text) => ({ candidates: [{ content: { parts: [{ text }] } }] }));
const chatStream = sse(WORDS.map((content) => ({ choices: [{ delta: { content } }] })));

const STREAMS = {
  chat: [URLS.chat, `\ufeff: hello\n\n${chatStream}data: [DONE]\n\n`],
  responses: [
    URLS.responses,
    sse(WORDS.map((delta) => ({ type: 'response.output_text.delta', output_index: 0, delta }))),
  ],
  anthropic: [
    URLS.anthropic,
    sse(WORDS.map((text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } }))),
  ],
  'gemini with CRLF': [URLS.gemini, sse(geminiChunks, '\r\n')],
  'gemini as an array': [URLS.gemini, JSON.stringify(geminiChunks, null, 2)],
  'plain JSON': [URLS.chat, { choices: [{ message: { content: TEXT } }] }],
  gzip: [URLS.chat, zlib.gzipSync(chatStream)],
  zstd: [URLS.chat, zlib.zstdCompressSync(chatStream)],
  'brotli with no header': [URLS.chat, zlib.brotliCompressSync(chatStream)],
};

describe('a response in pieces', () => {
  for (const [name, [url, body]] of Object.entries(STREAMS)) {
    it(`is the same call wherever it is cut: ${name}`, async () => {
      const whole = answerOf(url, body);
      assert.equal(whole.text, TEXT);
      const offsets = [...bytesOf(body).keys()];
      for (const cut of offsets) assert.deepEqual(answerOf(url, body, { cuts: [cut] }), whole);
      assert.deepEqual(answerOf(url, body, { cuts: offsets }), whole);
      const property = fc.property(fc.subarray(offsets), (cuts) =>
        assert.deepEqual(answerOf(url, body, { cuts }), whole),
      );
      await fc.assert(property, { seed: 1, numRuns: 30 });
    });
  }

  it('is read before it ends, compressed or not', () => {
    for (const name of ['chat', 'responses', 'anthropic', 'gemini as an array', 'gzip']) {
      const [url, body] = STREAMS[name];
      const reader = findApi('POST', url).readResponse(200, []);
      assert.equal(reader.hasOutput, false);
      reader.push(bytesOf(body).subarray(0, -20));
      assert.ok(reader.hasOutput && reader.read().text.startsWith(WORDS[0]), name);
    }
  });

  it('is believed before its headers', () => {
    const headers = [
      ['content-encoding', 'br'],
      ['content-type', 'application/json'],
    ];
    assert.equal(answerOf(URLS.chat, chatStream, { headers }).text, TEXT);
  });

  it('is refused by name when it expands past the limit', function () {
    this.timeout(60_000);
    const member = zlib.gzipSync(Buffer.alloc(2 ** 24));
    const bomb = Buffer.concat(Array.from({ length: 20 }, () => member));
    assert.match(answerOf(URLS.chat, bomb).problems[0], /more than the limit/);
  });
});

describe('broken traffic', () => {
  const body = fc.oneof(
    apiJson,
    fc.array(apiJson, { maxLength: 4 }).map((events) => sse(events)),
    fc.uint8Array(),
  );

  for (const [name, url] of Object.entries(URLS)) {
    it(`gives ${name} a result, never an exception`, async () => {
      const property = fc.property(body, fc.constantFrom(200, 500), (sent, status) => {
        const answer = answerOf(url, sent, { status });
        // The readers catch what they did not foresee, and say so in these words.
        assert.doesNotMatch([...answer.problems, ...requestOf(url, sent).problems].join(), /could not be read/);
        assert.ok(Object.values(answer.usage ?? {}).every((count) => Number.isSafeInteger(count) && count >= 0));
        assert.equal(typeof answer.text, 'string');
      });
      await fc.assert(property, { seed: 2, numRuns: 200 });
    });
  }
});
