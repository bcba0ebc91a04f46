import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { countTokens as exactCount } from 'gpt-tokenizer/encoding/o200k_base';
import { apportion } from '../../../src/core/accounting/tokens/apportion.ts';
import { countTokens } from '../../../src/core/accounting/tokens/count.ts';
import { typeScriptDeclaration } from '../../../src/core/accounting/tokens/schema-text.ts';

describe('counting tokens', () => {
  it('is exact on ordinary text and JSON', () => {
    const text = JSON.stringify(Array.from({ length: 300 }, (_, id) => ({ id, note: 'Déjà vu, 日本語.' })));
    assert.equal(countTokens(text), exactCount(text));
  });

  it('takes a special token as text', () => assert.ok(countTokens('<|endoftext|>') > 3));

  for (const unit of ['a', ' ', '\n', '=', '7', '語', '😀', '/\n', 'a\u0301']) {
    it(`finishes a megabyte of ${JSON.stringify(unit)}`, function () {
      this.timeout(60_000);
      const tokens = countTokens(unit.repeat(1e6 / unit.length));
      assert.ok(tokens > 5000 && tokens <= 1e6, String(tokens));
    });
  }

  it('samples a text far past any window', () => {
    assert.equal(countTokens(' lamp'.repeat(4e6)), 4e6);
  });
});

describe('apportioning', () => {
  it('sums exactly, and strays less than one from each share', async () => {
    const weights = fc.array(
      fc.nat(1e6).map((weight) => weight / 7),
      { minLength: 1 },
    );
    const property = fc.property(weights, fc.nat(2e6), (list, total) => {
      const shares = apportion(list, total);
      const whole = list.reduce((a, b) => a + b);
      assert.equal(
        shares.reduce((a, b) => a + b),
        total,
      );
      assert.ok(shares.every((share) => Number.isInteger(share) && share >= 0));
      if (whole > 0) assert.ok(shares.every((share, at) => Math.abs(share - (list[at] / whole) * total) <= 1));
    });
    await fc.assert(property, { seed: 3, numRuns: 300 });
  });
});

describe("a schema in OpenAI's rendering", () => {
  it('is a TypeScript type, and survives a cycle', () => {
    const parameters = {
      required: ['unit'],
      properties: { unit: { enum: ['c', 'f'], description: 'Scale' }, tree: { $ref: '#/$defs/Tree' } },
      $defs: { Tree: { type: 'array', items: { $ref: '#/$defs/Tree' } } },
    };
    assert.equal(
      typeScriptDeclaration({ name: 'go', description: 'Goes', parameters }),
      '// Goes\ntype go = (_: {\n// Scale\nunit: "c" | "f",\ntree?: Tree[],\n}) => any;\n\n',
    );
  });
});
