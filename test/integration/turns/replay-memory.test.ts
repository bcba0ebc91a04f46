import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { historiesAt } from '../../../src/core/views/files/files.ts';
import { Memory } from '../../../src/runtime/store/memory.ts';
import { call, closeRigs, startRig, write } from '../../support/session-rig.ts';

const A = '/memories/a.md';
const B = '/memories/b.md';
const LOOK = [call('ls', { path: '/memories/' }), call('read_file', { file_path: A }), call('grep', { pattern: 'v' })];

const edit = (rig, path, content) => rig.act('files.edit', { changes: [{ path, content }] }, 'editor');
const stored = (memory) => Object.fromEntries(memory.files().map(({ path, content }) => [path, content]));

/** As the Files panel has them. */
function shown(rig) {
  const latest = [...historiesAt(rig.index()).values()].map((history) => history.at(-1));
  return Object.fromEntries(latest.flatMap(({ path, content }) => (content ? [[path, rig.text(content)]] : [])));
}

async function record(config = {}) {
  let whileAnswering;
  const script = async ({ prompt, step, tools }) => {
    if (tools.length === 0) return 'A summary.';
    await whileAnswering?.();
    whileAnswering = undefined;
    if (prompt === 'save' && step === 0) return { toolCalls: [write(B, 'v by the agent')] };
    if (prompt === 'ask' && step === 0) return { toolCalls: [call('glob', { pattern: '**' })] };
    return step === Number(prompt !== 'look') ? { toolCalls: LOOK } : 'Done.';
  };
  const live = await startRig({ script, config: { policy: { glob: 'ask' }, ...config } });
  let version = 0;
  const change = () => edit(live, A, `v${++version}`);
  const steps = {
    look: () => live.send('look'),
    save: () => live.send('save'),
    edit: change,
    remove: () => (A in stored(new Memory(live.store)) ? edit(live, A, null) : undefined),
    'edit with a file': () =>
      live.act('files.edit', { changes: [A, '/own.md'].map((path) => ({ path, content: `v${++version}` })) }),
    async 'edit at a gate'() {
      await live.send('ask');
      await change();
      await live.decide({ type: 'approve' });
    },
    'edit while it answers'() {
      whileAnswering = change;
      return live.send('look');
    },
    async 'edit from another session'() {
      new Memory(live.store).writeFile(A, `v${++version}`);
      await live.send('look');
    },
    rewind: () => live.settle('turn.rewind', { turn: live.events('turn.started').at(-1).turn, text: 'look' }),
  };
  return { live, steps };
}

async function check(names, config) {
  const { live, steps } = await record(config);
  for (const name of ['look', ...names]) await steps[name]();
  let recording = live.recording();
  for (const _ of ['the recording', 'its replay']) {
    const replay = await startRig({ replay: { recording } });
    await replay.session.idle();
    assert.deepEqual(
      replay.events('turn.ended').flatMap(({ failure }) => failure?.detail ?? []),
      [],
    );
    assert.deepEqual(shown(replay), shown(live));
    assert.deepEqual(stored(new Memory(replay.store, replay.sessionId)), stored(new Memory(live.store)));
    recording = replay.recording();
  }
  return recording;
}

describe('a replay of edits to memory', () => {
  afterEach(closeRigs);

  for (const names of [
    ['edit'],
    ['edit', 'look'],
    ['edit', 'look', 'remove'],
    ['save', 'edit with a file', 'look', 'edit with a file'],
    ['edit at a gate'],
    ['edit while it answers'],
    ['save', 'edit', 'rewind'],
  ]) {
    it(`ends with the same files after: ${names.join(', ')}`, () => check(names));
  }

  it('does so where memory is not loaded into the prompt', () =>
    check(['edit', 'look', 'edit'], { parts: { memory: false } }));

  it('shows the edit as a person’s, and not as something found', async () => {
    const { events } = await check(['edit', 'look']);
    const changes = events.filter(({ kind }) => kind === 'memory.changed');
    assert.deepEqual(
      changes.map(({ by, found }) => [by, found]),
      [['recording', undefined]],
    );
  });

  it('does so for any order of edits and turns', async () => {
    const names = Object.keys((await record()).steps);
    const orders = fc.array(fc.constantFrom(...names), { minLength: 2, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(orders, async (order) => {
        await check(order);
      }),
      { seed: 12, numRuns: 3, endOnFailure: true },
    );
  });
});
