import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectClient } from '../../../src/core/protocol/rpc.ts';
import { readListings } from '../../../src/runtime/daemon/directory.ts';
import { dial } from '../../../src/runtime/daemon/socket.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { spawnCli } from '../../support/cli.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { closeDaemons, joinHome, startHome, startModel, turnEnded } from '../../support/daemon-rig.ts';
import { example } from '../../support/doc-examples.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';
import { closedOrigin, useServers } from '../../support/traffic.ts';
import { FERRY_ANSWER, ferryHar, ferryRequest } from '../../support/trial-calls.ts';

const KEY = 'sk-ant-PLANTED-trial-key-1';
const NEVER = new Promise(() => {});
const streamed = { body: { ...ferryRequest, stream: true } };

function ended(client, sessionId, seq) {
  return eventually(async () => {
    const list = await client.query('trials.list', { sessionId, seq });
    assert.ok(list.trials.every(({ isRunning }) => !isRunning));
    return list;
  });
}

/** An imported call to Claude, and a connection to a scripted model that wants a key. */
async function startTrials(script, recorded = {}) {
  const home = tempDir('home');
  const model = await startModel(script, { key: KEY });
  const { daemon, client } = await joinHome(home, 'test', { env: { TRIAL_KEY: KEY } });
  const path = join(tempDir('files'), 'ferry.har');
  writeFileSync(path, ferryHar(recorded));
  const { sessionId } = await client.act('session.import', { path });
  const { seq } = await client.query('context.call', { sessionId });
  const connect = async (fields = {}) => {
    const credential = { kind: 'env', variable: 'TRIAL_KEY' };
    const usual = { name: 'Mine', api: 'anthropic-messages', baseUrl: model.origin, model: ferryRequest.model };
    return (await client.act('connection.add', { ...usual, offers: ['completions'], credential, ...fields })).id;
  };
  const order = { sessionId, seq, connectionId: await connect() };
  const list = (from = client) => from.query('trials.list', { sessionId, seq });
  async function send(fields = {}) {
    await client.act('trial.send', { ...order, ...fields });
    return (await ended(client, sessionId, seq)).trials[0];
  }
  const begun = () =>
    eventually(async () =>
      assert.equal((await list()).trials[0].sends.find(({ state }) => state === 'running').text, 'Half'),
    );
  return { home, model, daemon, client, sessionId, order, connect, list, send, begun };
}

const statesOf = ({ sends }) => sends.map(({ state }) => state);

describe('trying a call again', () => {
  const servers = useServers();
  afterEach(closeDaemons);

  it("sends the recorded bytes to the connection with the user's key, and nothing to the recorded URL", async () => {
    const strays = [];
    const recordedAt = await servers.serve((request, response) => response.end(`${strays.push(request.url)}`));
    const body = JSON.stringify(ferryRequest, null, 1);
    const headers = [
      ['anthropic-beta', 'some-beta'],
      ['x-forwarded-host', 'elsewhere.test'],
    ];
    const { model, send } = await startTrials(['Yes.'], { url: `${recordedAt}/v1/messages?beta=true`, body, headers });
    assert.equal(model.requests.length, 0);

    const [answer] = (await send()).sends;
    const [{ raw, headers: got, usage }] = model.requests;
    assert.equal(raw.toString(), body);
    assert.deepEqual([got['x-api-key'], got['anthropic-beta'], got['x-forwarded-host']], [KEY, 'some-beta', undefined]);
    assert.deepEqual(strays, []);
    assert.deepEqual([answer.state, answer.text, answer.usage], ['done', 'Yes.', usage]);
    assert.ok(Math.abs(answer.usd - (usage.input * 3 + usage.output * 15) / 1e6) < 1e-12 && answer.durationMs >= 0);
  });

  it('gives identical answers one letter, and keeps the others when one send fails', async () => {
    const asking = (text, args) => ({ text, toolCalls: [{ name: 'weather', args }] });
    const script = [
      ` ${FERRY_ANSWER}\n`,
      { status: 429 },
      asking('Checking.', { at: 'Uig', days: 2 }),
      { ...asking('Checking.', { days: 2, at: 'Uig' }), id: 'abcdef' },
      asking('One moment.', { at: 'Uig', days: 2 }),
      { text: 'Half an answer that breaks', dropAfterChunks: 4 },
    ];
    const { model, send, list } = await startTrials(script, streamed);
    const { sends, totals } = await send({ times: 6 });
    assert.deepEqual(
      sends.map(({ state, letter, sameCallsAs }) => [state, letter, sameCallsAs].join(' ').trim()),
      ['done A', 'failed', 'done B', 'done B', 'done C B', 'failed'],
    );
    assert.equal((await list()).original.letter, 'A');
    assert.deepEqual([sends[1].error, sends[1].usd], ['Mine refused the request: Rate limit reached.', 0]);
    assert.match(sends[5].error, /broke off/);
    assert.deepEqual([totals.sends, totals.partial, model.requests.length], [6, true, 6]);
    assert.equal(
      totals.usd,
      sends.reduce((sum, { usd }) => sum + usd, 0),
    );
  });

  it('translates for a connection of another API, whose unpriced model has no cost and not a zero', async () => {
    const { model, send, connect, client, sessionId } = await startTrials(() => 'Noon.');
    for (const api of ['openai-chat', 'openai-responses']) {
      const connectionId = await connect({ api, baseUrl: model.baseUrl, model: 'home-made' });
      const trial = await send({ connectionId, edit: { off: ['/messages/4'] } });
      const { view, headers, usage } = model.requests.at(-1);
      assert.deepEqual([view.api, view.messages.length, headers.authorization], [api, 3, `Bearer ${KEY}`]);
      assert.deepEqual([trial.translatedFrom, trial.changes], ['anthropic-messages', ['2 rows off']]);
      assert.deepEqual([trial.sends[0].usage, trial.sends[0].usd, trial.totals.usd], [usage, null, null]);
    }
    await client.act('prices.set', { overrides: { 'home-made': { input: 1, output: 1 } } });
    const { totals } = await client.query('trials.list', { sessionId });
    assert.ok(Math.abs(totals.usd - (totals.input + totals.output) / 1e6) < 1e-12 && !totals.partial);
  });

  it('sends and keeps nothing for an edit that is not valid, or a key that is missing', async () => {
    const { model, send, connect, list } = await startTrials([]);
    await assert.rejects(send({ edit: { json: '{"model":' } }), /It is not JSON/);
    await assert.rejects(send({ times: 21 }), /times/);
    await assert.rejects(send({ connectionId: 'gone' }), /no such connection/);
    await assert.rejects(send({ connectionId: await connect({ offers: ['images'] }) }), /not set up for completions/);
    const connectionId = await connect({ credential: { kind: 'env', variable: 'UNSET' } });
    await assert.rejects(send({ connectionId }), /set UNSET/);
    assert.deepEqual([model.requests, (await list()).trials], [[], []]);
  });

  it('follows no redirect, and stores no key that a server echoes or the user types', async () => {
    const { home, model, daemon, send, connect } = await startTrials([{ status: 400, error: `Bad key ${KEY}.` }]);
    const typed = 'mcp-PLANTED-token-2';
    const json = JSON.stringify({ ...ferryRequest, mcp_servers: [{ authorization_token: typed }] });
    assert.match((await send({ edit: { json } })).sends[0].error, /Bad key REDACTED/);
    assert.equal(model.requests[0].raw.toString(), json);

    const location = `${model.origin}/v1/messages`;
    const baseUrl = await servers.serve((_, response) => response.writeHead(307, { location }).end());
    const errorWith = async (fields) => {
      const [{ error, usd }] = (await send({ connectionId: await connect(fields) })).sends;
      assert.equal(usd, 0);
      return error;
    };
    assert.match(await errorWith({ baseUrl }), /redirects \(307\), and a key never follows/);
    assert.equal(model.requests.length, 1);
    assert.match(await errorWith({ baseUrl: await closedOrigin() }), /did not answer .*ECONNREFUSED/);
    assert.equal(await errorWith({ credential: { kind: 'none' } }), 'Mine needs a key (401).');

    await daemon.dispose();
    const stored = readdirSync(home).filter((name) => name.startsWith('store.sqlite'));
    assert.doesNotMatch(stored.map((name) => readFileSync(join(home, name), 'latin1')).join(), /PLANTED/);
  });

  it('is stopped from another daemon, keeps what had arrived, and sends no more', async () => {
    const rig = await startTrials(['Whole.', { text: 'Half of it', hold: NEVER }], streamed);
    const { id } = await rig.client.act('trial.send', { ...rig.order, times: 3 });
    await rig.begun();
    const other = await joinHome(rig.home, 'other');
    assert.deepEqual(statesOf((await rig.list(other.client)).trials[0]), ['done', 'running', 'waiting']);
    await other.client.act('trial.stop', { sessionId: rig.sessionId, id });
    assert.equal(await rig.model.requests[1].finished, false);
    await rig.daemon.dispose();
    const [trial] = (await rig.list(other.client)).trials;
    assert.deepEqual([statesOf(trial), trial.sends[1].text], [['done', 'stopped', 'unsent'], 'Half']);
    assert.deepEqual([trial.totals.partial, rig.model.requests.length], [true, 2]);
  });

  it('sends once for an action that is repeated, also after a restart', async () => {
    const { home, model, daemon, client, order, list } = await startTrials(() => 'Once.');
    const [{ id }] = await Promise.all([1, 2].map(() => client.act('trial.send', order, 'same')));
    const before = await ended(client, order.sessionId, order.seq);
    await daemon.dispose();
    const again = (await joinHome(home, 'again', { env: { TRIAL_KEY: KEY } })).client;
    assert.deepEqual(await again.act('trial.send', order, 'same'), { id });
    assert.deepEqual([await list(again), model.requests.length], [before, 1]);
  });

  it('is marked as cut, and not sent again, when its process is killed', async () => {
    const rig = await startTrials([{ text: 'Half of it', hold: NEVER }], streamed);
    const serve = spawnCli(['serve'], { home: rig.home, env: { TRIAL_KEY: KEY } });
    const socket = await eventually(() =>
      dial(
        readListings(rig.home).find(({ role }) => role === 'serve'),
        'test',
      ),
    );
    await connectClient(socket).act('trial.send', { ...rig.order, times: 2 });
    await rig.begun();
    await serve.stop('SIGKILL');
    socket.dispose();
    const { client } = await joinHome(rig.home, 'later', { env: { TRIAL_KEY: KEY } });
    const [trial] = (await rig.list(client)).trials;
    assert.deepEqual([statesOf(trial), trial.sends[0].text], [['cut', 'unsent'], 'Half']);
    assert.deepEqual([trial.totals.partial, rig.model.requests.length], [true, 1]);
  });

  for (const [action, what] of [
    ['trial.remove', 'it is removed'],
    ['session.delete', 'its session is deleted'],
  ]) {
    it(`hangs up and leaves nothing in the store when ${what}`, async () => {
      const { home, model, daemon, client, sessionId, order, begun } = await startTrials(
        [{ text: 'Half of it', hold: NEVER }],
        streamed,
      );
      const { id } = await client.act('trial.send', { ...order, times: 2 });
      await begun();
      await client.act(action, action === 'trial.remove' ? { sessionId, id } : { sessionId });
      assert.equal(await model.requests[0].finished, false);
      await daemon.dispose();
      const store = openStore(home);
      assert.deepEqual([store.values.list(sessionId, 'trial'), model.requests.length], [[], 1]);
      store.dispose();
    });
  }

  it("works on our own agent's call, and changes none of the session's figures", async () => {
    const { home, model, client, sessionId } = await startHome(() => 'The same.');
    await client.act('prices.set', { overrides: { 'scripted-model': { input: 1, output: 2 } } });
    await client.act('turn.send', { sessionId, text: 'Hello' });
    await turnEnded(client, sessionId);
    const figures = async () => [
      (await callCli(['inspect', sessionId, '--json'], { home })).stdout,
      JSON.parse((await callCli(['spend', '--json'], { home })).stdout).totals,
      await client.query('sessions.list', {}),
    ];
    const before = await figures();
    assert.equal(before[1].calls, 1);

    const { seq } = await client.query('context.call', { sessionId });
    const [{ id: connectionId }] = await client.query('connections.list', {});
    await client.act('trial.send', { sessionId, seq, connectionId, times: 2 });
    const { trials, totals } = await ended(client, sessionId, seq);
    assert.deepEqual(model.requests[2].raw, model.requests[0].raw);
    assert.deepEqual(
      trials[0].sends.map(({ letter }) => letter),
      ['A', 'A'],
    );
    assert.ok(totals.usd > 0);
    assert.deepEqual(await figures(), before);
  });

  it('lists the start of a long answer, and gives the whole with what was sent', async () => {
    const long = 'tide '.repeat(2000);
    const { model, client, sessionId, send } = await startTrials([long]);
    const edit = JSON.parse(example('reference/debugger.md', '"off"'));
    const { id, sends } = await send({ edit });
    assert.ok(sends[0].isClipped && sends[0].text.length < long.length);
    const whole = await client.query('trials.get', { sessionId, id });
    assert.deepEqual([whole.answers[0].text, whole.edit, whole.body], [long, edit, model.requests[0].raw.toString()]);
  });
});
