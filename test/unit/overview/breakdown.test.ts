import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { BREAKDOWNS } from '../../../src/core/answers/breakdown/breakdown.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { describeShares } from '../../../src/core/text/shares.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { bundled } from '../../support/bundled-demos.ts';
import { ask, asks, result, schema, Wire } from '../../support/conversations.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { assistant, system, total, user, words } from '../../support/wire-sessions.ts';

const divide = (index, by, limit = 1000) => ask(index, 'cost.breakdown', { by, limit });
const field = (index, by, name) => Object.fromEntries(divide(index, by).items.map((item) => [item.label, item[name]]));
const assertNear = (actual, expected, what?) =>
  assert.ok(Math.abs(actual - expected) < 1e-8, `${what}: ${actual} is not ${expected}`);

function assertAddsUp(index, name = '', limit?) {
  const { usd } = ask(index, 'ledger.totals');
  for (const by of BREAKDOWNS) {
    const { items } = divide(index, by, limit);
    assertNear(total(items, 'usd'), usd ?? 0, `${name} by ${by}`);
    if (items.some(({ share }) => share > 0)) assertNear(total(items, 'share'), 1, `the shares of ${name} by ${by}`);
    assert.ok(
      items.every((item) => (item.usd ?? 0) >= 0),
      name,
    );
  }
}

/** Two prompts. The first reads a page and asks a subagent, on another model. Input is $2 a million, and output $10. */
function trip() {
  const tools = [schema('read'), schema('task'), schema('mail')];
  const description = 'Find a hotel by the station';
  const history = [system('You plan trips.'), user('Plan a trip.')];
  const wire = new Wire();
  const step = (answer, input, ...next) => {
    wire.chat([...history], answer, { tools, input, output: 100 });
    history.push(typeof answer === 'string' ? assistant(answer) : answer, ...next);
  };
  step(asks(['a', 'read']), 100, result('a', words(5000)));
  step(asks(['b', 'task', { description, subagent_type: 'scout' }]), 5100, result('b', 'The Station Inn'));
  wire.chat([user(description)], 'The Station Inn', { model: 'small', input: 1000, output: 0 });
  step('Go early.', 5200, user('And back?'));
  step('Go late.', 5300);
  return wire;
}
const PRICES = { 'gpt-4o': { input: 2, output: 10 }, small: { input: 1, output: 1 } };
const millionths = (costs) =>
  Object.fromEntries(Object.entries(costs).map(([name, usd]) => [name, Math.round(usd * 1e6)]));

describe('the bill, broken down', () => {
  const index = trip().index(PRICES);

  it('goes by model and by lane', () => {
    assert.deepEqual(millionths(field(index, 'model', 'usd')), { 'gpt-4o': 35_400, small: 1000 });
    assert.deepEqual(millionths(field(index, 'lane', 'usd')), { main: 35_400, scout: 1000 });
  });

  it('finds the turns of captured traffic, and counts a subagent for the turn that started it', () => {
    assert.deepEqual(millionths(field(index, 'turn', 'usd')), { 'turn 1': 24_800, 'turn 2': 11_600 });
    assert.deepEqual(field(index, 'turn', 'detail'), {
      'turn 1': '4 calls · Plan a trip.',
      'turn 2': '1 call · And back?',
    });
  });

  it('charges a tool with its result in every call that carried it, and an unused one with its schema', () => {
    const { items } = divide(index, 'tool');
    assert.deepEqual(
      items.map(({ label }) => label),
      ['read', 'task', 'mail', 'no tool'],
    );
    assert.equal(Math.round(items[0].tokens / 5000), 3);
    assert.match(items[0].detail, /^1 use · schema \d+ · arguments \d+ · results 1[45][.\d]*k$/);
    assert.match(items[2].detail, /^not used · schema \d+$/);
  });

  it('leads from a part to its costliest row', () => {
    const [first, second] = divide(index, 'part').items;
    assert.deepEqual([first.label, second.label], ['the results of read', 'the output']);
    assertNear(second.usd, 0.004);
    assert.equal(
      ask(index, 'context.row', { seq: first.selection.seq, key: first.selection.row }).totalChars,
      words(5000).length,
    );
    assert.match(
      describeShares(divide(index, 'part'), 2),
      /^About 8\d% went to the results of read and 11% to the output\.$/,
    );
  });

  it('shares by tokens where a model has no price, and calls its cost unknown', () => {
    const unpriced = trip().index({ 'gpt-4o': PRICES['gpt-4o'] });
    const { measure, items } = divide(unpriced, 'model');
    assert.deepEqual([measure, items[1].usd, items[1].share], ['tokens', null, 1000 / 17_100]);
    assert.match(
      describeShares(divide(unpriced, 'part'), 1),
      /^About \d+% of the tokens went to the results of read\.$/,
    );
  });

  for (const [cost, side] of [
    [0.00001, 'below'],
    [0.005, 'above'],
  ]) {
    it(`holds to a stated cost that is ${side} the table’s`, () => {
      const wire = new Wire();
      const usage = { prompt_tokens: 500, completion_tokens: 100, cost, is_byok: false };
      const respond = wire.begin({ model: 'gpt-4o-mini', messages: [user('Hello')] });
      respond({ choices: [{ message: assistant('Hi'), finish_reason: 'stop' }], usage });
      const stated = wire.index({});
      assertNear(ask(stated, 'ledger.totals').usd, cost);
      assertAddsUp(stated);
    });
  }

  it('adds up for the demo, with its subagents, summary, image and second branch', () => {
    const demo = SessionIndex.of(bundled());
    assertAddsUp(demo, 'the demo');
    assert.ok(field(demo, 'part', 'usd').images > 0);
    assert.equal(field(demo, 'tool', 'usd').images, field(demo, 'part', 'usd').images);
  });

  it('adds up for any run, however many of its items are listed', async () => {
    const call = fc.record({
      model: fc.constantFrom('gpt-4o', 'small', 'unpriced'),
      tool: fc.constantFrom('read', 'write', undefined),
      input: fc.integer({ min: 1, max: 50_000 }),
      cachedShare: fc.double({ min: 0, max: 1, noNaN: true }),
      output: fc.nat(500),
      status: fc.constantFrom(undefined, undefined, 429),
    });
    const run = fc.property(fc.array(call, { maxLength: 8 }), fc.integer({ min: 1, max: 5 }), (calls, limit) => {
      const wire = new Wire();
      const history = [user('Begin.')];
      for (const [at, { tool, cachedShare, ...options }] of calls.entries()) {
        const answer = tool ? asks([`c${at}`, tool]) : assistant('Done.');
        wire.chat([...history], answer, { ...options, cached: Math.floor(options.input * cachedShare) });
        if (!options.status) history.push(answer, tool ? result(`c${at}`, words(at + 1)) : user(`Again, ${at}.`));
      }
      assertAddsUp(wire.index(PRICES), '', limit);
    });
    await fc.assert(run, { seed: 7, numRuns: 60 });
  });
});

for (const part of ['wire', 'more', 'cases', 'logs']) {
  describeCorpus(part, `the bills of the ${part} corpus, broken down`, (dir) => {
    it('add up', async () => {
      const names = readdirSync(dir, { recursive: true }).filter((name) =>
        /\.(har|ya?ml|gz|jsonl)$|otlp\/./.test(name),
      );
      assert.ok(names.length > 10);
      for (const name of names) assertAddsUp(SessionIndex.of(await importFile(join(dir, name))), name);
    });
  });
}
