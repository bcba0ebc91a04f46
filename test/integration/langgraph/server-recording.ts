import assert from 'node:assert/strict';
import { join } from 'node:path';
import { totalsOf } from '../../../src/core/accounting/bill/cost.ts';
import { callViewOf } from '../../../src/core/views/context/queries.ts';
import { checkStockCompaction, stepsOf, stepsSent } from '../../support/compactions.ts';
import { fileText, type ServerRig } from '../../support/server-rig.ts';

const callsOf = (index) =>
  index.calls.map(({ lane, exchange }) => `${index.lanes.get(lane).name} ${index.events[exchange.seq - 1].node}`);
const WORK_CALLS = ['main', 'main', 'general-purpose', 'general-purpose', 'main'].map(
  (lane) => `${lane} model_request`,
);

export function testRecording(rig: ServerRig): void {
  it('rebuilds our agent’s calls, lanes, plan, files and memory, and logs no HTTP', async () => {
    const session = await rig.attach('research');
    await session.ask('Work');
    const index = session.index();
    assert.deepEqual(callsOf(index), WORK_CALLS);
    rig.assertBillMatches(index);
    assert.deepEqual(
      index.events.filter(({ kind }) => kind.startsWith('http.')),
      [],
    );
    assert.deepEqual(
      index.tools.map(({ name, ended }) => `${name} ${ended?.outcome}`),
      ['write_todos ok', 'write_file ok', 'task ok', 'write_file ok'],
    );
    assert.equal(index.tools[2].subLane.name, 'general-purpose');
    assert.equal(fileText(index, '/notes.md'), 'A first draft.');
    assert.equal(fileText(index, '/memories/taste.md'), 'Likes short notes.');
    assert.match(JSON.stringify(await rig.client.query('plan.view', { sessionId: session.sessionId })), /Take notes/);
    assert.ok(!(await session.entries()).some(({ kind }) => kind === 'state'));

    const view = callViewOf(index, index.calls[0], 100);
    const unseen = view.groups.find(({ kind }) => kind === 'unseen');
    assert.equal(view.rebuilt, true);
    assert.equal(unseen.rows[0].label, 'system prompt and tools');
    assert.ok(unseen.tokens > 0.95 * view.usage.input);
  });

  it('joins the wire’s calls to their nodes and lanes, for two threads at once', async () => {
    const [work, motto] = [
      await rig.attach('research', { folder: rig.folder }),
      await rig.attach('motto', { folder: rig.folder }),
    ];
    await Promise.all([work.ask('Work'), motto.act('turn.send', { text: 'Be brief' }), motto.gates()]);
    const [index, other] = [work.index(), motto.index()];
    assert.deepEqual(callsOf(index), WORK_CALLS);
    assert.deepEqual(callsOf(other), ['writing write']);
    const sent = [index, other].flatMap((each) => each.calls.map(({ exchange }) => each.readText(exchange.body)));
    assert.deepEqual(
      sent.toSorted(),
      rig
        .billed()
        .map(({ raw }) => raw.toString())
        .toSorted(),
    );
    assert.ok(!callViewOf(index, index.calls[0], 100).rebuilt);
    assert.ok(!JSON.stringify(index.events).includes('scripted-key'));
  });

  for (const way of ['rebuilt', 'on the wire']) {
    it(`sees a stock Deep Agents compaction, with calls ${way}`, async () => {
      const purposes = await checkStockCompaction(rig, way === 'rebuilt' ? {} : { folder: rig.folder });
      assert.deepEqual(purposes, ['step', 'step', 'summary', 'step', 'step']);
    });
  }

  it('keeps our agent’s summary in the calls that it rebuilds', async () => {
    const session = await rig.attach('research');
    for (const text of ['Apples', 'Overflow', 'Figs']) await session.ask(text);
    const index = session.index();
    assert.deepEqual(stepsOf(index), stepsSent(rig));
    assert.match(stepsOf(index).at(-1)[0], /<summary>\nThe gist/);
    const { given } = index.events.find(({ kind }) => kind === 'context.compacted');
    assert.equal(index.readText(given), rig.billed().find(({ view }) => view.tools.length === 0).view.prompt);
  });

  it('gives a refused call to the node that failed', async () => {
    const session = await rig.attach('motto', { folder: rig.folder });
    const { turn } = await session.ask('Refuse', 'failed');
    assert.match(turn.failure.message, /Incorrect key/);
    const index = session.index();
    assert.deepEqual([callsOf(index), index.calls[0].exchange.http?.status], [['writing write'], 401]);
  });

  it('keeps our agent’s binaries in the server’s store', async () => {
    const session = await rig.attach('research');
    await session.act('turn.send', { text: 'Paint' });
    await session.decide((await session.gates())[0], { type: 'approve' });
    await session.ended();
    const index = session.index();
    const { path, content } = index.events.find(({ kind }) => kind === 'asset.stored');
    const { value } = await rig.sdk.store.getItem(['assets', session.thread()], path);
    assert.equal(Buffer.from(index.readBlob(content.hash)).toString('base64'), value.base64);
    assert.ok(!JSON.stringify(await rig.sdk.threads.getState(session.thread())).includes(value.base64));
  });

  it('loads a thread’s earlier turns, and answers the interrupt that it waits at', async () => {
    const first = await rig.attach('research');
    await first.ask('Write /a.md');
    await first.act('turn.send', { text: 'Revise /b.md' });
    await first.gates();
    const second = await rig.attach('research', { thread: first.thread() });
    const outline = async (session) =>
      (await session.entries()).map(({ kind, text, name, state }) => [kind, text ?? name, state]);
    assert.deepEqual(await outline(second), await outline(first));
    rig.assertBillMatches(second.index());
    const [paid, recorded] = [first.index(), second.index()].map((index) => totalsOf(index, index.calls));
    assert.ok(paid.usd > 0);
    assert.deepEqual([recorded.usd, recorded.spentUsd], [paid.usd, 0]);
    await second.decide((await second.gates())[0], { type: 'approve' });
    await second.ended();
    const index = second.index();
    assert.deepEqual([fileText(index, '/a.md'), fileText(index, '/b.md')], ['A first draft.', 'A second draft.']);
  });

  it('exports a recording that opens with the same calls, and cannot be replayed', async () => {
    const session = await rig.attach('research');
    await session.ask('Work');
    const path = join(rig.home, 'work.xray');
    await session.act('session.export', { format: 'recording', path });
    const { sessionId } = await rig.client.act('session.import', { path });
    const entries = (await rig.client.query('transcript.page', { sessionId })).turns[0].entries;
    assert.deepEqual(
      entries.map(({ text, name }) => text ?? name),
      (await session.entries()).map(({ text, name }) => text ?? name),
    );
    await assert.rejects(rig.client.act('turn.send', { sessionId, text: 'More' }), /read but not driven/);
    await assert.rejects(rig.client.act('session.replay', { path }), /opened but not replayed/);
  });
}
