import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { importBytes, READERS } from '../../../src/sources/files/readers.ts';
import { example } from '../../support/doc-examples.ts';
import { tempDir } from '../../support/home.ts';
import { ask, chatAnswer, WireLog } from '../../support/wire-log.ts';

/** Loads a module as if it had been saved in that folder of the source. */
function loadIn(folder, source) {
  const base = pathToFileURL(join(installDir(), folder, 'new.ts'));
  const resolve = (name) => (name.startsWith('.') ? new URL(name, base).href : import.meta.resolve(name));
  const file = join(tempDir('module'), 'new.mts');
  writeFileSync(file, source.replace(/(?<=from ')[^']+/g, resolve));
  return import(pathToFileURL(file).href);
}

describe('the modules that architecture.md teaches', () => {
  it('read a new format once they are listed', async () => {
    const { usageListReader } = await loadIn('src/sources/files', example('architecture.md', 'usageListReader'));
    const usage = [{ time: '2026-11-01T10:00:00Z', model: 'm', input: 1000, output: 10 }];
    const file = Buffer.from(JSON.stringify({ usage }));
    assert.throws(() => importBytes(file, 'usage.json'), /It is not a recording/);

    const log = importBytes(file, 'usage.json', [...READERS, usageListReader]);
    const totals = ask(SessionIndex.of(log, { m: { input: 2, output: 10 } }), 'ledger.totals');
    assert.deepEqual([totals.calls, totals.input, totals.usd.toFixed(4)], [1, 1000, '0.0021']);
  });

  it('find what they look for, and nothing in a clean run', async () => {
    const { findEmptyAnswers } = await loadIn(
      'src/core/answers/findings',
      example('architecture.md', 'findEmptyAnswers'),
    );
    const log = new WireLog().exchange({ response: chatAnswer() });
    assert.deepEqual(findEmptyAnswers(log.index()), []);

    log.exchange({ response: chatAnswer({ input: 700, message: { role: 'assistant', content: '' } }) });
    const [{ tokens, evidence }] = findEmptyAnswers(log.index());
    assert.deepEqual([tokens, evidence.map(({ call }) => call)], [700, [2]]);
  });
});
