import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { reachable, readLine } from '../../../src/core/protocol/typed-line.ts';

const BUILT_IN = { compact: { name: 'compact' }, model: { name: 'model', usage: 'MODEL' } };
const PLUGINS = [
  { name: 'explain', plugin: 'aids', description: '' },
  { name: 'model', plugin: 'aids', description: '' },
];

function read(line) {
  const typed = readLine(line, BUILT_IN, PLUGINS);
  return typed.kind === 'command' ? `${typed.command.name}(${typed.argument})` : (typed.message ?? typed.kind);
}

describe('a typed line', () => {
  for (const [line, expected] of [
    ['/model x', 'model(x)'],
    ['  /Model \t org/name:7b \n', 'model(org/name:7b)'],
    ['/model', 'model()'],
    ['/compact now', 'compact()'],
    ['/compact!', 'compact()'],
    ['/compact the first half', '/compact takes nothing after it.'],
    ['/modle x', 'There is no command /modle, so nothing was sent. Did you mean /model?'],
    ['/explian monads', 'There is no command /explian, so nothing was sent. Did you mean /explain?'],
    ['/comp now', 'There is no command /comp, so nothing was sent. Did you mean /compact?'],
    ['/constructor', 'There is no command /constructor, so nothing was sent. If it is a folder, end it with a slash.'],
    ['/explain monads', 'prompt'],
    ['/aids:model x', 'prompt'],
    ['/notes/ has what?', 'prompt'],
    ['/review.md is too long', 'prompt'],
    ['what does /compact do?', 'prompt'],
  ]) {
    it(`reads ${JSON.stringify(line)} as: ${expected}`, () => assert.equal(read(line), expected));
  }

  it('is never a prompt when it starts with a built-in command, whatever follows', () => {
    const line = fc.tuple(
      fc.constantFrom('', ' ', '\n'),
      fc.mixedCase(fc.constantFrom('/model', '/compact')),
      fc.constantFrom(' ', '\t', '\n', '\u00a0'),
      fc.string({ unit: 'binary' }),
    );
    return fc.assert(
      fc.property(line, (parts) => read(parts.join('')) !== 'prompt'),
      { seed: 12 },
    );
  });

  it("reaches a plugin's command that has a built-in name by the plugin's", () => {
    assert.deepEqual(
      reachable(PLUGINS, BUILT_IN).map(({ name }) => name),
      ['explain', 'aids:model'],
    );
  });
});
