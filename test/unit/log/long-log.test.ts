import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { hashOf, joinBytes } from '#bytes';
import { layoutOf } from '../../../src/core/accounting/rows/layouts.ts';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { Packing } from '../../../src/core/log/packing.ts';
import { PieceTable } from '../../../src/core/log/piece-table.ts';
import { decodeRecording, RecordingReader } from '../../../src/core/log/recording.ts';
import { responseText } from '../../../src/core/session/bodies.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { encodeRecording, RecordingWriter } from '../../../src/export/recording.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { recordExchange } from '../../../src/sources/http/exchange-recorder.ts';
import { tempDir } from '../../support/home.ts';
import { logOf, SEEDED } from '../../support/traffic.ts';

const noise = (seed, parts) => Array.from({ length: parts }, (_, part) => hashOf(`${seed}.${part}`)).join(' é');
const contentOf = (log) => [log.title, log.events, [...log.blobs.values()].map((bytes) => hashOf(bytes))];

function record(log, messages, message) {
  const body = Buffer.from(JSON.stringify({ model: 'gpt-4o', messages }));
  const observer = recordExchange(log)({
    method: 'POST',
    url: 'https://x.test/v1/chat/completions',
    headers: [],
    body,
  });
  const answer = JSON.stringify({ choices: [{ index: 0, message, finish_reason: 'stop' }] });
  observer.response(200, []);
  observer.chunk(Buffer.from(answer));
  observer.end('complete');
  return answer;
}

describe('a long log', () => {
  it('cuts a blob in the same places whatever was cut before it, and rebuilds it', async () => {
    const parts = fc.array(fc.tuple(fc.nat(3), fc.nat(80)), { maxLength: 4 });
    const property = fc.property(fc.array(parts, { maxLength: 6 }), (blobs) => {
      const shared = new PieceTable();
      for (const blob of blobs.map((own) => Buffer.from(own.map((part) => noise(...part)).join('')))) {
        const [pieces, alone] = [shared, new PieceTable()].map((table) => table.partsOf(table.cut(blob)));
        assert.deepEqual([pieces, joinBytes(pieces)], [alone, blob]);
      }
    });
    await fc.assert(property, { ...SEEDED, numRuns: 60 });
  });

  it('holds interleaved conversations in about the size of their last requests, and writes them as they come', () => {
    const log = new MemoryLog('Day');
    const writer = new RecordingWriter(log.readBlob, log.blobs);
    const conversations = [[], [], []];
    for (let call = 0; call < 240; call++) {
      const messages = conversations[call % 3];
      messages.push({ role: 'user', content: noise(call, 60) });
      record(log, messages, { content: 'Yes.' });
      for (const event of log.events.slice(-4)) writer.add(event);
    }
    const heldBytes = log.blobs.pieces.reduce((sum, piece) => sum + piece.length, 0);
    assert.ok(heldBytes < 1.5 * JSON.stringify(conversations).length, `${heldBytes} bytes`);
    const file = Buffer.concat(writer.parts(log.title));
    assert.deepEqual(file, encodeRecording(log));
    assert.deepEqual(contentOf(decodeRecording(file)), contentOf(log));
  });

  it('lets go of its pieces once the blobs have been drained', () => {
    const log = new MemoryLog();
    const refs = [1, 2, 3].map((byte) => log.putBlob(Buffer.alloc(4 << 20, byte)));
    assert.ok(log.blobs.pieces.length > 0);
    log.blobs.delete(refs[0].hash);
    assert.deepEqual([log.blobs.pieces.length, hashOf(log.readBlob(refs[1].hash))], [0, refs[1].hash]);
  });

  it('is written and read back with more than a gigabyte of requests', async () => {
    const log = new MemoryLog('Day');
    const body = Buffer.from(noise(0, 1000).repeat(160));
    for (let call = 0; call * body.length < 1.05 * 2 ** 30; call++) {
      const content = log.putBlob(body.subarray(0, body.length - call));
      log.append({ kind: 'asset.stored', at: 1, path: '/a', mimeType: '', content });
    }
    const file = join(tempDir(), 'day.xray');
    writeFileSync(file, encodeRecording(log));
    assert.deepEqual((await importFile(file)).events, log.events);
  }).timeout(60_000);

  it('takes more than 512 MB of text only from a file that is large itself', () => {
    const blank = Buffer.alloc(1 << 20, ' ').fill('\n', 0, 1);
    const read = (zippedBytes) => {
      const reader = new RecordingReader(zippedBytes);
      reader.push(gunzipSync(encodeRecording(new MemoryLog('Long'))));
      for (let megabytes = 0; megabytes < 520; megabytes++) reader.push(blank);
      return reader.end();
    };
    assert.equal(read(1 << 20).title, 'Long');
    assert.throws(() => read(1000), /limit of 512 MB/);
  });

  it('gives back packed values in any order', () => {
    const packing = new Packing();
    const values = Array.from({ length: 90 }, (_, seed) => `${seed}\ud800`.repeat(20_000));
    const readers = values.map((value) => packing.keep(value, value.length));
    assert.equal(readers[0], undefined);
    for (const at of [89, 60, 70, 61, 80, 65, 85, 75, 60]) assert.equal(readers[at](), values[at]);
  });

  it('shows the same answers, results and slots after they were packed or let go', () => {
    const log = new MemoryLog();
    const result = (call) => `${call} ${'word '.repeat(60_000)}`;
    const answers = Array.from({ length: 26 }, (_, call) => {
      const asking = (id) => ({
        role: 'assistant',
        content: result(id).slice(0, 100_000),
        tool_calls: [{ id: `call_000000000${id}`, type: 'function', function: { name: 'read', arguments: '{}' } }],
      });
      const before = [
        asking(call - 1),
        { role: 'tool', tool_call_id: `call_000000000${call - 1}`, content: result(call) },
      ];
      return record(log, [{ role: 'user', content: 'Go.' }, ...(call > 0 ? before : [])], asking(call));
    });
    const index = SessionIndex.of(log);
    const slots = () =>
      index.calls.map((call) => layoutOf(index, call).slots.map(({ piece, weight }) => [piece.key, weight]));
    const second = () => layoutOf(index, index.calls[1]).slots[1].piece;
    const [piece, first] = [second(), slots()];
    assert.notEqual(second(), piece, 'it was let go');
    assert.deepEqual(slots(), first);
    assert.ok(index.calls.every(({ exchange }, call) => responseText(exchange) === answers[call]));
    assert.ok(index.tools.slice(0, 25).every((tool, call) => index.resultOf(tool) === result(call + 1)));
  }).timeout(60_000);
});

describe('a recording that was saved again', () => {
  const log = logOf({ body: { say: 'hello' } }, { body: { say: 'é🙂' } });
  const lines = gunzipSync(encodeRecording(log)).toString().trimEnd().split('\n');
  const reversed = (line) => JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(line)).reverse()));
  const forms = {
    'with its keys in another order': lines.map(reversed).join('\n'),
    'with blank lines': `\n${lines.join('\n\n \t\n')}\n\n`,
    'with blank lines and Windows line ends': `\r\n${lines.join('\r\n\r\n')}\r\n`,
  };
  for (const [name, text] of Object.entries(forms)) {
    it(`is read ${name}, zipped or not`, async () => {
      const file = join(tempDir(), 'again.xray');
      writeFileSync(file, gzipSync(text));
      assert.deepEqual(contentOf(await importFile(file)), contentOf(log));
      assert.deepEqual(contentOf(importBytes(Buffer.from(text), 'again')), contentOf(log));
    });
  }

  it('is read the same in parts of any size', async () => {
    const property = fc.property(
      fc.constantFrom(...Object.values(forms)),
      fc.integer({ min: 1, max: 99 }),
      (text, step) => {
        const [bytes, reader] = [Buffer.from(text), new RecordingReader(0)];
        for (let at = 0; at < bytes.length; at += step) reader.push(bytes.subarray(at, at + step));
        assert.deepEqual(contentOf(reader.end()), contentOf(log));
      },
    );
    await fc.assert(property, SEEDED);
  });
});
