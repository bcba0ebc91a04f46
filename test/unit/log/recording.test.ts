import assert from 'node:assert/strict';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { hashOf } from '#bytes';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { decodeRecording } from '../../../src/core/log/recording.ts';
import { encodeRecording } from '../../../src/export/recording.ts';
import { logOf, SEEDED } from '../../support/traffic.ts';

const sample = () => logOf({ body: { say: 'hello' } }, { body: { say: 'é🙂' }, answer: [Buffer.of(0xff)] });
const edited = (edit) => Buffer.from(edit(gunzipSync(encodeRecording(sample())).toString()));

describe('recordings', () => {
  it('loses nothing, and gives the same bytes again', async () => {
    const content = fc.oneof(
      fc.uint8Array({ maxLength: 20_000, size: 'max' }),
      fc.string({ unit: 'binary', maxLength: 3000, size: 'max' }),
    );
    const property = fc.property(fc.array(content, { maxLength: 4 }), (blobs) => {
      const log = sample();
      for (const blob of blobs) {
        log.append({ kind: 'asset.stored', at: 1, path: '/a', mimeType: '', content: log.putBlob(Buffer.from(blob)) });
      }
      const file = encodeRecording(log);
      const read = decodeRecording(file);
      assert.deepEqual(
        [read.title, read.events, [...read.blobs.values()]],
        [log.title, log.events, [...log.blobs.values()]],
      );
      assert.deepEqual(encodeRecording(read), file);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 30 });
  });

  it('keeps kinds and fields that it does not know, with their content', () => {
    const log = new MemoryLog('Later');
    log.append({ kind: 'future.thing', at: 1, deep: [{ picture: log.putBlob(Buffer.from('png')) }] });
    log.append({ kind: 'gap', at: 2, message: 'm', extra: true });
    const read = decodeRecording(encodeRecording(log));
    assert.deepEqual([read.events, [...read.blobs.values()]], [log.events, [...log.blobs.values()]]);
  });

  it("does not take a tool's arguments for a reference to content", () => {
    const log = new MemoryLog('Gate');
    const gate = { type: 'approval', toolCallId: 'a', tool: 't', args: { hash: 'f'.repeat(64), sizeBytes: 1 } };
    log.append({ kind: 'gate.opened', at: 1, gateId: 'g', gate });
    assert.deepEqual(decodeRecording(encodeRecording(log)).events, log.events);
  });

  it('stores a growing conversation in about the size of its last request, even under a changing prompt', () => {
    const noise = (seed) => Array.from({ length: 8 }, (_, part) => hashOf(Buffer.from(`${seed}.${part}`))).join(' ');
    const messages = Array.from({ length: 500 }, (_, index) => ({ role: 'user', content: noise(index) }));
    const log = logOf(...messages.map((_, call) => ({ body: { time: call, messages: messages.slice(0, call + 1) } })));
    const file = encodeRecording(log);
    assert.ok(file.length < 1.5 * JSON.stringify(messages).length, `${file.length} bytes`);
    assert.equal(decodeRecording(file).blobs.size, 500);
  });

  const faults = {
    'a newer version': [(text) => text.replace('"version":1', '"version":2'), /version 2.*Update Agent X-ray/],
    'altered content': [(text) => text.replace('hello', 'jello'), /does not match its hash/],
    'a missing event': [(text) => text.replace(/\{"seq":2.*\n/, ''), /event 2 is missing/],
    'a field of the wrong type': [
      (text) => text.replace('"status":200', '"status":"x"'),
      /line 3 has no valid "status"/,
    ],
    'missing content': [(text) => text.replace('"blobs":2', '"blobs":1'), /content that the file does not hold/],
    'a cut': [(text) => text.slice(0, text.indexOf('\n') + 1), /cut short/],
    'content that would fill memory': [(text) => text.replace(/\d+,"runs"/, '9000000000,"runs"'), /limit of 1 GB/],
    'deep nesting': [(text) => text.replace('"headers":[', `"headers":${'['.repeat(1e5)}`), /nested deeper/],
  };
  for (const [name, [edit, message]] of Object.entries(faults)) {
    it(`refuses ${name}`, () => assert.throws(() => decodeRecording(edited(edit)), { name: 'UserError', message }));
  }

  it('refuses a cut, damaged or foreign gzip file', () => {
    const file = encodeRecording(sample());
    assert.throws(() => decodeRecording(file.subarray(0, -90)), /The recording is damaged/);
    assert.throws(() => decodeRecording(file.fill(255, 10, 20)), /does not decompress/);
    assert.throws(() => decodeRecording(gzipSync('{}')), /not an Agent X-ray recording/);
  });
});
