import assert from 'node:assert/strict';
import { turnOf } from '../../../src/core/session/wire-turns.ts';
import { asks, result, Wire } from '../../support/conversations.ts';
import { assistant, user } from '../../support/wire-sessions.ts';

/** The numbers of each turn's calls. */
function turnsOf(wire: Wire) {
  const index = wire.index();
  const turns = Map.groupBy(index.calls, (call) => turnOf(index, call));
  return [...turns.values()].map((calls) => calls.map(({ number }) => number));
}

describe('turns from the wire alone', () => {
  const [prompt, look] = [user('Is it open?'), asks(['a', 'look'])];

  it('opens one for each prompt, and none for results, reminders or retries', () => {
    const first = [prompt, look, result('a', 'Yes'), user('Remember to be brief.')];
    const second = [...first, assistant('It is.'), prompt];
    const wire = new Wire().chat([prompt], look).chat(first, 'It is.');
    assert.deepEqual(turnsOf(wire.chat(second, '', { status: 429 }).chat(second)), [
      [1, 2],
      [3, 4],
    ]);
  });

  it('gives a subagent its own', () => {
    const task = asks(['t', 'task', { description: 'Count the birds' }]);
    const wire = new Wire().chat([prompt], task).chat([user('Count the birds')], 'Nine');
    assert.deepEqual(turnsOf(wire.chat([prompt, task, result('t', 'Nine')])), [[1, 3], [2]]);
  });
});
