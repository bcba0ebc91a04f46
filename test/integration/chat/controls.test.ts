import assert from 'node:assert/strict';
import { controlsOf } from '../../../src/core/views/chat/controls.ts';
import { eventually } from '../../support/eventually.ts';
import { closeRigs, startRig } from '../../support/session-rig.ts';

const never = new Promise(() => {});
const controls = (rig) => controlsOf(rig.index());

/** Answers "refuse" with an error and "hang" with no end, the first time. */
function start(summary = () => 'A summary.') {
  const seen = new Set();
  return startRig({
    script({ prompt, tools }) {
      if (tools.length === 0) return summary();
      const isFirst = !seen.has(prompt);
      seen.add(prompt);
      if (isFirst && prompt === 'refuse') return { status: 400 };
      return isFirst && prompt === 'hang' ? { text: 'Words without end', hold: never } : 'Fine.';
    },
  });
}

async function converse(rig) {
  for (const text of ['one', 'two', 'three', 'four']) await rig.send(text);
}

async function hang(rig) {
  const before = rig.events().length;
  await rig.act('turn.send', { text: 'hang' });
  await rig.until('http.chunks', ({ seq }) => seq > before);
}

const ENDINGS = {
  stopped: (rig) => hang(rig).then(() => rig.settle('turn.cancel')),
  cut: (rig) => hang(rig).then(() => rig.reload()),
  failed: (rig) => rig.send('refuse'),
};

const edit = (path) => (rig) => rig.settle('files.edit', { changes: [{ path, content: 'mine' }] });

const AFTERWARDS = [
  ['a change of model', true, (rig) => rig.settle('session.configure', { config: { model: 'other' } })],
  ['an edit of memory', true, edit('/memories/likes.md')],
  ['an edit of a file', false, edit('/mine.md')],
  ['a new picture', false, (rig) => rig.settle('assets.edit', { path: '/a.png', base64: 'AAAA' })],
  ['a compaction', false, (rig) => rig.settle('session.compact')],
] as const;

/** What is offered is what the session then does. */
async function checkResume(rig, expected) {
  const { canResume, whyNotResume } = controls(rig);
  assert.equal(canResume, expected);
  if (!canResume) return assert.rejects(rig.act('turn.resume'), { code: 'conflict', message: whyNotResume });
  await rig.settle('turn.resume');
  assert.equal(rig.outcomes().at(-1), 'done');
  assert.equal(controls(rig).canResume, false);
}

describe('what a chat offers', () => {
  afterEach(closeRigs);

  for (const [ending, end] of Object.entries(ENDINGS)) {
    for (const [change, expected, make] of AFTERWARDS) {
      it(`${expected ? 'offers' : 'withholds'} Resume for a ${ending} turn after ${change}`, async () => {
        const rig = await start();
        if (change === 'a compaction') await converse(rig);
        await end(rig);
        assert.equal(controls(rig).canResume, true);
        await make(rig);
        await checkResume(rig, expected);
      });
    }

    it(`withholds Resume in a replay whose recorded turn was ${ending}`, async () => {
      const live = await start();
      await end(live);
      const rig = await startRig({ replay: { recording: live.recording() } });
      await rig.session.idle();
      await checkResume(rig, false);
    });
  }

  it('minds only the edits on the current branch', async () => {
    const rig = await start();
    await rig.send('refuse');
    await rig.settle('turn.rewind', { turn: rig.events('turn.started')[0].turn, text: 'other' });
    await edit('/mine.md')(rig);
    await rig.settle('branch.select', { branch: 'b0' });
    await checkResume(rig, true);
  });

  it('shows a slow compaction until it is stopped, and then the turn can still go on', async () => {
    const rig = await start(() => ({ text: 'A slow summary', hold: never }));
    await converse(rig);
    await rig.send('refuse');
    const stopped = assert.rejects(rig.act('session.compact'), /Nothing was compacted\. It was stopped/);
    await eventually(() => assert.deepEqual(controls(rig), { isCompacting: true, canResume: false }));
    await rig.settle('turn.cancel');
    await stopped;
    assert.deepEqual([controls(rig).isCompacting, rig.events('context.compacted')], [false, []]);
    await checkResume(rig, true);
  });
});
