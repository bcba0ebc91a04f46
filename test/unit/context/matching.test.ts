import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { compareRows, isAltered } from '../../../src/core/accounting/rows/compare.ts';

/** "u:…" is the user's, "a:…" an answer, "c:…" a tool call and "r:…" a result. None has an id. */
function rowsFrom(lines) {
  const copies = new Map();
  return lines.map((line) => {
    const [band, label, toolName] = {
      u: ['user', 'user'],
      a: ['assistant', 'assistant'],
      c: ['assistant', 'call: look', 'look'],
      r: ['results', 'result: look', 'look'],
    }[line[0]];
    copies.set(line, (copies.get(line) ?? 0) + 1);
    const key = copies.get(line) > 1 ? `${line}#${copies.get(line)}` : line;
    return { kind: 'message', band, label, toolName, key, text: line, textKey: line };
  });
}

/** For each later row: the position of its origin, with a star where it was edited, or "+". */
function match(earlier, later) {
  const [before, after] = [rowsFrom(earlier), rowsFrom(later)];
  const comparison = compareRows(before, after);
  const origins = [...comparison.origins.values()];
  assert.equal(new Set([...origins, ...comparison.dropped]).size, origins.length + comparison.dropped.length);
  assert.equal(origins.length + comparison.dropped.length, before.length);
  const mark = (row) => `${before.indexOf(comparison.origins.get(row))}${isAltered(comparison, row) ? '*' : ''}`;
  return after.map((row) => (comparison.origins.has(row) ? mark(row) : '+')).join(' ');
}

const order = (number) => `u:Please check the state of order ${number} for me`;

describe('the rows of two requests', () => {
  it('are dropped and added in a window of any size over look-alike messages', async () => {
    const answers = fc.constantFrom(
      () => 'a:ok',
      (number) => `a:Order ${number} has left the warehouse`,
      (number) => (number % 2 ? 'a:yes' : 'a:no'),
    );
    const steps = fc.integer({ min: 1, max: 6 });
    const property = fc.property(answers, steps, steps, fc.nat(1), (answer, size, slide, pinned) => {
      const all = Array.from({ length: 14 }, (_, number) => [order(number), answer(number)]).flat();
      const head = ['u:You are at the help desk'].slice(0, pinned);
      const [length, step] = [2 * size + 1, 2 * Math.min(slide, size)];
      const expected = Array.from({ length }, (_, at) => (at + step < length ? pinned + at + step : '+'));
      assert.equal(
        match([...head, ...all.slice(0, length)], [...head, ...all.slice(step, step + length)]),
        [...head.keys(), ...expected].join(' '),
      );
    });
    await fc.assert(property, { seed: 16, numRuns: 300 });
  });

  it('are not paired by their looks where a window keeps nothing', () => {
    assert.equal(match(['a:Order 1 has left', order(2)], ['a:Order 2 has left', order(3)]), '+ +');
    assert.equal(match([order(1)], ['a:Order 1 has left', order(2)]), '+ +');
  });

  it('keep their origins when they are reordered', () => {
    const before = [order(1), 'a:ok', order(2), 'a:ok', order(3)];
    assert.match(match(before, [order(2), 'a:ok', order(1), 'a:ok', order(3), 'a:ok', order(4)]), /^2 . 0 . 4 \+ \+$/);
    assert.equal(match([order(1), 'a:One', order(2)], [order(2), 'a:One', order(1), 'a:Two']), '2 1 0 +');
  });

  it('pair a result that was replaced in place with its earlier self, also while a window slides', () => {
    const before = ['c:1', 'r:gone', 'c:2', 'r:long two', 'c:3', 'r:long three'];
    const next = ['c:2', 'r:gone', 'c:3', 'r:long three', 'c:4', 'r:long four'];
    assert.equal(match(before, ['c:1', 'r:gone', ...next]), '0 1 2 3* 4 5 + +');
    assert.equal(match(before, next), '2 3* 4 5 + +');
    assert.equal(match(['c:1', 'c:2', 'r:one', 'r:two'], ['c:1', 'c:2', 'r:-', 'r:-', 'c:3', 'r:x']), '0 1 2* 3* + +');
  });

  it('pair an edited message, and the one message of a prompt that is written anew', () => {
    assert.equal(match(['u:Red', 'a:ok', order(1)], ['u:Blue', 'a:ok', order(1), 'a:ok', order(2)]), '0* 1 2 + +');
    assert.equal(match([order(1)], [order(2)]), '0*');
  });

  it('are each matched at most once, whatever the two hold', async () => {
    const lines = fc.array(fc.constantFrom('u:a', 'u:b', 'a:a', 'a:b', 'c:a', 'c:b', 'r:a', 'r:b'), { maxLength: 12 });
    const property = fc.property(lines, lines, (before, more) => {
      match(before, more);
      assert.equal(match(before, [...before, ...more]), [...before.keys(), ...more.map(() => '+')].join(' '));
    });
    await fc.assert(property, { seed: 16, numRuns: 500 });
  });
});
