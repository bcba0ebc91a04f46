import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { findingsOf } from '../../../src/core/answers/findings/findings.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { bundled } from '../../support/bundled-demos.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { everythingIn, proseIn, shapeOf, strike } from '../../support/struck.ts';
import { ask } from '../../support/wire-log.ts';

const kindsOf = (index) => findingsOf(index).findings.map(({ kind }) => kind);
const tokensOf = (index) =>
  index.calls.flatMap((call) => rowsOf(index, call).flatMap(({ band, tokens }) => (band === 'unseen' ? [] : tokens)));
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** `strike` itself holds the totals. */
function checkBlank(log) {
  const blank = strike(log, { noContent: true });
  const warnings = blank.warnings.filter((warning) => !/names? (?:of models )?that stayed/i.test(warning));
  assert.deepEqual([warnings, proseIn(blank.log)], [[], []]);
  assert.deepEqual(shapeOf(blank.index), shapeOf(blank.source));
  const before = kindsOf(blank.source);
  assert.deepEqual(
    kindsOf(blank.index).filter((kind) => !before.includes(kind)),
    [],
  );
  return blank;
}

describe('sharing the demos', () => {
  for (const name of ['review', 'browser']) {
    it(`keeps the shape, the sizes and the cost findings of ${name} with no content`, () => {
      const { index, source, log } = checkBlank(bundled(name));
      const [now, before] = [tokensOf(index), tokensOf(source)];
      assert.ok(sum(now.map((tokens, at) => Math.abs(tokens - before[at]))) < 0.05 * sum(before));
      assert.deepEqual(kindsOf(index).sort(), kindsOf(source).sort());
      assert.doesNotMatch(everythingIn(log), /iVBOR|\/9j\//);
    });
  }

  it('leaves the panels their files and their plan when a word is struck', () => {
    const { index, source, log } = strike(bundled(), { redact: ['(?i)review'] });
    assert.doesNotMatch(everythingIn(log), /review/i);
    assert.deepEqual(shapeOf(index), shapeOf(source));
    assert.deepEqual(ask(index, 'session.status').has, ask(source, 'session.status').has);
  });
});

for (const part of ['wire', 'more', 'cases', 'logs'] as const) {
  describeCorpus(part, `sharing the ${part} corpus`, (dir) => {
    const names = readdirSync(dir, { recursive: true, encoding: 'utf8' });
    for (const name of names.filter((each) => /\.(ya?ml|har|jsonl?)$/.test(each) && !/expected|\/agent-/.test(each))) {
      it(`keeps the totals of ${name}`, async () => {
        const log = await importFile(join(dir, name));
        checkBlank(log);
        for (const redact of [['\\d+', 'model', '"'], ['.+']]) strike(log, { redact });
      });
    }
  });
}
