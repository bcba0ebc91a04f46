import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { plainText } from '../../../src/core/text/plain-text.ts';
import { gateGist } from '../../../src/core/views/events/event-rows.ts';
import { argumentsText, readArguments } from '../../../src/hosts/vscode/gates/arguments-text.ts';
import { gateMessage, noticeText } from '../../../src/hosts/vscode/gates/gate-message.ts';
import { suggest } from '../../../webview/chat/slash-commands.ts';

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
      /^The reader subagent wants to run write_file .*“\/a\.md”$/,
    );
  });

  it('puts any interrupt and any arguments into words', () => {
    const said = (gate) => gateMessage({ gate, laneName: 'main' });
    for (const [value, words] of [
      ['Go on?', 'asks: Go on?'],
      [{ draft: 'A\n"B"', question: 'Publish?' }, 'asks: Publish? (draft: “A "B"”)'],
      [
        [{ action: { tool: 'send', to: ['a', 'b'] }, description: 'Check it.' }],
        'asks: Check it. (action: (tool: “send”; to: “a”, “b”))',
      ],
      [{ amount: 5, urgent: true, note: null }, 'waits for an answer about amount: 5; urgent: yes; note: none'],
      [[1, 2], 'waits for an answer about 1, 2'],
      ...[null, '', {}].map((empty) => [empty, 'waits for an answer']),
    ]) {
      assert.equal(said({ type: 'interrupt', value }).replace(/^The graph /, ''), words);
    }
    const args = { plan: { steps: Array(40).fill('Read'), done: false } };
    assert.equal(
      said({ type: 'approval', tool: 'go', args }),
      'The agent wants to run go with plan: (steps: 40 items; done: no)',
    );
  });

  it('makes one short, inert line of any interrupt, and the same words for its row in Events', async () => {
    const holds = (value) => {
      const gate = { type: 'interrupt', value };
      const message = gateMessage({ gate, laneName: 'main' });
      return message.length <= 400 && !/\]\(|\$\(|\p{Cc}/u.test(message) && gateGist(gate) !== '';
    };
    await fc.assert(fc.property(fc.jsonValue(), holds), { seed: 12 });
    assert.equal(gateGist({ type: 'interrupt', value: { question: 'Publish?', stars: 4 } }), 'Publish? (stars: 4)');
  });

  it('ends in its own links, whole and with their own labels, whatever comes before', () => {
    for (const message of ['Press [Reject', '[a](command:x) [[b] [', 'x'.repeat(5000)]) {
      const text = noticeText(message, [{ label: 'Approve', target: 'command:ours' }]);
      // As the editor finds them.
      const links = [...text.slice(0, 1000).matchAll(/\[([^\]]+)\]\((command:[^)\s]+)/g)];
      assert.deepEqual(
        links.map(([, label, target]) => [label, target]),
        [['Approve', 'command:ours']],
      );
    }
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
    const found = suggest('/COMP', plugins).map(({ name, runsAtOnce }) => [name, runsAtOnce]);
    assert.deepEqual(found, [
      ['compact', true],
      ['compare', false],
    ]);
  });

  it('leave a path or a sentence alone', () => {
    assert.deepEqual(suggest('/compare these', plugins), []);
    assert.deepEqual(suggest('/new/file.md', plugins), []);
  });
});
