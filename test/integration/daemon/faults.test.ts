import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import * as fc from 'fast-check';
import { runCli } from '../../support/cli.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { closeDaemons, joinHome, startModel, statusWhen } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { faultRun } from '../../support/fault-run.ts';
import { startGatedWork } from '../../support/gated-work.ts';
import { tempDir } from '../../support/home.ts';

describe('the daemon under strain', function () {
  this.timeout(300_000);
  afterEach(closeDaemons);

  it('loses nothing acknowledged, and repeats no tool unasked, when serve is killed', async () => {
    const { kills, acknowledged, toolRuns } = await faultRun({ seed: 7, kills: 5 });
    assert.equal(kills, 5);
    assert.ok(acknowledged > 0 && toolRuns > 0);
  });

  it('lets eight processes run turns in one new home at once', async () => {
    const model = await startModel(({ prompt }) => `Answer to ${prompt}.`);
    const context = { home: tempDir('home'), env: { OPENAI_BASE_URL: model.baseUrl } };
    const names = Array.from({ length: 8 }, (_, at) => `prompt ${at}`);
    const results = await Promise.all(names.map((name) => runCli(['run', name], context)));

    assert.deepEqual(
      results.map(({ code, stdout, stderr }) => (code === 0 ? stdout : stderr)),
      names.map((name) => `Answer to ${name}.\n`),
    );
    const sessions = JSON.parse((await callCli(['sessions', '--json'], context)).stdout);
    assert.deepEqual(sessions.map(({ title }) => title).toSorted(), names);
  });

  it('runs no unauthorized leaf and brings all clients to one log, however they race', async () => {
    const work = await startGatedWork();
    const home = tempDir('home');
    const clients = [];
    for (const name of ['one', 'two', 'three']) clients.push((await joinHome(home, name)).client);
    const kinds = ['approve', 'approve', 'approve', 'reject', 'reject', 'send', 'cancel', 'resume', 'deny', 'ask'];
    const move = fc.record({ kind: fc.constantFrom(...kinds), gate: fc.nat(1) });
    const rounds = fc.array(fc.tuple(move, move, move), { minLength: 4, maxLength: 7 });
    const lost = [];
    let prompts = 0;

    const race = async (plan) => {
      const sessionId = await work.createSession(clients[0]);
      const prefix = `job${sessionId}`;
      const send = (client) => client.act('turn.send', { sessionId, text: `${prefix}n${++prompts}n` });
      const settled = () => statusWhen(clients[0], sessionId, ({ state }) => state !== 'running');
      const logs = clients.map((client) => {
        const log = [];
        client.subscribe(sessionId, 0, (events) => void log.push(...events));
        return log;
      });
      const won = [];
      const play = async (client, { kind, gate }, gates) => {
        if (kind === 'send') return send(client);
        if (kind === 'cancel' || kind === 'resume') return client.act(`turn.${kind}`, { sessionId });
        if (kind === 'deny' || kind === 'ask') {
          return client.act('session.configure', { sessionId, config: { policy: { generate_image: kind } } });
        }
        const gateId = (gates[gate] ?? gates[0])?.gateId ?? 'none';
        await client.act('gate.decide', { sessionId, gateId, decision: { type: kind } });
        return won.push(`${gateId} ${kind}`);
      };

      await send(clients[prompts % 3]);
      for (const moves of plan) {
        const { gates } = await settled();
        const outcomes = await Promise.allSettled(moves.map((each, at) => play(clients[at], each, gates)));
        lost.push(...outcomes.flatMap(({ reason }) => reason ?? []));
      }
      await eventually(async () => {
        const { seq } = await settled();
        assert.ok(logs.every((log) => log.length === seq && isDeepStrictEqual(log, logs[0])));
      });

      const decided = logs[0].filter(({ kind }) => kind === 'gate.decided');
      assert.equal(new Set(decided.map(({ gateId }) => gateId)).size, decided.length);
      assert.equal(won.length, decided.length);
      assert.deepEqual(new Set(decided.map(({ gateId, decision }) => `${gateId} ${decision.type}`)), new Set(won));
      await clients[0].act('session.delete', { sessionId });
      work.assertAuthorized(logs[0], prefix);
    };

    try {
      await fc.assert(fc.property(rounds, race), { seed: 4, numRuns: 8, endOnFailure: true });
    } finally {
      await work.close();
    }
    assert.deepEqual(
      lost.filter(({ name }) => name !== 'UserError'),
      [],
    );
    assert.ok(
      lost.some(({ code }) => code === 'conflict'),
      'some decisions raced',
    );
    assert.ok(
      [...work.runs().keys()].some((label) => label.endsWith('image')),
      'some gated leaves ran',
    );
  });
});
