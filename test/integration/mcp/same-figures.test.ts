/** One stored session, asked about through the panel's queries, the command line and the official MCP client. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI_PATH, runCli } from '../../support/cli.ts';
import { closeDaemons, joinHome, startHome, turnEnded } from '../../support/daemon-rig.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { connectMcp } from '../../support/mcp.ts';
import { wastefulRun } from '../../support/wasteful-run.ts';
import { ClaudeLog, prose } from '../../support/agent-logs.ts';

const serverAt = (home: string) =>
  connectMcp({ command: process.execPath, args: [CLI_PATH, 'mcp'], env: scrubbedEnv(home) });
const only = (keys: string[]) => (value: object) => Object.fromEntries(keys.map((key) => [key, value[key]]));

/** The panel's totals, under the names that the other two give them. */
function named({ calls, input, cacheRead, cacheWrite, output, usd, unpricedCalls }) {
  return { calls, input, cacheRead, cacheWrite, output, cost: usd, unpriced: unpricedCalls };
}

describe('the panel, the command line and the MCP server', function () {
  this.timeout(60_000);
  const home = tempDir('home');
  const cli = async (...args) => JSON.parse((await runCli([...args, '--json'], { home })).stdout);
  let panel, mcp, id, otherId;

  before(async () => {
    const [har, log] = [join(tempDir(), 'trip.har'), join(tempDir(), 'log.jsonl')];
    writeFileSync(har, wastefulRun());
    new ClaudeLog().prompt('Count').tool('Read', { path: 'stock' }, prose(3000)).answer('Twelve.').save(log);
    const store = async (path) => (await runCli(['import', path], { home })).stdout.trim();
    [id, otherId] = [await store(har), await store(log)];
    const { client } = await joinHome(home, 'panel');
    panel = (name, params = {}) => client.query(name, { sessionId: id, ...params });
    mcp = await serverAt(home);
  });
  after(() => Promise.all([mcp?.close(), closeDaemons()]));

  it('give the same totals and findings', async () => {
    const [printed, served] = [await cli('inspect', id), await mcp.askAll('inspect', { file: id })];
    const totals = named(await panel('ledger.totals'));
    assert.ok(totals.cost > 0);
    assert.deepEqual([printed.totals, served.totals], [totals, totals]);

    const figures = only(['kind', 'title', 'detail', 'advice', 'tokens', 'usd', 'evidenceCount']);
    const findings = (await panel('findings.list')).findings.map(figures);
    assert.ok(findings.length >= 2);
    assert.deepEqual([printed.findings.map(figures), served.findings.map(figures)], [findings, findings]);
    const call = only(['call', 'laneLabel', 'model', 'usage', 'estimate', 'cost']);
    assert.deepEqual(served.calls.map(call), printed.calls.map(call));
  });

  it('give the same rows of a call', async () => {
    const { calls } = await cli('inspect', id);
    const figures = only(['kind', 'label', 'tokens', 'cached']);
    const served = await mcp.askAll('show', { file: id, call: 2, outline: true });
    assert.deepEqual(
      [(await cli('show', id, '2')).rows.map(figures), served.rows.map(figures)],
      [calls[1].rows, calls[1].rows],
    );
  });

  it('give the same verdict on a phrase', async () => {
    const phrase = 'blue heron';
    const verdict = only(['verdict', 'lostAt', 'cause', 'text', 'carried', 'steps']);
    const shown = verdict(await panel('search.phrase', { phrase }));
    assert.deepEqual([shown.verdict, shown.lostAt, shown.cause], ['lost', 7, 'summary']);
    const [printed, served] = [await cli('why', id, phrase), await mcp.askAll('why', { file: id, phrase })];
    assert.deepEqual([verdict(printed), verdict(served)], [shown, shown]);
  });

  it('give the same price for a change', async () => {
    const changes = {
      model: 'claude-haiku-4-5',
      cache: 'best',
      dropUnusedTools: true,
      capResults: 500,
      compactAt: 4000,
      dropRepeats: true,
    };
    const flags =
      '--model claude-haiku-4-5 --cache best --drop-unused-tools --cap-results 500 --compact-at 4000 --drop-repeats';
    const shown = await panel('whatif.price', changes);
    assert.ok(shown.saving > 0);
    const served = only(Object.keys(shown))(await mcp.askAll('whatif', { file: id, ...changes }));
    assert.deepEqual([await cli('whatif', id, ...flags.split(' ')), served], [shown, shown]);

    const fixes = new Set(await panel('whatif.fixes'));
    assert.deepEqual(new Set((await cli('whatif', id)).fixes), fixes);
    assert.deepEqual(new Set((await mcp.ask('whatif', { file: id })).fixes), fixes);
  });

  it('give the same comparison', async () => {
    const shown = {
      a: named((await panel('compare.side')).totals),
      b: named((await panel('compare.side', { sessionId: otherId })).totals),
      parting: await panel('compare.parting', { other: { sessionId: otherId } }),
    };
    assert.notDeepEqual(shown.a, shown.b);
    const sides = only(['a', 'b', 'parting']);
    const [printed, served] = [await cli('compare', id, otherId), await mcp.ask('compare', { a: id, b: otherId })];
    assert.deepEqual([sides(printed), sides(served)], [shown, shown]);
  });

  it('keep up with a session that grows, and lose it when it is deleted', async () => {
    const { home: liveHome, client, sessionId } = await startHome(() => 'Noon.');
    const live = await serverAt(liveHome);
    try {
      for (const calls of [1, 2]) {
        await client.act('turn.send', { sessionId, text: 'When is high water?' });
        await turnEnded(client, sessionId);
        assert.equal((await live.ask('inspect', { file: sessionId })).totals.calls, calls);
      }
      await client.act('session.delete', { sessionId });
      assert.match(await live.refusalOf('inspect', { file: sessionId }), /no file or session/);
    } finally {
      await live.close();
    }
  });
});
