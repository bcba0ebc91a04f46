import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ask, connectClient } from '../../../src/core/protocol/rpc.ts';
import { readListings } from '../../../src/runtime/daemon/directory.ts';
import { dial } from '../../../src/runtime/daemon/socket.ts';
import { closeDaemons, joinHome, startHome, statusWhen, turnEnded } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';
import { write } from '../../support/session-rig.ts';

function collect(client, sessionId, afterSeq = 0) {
  const events = [];
  const subscription = client.subscribe(sessionId, afterSeq, (batch) => void events.push(...batch));
  const reach = (seq) => eventually(() => assert.equal(events.at(-1)?.seq, seq));
  return { events, subscription, reach };
}

const counting = (count) => Array.from({ length: count }, (_, at) => at + 1);

describe('several clients of one session', () => {
  afterEach(closeDaemons);

  it('runs one loop for prompts from two daemons, and queues the second where both can see it', async () => {
    const hold = Promise.withResolvers();
    const { home, client, sessionId, model, daemon } = await startHome([{ text: 'One two.', hold: hold.promise }, 'B']);
    const second = await joinHome(home, 'second');
    await client.act('turn.send', { sessionId, text: 'first prompt' });
    const sent = await second.client.act('turn.send', { sessionId, text: 'second prompt' });

    assert.equal(sent.queued, true);
    assert.deepEqual([daemon.runs(sessionId), second.daemon.runs(sessionId)], [true, false]);
    for (const each of [client, second.client]) {
      const { queue } = await each.query('session.status', { sessionId });
      assert.deepEqual(queue, [{ promptId: sent.promptId, text: 'second prompt', by: 'second' }]);
    }
    hold.resolve();
    await turnEnded(second.client, sessionId);
    assert.deepEqual(
      model.requests.map(({ view }) => view.prompt),
      ['first prompt', 'second prompt'],
    );
  });

  it('resumes over a socket from a sequence number, with no gap or repeat', async () => {
    const hold = Promise.withResolvers();
    const { home, client, sessionId } = await startHome([{ text: 'Some words to stream.', hold: hold.promise }]);
    const connection = await dial(readListings(home)[0], 'script');
    const early = collect(connectClient(connection), sessionId);
    await client.act('turn.send', { sessionId, text: 'hello' });
    await eventually(() => assert.ok(early.events.some(({ kind }) => kind === 'http.chunks')));
    connection.dispose();
    hold.resolve();
    const { seq } = await turnEnded(client, sessionId);

    const late = collect(connectClient(await dial(readListings(home)[0], 'script')), sessionId, early.events.length);
    await late.reach(seq);
    assert.deepEqual(
      [...early.events, ...late.events].map((event) => event.seq),
      counting(seq),
    );
  });

  it('finishes a turn while a client takes nothing, and then lets it catch up', async () => {
    const { home, client, sessionId } = await startHome(['An answer.']);
    const stuck = Promise.withResolvers();
    const seqs = [];
    connectClient(await dial(readListings(home)[0], 'slow')).subscribe(sessionId, 0, async (events) => {
      seqs.push(...events.map(({ seq }) => seq));
      await stuck.promise;
    });
    await eventually(() => assert.deepEqual(seqs, [1]));
    await client.act('turn.send', { sessionId, text: 'hello' });
    const { seq } = await turnEnded(client, sessionId);
    assert.deepEqual(seqs, [1]);
    stuck.resolve();
    await eventually(() => assert.deepEqual(seqs, counting(seq)));
  });

  it('lets one of two racing decisions win, and tells the other who did', async () => {
    const { home, client, sessionId } = await startHome([{ toolCalls: [write('/a.md')] }, 'Done.']);
    const second = await joinHome(home, 'second');
    await client.act('session.configure', { sessionId, config: { policy: { write_file: 'ask' } } });
    await client.act('turn.send', { sessionId, text: 'write' });
    const [{ gateId }] = (await statusWhen(client, sessionId, ({ state }) => state === 'waiting')).gates;

    const outcomes = await Promise.allSettled([
      second.client.act('gate.decide', { sessionId, gateId, decision: { type: 'reject' } }),
      client.act('gate.decide', { sessionId, gateId, decision: { type: 'approve' } }),
    ]);
    const loser = outcomes.findIndex(({ status }) => status === 'rejected');
    assert.equal(outcomes[1 - loser].status, 'fulfilled');
    assert.equal(outcomes[loser].reason.code, 'conflict');
    assert.match(outcomes[loser].reason.message, loser === 0 ? /first/ : /second/);
  });

  it('takes a repeated action once, through any daemon and after a restart', async () => {
    const { home, client, daemon, sessionId, model } = await startHome(['Once.']);
    const second = await joinHome(home, 'second');
    const send = (each) => each.act('turn.send', { sessionId, text: 'hello' }, 'the-same-id');
    const results = await Promise.all([send(client), send(client), send(second.client)]);
    await turnEnded(client, sessionId);
    await daemon.dispose();
    results.push(await send(second.client));

    assert.equal(new Set(results.map(({ promptId }) => promptId)).size, 1);
    assert.equal((await second.client.query('transcript.page', { sessionId })).total, 1);
    assert.equal(model.requests.length, 1);
  });

  it('hands a waiting approval to another daemon when its owner stops', async () => {
    const { home, client, daemon, sessionId } = await startHome([{ toolCalls: [write('/a.md')] }, 'Done.']);
    await client.act('session.configure', { sessionId, config: { policy: { write_file: 'ask' } } });
    await client.act('turn.send', { sessionId, text: 'write' });
    await statusWhen(client, sessionId, ({ state }) => state === 'waiting');
    await daemon.dispose();

    const second = await joinHome(home, 'second');
    const [{ gateId }] = (await second.client.query('session.status', { sessionId })).gates;
    await second.client.act('gate.decide', { sessionId, gateId, decision: { type: 'approve' } });
    await turnEnded(second.client, sessionId);
  });

  it('moves a new turn to serve with a lent key, which outlives the editor and reaches no file', async () => {
    const key = 'sk-lent-only-in-memory-0123456789';
    const hold = Promise.withResolvers();
    const script = ['Before.', { text: 'After the window closed.', hold: hold.promise }];
    const { home, client, daemon, sessionId } = await startHome(script, { key, secrets: async () => key });
    await client.act('turn.send', { sessionId, text: 'one' });
    await turnEnded(client, sessionId);
    await daemon.settled(sessionId);

    const serve = await joinHome(home, 'serve', { name: 'serve' });
    await client.act('turn.send', { sessionId, text: 'two' });
    await daemon.dispose();
    assert.equal(serve.daemon.runs(sessionId), true);
    hold.resolve();
    await turnEnded(serve.client, sessionId);
    for (const name of readdirSync(home, { recursive: true })) {
      const path = join(home, name);
      // Closing any descriptor of a file would drop this process's SQLite locks on it, which no longer matter here.
      if (statSync(path).isFile()) assert.equal(readFileSync(path).includes(key), false, name);
    }
  });

  it('lends serve a key again when it is changed in the editor', async () => {
    let stored = 'wrong';
    const { home, client } = await startHome([], { key: 'right', secrets: async () => stored });
    const serve = await joinHome(home, 'serve', { name: 'serve' });
    const [{ id }] = await client.query('connections.list', {});
    const says = (verdict) =>
      eventually(async () => assert.match((await serve.client.act('connection.test', { id })).message, verdict));
    await says(/refused the key/);
    stored = 'right';
    await says(/^Connected/);
  });

  it('deletes a session that another daemon is running, and stops its request', async () => {
    const { home, client, sessionId, model } = await startHome([{ text: 'Never ends.', hold: new Promise(() => {}) }]);
    const second = await joinHome(home, 'second');
    await client.act('turn.send', { sessionId, text: 'hello' });
    await eventually(() => assert.equal(model.requests.length, 1));
    await second.client.act('session.delete', { sessionId });

    assert.equal(await model.requests[0].finished, false);
    assert.deepEqual(await client.query('sessions.list', {}), []);
    await assert.rejects(client.query('session.status', { sessionId }), { code: 'not-found' });
  });

  it("tells a watcher of another process's sessions and kernel changes", async () => {
    const home = tempDir('home');
    const [first, second] = [await joinHome(home, 'first'), await joinHome(home, 'second')];
    const topics = new Set();
    first.client.watch(({ topic }) => topics.add(topic));
    await second.client.act('session.create', {});
    await second.client.act('defaults.set', { config: { instructions: 'Be brief.' } });
    await eventually(() => assert.deepEqual(topics, new Set(['sessions', 'session', 'kernel'])));
  });
});

describe("the daemon's door", () => {
  afterEach(closeDaemons);

  it('keeps its token private, and serves nothing without it', async () => {
    const home = tempDir('home');
    await joinHome(home, 'first');
    const [listing] = readListings(home);
    assert.equal(statSync(join(home, 'daemons', `${listing.id}.json`)).mode & 0o077, 0);
    await assert.rejects(dial({ ...listing, token: 'x'.repeat(64) }, 'stranger'), /token is wrong/);
  });

  it('refuses another version of the protocol, naming both', async () => {
    const home = tempDir('home');
    await joinHome(home, 'first');
    const [listing] = readListings(home);
    const hello = ask(await dial(listing, 'old'), 'hello', { token: listing.token, version: 99, name: 'old' });
    await assert.rejects(hello, /version 1 and the client 99/);
  });

  it('listens where the home is too long for a socket', async () => {
    const home = join(tempDir('home'), 'long'.repeat(30));
    await joinHome(home, 'first');
    assert.deepEqual(await connectClient(await dial(readListings(home)[0], 'x')).query('sessions.list', {}), []);
  });

  it('allows one serve to a home', async () => {
    const home = tempDir('home');
    await joinHome(home, 'serve', { name: 'serve' });
    await assert.rejects(joinHome(home, 'serve', { name: 'serve' }), /already serves/);
  });

  it('names what is wrong with an action, and has none that writes events', async () => {
    const { client, sessionId } = await startHome([]);
    const refused = (name, params, message) => assert.rejects(client.act(name, params), { name: 'UserError', message });
    await refused('log.append', { sessionId }, /no action called "log.append"/);
    await refused('constructor', {}, /no action called/);
    await refused('turn.send', { sessionId, text: ' ' }, /turn.send: text: is empty/);
    await refused('turn.send', { sessionId, text: 'hi', by: 'somebody else' }, /"by"/);
    await refused('turn.send', { sessionId: 'nope', text: 'hi' }, /no session "nope"/);
    assert.equal((await client.query('session.status', { sessionId })).seq, 1);
  });

  it('opens an exported session to read and not to drive', async () => {
    const { client, sessionId } = await startHome(['An answer.']);
    await client.act('turn.send', { sessionId, text: 'hello' });
    const { seq } = await turnEnded(client, sessionId);
    const path = join(tempDir(), 'session.xray');
    await client.act('session.export', { sessionId, format: 'recording', path });
    const copy = await client.act('session.import', { path });

    const status = await client.query('session.status', copy);
    assert.deepEqual([status.source, status.seq], ['import', seq]);
    await assert.rejects(client.act('turn.send', { ...copy, text: 'more' }), /read but not driven/);
  });
});
