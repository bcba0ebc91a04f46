import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import zlib from 'node:zlib';
import { stringify } from 'yaml';
import { root } from '../../../scripts/lib/project.mjs';
import { encodeHar } from '../../../src/export/har.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { pageWith } from '../../support/browser-bundle.ts';
import { launchChromium } from '../../support/editor-browser.ts';
import { takeApart } from './core-page.ts';

const RELEASED = 'test/fixtures/released/0.1.0';
const fileOf = (path) => readFileSync(join(root, path));

describe('the core, bundled for a browser', () => {
  let browser;
  let page;
  before(async () => {
    browser = await launchChromium();
    page = await pageWith(browser, join(import.meta.dirname, 'core-page.ts'));
  });
  after(() => browser?.close());

  const inPage = (name, bytes, ...more) =>
    page.evaluate(([name, args]) => globalThis.bundled[name](...args), [name, [bytes.toString('base64'), ...more]]);

  async function assertSameAsNode(file) {
    const answers = JSON.parse(await inPage('takeApart', file));
    assert.deepEqual(answers, JSON.parse(takeApart(file.toString('base64'))));
    assert.ok(answers['ledger.totals'][0].input > 0);
    return answers;
  }

  it("answers every query about the demo's recording as Node does", async () => {
    const answers = await assertSameAsNode(fileOf('fixtures/demo/review.xray'));
    const unanswered = Object.keys(answers).filter((name) => answers[name].every((answer) => answer?.refused));
    // These three take a tool call's key, or a place in the book.
    assert.deepEqual(unanswered, ['transcript.tool', 'book.spot', 'book.check']);
  });

  for (const name of ['session', 'anthropic-messages']) {
    it(`answers as Node does about the first release's ${name}.xray`, () =>
      assertSameAsNode(fileOf(`${RELEASED}/${name}.xray`)));
  }

  it('reads a HAR file in UTF-16, and a cassette, as Node does, and keeps their keys out', async () => {
    const har = JSON.parse(encodeHar(importBytes(fileOf(`${RELEASED}/openai-chat.xray`), 'sample')));
    for (const { request, response } of har.log.entries) {
      request.headers.push({ name: 'x-api-key', value: 'PLANTED-1234' });
      response.headers.push({ name: 'echo', value: 'PLANTED-1234' });
      request.postData.text = request.postData.text.replace('{', '{"user":"PLANTED-1234",');
    }
    const interactions = har.log.entries.map(({ request, response }) => ({
      request: { method: request.method, uri: request.url, headers: request.headers, body: request.postData.text },
      response: { status: 200, body: { base64_string: zlib.gzipSync(response.content.text).toString('base64') } },
      recorded_at: '2026-01-01T00:00:00Z',
    }));
    for (const file of [Buffer.from(JSON.stringify(har), 'utf16le'), Buffer.from(stringify({ interactions }))]) {
      const answers = JSON.stringify(await assertSameAsNode(file));
      assert.ok(answers.includes('REDACTED') && !answers.includes('PLANTED'));
    }
  });

  const text = Buffer.from(Array.from({ length: 40_000 }, (_, index) => `data: ${index * 7919}\n\n`).join(''));
  const startOfText = (sizeBytes) => ({
    sizeBytes,
    hash: createHash('sha256').update(text.subarray(0, sizeBytes)).digest('hex'),
  });
  const brotli = (bytes) => zlib.brotliCompressSync(bytes, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 } });

  for (const [name, encoding, compress] of [
    ['gzip', 'gzip', zlib.gzipSync],
    ['deflate', 'deflate', zlib.deflateSync],
    ['raw deflate', 'deflate', zlib.deflateRawSync],
    ['brotli', 'br', brotli],
    ['zstd', 'zstd', zlib.zstdCompressSync],
  ] as const) {
    it(`reads ${name} whole, cut short or already decoded, and refuses a bomb`, async () => {
      const bytes = compress(text);
      assert.deepEqual(await inPage('decode', bytes, encoding), startOfText(text.length));
      const start = await inPage('decode', bytes.subarray(0, bytes.length * 0.8), encoding);
      assert.ok(start.sizeBytes > text.length / 2);
      assert.deepEqual(start, startOfText(start.sizeBytes));
      assert.deepEqual(await inPage('decode', text, encoding), startOfText(text.length));
      const bomb = compress(Buffer.alloc(3 * 2 ** 20));
      assert.match((await inPage('decode', bomb, encoding, 2 ** 20)).refused, /limit of 1 MB/);
    });
  }
});
