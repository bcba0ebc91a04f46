import assert from 'node:assert/strict';
import zlib from 'node:zlib';
import * as fc from 'fast-check';
import { createSseParser, splitFrames } from '../../../src/core/calls/sse.ts';
import { toChunk } from '../../../src/core/log/chunks.ts';
import { decodeBody } from '../../../src/core/log/compression.ts';
import { cutAt, SEEDED } from '../../support/traffic.ts';

function parse(pieces, onProblem?) {
  const events = [];
  const parser = createSseParser((event) => events.push(event), onProblem);
  for (const piece of pieces) parser.push(Buffer.from(piece));
  parser.end();
  return events;
}

describe('server-sent events', () => {
  const stream = Buffer.from('\ufeff: ping\r\n\r\nevent: a\r\ndata: é🙂\r\ndata: two\r\n\r\ndata:b\r\rdata: last');

  it('reads the same events wherever the stream is cut', async () => {
    const expected = [
      { event: 'a', data: 'é🙂\ntwo' },
      { event: undefined, data: 'b' },
      { event: undefined, data: 'last' },
    ];
    await fc.assert(
      fc.property(fc.array(fc.nat()), (points) => assert.deepEqual(parse(cutAt(stream, points)), expected)),
      SEEDED,
    );
  });

  it('drops a line with no end, says so, and reads on', () => {
    const problems = [];
    const endless = ['data: ', ...Array(70).fill('x'.repeat(2 ** 20)), '\n\ndata: next\n\n'];
    const events = parse(endless, (problem) => problems.push(problem));
    assert.deepEqual(events, [{ event: undefined, data: 'next' }]);
    assert.match(problems.join(), /^An event longer than the limit of 64 MB was skipped\.$/);
  });

  it('gives each frame untouched, with the time of the chunk that completed it', () => {
    const chunks = ['data: a\r\n', '\r\n: hi\n\ndata: ', 'b'].map((text, index) => ({ text, afterMs: index * 10 }));
    assert.deepEqual(splitFrames(chunks), [
      { afterMs: 10, text: 'data: a\r\n\r\n' },
      { afterMs: 10, text: ': hi\n\n' },
      { afterMs: 20, text: 'data: b' },
    ]);
  });

  it('gives the same frames wherever the stream is cut', async () => {
    const texts = (points) => splitFrames(cutAt(stream, points).map(toChunk)).map((frame) => frame.text);
    assert.equal(texts([]).join(''), stream.toString());
    await fc.assert(
      fc.property(fc.array(fc.nat()), (points) => assert.deepEqual(texts(points), texts([]))),
      SEEDED,
    );
  });
});

describe('decodeBody', () => {
  const text = Array.from({ length: 40_000 }, (_, index) => `data: ${index * 7919}\n\n`).join('');
  const decode = (bytes, encoding?) => Buffer.from(decodeBody(bytes, encoding)).toString();
  const codecs = [
    ['gzip', zlib.gzipSync],
    ['deflate', zlib.deflateSync],
    ['deflate', zlib.deflateRawSync],
    ['br', (bytes) => zlib.brotliCompressSync(bytes, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 } })],
    ['zstd', zlib.zstdCompressSync],
  ];

  for (const [encoding, compress] of codecs) {
    it(`reads ${String(encoding)} whole, cut short or already decoded, and refuses a bomb`, () => {
      const bytes = compress(text);
      assert.equal(decode(bytes, encoding), text);
      const start = decode(bytes.subarray(0, bytes.length * 0.8), encoding);
      assert.ok(start.length > 0 && text.startsWith(start));
      assert.equal(decode(Buffer.from(text), encoding), text);
      assert.throws(() => decodeBody(compress(Buffer.alloc(3 * 2 ** 20)), encoding, 2 ** 20), /limit of 1 MB/);
    });
  }

  it('trusts magic bytes over the header, and undoes layers in order', () => {
    assert.equal(decode(zlib.gzipSync('hello'), 'br'), 'hello');
    assert.equal(decode(zlib.zstdCompressSync('hello')), 'hello');
    assert.equal(decode(zlib.gzipSync(zlib.deflateSync('hello')), 'deflate, GZIP'), 'hello');
  });
});
