import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { countTokens as countWhole } from 'gpt-tokenizer/encoding/o200k_base';
import { blocksOf, countTokens } from '../../../src/core/accounting/tokens/count.ts';
import { countForClaude, countForGemini } from '../../../src/core/accounting/tokens/vocabularies.ts';
import { SEEDED } from '../../support/traffic.ts';

const PARTS = ['the', 'Cache', 'x', 'É', '中文', '42', "'s", ' ', ' ', '  ', '\n', '\r\n', '\t', '.', '/', '{"', '😀'];
const texts = fc.array(fc.constantFrom(...PARTS), { maxLength: 80, size: 'max' }).map((parts) => parts.join(''));

describe('a long text', () => {
  it('is cut only where the counts of the blocks add up to that of the whole', async () => {
    const property = fc.property(texts, (text) => {
      const blocks = blocksOf(text, 2);
      assert.equal(blocks.join(''), text);
      for (const count of [countTokens, countForClaude, countForGemini]) {
        assert.ok(Math.abs(blocks.reduce((sum, block) => sum + count(block), 0) - count(text)) < 1e-6);
      }
    });
    await fc.assert(property, { ...SEEDED, numRuns: 1000 });
  });

  it('counts as the tokenizer does while it grows', () => {
    let text = '';
    for (let step = 0; step < 6; step++) {
      text += `Step ${step}: the cache's “share” rose.\n`.repeat(300);
      assert.equal(countTokens(text), countWhole(text));
    }
    assert.ok(blocksOf(text).length > 5);
  });
});
