import assert from 'node:assert/strict';
import { countTokens } from '../../../src/core/accounting/tokens/count.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { byPrompt, read, skillText } from '../../support/agent-scripts.ts';
import { closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';
import { ask } from '../../support/wire-log.ts';

const pathOf = (name) => `/skills/${name}/SKILL.md`;
const statusesOf = ({ skills }) => skills.map(({ name, status }) => `${name} ${status}`);

/** Its whole file, less its two lines in the prompt. */
function savingOf(name) {
  const lines = `- **${name}**: Use it for ${name}.\n  → Read \`${pathOf(name)}\` for full instructions`;
  return countTokens(skillText(name)) - countTokens(lines);
}

async function startWithSkills(steps, config = {}) {
  const rig = await startRig({ script: byPrompt(steps), config });
  await rig.act('files.edit', {
    changes: ['alpha', 'beta'].map((name) => ({ path: pathOf(name), content: skillText(name) })),
  });
  return rig;
}

describe('skills', () => {
  afterEach(closeRigs);
  const [alpha, beta] = [savingOf('alpha'), savingOf('beta')];

  it('saves each unread skill in each call, until it is read and again after a compaction or a rewind', async () => {
    const rig = await startWithSkills({ Go: [[read(pathOf('alpha')), read(pathOf('missing'))]] });
    await rig.send('Go');
    const index = rig.index();
    const view = ask(index, 'skills.view');
    assert.deepEqual(statusesOf(view), ['alpha read', 'beta loaded']);
    assert.deepEqual([view.call.savedTokens, view.session], [beta, { calls: 2, savedTokens: alpha + 2 * beta }]);
    const { selection } = view.skills[0].reads[0];
    const rows = ask(index, 'timeline.rows', { selection });
    assert.equal(rows.rows[rows.position].kind, 'skill');
    const before = ask(index, 'skills.view', { selection: { seq: index.calls[0].seq } });
    assert.deepEqual([statusesOf(before), before.call.savedTokens], [['alpha loaded', 'beta loaded'], alpha + beta]);

    await rig.settle('session.compact');
    await rig.send('More');
    const compacted = ask(rig.index(), 'skills.view');
    assert.deepEqual([compacted.skills[0].outOfContext, compacted.call.savedTokens], [true, alpha + beta]);

    await rig.settle('turn.rewind', { turn: rig.events('turn.started')[0].turn, text: 'Other' });
    const rewound = ask(rig.index(), 'skills.view');
    assert.deepEqual([statusesOf(rewound), rewound.session.calls], [['alpha loaded', 'beta loaded'], 1]);
  });

  it("keeps a subagent's read out of its parent's context", async () => {
    const rig = await startWithSkills({ Go: [[delegate('Sub')]], Sub: [[read(pathOf('beta'))]] });
    await rig.send('Go');
    const { skills, call } = ask(rig.index(), 'skills.view');
    assert.deepEqual([skills[1].reads[0].lane, skills[1].outOfContext], ['general-purpose', true]);
    assert.equal(call.savedTokens, alpha + beta);
  });

  it('loads a new skill from the next turn, and names a malformed one with its cause', async () => {
    const rig = await startWithSkills({
      Go: [[write(pathOf('new'), skillText('new')), write(pathOf('bad'), 'No front.')]],
    });
    await rig.send('Go');
    const view = ask(rig.index(), 'skills.view');
    assert.deepEqual(statusesOf(view), ['alpha loaded', 'bad malformed', 'beta loaded', 'new unlisted']);
    assert.match(view.skills[1].problems[0], /does not start with a line of ---/);
    await rig.send('More');
    assert.equal(statusesOf(ask(rig.index(), 'skills.view'))[3], 'new loaded');
  });

  it('reads the same from the wire alone, but claims no saving that it cannot know', async () => {
    const rig = await startWithSkills({ Go: [[read(pathOf('alpha'))]] });
    await rig.send('Go');
    const events = rig
      .events()
      .filter(({ kind }) => kind.startsWith('http.'))
      .map((event, at) => ({ ...event, lane: undefined, turn: undefined, seq: at + 1 }));
    const view = ask(SessionIndex.of({ events, readBlob: rig.index().readBlob }), 'skills.view');
    assert.deepEqual(
      [view.state, statusesOf(view), view.session.savedTokens],
      ['wire', ['alpha read', 'beta loaded'], null],
    );
  });

  it('loads none while the part is off', async () => {
    const rig = await startWithSkills({}, { parts: { skills: false } });
    await rig.send('Go');
    const view = ask(rig.index(), 'skills.view');
    assert.deepEqual([view.state, view.call, view.session.calls], ['off', undefined, 0]);
  });
});
