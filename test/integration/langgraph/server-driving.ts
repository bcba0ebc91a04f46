import assert from 'node:assert/strict';
import { decodeRecording } from '../../../src/core/log/recording.ts';
import { encodeRecording } from '../../../src/export/recording.ts';
import { eventually } from '../../support/eventually.ts';
import { fileText, SLOW, type ServerRig } from '../../support/server-rig.ts';

function assertExportOpens({ events, readBlob }) {
  assert.deepEqual(decodeRecording(encodeRecording({ title: '', events, readBlob })).events, events);
}

export function testDriving(rig: ServerRig): void {
  it('sends each paused subagent its own decision', async () => {
    const session = await rig.attach('research');
    await session.act('turn.send', { text: 'Delegate' });
    const gates = await session.gates(2);
    const [left, right] = ['/left.md', '/right.md'].map((path) =>
      gates.find(({ gate }) => gate.args.file_path === path),
    );
    assert.equal(left.laneName, 'general-purpose');
    await assert.rejects(session.decide(left, { type: 'approve', forSession: true }), /server decides/);
    await session.decide(left, { type: 'edit', args: { ...left.gate.args, new_string: 'third' } });
    assert.equal((await session.gates(1))[0].gateId, right.gateId);
    await session.decide(right, { type: 'reject', reason: 'Leave it.' });
    await session.ended();
    const index = session.index();
    assert.deepEqual([fileText(index, '/left.md'), fileText(index, '/right.md')], ['A third draft.', 'A first draft.']);
    const edits = (await session.entries()).filter(({ name }) => name === 'edit_file');
    assert.deepEqual(edits.map(({ state }) => state).toSorted(), ['ok', 'rejected']);
    assert.match((await session.said()).at(-1), /Leave it/);
    rig.assertBillMatches(index);
    assertExportOpens(index);
  });

  it('shows a plain interrupt and the state as data, and takes any JSON as the answer', async () => {
    const session = await rig.attach('motto');
    for (const [text, verdict] of [
      ['false', false],
      ['{"stars": 4}', { stars: 4 }],
      ['why not', 'why not'],
    ]) {
      await session.act('turn.send', { text: 'Motto' });
      const [waiting] = await session.gates();
      assert.equal(waiting.gate.value.question, 'Publish this?');
      await assert.rejects(session.decide(waiting, { type: 'approve' }), /takes an answer/);
      await session.decide(waiting, { type: 'answer', text });
      await session.ended();
      assert.deepEqual((await session.entries()).findLast(({ kind }) => kind === 'state').values.verdict, verdict);
      assert.ok((await session.said()).includes(`The verdict was ${JSON.stringify(verdict)}`));
    }
    rig.assertBillMatches(session.index());
    assertExportOpens(session.index());
    const { agents, picture } = await rig.client.query('graph.view', { sessionId: session.sessionId });
    assert.deepEqual(
      agents.map(({ name, runs }) => [name, runs]),
      [
        ['main', 3],
        ['writing', 3],
      ],
    );
    assert.equal(picture.boxes.find(({ id }) => id === 'review').nodes[0].runs, 3);
  });

  it('runs a graph that has no messages, through a breakpoint and a failure', async () => {
    const session = await rig.attach('counter');
    await session.act('turn.send', { text: '{"count": 20}' });
    const [waiting] = await session.gates();
    assert.deepEqual(waiting.gate.before, ['increase']);
    await session.decide(waiting, { type: 'approve' });
    await session.ended();
    assert.deepEqual((await session.entries()).findLast(({ kind }) => kind === 'state').values, { count: 41 });
    assert.match((await session.ask('{"count": -1}', 'failed')).turn.failure.message, /count is negative/);
    assertExportOpens(session.index());
  });

  it('puts a prompt into the one text field of a graph that has no messages, and says so first', async () => {
    const session = await rig.attach('shout');
    assert.match((await session.entries())[0].message, /takes no messages, so what you type becomes its “topic”/);
    await session.ask('tides');
    assert.deepEqual((await session.entries()).at(-1).values, { topic: 'tides', loud: 'TIDES' });
    await session.ask('{"topic": "moon", "tone": 1}');
    assert.match((await session.entries()).findLast(({ kind }) => kind === 'note').message, /no field “tone”/);
    assertExportOpens(session.index());
  });

  it('runs nothing where the prompt has no place, and says what the graph takes', async () => {
    const session = await rig.attach('pair');
    const { turn } = await session.ask('tides', 'failed');
    assert.match(turn.failure.message, /nothing was run.*\{"topic": "…", "loud": "…"\}/);
    assert.ok(!session.index().events.some(({ kind }) => kind === 'thread.opened'));
    await assert.rejects(session.act('turn.resume'), /would fail again/);
    await session.ask('{"topic": "tides"}');
    assert.equal((await session.entries()).at(-1).values.loud, 'TIDES');
  });

  it('says that a prompt was dropped, where the server does not say what the graph takes', async () => {
    const session = await rig.attach('counter');
    await session.act('turn.send', { text: 'Twenty' });
    await session.gates();
    assert.match((await session.entries()).find(({ kind }) => kind === 'note').message, /did not get your prompt/);
  });

  it('rewinds to any turn, and goes on from the branch that is selected', async () => {
    const session = await rig.attach('research');
    await session.ask('One');
    await session.ask('Two');
    const [one, two] = session.index().turns.keys();
    const answerTo = async (name, params) => {
      await session.act(name, params);
      await session.ended();
      return (await session.said()).at(-1);
    };
    assert.equal(await answerTo('turn.rewind', { turn: two, text: 'Deux' }), 'You said: One, Deux');
    assert.equal(await answerTo('turn.rewind', { turn: one, text: 'Uno' }), 'You said: Uno');
    await session.act('branch.select', { branch: 'b0' });
    assert.equal(await answerTo('turn.send', { text: 'Three' }), 'You said: One, Two, Three');
  });

  it('carries edits to files and memory to the agent', async () => {
    const session = await rig.attach('research');
    const changes = [
      { path: '/mine.md', content: 'By hand.', baseHash: null },
      { path: '/memories/me.md', content: 'Call me Sam.' },
    ];
    await session.act('files.edit', { changes });
    await session.ask('Read /mine.md');
    assert.match((await session.said()).at(-1), /By hand/);
    assert.match(rig.billed()[0].view.system, /Call me Sam/);
    await assert.rejects(session.act('files.edit', { changes }), /was created since you read it/);
  });

  it('cancels the run on the server, keeps what was streamed, and resumes', async () => {
    const session = await rig.attach('research');
    await session.act('turn.send', { text: 'Slowly' });
    await eventually(async () => assert.deepEqual(await session.said(), ['Slowly', 'One']));
    await session.act('turn.cancel');
    assert.deepEqual(
      (await rig.sdk.runs.list(session.thread())).map(({ status }) => status),
      ['interrupted'],
    );
    rig.held.resolve();
    await session.act('turn.resume');
    await session.ended();
    assert.deepEqual(await session.said(), ['Slowly', 'One', SLOW]);
  });
}
