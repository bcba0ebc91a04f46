import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeHar } from '../../../src/export/har.ts';
import { encodeRecording } from '../../../src/export/recording.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { total } from '../../support/wire-sessions.ts';

const inspect = async (path) => JSON.parse((await callCli(['inspect', path, '--json'])).stdout);

/** The corpus compares these by name alone, since their arguments are free text or an action. */
const BY_NAME = /^responses-/;

describeCorpus('more', 'inspect on recordings of the other APIs', function (dir) {
  this.timeout(60_000);

  for (const [name, expected] of Object.entries(JSON.parse(readFileSync(join(dir, 'expected.json'), 'utf8')))) {
    it(`agrees with the independent reader on ${name}`, async () => {
      const { calls, unread } = await inspect(join(dir, name));
      const compared = ({ api, status, usage, text, toolCalls }) => ({
        api,
        status,
        usage: usage && [usage.input, usage.cacheRead, usage.cacheWrite, usage.output],
        text,
        toolCalls: toolCalls.map((call) => (BY_NAME.test(name) ? call.name : call)),
      });
      assert.deepEqual([calls.map(compared), unread], [expected.calls.map(compared), []]);
      for (const { usage, rows } of calls.filter((call) => call.usage)) {
        assert.deepEqual([total(rows, 'tokens'), total(rows, 'cached')], [usage.input, usage.cacheRead]);
      }
    });
  }

  it('loses no byte of a binary stream in a HAR or a recording', async () => {
    const name = 'ruby-bedrock-converse-stream-tool-loop.yml';
    const log = await importFile(join(dir, name));
    for (const copy of [encodeHar(log), encodeRecording(log)]) {
      assert.deepEqual(importBytes(copy, name).events, log.events);
    }
  });

  it('keeps each tool loop in one conversation', async () => {
    const names = Object.keys(JSON.parse(readFileSync(join(dir, 'expected.json'), 'utf8')));
    for (const name of names.filter((each) => /tools|loop|429|citations|compact|patch|custom/.test(each))) {
      const { calls } = await inspect(join(dir, name));
      assert.deepEqual([name, new Set(calls.map(({ lane }) => lane)).size], [name, 1]);
    }
  });
});

describeCorpus('cases', 'inspect on item references', (dir) => {
  it('shows the items that they name, with only the reasoning unseen', async () => {
    const { calls } = await inspect(join(dir, 'item-reference.har'));
    for (const { rows } of calls.slice(1)) {
      assert.ok(rows.some(({ label, tokens }) => label === 'assistant' && tokens > 300));
      const hidden = rows.filter(({ kind, label }) => kind === 'unseen' || label === 'item_reference');
      assert.deepEqual(
        hidden.map(({ label }) => label),
        ['replayed reasoning'],
      );
    }
  });
});
