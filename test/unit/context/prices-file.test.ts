import assert from 'node:assert/strict';
import { parsePrices } from '../../../src/runtime/prices-file.ts';

const PRICES = { 'my//model': { input: 2, output: 10 } };
const VALUE = '{\n  // In dollars\n  "my//model": { "input": 2, /* agreed */ "output": 10, },\n}';

describe('a prices file', () => {
  for (const [what, text] of Object.entries({
    'plain JSON': JSON.stringify(PRICES),
    'comments and trailing commas': VALUE,
    "the setting's entry": `// Ours\n"agentXray.prices": ${VALUE}, // the end`,
    'a whole settings file': `{ "editor.fontSize": 14, "agentXray.prices": ${VALUE} }`,
  })) {
    it(`may be ${what}`, () => assert.deepEqual(parsePrices(text), PRICES));
  }

  it('is refused with the line of a fault, and never read in part', () => {
    assert.throws(() => parsePrices('{\n"m": { "input": 2\n"output": 10 } }'), /line 3: comma expected/);
    assert.throws(() => parsePrices(''), /line 1: value expected/);
    assert.throws(() => parsePrices('"agentXray.prices": { "m": { "input": "2", "output": 1 } }'), /m: input/);
  });
});
