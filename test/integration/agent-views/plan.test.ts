import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { compareTodos } from '../../../src/core/views/plan/todos.ts';
import { byPrompt, plan, todos } from '../../support/agent-scripts.ts';
import { closeRigs, startRig } from '../../support/session-rig.ts';
import { ask, asks, chatAnswer, chatRequest, user, WireLog } from '../../support/wire-log.ts';

const changesOf = (view) => view.writes.map(({ changes }) => changes.map(({ kind, content }) => `${kind} ${content}`));

describe('the plan', () => {
  afterEach(closeRigs);

  it('says what each write did, and follows the selection and a rewind', async () => {
    const rig = await startRig({
      script: byPrompt({
        One: [[plan('>a', ' b', ' c')], [plan('xa', '>b', ' d')]],
        Two: [[plan('>a', ' b', ' d')]],
      }),
    });
    await rig.send('One');
    await rig.send('Two');
    const view = ask(rig.index(), 'plan.view');
    assert.deepEqual(changesOf(view), [
      ['added a', 'started a', 'added b', 'added c'],
      ['finished a', 'started b', 'added d', 'dropped c'],
      ['reopened a', 'paused b'],
    ]);
    const [, second, third] = view.writes;
    const earlier = ask(rig.index(), 'plan.view', { selection: second.selection });
    assert.deepEqual([earlier.shown.number, earlier.shown.dropped], [2, todos(' c').todos]);
    assert.equal(ask(rig.index(), 'plan.view', { selection: { seq: 1 } }).shown, undefined);

    await rig.settle('turn.rewind', { turn: rig.events('turn.started')[1].turn, text: 'Other' });
    assert.deepEqual(ask(rig.index(), 'plan.current'), todos('xa', '>b', ' d'));
    const old = ask(rig.index(), 'plan.view', { selection: third.selection });
    assert.deepEqual([old.shown.number, old.moment.otherBranch], [3, 'b0']);
  });

  it('takes a write as it ran: edited at a gate, and not at all while it waits or once it is rejected', async () => {
    const script = byPrompt({ Go: [[plan(' a')], [plan(' b')]] });
    const rig = await startRig({ script, config: { policy: { write_todos: 'ask' } } });
    await rig.send('Go');
    assert.deepEqual(ask(rig.index(), 'plan.current'), todos());
    await rig.decide({ type: 'edit', args: todos(' mine') });
    await rig.decide({ type: 'reject' });
    assert.deepEqual(ask(rig.index(), 'plan.current'), todos(' mine'));
  });

  for (const [name, args] of Object.entries({
    TodoWrite: { todos: [{ content: 'a', status: 'in_progress', activeForm: 'Doing a' }] },
    update_plan: { plan: [{ step: 'a', status: 'in_progress' }] },
    write_todos: { todos: [{ description: 'a', status: 'in_progress' }, { description: 'b', status: 'cancelled' }, 7] },
  })) {
    it(`reads ${name} from the wire alone, passing over a write that failed`, () => {
      const first = asks(['1', name, args]);
      const second = asks(['2', name, todos('xz')], ['3', name, { todos: 'not a list' }]);
      const result = (id, content) => ({ role: 'tool', tool_call_id: id, content });
      const history = [user('Go'), first, result('1', 'Updated')];
      const log = new WireLog()
        .exchange({ request: chatRequest([user('Go')]), response: chatAnswer({ message: first }) })
        .exchange({ request: chatRequest(history), response: chatAnswer({ message: second }) })
        .exchange({ request: chatRequest([...history, second, result('2', 'Error: no'), result('3', 'Hm')]) });
      assert.deepEqual(ask(log.index(), 'plan.current'), todos('>a'));
      assert.equal(ask(log.index(), 'plan.view').state, 'wire');
    });
  }

  it('accounts for every item, also where several have one text', async () => {
    const list = fc.array(
      fc.tuple(fc.constantFrom(' ', '>', 'x'), fc.constantFrom('a', 'b', 'c')).map((p) => p.join('')),
    );
    const property = fc.property(list, list, (before, after) => {
      const { items, dropped } = compareTodos(todos(...before).todos, todos(...after).todos);
      const added = items.filter(({ changes }) => changes.includes('added'));
      assert.equal(before.length + added.length - dropped.length, after.length);
    });
    await fc.assert(property, { seed: 3 });
  });
});
