import assert from 'node:assert/strict';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { strikeOptions } from '../../../src/core/share/options.ts';
import { strikeLog } from '../../../src/core/share/strike.ts';
import { ask, asks, result, Wire } from '../../support/conversations.ts';
import { assistant, user } from '../../support/wire-sessions.ts';

describe('how the context grew', () => {
  it('leaves subagents out, and says nothing of a session with no call', () => {
    const description = 'Count the lighthouses on the north coast';
    const asked = asks(['a', 'task', { description, subagent_type: 'counter' }]);
    const wire = new Wire();
    assert.equal(ask(wire.index(), 'overview.growth'), null);
    wire.chat([user('Hello')], asked, { input: 100 });
    wire.chat([user(description)], 'Eleven.', { input: 9000 });
    wire.chat([user('Hello'), asked, result('a', 'Eleven.')], 'Eleven.', { input: 200 });
    const { bars, largest, window } = ask(wire.index(), 'overview.growth');
    assert.deepEqual([bars.map(({ number }) => number), largest.tokens, window], [[1, 3], 200, 100_000]);
  });

  it('sets no estimate of a failed call beside a billed count, and says that the call failed', () => {
    const wire = new Wire().chat([user('Hello')], 'Hi.', { input: 600 });
    const index = wire.chat([user('Hello'), assistant('Hi.'), user('More')], '', { status: 500 }).index();
    assert.deepEqual(
      ask(index, 'overview.growth').bars.map(({ number }) => number),
      [1],
    );
    assert.deepEqual(ask(index, 'overview.remarks'), ['1 of 2 calls failed.']);
  });

  it('knows that a copy with no content has no text to have forgotten', () => {
    const index = new Wire().chat([user('The door code is 4471.')]).index();
    const { log } = strikeLog(index, 'Run', strikeOptions.parse({ noContent: true }));
    const hasText = (each) => ask(each, 'overview.growth').hasText;
    assert.deepEqual([hasText(index), hasText(SessionIndex.of(log))], [true, false]);
  });

  it('spans a long session in few bars, and keeps its first, largest and last call, and a sharp drop', () => {
    const wire = new Wire();
    const history = [user('Begin.')];
    for (let call = 1; call <= 330; call++) {
      wire.chat([...history], 'Yes.', { input: call === 200 ? 50_000 : call === 101 ? 100 : call * 20 });
      history.push(assistant('Yes.'), user(`Step ${call}.`));
    }
    const { bars, largest, calls } = ask(wire.index(), 'overview.growth');
    assert.deepEqual([calls, bars[0].number, largest.number, bars.at(-1).number], [330, 1, 200, 330]);
    assert.ok(bars.length <= 104 && bars.some(({ number }) => number === 101), `${bars.length}`);
  });
});
