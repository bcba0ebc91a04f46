import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { whatIfOf } from '../../../src/core/answers/what-if/what-if.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { ClaudeLog, prose } from '../../support/agent-logs.ts';
import { ask, asks, chatAnswer, user, WireLog } from '../../support/wire-log.ts';
import { indexOf } from '../logs/read.ts';
import { ClaudeRun, said, text } from './runs.ts';

const hasNote = ({ notes }, words: string) =>
  assert.ok(
    notes.some((note) => note.includes(words)),
    notes.join('\n'),
  );

/** An agent that calls `lookup` once for each result, and is billed a token for four characters. */
function toolRun(results: number[], { model = 'gpt-4o', args = (at) => ({ at }), usage = {}, tools = [] } = {}) {
  const log = new WireLog();
  const messages = [{ role: 'system', content: prose(1200) }, user('Look it all up.')];
  for (const [at, size] of [...results, undefined].entries()) {
    const message = size ? asks([`call_00000000${at}`, 'lookup', args(at)]) : { role: 'assistant', content: 'Done.' };
    const request = { model, messages: [...messages], tools };
    const response = chatAnswer({ model, input: Math.round(JSON.stringify(request).length / 4), output: 20, message });
    log.exchange({ request, response: { ...response, usage: { ...response.usage, ...usage } } });
    messages.push(message, {
      role: 'tool',
      tool_call_id: `call_00000000${at}`,
      content: prose(size, JSON.stringify(args(at))),
    });
  }
  return log;
}

const NO_CACHED_COUNT = { prompt_tokens_details: undefined };

describe('a what-if', () => {
  it('always says what it assumes', () => {
    assert.match(whatIfOf(toolRun([100]).index(), {}).notes[0], /estimate.*same steps/);
  });

  it('says where the simulation is far from the bill, and measures the saving from the simulation', () => {
    const view = whatIfOf(toolRun([2000, 2000, 2000]).index(), { capResults: 100 });
    assert.ok(view.simulated < 0.9 * view.actual);
    assert.equal(view.saving, view.simulated - view.cost);
    hasNote(view, 'below the bill, because the real cache hit less often');
  });

  it('gives no cache to a server that reports none, unless the best cache is asked for', () => {
    const index = toolRun([2000, 2000], { usage: NO_CACHED_COUNT }).index();
    const plain = whatIfOf(index, { model: 'gpt-4o-mini' });
    assert.equal(plain.simulated, plain.actual);
    assert.equal(plain.cost.toFixed(6), ((plain.actual * 0.15) / 2.5).toFixed(6));
    hasNote(plain, 'taken to have no cache');
    assert.ok(whatIfOf(index, { cache: 'best' }).saving > 0);
  });

  it('moves a call across a long-context tier', () => {
    const run = new ClaudeRun();
    const result = { type: 'tool_result', tool_use_id: 't', content: prose(220_000) };
    run.call({
      model: 'claude-sonnet-4-5',
      messages: [{ role: 'user', content: [result] }],
      system: [text('Hi')],
      input: 250_000,
    });
    const { simulated, cost, runs } = run.whatIf({ capResults: 100_000 }, {});
    assert.equal(simulated.toFixed(4), '1.5000');
    assert.equal(cost.toFixed(4), ((runs.changed.input * 3) / 1e6).toFixed(4));
  });

  it('follows a cost that the server states', () => {
    const { actual, simulated } = whatIfOf(
      toolRun([100], { usage: { ...NO_CACHED_COUNT, cost: 0.5, is_byok: false } }).index(),
      {},
    );
    assert.deepEqual([actual, simulated.toFixed(6)], [1, '1.000000']);
  });

  it('refuses a model with no price, and takes one that the user has priced', () => {
    const log = toolRun([100], { usage: NO_CACHED_COUNT });
    assert.throws(() => whatIfOf(log.index(), { model: 'gpt-nope' }), { name: 'UserError', message: /"gpt-nope"/ });
    assert.equal(whatIfOf(log.index({ 'gpt-nope': { input: 0, output: 1000 } }), { model: 'gpt-nope' }).cost, 0.04);
  });

  it('prices a run of unknown cost on a known model, and claims no saving', () => {
    const view = whatIfOf(toolRun([100], { model: 'my-own' }).index(), { model: 'gpt-4o' });
    assert.deepEqual([view.actual, view.simulated, view.saving], [null, null, null]);
    assert.ok(view.cost > 0);
    hasNote(view, 'No price is known for my-own');
  });

  it('counts the text again for another maker, and marks it where that maker needs marks', () => {
    const view = whatIfOf(toolRun([2000, 2000]).index(), { model: 'claude-opus-4-7' });
    assert.ok(view.runs.changed.input > 1.1 * view.runs.simulated.input);
    assert.ok(view.runs.changed.cacheRead > 0 && view.runs.changed.cacheWrite > 0);
    hasNote(view, 'taken to be marked');
  });

  it('says that requests would not fit a smaller window', () => {
    const log = toolRun([3000, 3000]);
    hasNote(
      whatIfOf(log.index({ 'gpt-4o-mini': { window: 5000 } }), { model: 'gpt-4o-mini' }),
      '1 request would not fit',
    );
  });

  it('leaves a call with no usage out, and says so', () => {
    const log = toolRun([100]).exchange({ response: { ...chatAnswer({ model: 'gpt-4o' }), usage: undefined } });
    const view = whatIfOf(log.index(), {});
    assert.deepEqual([view.runs.actual.unpriced, view.runs.changed.unpriced], [1, 1]);
    hasNote(view, 'The cost of 1 request is not known');
  });

  it('drops a tool that was never called, and never a hosted one', () => {
    const declared = (name) => ({ type: 'function', function: { name, description: prose(400), parameters: {} } });
    const tools = [declared('lookup'), declared('spare'), { type: 'web_search' }];
    const view = whatIfOf(toolRun([100, 100], { tools }).index(), { dropUnusedTools: true });
    hasNote(view, '1 tool is dropped: spare.');
    assert.ok(Math.abs(view.runs.simulated.input - view.runs.changed.input - 3 * 420) < 120);
  });

  it('prices a loop as the run that asked once', () => {
    const same = { args: () => ({ order: 7 }), usage: NO_CACHED_COUNT };
    const { cost, runs } = whatIfOf(toolRun([300, 300, 300, 300], same).index(), { dropRepeats: true });
    const once = whatIfOf(toolRun([300], same).index(), {}).actual;
    assert.equal(runs.changed.calls, 2);
    assert.ok(Math.abs(cost / once - 1) < 0.03, `${cost} against ${once}`);
  });

  it('simulates a coding agent’s log, whose tools it cannot see', () => {
    const log = new ClaudeLog().prompt('Read them.');
    for (const page of [1, 2, 3]) log.tool('Read', { page }, prose(3000, `page${page}`));
    const index = indexOf(log.answer('Done.').text);
    const view = whatIfOf(index, { dropUnusedTools: true });
    assert.equal(view.simulated.toFixed(6), view.actual.toFixed(6));
    assert.equal(view.saving, 0);
    hasNote(view, 'does not show the tool schemas');
    assert.equal(
      Math.round(whatIfOf(index, { capResults: 1000 }).runs.changed.input / 1000),
      Math.round((view.runs.actual.input - 6 * 2000) / 1000),
    );
  });

  it('caches a document that several questions share, though it is in the same message', () => {
    const run = new ClaudeRun();
    for (const question of ['Who signed it?', 'When does it end, and why?', 'What does it cost?'])
      run.call({ system: [text('Read.')], messages: [said('user', `${prose(5000)}\n${question}`)], input: 5000 });
    const { cacheRead, cacheWrite } = run.whatIf({ cache: 'best' }).runs.changed;
    assert.deepEqual(
      [cacheRead, cacheWrite].map((tokens) => Math.round(tokens / 100)),
      [100, 50],
    );
  });

  it('offers all of a conversation’s tools throughout, where that is cheaper', () => {
    const tool = (name) => ({ name, description: prose(50), input_schema: {} });
    const steps = [1, 2, 3].map((count) => ({
      input: 3000 + 100 * count,
      tools: ['c', 'b', 'a'].slice(0, count).map(tool),
    }));
    const { runs } = new ClaudeRun().chat(...steps).whatIf({ cache: 'best' });
    assert.equal(runs.simulated.cacheRead, 0);
    assert.ok(runs.changed.cacheRead > 6000);
  });

  it('keeps the size of an answer, and of a file that only the bill knows, under another model', () => {
    const picture = {
      role: 'user',
      content: [{ type: 'image_url', image_url: { url: 'https://pictures.test/a.png' } }],
    };
    const response = chatAnswer({ model: 'gpt-4o', input: 800, output: 60 });
    const index = new WireLog().exchange({ request: { model: 'gpt-4o', messages: [picture] }, response }).index();
    const { input, output } = whatIfOf(index, { model: 'claude-haiku-4-5' }).runs.changed;
    assert.deepEqual([input, output], [800, 60]);
  });

  it('gives no cache to a model that has none, and no mark to a question that nothing follows', () => {
    const cached = toolRun([2000, 2000], { usage: { prompt_tokens_details: { cached_tokens: 1024 } } }).index();
    assert.equal(whatIfOf(cached, { model: 'gpt-3.5-turbo' }).runs.changed.cacheRead, 0);
    const request = { model: 'gpt-4o', messages: [user(prose(3000))] };
    const lone = new WireLog().exchange({ request, response: chatAnswer({ model: 'gpt-4o', input: 3000 }) }).index();
    assert.equal(whatIfOf(lone, { model: 'claude-sonnet-4-5' }).runs.changed.cacheWrite, 0);
  });

  it('follows a session as it grows', () => {
    const log = toolRun([500, 500]);
    const index = new SessionIndex(log.readBlob);
    const counts = log.events.map(
      (event) => (index.apply(event), whatIfOf(index, { capResults: 100 }).runs.changed.calls),
    );
    assert.deepEqual([...new Set(counts)], [0, 1, 2, 3]);
    assert.deepEqual(whatIfOf(index, { capResults: 100 }), whatIfOf(log.index(), { capResults: 100 }));
  });

  it('gives each finding the change that answers it, at the figure of that change', () => {
    const index = toolRun(Array(10).fill(1500), { usage: NO_CACHED_COUNT }).index();
    const { changes, saving } = ask(index, 'whatif.findings')['resent-results'];
    assert.deepEqual(changes, { capResults: 500 });
    assert.equal(saving, ask(index, 'whatif.price', changes).saving);
  });

  it('holds its sums for any run and any changes', async () => {
    const step = fc.record({
      growth: fc.integer({ min: 1, max: 3000 }),
      wait: fc.constantFrom(1, 200, 400, 4000),
      ttl: fc.constantFrom('', '5m', '1h'),
      padding: fc.constantFrom(0, 0, 25),
    });
    const changes = fc.record(
      {
        model: fc.constantFrom('gpt-5', 'gpt-5.6-sol', 'claude-haiku-4-5', 'gemini-2.5-pro'),
        cache: fc.constantFrom('best', 'none'),
        compactAt: fc.integer({ min: 1, max: 9000 }),
        capResults: fc.integer({ min: 1, max: 900 }),
        dropRepeats: fc.boolean(),
      },
      { requiredKeys: [] },
    );
    const property = fc.property(fc.array(step, { minLength: 1, maxLength: 6 }), changes, (steps, some) => {
      let input = 500;
      const index = new ClaudeRun()
        .chat(...steps.map(({ growth, ...rest }) => ({ ...rest, input: (input += growth) })))
        .index();
      const { runs, simulated, cost } = whatIfOf(index, some);
      assert.deepEqual([runs.simulated.input, runs.simulated.calls], [runs.actual.input, steps.length]);
      for (const { input: all, cacheRead, cacheWrite } of [runs.simulated, runs.changed])
        assert.ok(cacheRead >= 0 && cacheWrite >= 0 && cacheRead + cacheWrite <= all);
      assert.ok(cost > 0);
      if (some.cache === 'none') assert.equal(runs.changed.cacheRead + runs.changed.cacheWrite, 0);
      assert.equal(whatIfOf(index, { compactAt: 1e6 }).saving, 0);
      const best = whatIfOf(index, { cache: 'best' }).cost;
      assert.ok(best <= simulated + 1e-9 && best <= whatIfOf(index, { cache: 'none' }).cost + 1e-9);
    });
    await fc.assert(property, { seed: 7, numRuns: 150 });
  });
});
