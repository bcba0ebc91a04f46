import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { repeatEdit } from '../../../src/core/debug/kept-edit.ts';

/** Each word is a message: s… of the system, a… of the model, and any other the user's. */
const request = (words) => ({
  messages: words
    .split(' ')
    .map((content) => ({ role: { s: 'system', a: 'assistant' }[content[0]] ?? 'user', content })),
});
const tool = (name, description = '') => ({ type: 'function', function: { name, description } });

describe('repeatEdit', () => {
  for (const [name, before, edited, later, expected, isWhole = true] of [
    ['a changed message, as the history grows', 's u1', 's fix', 's u1 a1 u2', 's fix a1 u2'],
    ['an added message, in its place', 's u1 a1 u2', 's u1 a1 fact u2', 's u1 a1 u2 a2 u3', 's u1 a1 fact u2 a2 u3'],
    [
      'an added message, whose neighbours have slid out',
      's u1 a1 u2',
      's u1 a1 fact u2',
      's u3 a3 u4',
      's fact u3 a3 u4',
    ],
    ['a removed message', 's u1 a1 u2', 's u2', 's u1 a1 u2 a2 u3', 's u2 a2 u3'],
    ['a system prompt where there was none', 'u1', 'sNew u1', 'u2 a2 u3', 'sNew u2 a2 u3'],
    ['no change to the message that took an edited one’s place', 's u1', 's fix', 's u2', 's u2', false],
  ]) {
    it(`repeats ${name}`, () => {
      assert.deepEqual(repeatEdit(request(before), request(edited), request(later)), {
        body: request(expected),
        isWhole,
      });
    });
  }

  for (const [edited, expected] of [
    ['Be kind. Now: 10:00. Be brief. Gate 47B.', 'Be kind. Now: 10:05. Be brief. Gate 47B.'],
    ['Be rude. Now: 10:00. Be long.', 'Be rude. Now: 10:05. Be long.'],
    ['Be kind. Now: noon. Be brief.', 'Be kind. Now: noon. Be brief.'],
    ['Be kind. Be brief.', 'Be kind. Be brief.'],
    ['Speak French.', 'Speak French.'],
  ]) {
    it(`repeats the prompt "${edited}" beside a clock`, () => {
      const [was, mine, later] = ['Be kind. Now: 10:00. Be brief.', edited, 'Be kind. Now: 10:05. Be brief.'].map(
        (text) => ({
          system: [{ type: 'text', text }],
        }),
      );
      assert.equal(repeatEdit(was, mine, later).body.system[0].text, expected);
    });
  }

  it('finds a tool by its name, a message under a cache mark that moved, and leaves other settings to the program', () => {
    const said = (text, mark) => ({
      role: 'user',
      content: [{ type: 'text', text, ...(mark && { cache_control: {} }) }],
    });
    const before = { model: 'a', seed: 1, top_p: 1, tools: [tool('x'), tool('y')], messages: [said('Hi', true)] };
    const edited = { model: 'b', seed: 1, tools: [tool('y', 'Better.')], messages: [said('Hello', true)] };
    const later = {
      ...before,
      seed: 2,
      tools: [tool('z'), tool('x', 'New.'), tool('y')],
      messages: [said('Hi'), said('More', true)],
    };
    const expected = {
      model: 'b',
      seed: 2,
      tools: [tool('z'), tool('y', 'Better.')],
      messages: [said('Hello'), said('More', true)],
    };
    assert.deepEqual(repeatEdit(before, edited, later).body, expected);
  });

  it('finds a message that was blocks only while it carried a cache mark', () => {
    const marked = (text) => ({ messages: [{ role: 'user', content: [{ type: 'text', text, cache_control: {} }] }] });
    const { body, isWhole } = repeatEdit(marked('u1'), marked('fix'), request('u1 a1'));
    assert.deepEqual([body.messages[0].content, isWhole], [[{ type: 'text', text: 'fix' }], true]);
  });

  it('gives the edited request with what the program has added since, for any edit', async () => {
    const steps = fc.array(fc.constantFrom('keep', 'change', 'remove', 'add'), { minLength: 1, maxLength: 12 });
    const property = fc.property(steps, fc.integer({ min: 1, max: 5 }), (chosen, more) => {
      const before = chosen.map((_, at) => `u${at}`);
      const edits = (word) => ({ keep: [word], change: [`${word}x`], remove: [], add: [`new${word}`, word] });
      const edited = ['s', ...before.flatMap((word, at) => edits(word)[chosen[at]])];
      const added = Array.from({ length: more }, (_, at) => `a${at}`);
      const [was, mine, later] = [['s', ...before], edited, ['s', ...before, ...added]].map((words) =>
        request(words.join(' ')),
      );
      assert.deepEqual(repeatEdit(was, mine, later), { body: request([...edited, ...added].join(' ')), isWhole: true });
    });
    await fc.assert(property, { seed: 17, numRuns: 500 });
  });

  it('changes nothing where nothing was edited, and throws for no JSON', async () => {
    const body = fc.dictionary(fc.constantFrom('a', 'b', '__proto__'), fc.jsonValue({ maxDepth: 3 }));
    const property = fc.property(body, body, body, (was, mine, later) => {
      assert.equal(repeatEdit(was, was, later).body, later);
      assert.equal(typeof repeatEdit(was, mine, later).body, 'object');
    });
    await fc.assert(property, { seed: 17, numRuns: 500 });
  });
});
