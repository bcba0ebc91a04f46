import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { ask, PRICES, schema, Wire } from '../../support/conversations.ts';
import { assistant, system, total, user, words } from '../../support/wire-sessions.ts';

const opening = [system(words(2000)), user('Name a tree')];
const grown = [...opening, assistant('Oak'), user('And another')];

describe('the lifetime cost of rows', () => {
  it('adds up each send at the rate that its call paid, and leaves refused attempts out', () => {
    const wire = new Wire().chat(opening, 'Oak').chat(grown, '', { status: 429 }).chat(grown, 'Elm', { cached: 'all' });
    const [row] = ask(wire.index(), 'lifetime.rows').rows;
    assert.deepEqual(
      [row.label, row.sent, row.firstCall, row.lastCall, row.cached],
      ['instructions', 2, 1, 3, row.sizeTokens],
    );
    assert.ok(Math.abs(row.usd - (row.sizeTokens * 2.2) / 1e6) < 1e-12);
  });

  it('has tokens and no money where the price is unknown, and a lower bound where one is', () => {
    const wire = new Wire().chat(opening, 'Oak', { model: 'home-made' });
    assert.equal(ask(wire.index(), 'lifetime.rows').rows[0].usd, null);
    const index = wire.chat(grown).index();
    const [row] = ask(index, 'lifetime.rows').rows;
    assert.ok(row.partial && row.usd > 0);
    assert.equal(ask(index, 'lifetime.treemap', { width: 400, height: 200 }).measure, 'tokens');
  });

  it('sorts by any column, and finds the selected row', () => {
    const index = new Wire().chat(opening, 'Oak').chat(grown).index();
    const { rows } = ask(index, 'lifetime.rows', { sort: 'label', descending: false });
    assert.deepEqual(
      rows.map(({ label }) => label),
      ['assistant', 'framing', 'instructions', 'user', 'user'],
    );
    assert.equal(ask(index, 'lifetime.rows', { selection: rows[2].selection }).position, 0);
  });

  it('is the same folded live as from disk, sums to the bill, and tiles the treemap in proportion', async () => {
    const turn = fc.record({ size: fc.nat(300), input: fc.integer({ min: 1, max: 5000 }), cached: fc.nat(5000) });
    const property = fc.property(fc.array(turn, { minLength: 1, maxLength: 6 }), (turns) => {
      const wire = new Wire();
      const messages = [];
      for (const { size, ...bill } of turns) {
        messages.push(user(`Read${words(size)}`));
        wire.chat(messages, 'Noted.', bill);
        messages.push(assistant('Noted.'));
      }
      const live = new SessionIndex(wire.log.readBlob, PRICES);
      for (const event of wire.log.events) {
        live.apply(event);
        ask(live, 'lifetime.totals');
      }
      assert.deepEqual(ask(live, 'lifetime.rows'), ask(wire.index(), 'lifetime.rows'));
      const { input, outputUsd } = ask(live, 'lifetime.totals');
      assert.equal(input.tokens, total(turns, 'input'));
      assert.ok(Math.abs(outputUsd - turns.length * 1e-4) < 1e-9);

      const { tiles } = ask(live, 'lifetime.treemap', { width: 600, height: 400 });
      const areas = tiles.map(({ width, height, usd }) => ({ area: width * height, share: usd / input.usd }));
      assert.equal(total(areas, 'area'), 600 * 400);
      for (const { area, share } of areas) assert.ok(Math.abs(area / 240_000 - share) < 0.01);
    });
    await fc.assert(property, { seed: 5, numRuns: 40 });
  });
});

describe('the versions of a row', () => {
  const headOf = (wire) =>
    ask(wire.index(), 'lifetime.rows')
      .rows.filter(({ band }) => band === 'instructions' || band === 'tools')
      .map(({ label, versions, sent }) => `${label}: ${versions} in ${sent}`)
      .sort();

  /** One conversation, with a call for each system prompt and its tools. */
  function talk(...heads) {
    const wire = new Wire();
    const messages = [];
    for (const [at, [prompt, ...tools]] of heads.entries()) {
      const answer = `This is answer number ${at}, and it is long enough to be told from others.`;
      messages.push(user(`Question ${at}`));
      wire.chat([system(prompt), ...messages], answer, { tools });
      messages.push(assistant(answer));
    }
    return wire;
  }

  it('are one across conversations where only times, dates and ids differ', () => {
    const wire = new Wire();
    const stamps = ['Friday 31 July, 11:59 PM', 'Saturday 01 August, 12:00 AM', 'Saturday 01 August, 1:05 AM'];
    for (const [at, stamp] of stamps.entries())
      wire.chat([
        system(`It is ${stamp}.${words(300)} Request ${'a9f3c 77b01 c0de5'.split(' ')[at]}.`),
        user(`Item ${at}`),
      ]);
    assert.deepEqual(headOf(wire), ['instructions: 3 in 3']);
  });

  it('are one where a prompt or a schema is reworded within a conversation, and any of them finds that row', () => {
    const heads = ['oak', 'elm', 'ash'].map((tree) => [
      `${words(300)} Notes: ${tree}`,
      schema('look', `Finds ${tree}`),
    ]);
    const wire = talk(...heads);
    assert.deepEqual(headOf(wire), ['instructions: 3 in 3', 'look: 3 in 3']);
    const index = wire.index();
    const [{ seq }] = index.calls;
    const [{ key }] = ask(index, 'context.call', { seq }).groups[0].rows;
    assert.equal(ask(index, 'lifetime.rows', { selection: { seq, row: key } }).position, 0);
  });

  it("are not another agent's prompt, though the two share most of their words", () => {
    const agent = (name) => [`${words(300)} You are ${name}.`, schema(name)];
    assert.deepEqual(
      headOf(talk(agent('triage'), agent('billing'))).filter((row) => row.startsWith('instructions')),
      ['instructions: 1 in 1', 'instructions: 1 in 1'],
    );
    const wire = new Wire();
    for (const worker of [1, 2]) wire.chat([system(`You are worker ${worker}.${words(300)}`), user(`Item ${worker}`)]);
    assert.deepEqual(headOf(wire), ['instructions: 1 in 1', 'instructions: 1 in 1']);
  });
});
