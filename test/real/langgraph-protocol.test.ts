// Python's dev server on the scripted model, which can be made to delegate, stall and refuse as a small one cannot.
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callViewOf } from '../../src/core/views/context/queries.ts';
import { startDevServer } from '../../src/runtime/langgraph/dev-server.ts';
import { checkStockCompaction } from '../support/compactions.ts';
import { statusWhen } from '../support/daemon-rig.ts';
import { eventually } from '../support/eventually.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';
import { startRelay } from '../support/relay.ts';
import { fileText, SLOW, useServerRig } from '../support/server-rig.ts';
import { installPythonProject } from './langgraph/project.ts';

const callsOf = (index) =>
  index.calls.map(({ lane, exchange }) => `${index.lanes.get(lane).name} ${index.events[exchange.seq - 1].node}`);
const lastOf = async (session, wanted) => (await session.entries()).findLast(({ kind }) => kind === wanted);

describe('Python’s langgraph dev, on the scripted model', () => {
  const rig = useServerRig(installPythonProject);

  for (const way of ['rebuilt', 'on the wire']) {
    const attach = (graph) => rig.attach(graph, way === 'rebuilt' ? {} : { folder: rig.folder });

    it(`answers an interrupt after a subgraph, with calls ${way}`, async () => {
      const session = await attach('motto');
      await session.act('turn.send', { text: 'Motto' });
      const [waiting] = await session.gates();
      assert.deepEqual(waiting.gate.value, { question: 'Publish this?', draft: 'You said: Motto' });
      await session.decide(waiting, { type: 'answer', text: '{"stars": 4}' });
      await session.ended();
      assert.deepEqual(await session.said(), ['Motto', 'You said: Motto', "The verdict was {'stars': 4}"]);
      assert.deepEqual((await lastOf(session, 'state')).values.verdict, { stars: 4 });
      const index = session.index();
      assert.deepEqual(callsOf(index), ['writing write']);
      assert.equal(Boolean(callViewOf(index, index.calls[0], 100).rebuilt), way === 'rebuilt');
      rig.assertBillMatches(index);
      const { agents, picture } = await rig.client.query('graph.view', { sessionId: session.sessionId });
      assert.deepEqual(
        agents.map(({ name, runs }) => `${name} ${runs}`),
        ['main 1', 'writing 1'],
      );
      assert.equal(picture.boxes.find(({ id }) => id === 'review').nodes[0].runs, 1);
    });

    it(`sees a stock compaction, with calls ${way}`, async () => {
      const purposes = await checkStockCompaction(rig, way === 'rebuilt' ? {} : { folder: rig.folder });
      // Python's server does not stream the summarizer's call.
      assert.equal(purposes.filter((purpose) => purpose === 'summary').length, way === 'rebuilt' ? 0 : 1);
    });

    it(`sends each paused subagent of stock deepagents its own decision, with calls ${way}`, async () => {
      const session = await attach('research');
      await session.act('turn.send', { text: 'Delegate' });
      const gates = await session.gates(2);
      const [left, right] = ['/left.md', '/right.md'].map((path) =>
        gates.find(({ gate }) => gate.args.file_path === path),
      );
      assert.equal(left.laneName, 'general-purpose');
      await session.decide(left, { type: 'edit', args: { ...left.gate.args, new_string: 'third' } });
      assert.equal((await session.gates(1))[0].gateId, right.gateId);
      await session.decide(right, { type: 'reject', reason: 'Leave it.' });
      await session.ended();
      const index = session.index();
      assert.equal(fileText(index, '/left.md'), 'A third draft.');
      assert.equal(fileText(index, '/right.md'), 'A first draft.');
      const edits = (await session.entries()).filter(({ name }) => name === 'edit_file');
      assert.deepEqual(edits.map(({ state }) => state).toSorted(), ['ok', 'rejected']);
      assert.equal(await lastOf(session, 'state'), undefined);
      rig.assertBillMatches(index);
    });

    it(`gives the prompt to a graph that takes no messages, with calls ${way}`, async () => {
      const session = await attach('joke');
      await session.ask('{"topic": "tides"}');
      assert.deepEqual((await lastOf(session, 'state')).values, {
        topic: 'tides',
        joke: 'You said: Tell a joke about tides',
      });
      rig.assertBillMatches(session.index());
      assert.match((await session.ask('tides', 'failed')).turn.failure.message, /takes no messages/);
    });
  }

  it('goes through a breakpoint, and names a node’s exception and a refused call', async () => {
    const session = await rig.attach('counter');
    await session.act('turn.send', { text: '{"count": 20}' });
    const [waiting] = await session.gates();
    assert.deepEqual(waiting.gate.before, ['increase']);
    await session.decide(waiting, { type: 'approve' });
    await session.ended();
    assert.deepEqual((await lastOf(session, 'state')).values, { count: 41 });
    assert.match((await session.ask('{"count": -1}', 'failed')).turn.failure.message, /count is negative/);

    const refused = await rig.attach('motto', { folder: rig.folder });
    assert.match((await refused.ask('Refuse', 'failed')).turn.failure.message, /Incorrect key/);
    assert.deepEqual(
      [callsOf(refused.index()), refused.index().calls[0].exchange.http?.status],
      [['writing write'], 401],
    );
  });

  it('rewinds, and carries an edited file to the agent', async () => {
    const session = await rig.attach('research');
    await session.ask('One');
    await session.ask('Two');
    await session.act('turn.rewind', { turn: [...session.index().turns.keys()][1], text: 'Deux' });
    await session.ended();
    assert.equal((await session.said()).at(-1), 'You said: One, Deux');
    await session.act('files.edit', { changes: [{ path: '/mine.md', content: 'By hand.' }] });
    await session.ask('Read /mine.md');
    assert.match((await session.said()).at(-1), /By hand/);
  });

  it('stops a run in mid-stream, and resumes', async () => {
    const session = await rig.attach('research');
    await session.act('turn.send', { text: 'Slowly' });
    await eventually(async () => assert.deepEqual(await session.said(), ['Slowly', 'One']));
    await session.act('turn.cancel');
    assert.equal((await rig.sdk.runs.list(session.thread()))[0].status, 'interrupted');
    rig.held.resolve();
    await session.act('turn.resume');
    await session.ended();
    assert.deepEqual(await session.said(), ['Slowly', 'One', SLOW]);
  });

  it('loads a thread’s earlier turns, and answers the approval that it waits at', async () => {
    const first = await rig.attach('research');
    await first.ask('Write /a.md');
    await first.act('turn.send', { text: 'Revise /b.md' });
    await first.gates();
    const second = await rig.attach('research', { thread: first.thread() });
    const outline = async (session) =>
      (await session.entries()).map(({ kind, text, name, state }) => [kind, text ?? name, state]);
    assert.deepEqual(await outline(second), await outline(first));
    rig.assertBillMatches(second.index());
    await second.decide((await second.gates())[0], { type: 'approve' });
    await second.ended();
    assert.equal(fileText(second.index(), '/b.md'), 'A second draft.');
  });

  it('loses and repeats nothing when its streams are cut', async () => {
    rig.relay = await startRelay(rig.dev.url);
    rig.relay.streamBytes = 6000;
    const session = await rig.attach('research', { url: rig.relay.url });
    await session.ask('Write /a.md');
    assert.ok(rig.relay.cuts > 0);
    assert.deepEqual(callsOf(session.index()), ['main model', 'main model']);
    rig.assertBillMatches(session.index());
  });

  it('joins a run that another client started', async () => {
    const { thread_id: thread } = await rig.sdk.threads.create();
    await rig.sdk.runs.create(thread, 'research', { input: { messages: [{ type: 'human', content: 'Slowly' }] } });
    await eventually(() => assert.equal(rig.model.requests.length, rig.since + 1));
    const session = await rig.attach('research', { thread });
    await statusWhen(rig.client, session.sessionId, ({ state }) => state === 'running');
    rig.held.resolve();
    await session.ended();
    assert.deepEqual(await session.said(), ['Slowly', SLOW]);
  });

  it('goes on with its threads after a restart', async () => {
    const session = await rig.attach('research', { folder: rig.folder });
    await session.ask('Before');
    await rig.dev.dispose();
    await assert.rejects(fetch(`${rig.dev.url}/ok`));
    assert.ok(existsSync(join(rig.folder, '.langgraph_api')));
    rig.dev = await startDevServer({ folder: rig.folder, observe: rig.tap.observe, env: scrubbedEnv() });
    await session.ask('After');
    assert.equal((await session.said()).at(-1), 'You said: Before, After');
  });

  it('quotes the error of a graph that does not load', async () => {
    const folder = tempDir('project');
    installPythonProject(folder, rig.model.baseUrl);
    writeFileSync(join(folder, 'graphs.py'), 'import no_such_package\n');
    await assert.rejects(startDevServer({ folder, env: scrubbedEnv() }), /No module named 'no_such_package'/);
  });
});
