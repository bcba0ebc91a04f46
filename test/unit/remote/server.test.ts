import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@langchain/langgraph-sdk';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { startDevServer } from '../../../src/remote/dev-server.ts';
import { openStore } from '../../../src/store/open-store.ts';
import { filesAt } from '../../../src/xray/files/files.ts';
import { textOfVersion } from '../../../src/xray/files/versions.ts';
import { SessionIndex } from '../../../src/xray/index/session-index.ts';
import { totalsOf } from '../../../src/xray/ledger/cost.ts';
import { callViewOf } from '../../../src/xray/context/call-view.ts';
import { closeDaemons, joinHome, statusWhen, turnEnded } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { graphScript, installGraphProject } from '../../support/graph-project.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { startRelay } from '../../support/relay.ts';

describe('a session on the real LangGraph dev server', function () {
  this.timeout(240_000);
  let model, dev, folder, sdk, home, daemon, client, relay, held, since;
  const SLOW = 'One two three four five six seven eight nine ten.';

  function script(view) {
    if (view.prompt === 'Refuse') return { status: 401, error: 'Incorrect key.' };
    return view.prompt === 'Slowly' ? { text: SLOW, hold: held.promise } : graphScript(view);
  }

  const startClient = async (options = {}) =>
    ({ daemon, client } = await joinHome(home, 'test', {
      devServer: (asked) => (asked === folder ? dev : undefined),
      ...options,
    }));

  async function attach(graph, params = {}) {
    const { sessionId } = await client.act('server.attach', { url: dev.url, graph, ...params });
    const act = (name, more = {}) => client.act(name, { sessionId, ...more });
    const session = {
      sessionId,
      act,
      ended: (outcome?) => turnEnded(client, sessionId, outcome),
      async ask(text, outcome?) {
        await act('turn.send', { text });
        return session.ended(outcome);
      },
      async gates(count = 1) {
        await statusWhen(client, sessionId, ({ gates }) => gates.length === count);
        await daemon.settled(sessionId);
        return (await client.query('session.status', { sessionId })).gates;
      },
      decide: ({ gateId }, decision) => act('gate.decide', { gateId, decision }),
      entries: async () =>
        (await client.query('transcript.page', { sessionId })).turns.flatMap(({ entries }) => entries),
      said: async () => (await session.entries()).flatMap(({ kind, text }) => (kind !== 'tool' && text) || []),
      index() {
        const store = openStore(home);
        const events = store.log.read(sessionId, 0, 100_000);
        const blobs = new Map(
          [...JSON.stringify(events).matchAll(/"hash":"(\w+)"/g)].map(([, hash]) => [hash, store.blobs.get(hash)]),
        );
        store.dispose();
        assert.deepEqual(
          events.filter(({ kind }) => kind === 'gap'),
          [],
        );
        return SessionIndex.of({ events, readBlob: (hash) => blobs.get(hash) });
      },
      thread: () => session.index().events.findLast(({ kind }) => kind === 'thread.opened').thread,
    };
    return session;
  }

  const billed = () => model.requests.slice(since).filter(({ usage }) => usage);
  const sum = (key) => billed().reduce((total, { usage }) => total + usage[key], 0);
  const fileText = (index, path) => textOfVersion(index, filesAt(index).get(path));
  const callsOf = (index) =>
    index.calls.map(({ lane, exchange }) => `${index.lanes.get(lane).name} ${exchange.request.node}`);
  const WORK_CALLS = ['main', 'main', 'general-purpose', 'general-purpose', 'main'].map(
    (lane) => `${lane} model_request`,
  );

  function assertBillMatches(index) {
    const { calls, input, output, cacheRead } = totalsOf(index, index.calls);
    assert.deepEqual(
      [calls, input, output, cacheRead],
      [billed().length, sum('input'), sum('output'), sum('cacheRead')],
    );
  }

  before(async () => {
    model = await startScriptedModel(script);
    folder = tempDir('project');
    installGraphProject(folder, model.baseUrl);
    dev = await startDevServer({ folder, env: scrubbedEnv(tempDir('home')) });
    sdk = new Client({ apiUrl: dev.url, apiKey: null });
  });
  beforeEach(async () => {
    [home, held, since] = [tempDir('home'), Promise.withResolvers(), model.requests.length];
    await startClient();
  });
  afterEach(async () => {
    held.resolve();
    await closeDaemons();
    await relay?.close();
    relay = undefined;
  });
  after(() => Promise.all([dev?.dispose(), model?.close()]));

  it('rebuilds our agent’s calls, lanes, plan, files and memory, and logs no HTTP', async () => {
    const session = await attach('research');
    await session.ask('Work');
    const index = session.index();
    assert.deepEqual(callsOf(index), WORK_CALLS);
    assertBillMatches(index);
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
    assert.match(JSON.stringify(await client.query('plan.view', { sessionId: session.sessionId })), /Take notes/);
    assert.ok(!(await session.entries()).some(({ kind }) => kind === 'state'));

    const view = callViewOf(index, index.calls[0], 100);
    const unseen = view.groups.find(({ kind }) => kind === 'unseen');
    assert.equal(view.rebuilt, true);
    assert.equal(unseen.rows[0].label, 'system prompt and tools');
    assert.ok(unseen.tokens > 0.95 * view.usage.input);
  });

  it('joins the wire’s calls to their nodes and lanes, for two threads at once', async () => {
    const [work, motto] = [await attach('research', { folder }), await attach('motto', { folder })];
    await Promise.all([work.ask('Work'), motto.act('turn.send', { text: 'Be brief' }), motto.gates()]);
    const [index, other] = [work.index(), motto.index()];
    assert.deepEqual(callsOf(index), WORK_CALLS);
    assert.deepEqual(callsOf(other), ['writing write']);
    const sent = [index, other].flatMap((each) =>
      each.calls.map(({ exchange }) => each.readText(exchange.request.body)),
    );
    assert.deepEqual(
      sent.toSorted(),
      billed()
        .map(({ raw }) => raw.toString())
        .toSorted(),
    );
    assert.ok(!callViewOf(index, index.calls[0], 100).rebuilt);
    assert.ok(!JSON.stringify(index.events).includes('scripted-key'));
  });

  it('gives a refused call to the node that failed', async () => {
    const session = await attach('motto', { folder });
    const { turn } = await session.ask('Refuse', 'failed');
    assert.match(turn.failure.message, /Incorrect key/);
    const index = session.index();
    assert.deepEqual([callsOf(index), index.calls[0].exchange.status], [['writing write'], 401]);
  });

  it('sends each paused subagent its own decision', async () => {
    const session = await attach('research');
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
    assertBillMatches(index);
  });

  it('keeps our agent’s binaries in the server’s store', async () => {
    const session = await attach('research');
    await session.act('turn.send', { text: 'Paint' });
    await session.decide((await session.gates())[0], { type: 'approve' });
    await session.ended();
    const index = session.index();
    const { path, content } = index.events.find(({ kind }) => kind === 'asset.stored');
    const { value } = await sdk.store.getItem(['assets', session.thread()], path);
    assert.equal(Buffer.from(index.readBlob(content.hash)).toString('base64'), value.base64);
    assert.ok(!JSON.stringify(await sdk.threads.getState(session.thread())).includes(value.base64));
  });

  it('shows a plain interrupt and the state as data, and takes any JSON as the answer', async () => {
    const session = await attach('motto');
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
    assertBillMatches(session.index());
    const { agents, picture } = await client.query('graph.view', { sessionId: session.sessionId });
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
    const session = await attach('counter');
    await session.act('turn.send', { text: '{"count": 20}' });
    const [waiting] = await session.gates();
    assert.deepEqual(waiting.gate.before, ['increase']);
    await session.decide(waiting, { type: 'approve' });
    await session.ended();
    assert.deepEqual((await session.entries()).findLast(({ kind }) => kind === 'state').values, { count: 41 });
    assert.match((await session.ask('{"count": -1}', 'failed')).turn.failure.message, /count is negative/);
  });

  it('loads a thread’s earlier turns, and answers the interrupt that it waits at', async () => {
    const first = await attach('research');
    await first.ask('Write /a.md');
    await first.act('turn.send', { text: 'Revise /b.md' });
    await first.gates();
    const second = await attach('research', { thread: first.thread() });
    const outline = async (session) =>
      (await session.entries()).map(({ kind, text, name, state }) => [kind, text ?? name, state]);
    assert.deepEqual(await outline(second), await outline(first));
    assertBillMatches(second.index());
    const [paid, recorded] = [first.index(), second.index()].map((index) => totalsOf(index, index.calls));
    assert.ok(paid.usd > 0);
    assert.deepEqual([recorded.usd, recorded.spentUsd], [paid.usd, 0]);
    await second.decide((await second.gates())[0], { type: 'approve' });
    await second.ended();
    const index = second.index();
    assert.deepEqual([fileText(index, '/a.md'), fileText(index, '/b.md')], ['A first draft.', 'A second draft.']);
  });

  it('rewinds to any turn, and goes on from the branch that is selected', async () => {
    const session = await attach('research');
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
    const session = await attach('research');
    const changes = [
      { path: '/mine.md', content: 'By hand.', baseHash: null },
      { path: '/memories/me.md', content: 'Call me Sam.' },
    ];
    await session.act('files.edit', { changes });
    await session.ask('Read /mine.md');
    assert.match((await session.said()).at(-1), /By hand/);
    assert.match(billed()[0].view.system, /Call me Sam/);
    await assert.rejects(session.act('files.edit', { changes }), /was created since you read it/);
  });

  it('cancels the run on the server, keeps what was streamed, and resumes', async () => {
    const session = await attach('research');
    await session.act('turn.send', { text: 'Slowly' });
    await eventually(async () => assert.deepEqual(await session.said(), ['Slowly', 'One']));
    await session.act('turn.cancel');
    assert.deepEqual(
      (await sdk.runs.list(session.thread())).map(({ status }) => status),
      ['interrupted'],
    );
    held.resolve();
    await session.act('turn.resume');
    await session.ended();
    assert.deepEqual(await session.said(), ['Slowly', 'One', SLOW]);
  });

  it('loses and repeats nothing when its streams are cut, or the answer to its request is lost', async () => {
    const whole = await attach('research');
    await whole.ask('Work');
    since = model.requests.length;
    relay = await startRelay(dev.url);
    relay.streamBytes = 15_000;
    relay.losesAnswerTo = (method, path) => method === 'POST' && path.endsWith('/runs');
    const cut = await attach('research', { url: relay.url });
    await cut.ask('Work');
    assert.ok(relay.cuts >= 3, `${relay.cuts} cuts`);
    const outline = (index) => [
      index.events
        .filter(({ kind }) => !/^(model.streamed|memory)/.test(kind))
        .map(({ kind, node, phase, tool }) => [kind, node, phase, tool].join())
        .toSorted(),
      index.calls.map(({ exchange }) => exchange.chunks.length),
    ];
    assert.deepEqual(outline(cut.index()), outline(whole.index()));
    assertBillMatches(cut.index());
    assert.equal((await sdk.runs.list(cut.thread())).length, 1);
  });

  it('takes up a run in the middle of an answer after a restart', async () => {
    const session = await attach('research');
    await session.act('turn.send', { text: 'Slowly' });
    await eventually(async () => assert.deepEqual(await session.said(), ['Slowly', 'One']));
    await daemon.dispose();
    held.resolve();
    await startClient();
    await session.ended();
    const index = session.index();
    const streamed = index.calls[0].exchange.chunks.map(
      ({ text }) => JSON.parse(text.slice('data: '.length)).chunk?.content ?? [],
    );
    assert.equal(
      streamed
        .flat()
        .map((block) => block.text ?? block)
        .join(''),
      SLOW,
    );
    assertBillMatches(index);
  });

  it('joins a run that another client started', async () => {
    const { thread_id: thread } = await sdk.threads.create();
    await sdk.runs.create(thread, 'research', { input: { messages: [{ type: 'human', content: 'Slowly' }] } });
    await eventually(() => assert.equal(model.requests.length, since + 1));
    const session = await attach('research', { thread });
    await statusWhen(client, session.sessionId, ({ state }) => state === 'running');
    held.resolve();
    await session.ended();
    assert.deepEqual(await session.said(), ['Slowly', SLOW]);
  });

  it('sends a key to its server only, and stores none', async () => {
    const [key, wrong] = ['lsv2-the-right-key-0123456789', 'lsv2-some-other-key-9876543210'];
    relay = await startRelay(dev.url, key);
    await daemon.dispose();
    await startClient({ env: { RIGHT: key, WRONG: wrong } });
    const named = (variable) => ({ url: relay.url, credential: { kind: 'env', variable } });
    await assert.rejects(
      attach('counter', named('WRONG')),
      ({ message }) => /HTTP 401/.test(message) && !message.includes(wrong),
    );
    await assert.rejects(attach('counter', named('UNSET')), /set UNSET/);
    await (await attach('research', named('RIGHT'))).ask('Hello');
    const files = readdirSync(home, { recursive: true })
      .map((name) => join(home, name))
      .filter((path) => statSync(path).isFile());
    assert.ok(files.length > 0 && files.every((path) => !readFileSync(path).includes(key)));
  });

  it('names what is wrong with a graph, a thread, a URL or an action', async () => {
    await assert.rejects(attach('other'), /no graph "other". The server has counter, motto, research/);
    await assert.rejects(attach('motto', { thread: 'nope' }), /has no thread "nope"/);
    await assert.rejects(attach('motto', { folder: home }), /is not running here/);
    await assert.rejects(attach('motto', { url: model.origin }), /HTTP 404/);
    relay = await startRelay(dev.url);
    const session = await attach('research', { url: relay.url });
    await assert.rejects(session.act('session.compact'), /compacts only by itself/);
    relay.isDown = true;
    assert.equal((await session.ask('Hello', 'failed')).turn.failure.code, 'unreachable');
    relay.isDown = false;
    await session.act('turn.resume');
    await session.ended();
    assert.deepEqual(await session.said(), ['Hello', 'You said: Hello']);
  });

  it('exports a recording that opens with the same calls, and cannot be replayed', async () => {
    const session = await attach('research');
    await session.ask('Work');
    const path = join(home, 'work.xray');
    await session.act('session.export', { format: 'recording', path });
    const { sessionId } = await client.act('session.import', { path });
    const entries = (await client.query('transcript.page', { sessionId })).turns[0].entries;
    assert.deepEqual(
      entries.map(({ text, name }) => text ?? name),
      (await session.entries()).map(({ text, name }) => text ?? name),
    );
    await assert.rejects(client.act('turn.send', { sessionId, text: 'More' }), /read but not driven/);
    await assert.rejects(client.act('session.replay', { path }), /opened but not replayed/);
  });

  it('ends the dev server’s whole process tree, and goes on with its threads after a restart', async () => {
    const session = await attach('research', { folder });
    await session.ask('Before');
    assert.ok(existsSync(join(folder, '.gitignore')));
    await dev.dispose();
    // The process that listens is a grandchild of ours.
    await assert.rejects(fetch(`${dev.url}/ok`));
    dev = await startDevServer({ folder, env: scrubbedEnv(tempDir('home')) });
    await session.ask('After');
    assert.equal((await session.said()).at(-1), 'You said: Before, After');
  });
});
