import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { argumentsText, readArguments } from '../../../src/extension/gates/arguments-text.ts';
import { gateMessage } from '../../../src/extension/gates/gate-message.ts';
import { plainText } from '../../../src/extension/plain-text.ts';
import { builtIn, suggest } from '../../../webview/chat/slash-commands.ts';

describe('text for a notification or a label', () => {
  it('holds no link, icon, control character or broken pair, however it is cut', async () => {
    const piece = fc.constantFrom('[a]', '(command:x)', ']', '(', '$', '$(zap)', '\n', '\u0000', '\u202e', '😀', ' ');
    const property = fc.property(fc.array(piece), fc.integer({ min: 1, max: 40 }), (pieces, maxChars) => {
      const text = plainText(pieces.join(''), maxChars);
      assert.doesNotMatch(text, /\]\(|\$\(|\p{Cc}|\u202e/u);
      assert.ok(text.isWellFormed());
    });
    await fc.assert(property, { seed: 3, numRuns: 300 });
  });

  it('keeps a short argument in sight after a long one', () => {
    const gate = { type: 'approval', tool: 'write_file', args: { content: 'x'.repeat(5000), file_path: '/a.md' } };
    assert.match(
      gateMessage({ gate, laneName: 'reader' }),
      /^The reader subagent wants to run write_file .*"\/a\.md"$/,
    );
  });
});

describe('edited arguments', () => {
  it('come back without the link to their schema', () => {
    assert.deepEqual(readArguments(argumentsText({ path: '/a' })), { path: '/a' });
  });

  for (const [text, cause] of [
    ['[]', /must be a JSON object/],
    ['{"path": ', /not valid JSON/],
  ]) {
    it(`are refused with the cause: ${text}`, () => assert.throws(() => readArguments(text), cause));
  }
});

describe('slash commands', () => {
  const plugins = ['compare', 'compact'].map((name) => ({ name, description: 'From a plugin', plugin: 'p' }));

  it('complete from plugins and built-ins, and a plugin cannot take a built-in name', () => {
    const found = suggest('/COMP', plugins).map(({ name, command }) => [name, command]);
    assert.deepEqual(found, [
      ['compact', 'agentXray.compact'],
      ['compare', undefined],
    ]);
  });

  it('leave a path or a sentence alone', () => {
    assert.deepEqual(suggest('/compare these', plugins), []);
    assert.equal(builtIn('/new/file.md is wrong'), undefined);
  });
});
