import assert from 'node:assert/strict';
import { join } from 'node:path';
import { root } from '../../../scripts/lib/project.mjs';
import { Tally } from '../../../scripts/lib/tally.mjs';

const report = ({ passes = [], failures = [], pending = [] }: Record<string, string[]>) => {
  const tests = (titles: string[]) => titles.map((fullTitle) => ({ fullTitle }));
  return { passes: tests(passes), failures: tests(failures), pending: tests(pending) };
};

describe('the closing lines of npm test', () => {
  it('count checks with tests, and name what was skipped or failed', () => {
    const tally = new Tally();
    tally.addCheck('format', true);
    tally.addCheck('lint', false);
    tally.addSuite('unit', 1, report({ passes: ['a', 'b'], failures: ['c'], pending: ['d'] }));
    assert.equal(tally.toString(), 'skipped  unit: d\nFAILED   lint\nFAILED   unit: c\n3 passed, 2 failed');
  });

  it('name the file of a test where the report gives one', () => {
    const tally = new Tally();
    const failures = [{ fullTitle: 'a', file: join(root, 'test', 'a.test.ts') }];
    tally.addSuite('tests', 1, { ...report({}), failures });
    assert.equal(tally.toString(), `FAILED   ${join('test', 'a.test.ts')}: a\n0 passed, 1 failed`);
  });

  it('count a suite that crashed, or that failed outside its tests', () => {
    const tally = new Tally();
    tally.addSuite('unit', 0, undefined);
    tally.addSuite('e2e', 7, report({ passes: ['a'] }));
    assert.match(tally.toString(), /\n1 passed, 2 failed$/);
  });
});
