import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { parseBreakpoint } from '../../../src/core/debug/breakpoints.ts';
import { UserError } from '../../../src/core/log/user-error.ts';

describe('parseBreakpoint', () => {
  for (const [text, expected] of [
    [' Call  7 ', { type: 'call', number: 7 }],
    ['tool mcp__files.write-file', { type: 'tool', name: 'mcp__files.write-file' }],
    ['tool "Bash"', { type: 'tool', name: 'Bash' }],
    ['tool mcp__*', { type: 'tool', name: 'mcp__*' }],
    ['cost>$.5', { type: 'cost', usd: 0.5 }],
    ['input > 100,000', { type: 'input', tokens: 100_000 }],
    ['input > 1.5K', { type: 'input', tokens: 1500 }],
    ["contains 'it’s 5 > 4'", { type: 'contains', phrase: 'it’s 5 > 4' }],
    ['lost “gate 47B”', { type: 'lost', phrase: 'gate 47B' }],
  ] as const) {
    it(`reads ${text}`, () => assert.deepEqual(parseBreakpoint(text), expected));
  }

  for (const text of [
    '',
    'call 0',
    'call 1.5',
    'call',
    'tool',
    'tool a b',
    'cost > -1',
    'input > k',
    'lost " "',
    'lost "a',
  ]) {
    it(`refuses "${text}"`, () => assert.throws(() => parseBreakpoint(text), /^UserError: Write /));
  }

  it('reads back any phrase that is quoted, and any whole number', async () => {
    const phrases = fc.string({ unit: 'grapheme' }).filter((phrase) => phrase.trim() !== '');
    const property = fc.property(phrases, fc.integer({ min: 1 }), (phrase, count) => {
      assert.equal(parseBreakpoint(`lost "${phrase.replace(/["\\]/g, '\\$&')}"`).phrase, phrase);
      assert.equal(parseBreakpoint(`call ${count}`).number, count);
      assert.equal(parseBreakpoint(`input > ${count.toLocaleString('en-US')}`).tokens, count);
    });
    await fc.assert(property, { seed: 17 });
  });

  it('gives finite numbers or an error for a person, whatever it is given', async () => {
    const words = fc.constantFrom(
      'call',
      'cost',
      'input',
      'tool',
      ' ',
      '>',
      '.',
      ',',
      '1',
      '$',
      '"',
      'k',
      'constructor',
    );
    const property = fc.property(fc.array(words), (parts) => {
      let condition = {};
      try {
        condition = parseBreakpoint(parts.join(''));
      } catch (error) {
        assert.ok(error instanceof UserError);
      }
      assert.ok(Object.values(condition).every((value) => typeof value === 'string' || Number.isFinite(value)));
    });
    await fc.assert(property, { seed: 17, numRuns: 2000 });
  });
});
