import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import stringWidth from 'string-width';
import { wrap } from '../../../src/hosts/cli/terminal/wrap.ts';

describe('wrapping for a terminal', () => {
  it('breaks at spaces, and counts a wide character as two columns', () => {
    assert.deepEqual(wrap('one two 日本語のテキスト\n', 9), ['one two ', '日本語の', 'テキスト', '']);
  });

  it('loses nothing, and makes no row too wide', async () => {
    const lines = fc.string({ unit: fc.constantFrom('a', ' ', '日', '🎉', 'e\u0301'), maxLength: 200, size: 'max' });
    const property = fc.property(lines, fc.integer({ min: 2, max: 40 }), (line, columns) => {
      const rows = wrap(line, columns);
      assert.equal(rows.join(''), line);
      assert.ok(rows.every((row) => stringWidth(row) <= columns));
    });
    await fc.assert(property, { seed: 24, numRuns: 50 });
  });
});
