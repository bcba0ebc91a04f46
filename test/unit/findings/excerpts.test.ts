import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { clipAtWord, clipStartAtWord, toolCallInWords, withoutEscapes } from '../../../src/core/text/excerpts.ts';

describe('an excerpt', () => {
  it('ends at a word, or else at a joint, and says that it was cut', () => {
    assert.equal(clipAtWord('the tide\n\ncomes in twice', 16), 'the tide comes…');
    assert.equal(clipAtWord('the tide comes', 14), 'the tide comes');
    assert.equal(clipAtWord('https://tides.example/north/harbour', 32), 'https://tides.example/north…');
    assert.equal(clipStartAtWord('the tide comes in twice', 12), '…in twice');
  });

  it('is never too long, and keeps whole words and whole characters', async () => {
    const word = fc.string({ unit: fc.constantFrom('a', 'é', '🌊'), minLength: 1, maxLength: 4 });
    const property = fc.property(fc.array(word), fc.integer({ min: 2, max: 60 }), (words, maxChars) => {
      for (const clip of [clipAtWord, clipStartAtWord]) {
        const text = clip(words.join(' '), maxChars);
        assert.ok(text.length <= maxChars && text.isWellFormed());
        const kept = text.replace('…', '').split(' ').filter(Boolean);
        if (maxChars >= 16) assert.ok(kept.every((each) => words.includes(each)));
      }
    });
    await fc.assert(property, { seed: 16, numRuns: 300 });
  });

  it('loses the escapes of JSON, and no other backslash', () => {
    assert.equal(withoutEscapes(String.raw`{"a":"one\n\"two\" \u00e9"}`), '{"a":"one "two" é"}');
    assert.equal(withoutEscapes(String.raw`C:\new\tides`), String.raw`C:\new\tides`);
  });
});

describe('a tool call in words', () => {
  it('names each argument', () => {
    assert.equal(toolCallInWords('read_file', { path: 'src/a.ts' }), 'read_file(path: "src/a.ts")');
    assert.equal(
      toolCallInWords('run', { argv: ['ls', '-l'], env: { CI: 1 } }),
      'run(argv: ["ls", "-l"], env: {CI: 1})',
    );
    assert.deepEqual([toolCallInWords('now', {}), toolCallInWords('patch', 'a\nb')], ['now()', 'patch("a b")']);
  });

  it('cuts a long value and not its neighbours, and a path at its start', () => {
    const content = 'a line of text\n'.repeat(900);
    assert.equal(
      toolCallInWords('write', { content, path: 'a.md' }, 50),
      'write(content: "a line of text a line of…", path: "a.md")',
    );
    assert.equal(
      toolCallInWords('read', { path: `${'/deep'.repeat(40)}/a.ts` }, 30),
      'read(path: "…deep/deep/deep/a.ts")',
    );
  });

  it('is one short line for any arguments', async () => {
    const property = fc.property(fc.json({ depthSize: 'large' }), (json) => {
      const text = toolCallInWords('tool', JSON.parse(json));
      assert.ok(text.length < 250 && !/\p{Cc}/u.test(text), text);
    });
    await fc.assert(property, { seed: 16, numRuns: 300 });
  });
});
