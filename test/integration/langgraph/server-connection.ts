import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { startDevServer } from '../../../src/runtime/langgraph/dev-server.ts';
import { statusWhen } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { startRelay } from '../../support/relay.ts';
import { SLOW, type ServerRig } from '../../support/server-rig.ts';

export function testConnection(rig: ServerRig): void {
  it('loses and repeats nothing when its streams are cut, or the answer to its request is lost', async () => {
    const whole = await rig.attach('research');
    await whole.ask('Work');
    rig.since = rig.model.requests.length;
    rig.relay = await startRelay(rig.dev.url);
    rig.relay.streamBytes = 15_000;
    rig.relay.losesAnswerTo = (method, path) => method === 'POST' && path.endsWith('/runs');
    const cut = await rig.attach('research', { url: rig.relay.url });
    await cut.ask('Work');
    assert.ok(rig.relay.cuts >= 3, `${rig.relay.cuts} cuts`);
    const outline = (index) => [
      index.events
        .filter(({ kind }) => !/^(model.streamed|memory)/.test(kind))
        .map(({ kind, node, phase, tool }) => [kind, node, phase, tool].join())
        .toSorted(),
      index.calls.map(({ exchange }) => exchange.chunks.length),
    ];
    assert.deepEqual(outline(cut.index()), outline(whole.index()));
    rig.assertBillMatches(cut.index());
    assert.equal((await rig.sdk.runs.list(cut.thread())).length, 1);
  });

  it('takes up a run in the middle of an answer after a restart', async () => {
    const session = await rig.attach('research');
    await session.act('turn.send', { text: 'Slowly' });
    await eventually(async () => assert.deepEqual(await session.said(), ['Slowly', 'One']));
    await rig.daemon.dispose();
    rig.held.resolve();
    await rig.startClient();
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
    rig.assertBillMatches(index);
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

  it('sends a key to its server only, and stores none', async () => {
    const [key, wrong] = ['lsv2-the-right-key-0123456789', 'lsv2-some-other-key-9876543210'];
    rig.relay = await startRelay(rig.dev.url, key);
    await rig.daemon.dispose();
    await rig.startClient({ env: { RIGHT: key, WRONG: wrong } });
    const named = (variable) => ({ url: rig.relay.url, credential: { kind: 'env', variable } });
    await assert.rejects(
      rig.attach('counter', named('WRONG')),
      ({ message }) => /HTTP 401/.test(message) && !message.includes(wrong),
    );
    await assert.rejects(rig.attach('counter', named('UNSET')), /set UNSET/);
    await (await rig.attach('research', named('RIGHT'))).ask('Hello');
    const files = readdirSync(rig.home, { recursive: true })
      .map((name) => join(rig.home, name))
      .filter((path) => statSync(path).isFile());
    assert.ok(files.length > 0 && files.every((path) => !readFileSync(path).includes(key)));
  });

  it('names what is wrong with a graph, a thread, a URL or an action', async () => {
    await assert.rejects(rig.attach('other'), /no graph "other". The server has counter, motto, pair, research/);
    await assert.rejects(rig.attach('motto', { thread: 'nope' }), /has no thread "nope"/);
    await assert.rejects(rig.attach('motto', { folder: rig.home }), /is not running here/);
    await assert.rejects(rig.attach('motto', { url: rig.model.origin }), /HTTP 404/);
    rig.relay = await startRelay(rig.dev.url);
    const session = await rig.attach('research', { url: rig.relay.url });
    await assert.rejects(session.act('session.compact'), /compacts only by itself/);
    rig.relay.isDown = true;
    assert.equal((await session.ask('Hello', 'failed')).turn.failure.code, 'unreachable');
    rig.relay.isDown = false;
    await session.act('turn.resume');
    await session.ended();
    assert.deepEqual(await session.said(), ['Hello', 'You said: Hello']);
  });

  it('ends the dev server’s whole process tree, and goes on with its threads after a restart', async () => {
    const session = await rig.attach('research', { folder: rig.folder });
    await session.ask('Before');
    assert.ok(existsSync(join(rig.folder, '.gitignore')));
    await rig.dev.dispose();
    // The process that listens is a grandchild of ours.
    await assert.rejects(fetch(`${rig.dev.url}/ok`));
    rig.dev = await startDevServer({ folder: rig.folder, observe: rig.tap.observe, env: scrubbedEnv(tempDir('home')) });
    await session.ask('After');
    assert.equal((await session.said()).at(-1), 'You said: Before, After');
  });
}
