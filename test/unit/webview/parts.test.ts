import assert from 'node:assert/strict';
import { setImmediate as settled } from 'node:timers/promises';
import * as fc from 'fast-check';
import {
  formatCost,
  formatDuration,
  formatOffset,
  formatShare,
  formatTokens,
  formatUsd,
} from '../../../src/core/text/format.ts';
import { LiveQuery } from '../../../webview/bridge/live-query.ts';
import { layersOf, scaleFor, tracksOf } from '../../../webview/panels/context/chart-shapes.ts';
import { parseMarkdown } from '../../../webview/ui/markdown-parser.ts';
import { eventually } from '../../support/eventually.ts';

describe('a live query', () => {
  function start() {
    const answers = [];
    const asked = [];
    const query = new LiveQuery((answer) => answers.push(answer));
    const question = (key) => ({ key, ask: () => asked[asked.push(Promise.withResolvers()) - 1].promise });
    return { query, question, answers, asked };
  }

  it('keeps one request in flight, and then asks only the latest question', async () => {
    const { query, question, answers, asked } = start();
    for (const key of ['a', 'b', 'c']) query.set(question(key));
    query.refresh();
    assert.equal(asked.length, 1);
    asked[0].resolve(1);
    await settled();
    asked[1].reject(new Error('gone'));
    await settled();
    assert.deepEqual(answers, [
      { key: 'a', value: 1 },
      { key: 'c', error: 'gone' },
    ]);
    assert.equal(asked.length, 2);
  });

  it('asks once for a burst of changes, and passes on only an answer that differs', async () => {
    const [answers, values] = [[], [1, 1, 2]];
    const query = new LiveQuery(({ value }) => answers.push(value));
    query.set({ key: 'a', ask: async () => values.shift() });
    for (const left of [1, 0]) {
      for (let change = 0; change < 5; change++) query.refresh();
      await eventually(() => assert.equal(values.length, left));
    }
    assert.deepEqual(answers, [1, 2]);
  });

  it('says nothing once it is stopped', async () => {
    const { query, question, answers, asked } = start();
    query.set(question('a'));
    query.set(undefined);
    asked[0].resolve(1);
    await settled();
    assert.deepEqual(answers, []);
  });
});

describe('figures', () => {
  it('never rounds something to nothing, or a part to the whole', () => {
    assert.deepEqual([0, 0.001, 0.999, 1, null].map(formatShare), ['0%', '<1%', '99%', '100%', '–']);
    assert.deepEqual(
      [0, 0.00066, 0.0712, 1234.5, 1e-9, null].map((usd) => formatUsd(usd)),
      ['$0', '$0.00066', '$0.071', '$1,234.50', '<$0.000001', 'unknown'],
    );
    assert.equal(formatCost({ usd: 0.0034, partial: true }), '≥ $0.0034');
  });

  it('carries into the next unit', () => {
    assert.deepEqual([999, 41_203, 999_999].map(formatTokens), ['999', '41.2k', '1M']);
    assert.deepEqual([999.6, 59_960, 3_599_600].map(formatDuration), ['1.0s', '1m 00s', '1h 00m']);
    assert.deepEqual([2140, 59_960, 3_723_000].map(formatOffset), ['2.1s', '1:00', '1:02:03']);
  });
});

describe('Markdown', () => {
  const flatten = (nodes) => nodes.flatMap(({ token, children }) => [token, ...flatten(children)]);
  const formulas = (text) =>
    flatten(parseMarkdown(text))
      .filter(({ type }) => type.startsWith('math'))
      .map(({ content }) => content);

  it('finds formulas in each notation, and leaves prices and code alone', () => {
    assert.deepEqual(formulas('$a_1$, \\(b\\) and $$c$$\n\n\\[\nd\n- e\n\\]'), ['a_1', 'b', 'c', 'd\n- e']);
    assert.deepEqual(formulas('It costs $5 and $10, or $1-$2. `$x$` and \\$y\\$'), []);
  });

  it('makes no markup of HTML', () => {
    const tokens = flatten(parseMarkdown('<script>x</script>\n\nA <img src=x onerror=y> b'));
    assert.deepEqual([...new Set(tokens.map(({ type }) => type))], ['paragraph_open', 'inline', 'text']);
  });
});

describe("the chart's shapes", () => {
  it('stacks each bar to its own height, inside the plot', async () => {
    const band = fc.tuple(
      fc.constantFrom('base', 'tools', 'user'),
      fc.integer({ min: 1, max: 50_000 }),
      fc.double({ min: 0, max: 1, noNaN: true }),
    );
    const stacksUp = (parts) => {
      const bands = parts.map(([name, tokens, share]) => ({ band: name, tokens, cached: Math.floor(tokens * share) }));
      const bars = [{ bands, tokens: bands.reduce((sum, { tokens }) => sum + tokens, 0) }];
      const scale = scaleFor(bars, 600, 100);
      const heights = layersOf(bars, scale).flatMap(({ path }) =>
        [...path.matchAll(/v([\d.]+)/g)].map((match) => Number(match[1])),
      );
      const drawn = heights.reduce((sum, height) => sum + height, 0);
      assert.ok(Math.abs(drawn - (100 * bars[0].tokens) / scale.topTokens) < 0.1 && drawn < 100.1);
    };
    await fc.assert(fc.property(fc.array(band, { minLength: 1, maxLength: 8 }), stacksUp), { seed: 7 });
  });

  it('puts lanes that overlap on tracks of their own, and reuses a track that is free', () => {
    const bars = 'mababmmc'.split('').map((lane) => ({ lane, laneDepth: lane === 'm' ? 0 : 1 }));
    assert.deepEqual(Object.fromEntries(tracksOf(bars, 5)), { m: 0, a: 1, b: 2, c: 1 });
  });
});
