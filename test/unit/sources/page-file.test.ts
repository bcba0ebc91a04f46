import assert from 'node:assert/strict';
import { gunzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { htmlParts, pricesUsedBy } from '../../../src/export/html.ts';
import { encodeRecording } from '../../../src/export/recording.ts';
import { readOwnRecording } from '../../../src/hosts/page/own-recording.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { example } from '../../support/doc-examples.ts';
import { chatAnswer, delegationLog, WireLog } from '../../support/wire-log.ts';

const CODE = { loader: '', panel: '', style: '', worker: '', tokens: '[]' };
const log = delegationLog();
const recordingOf = (title: string) => encodeRecording({ title, events: log.events, readBlob: log.readBlob });
const pageOf = (title = 'A run') => htmlParts(CODE, { title, recording: recordingOf(title), prices: {} }).join('');
const read = (page: string | Buffer) => importBytes(Buffer.from(page), 'run.html');
const assertSame = (page: string | Buffer, title = 'A run') =>
  assert.deepEqual(encodeRecording(read(page)), recordingOf(title));

describe('a shared page as a file', () => {
  it('reads back as the recording that it holds, whatever its title', async () => {
    const marks = ['</title>', '</script>', '<!--', '<script type="application/gzip" id="agent-xray-recording">', '&'];
    const titles = fc.array(fc.oneof(fc.constantFrom(...marks), fc.string())).map((parts) => parts.join(''));
    await fc.assert(
      fc.asyncProperty(titles, async (title) => assertSame(pageOf(title), title)),
      { seed: 18, numRuns: 40 },
    );
  });

  it('reads the embedding that the manual promises, with nothing else around it', () => {
    const base64 = Buffer.from(recordingOf('A run')).toString('base64');
    assertSame(example('reference/page.md', 'agent-xray-recording').replace('H4sI…', base64));
  });

  const JOURNEYS = {
    'CRLF and a byte-order mark': (page) => `\ufeff${page.replaceAll('\n', '\r\n')}`,
    'UTF-16': (page) => Buffer.from(`\ufeff${page}`, 'utf16le'),
    'wrapped lines': (page) => page.replace(/[\w+/]{76}/g, '$&\r\n  '),
    'its attributes in another order': (page) => page.replace(/(type="application\/gzip") (id="[^"]+")/g, '$2\n $1'),
    'the name of its part on screen': (page) =>
      page.replace('"root">', '"root">&lt;script id="agent-xray-recording"&gt;'),
  };
  for (const [what, change] of Object.entries(JOURNEYS)) it(`survives ${what}`, () => assertSame(change(pageOf())));

  it('says when it is cut short, damaged, the viewer, or some other page', () => {
    const page = pageOf();
    const at = page.indexOf('id="agent-xray-recording"') + 100;
    for (let end = page.indexOf('<title>'); end <= at; end += 7) {
      assert.throws(() => read(page.slice(0, end)), /The page is cut short/);
    }
    assert.throws(() => read(page.slice(0, at) + page.slice(at + 40)), /damaged|not an Agent X-ray recording/);
    assert.throws(() => read(htmlParts(CODE, { demo: recordingOf('Demo') }).join('')), /it holds no session/);
    assert.throws(() => read('<!DOCTYPE html><p>Hello'), /It is not a recording, .* or a shared page\./);
  });

  it("is read by the page's own quick reader as by the usual one", () => {
    assert.deepEqual(encodeRecording(readOwnRecording(gunzipSync(recordingOf('A run')))), recordingOf('A run'));
  });

  it('carries only the price overrides that apply to its models', () => {
    const run = new WireLog().exchange({ response: chatAnswer({ model: 'house-4-6-20300101' }) });
    const own = { 'house-4.6': { input: 1 }, m: { window: 9000 } };
    assert.deepEqual(pricesUsedBy(run.index({ ...own, 'unreleased-model': { input: 2 } })), {
      'house-4.6': { input: 1 },
    });
  });
});
