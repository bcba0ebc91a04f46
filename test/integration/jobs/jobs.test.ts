import assert from 'node:assert/strict';
import { PROMPT, runFirstTurn, startSampleRig } from '../../support/sample-run.ts';
import { call, closeRigs, startRig } from '../../support/session-rig.ts';
import { ask, delegationLog } from '../../support/wire-log.ts';

const rowsOf = (index) => ask(index, 'jobs.rows').rows;
const rulingOf = ({ label, authorization: { state, by } }) => `${label}: ${state}${by ? ` by ${by}` : ''}`;
const rulings = (index) =>
  rowsOf(index)
    .filter((row) => row.authorization)
    .map(rulingOf);

describe('jobs', function () {
  this.timeout(120_000);
  afterEach(closeRigs);

  it("lists a turn's completions and leaves, with a subagent's under its own leaf, and who decided each", async () => {
    const rig = await startSampleRig();
    await runFirstTurn(rig);
    const rows = rowsOf(rig.index());
    const outline = rows.slice(1).map((row) => `${row.depth}${row.type === 'completion' ? '*' : ` ${row.label}`}`);
    const subagent = ['1 task', '2*', '3 ls', '2*', '3 write_file', '2*'];
    assert.deepEqual(outline.slice(0, 17), [
      '0*',
      '1 write_todos',
      '1 read_file',
      '0*',
      ...subagent,
      ...subagent,
      '0*',
    ]);
    assert.deepEqual(rulings(rig.index()).slice(-5), [
      'write_file: allowed by policy',
      'edit_file: edited by test',
      'generate_image: approved by test',
      'glob: denied by policy',
      'grep: rejected by test',
    ]);
    const rejected = rows.find((row) => row.label === 'grep');
    assert.equal(rejected.authorization.note, 'No need to search.');
    assert.equal(rejected.outcome, undefined);
    assert.equal(rows.find((row) => row.label === 'glob').outcome, undefined);
  });

  it('shows a leaf as waiting, finds it from its gate, and lets it lapse with its turn', async () => {
    const rig = await startSampleRig();
    await rig.send(PROMPT);
    assert.equal(rulings(rig.index()).at(-1), 'edit_file: waiting');
    const { position, total } = ask(rig.index(), 'jobs.rows', { selection: { seq: rig.waiting()[0].seq } });
    assert.equal(position, total - 1);
    await rig.settle('turn.cancel');
    assert.equal(rulings(rig.index()).at(-1), 'edit_file: lapsed');
  });

  it("shows a pause at the turn's limit as a job", async () => {
    const look = { toolCalls: [call('ls', { path: '/' })] };
    const rig = await startRig({ script: [look, 'Done.'], config: { limits: { stepsPerTurn: 1 } } });
    await rig.send('Look around.');
    assert.equal(rulings(rig.index()).at(-1), 'limit: waiting');
  });

  it('claims no ruling for a tool call that was only seen on the wire', () => {
    const index = delegationLog().index();
    assert.deepEqual(rulings(index), ['task: unrecorded', 'read_file: unrecorded']);
    for (const [at, { selection }] of rowsOf(index).entries()) {
      if (at > 0) assert.equal(ask(index, 'jobs.rows', { selection }).position, at);
    }
  });
});
