import assert from 'node:assert/strict';
import {
  copyFileSync,
  globSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { zstdCompressSync } from 'node:zlib';
import { ClaudeLog, CodexLog, GeminiLog, linesOf, PiLog, prose, writeLog } from '../../support/agent-logs.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { runCli } from '../../support/cli.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { tempDir } from '../../support/home.ts';
import { writeGrowingHar } from '../../bench/growing-har.ts';

async function json(args: string[], options = {}) {
  const { code, stdout, stderr } = await callCli([...args, '--json'], options);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

const callsBy = ({ groups }) => Object.fromEntries(groups.map(({ key, calls }) => [key, calls]));

describe('agent-xray spend', () => {
  let folder: string;
  beforeEach(() => {
    folder = tempDir('logs');
  });

  it("totals by the user's own days, within a range", async () => {
    new ClaudeLog({ at: Date.parse('2026-03-02T23:30Z') }).prompt('Late.').answer('A').save(join(folder, 'a.jsonl'));
    new ClaudeLog({ at: Date.parse('2026-03-02T03:00Z') }).prompt('Early.').answer('A').save(join(folder, 'b.jsonl'));
    const days = async (TZ: string, ...flags: string[]) =>
      callsBy(JSON.parse((await runCli(['spend', folder, '--json', ...flags], { env: { TZ } })).stdout));
    assert.deepEqual(await days('Asia/Kathmandu'), { '2026-03-02': 1, '2026-03-03': 1 });
    assert.deepEqual(await days('America/Los_Angeles', '--since', '20260302', '--until', '2026-03-02'), {
      '2026-03-02': 1,
    });
  });

  it("prices each tool's results over all the calls that carried them, with MCP tools by their server", async () => {
    const log = new ClaudeLog()
      .prompt('Go.')
      .tool('Read', {}, prose(8000))
      .tool('mcp__shop__list', {}, prose(500, 'a'))
      .tool('mcp_shop_get', {}, prose(500, 'b'));
    const { groups, totals } = await json(['spend', log.answer('Done.').save(join(folder, 'a.jsonl')), '--by', 'tool']);
    assert.deepEqual(callsBy({ groups }), { Read: 3, mcp__shop: 2 });
    // It is written to the cache once, at $3.75 a million, and read twice at $0.30.
    assert.ok(Math.abs(groups[0].cost / ((8000 * (3.75 + 2 * 0.3)) / 1e6) - 1) < 0.01, `${groups[0].cost}`);
    assert.ok(Math.abs(groups[1].input - 1500) < 60 && totals.calls === 4);
  });

  it('counts once what a continued, forked, archived or replayed session repeats', async () => {
    const claude = new ClaudeLog().prompt('One.').answer('1');
    claude.save(join(folder, 'z-first.jsonl'));
    const later = claude
      .prompt('Two.')
      .answer('2')
      .records.map((line) => ({ ...line, sessionId: 'other', timestamp: '2026-04-01T12:00:00Z' }));
    writeLog(join(folder, 'a-continued.jsonl'), later);

    const pi = new PiLog().prompt('One.').answer('1', 900);
    pi.save(join(folder, 'pi.jsonl'));
    writeLog(join(folder, 'pi-fork.jsonl'), [
      { ...pi.records[0], id: 'fork', parentSession: 'pi.jsonl' },
      ...pi.prompt('Two.').answer('2', 910).records.slice(1),
    ]);

    const codex = new CodexLog().prompt('One.').answer('1', 9000).prompt('Two.').answer('2', 9010);
    codex.save(join(folder, 'rollout-1.jsonl'));
    writeFileSync(join(folder, 'rollout-1.jsonl.zst'), zstdCompressSync(codex.text));
    const fork = Object.assign(new CodexLog({ forked_from_id: codex.id }), { total: codex.total });
    fork.records.push(...codex.records);
    fork.prompt('Three.').answer('3', 9020).save(join(folder, 'rollout-2.jsonl'));
    new CodexLog()
      .prompt('One.')
      .answer('1', 9000)
      .prompt('Two.')
      .answer('2', 9010)
      .save(join(folder, 'rollout-unrelated.jsonl'));

    assert.deepEqual(callsBy(await json(['spend', folder, '--by', 'model'])), { 'claude-sonnet-4-5': 4, 'gpt-5.4': 5 });
    const sessions = callsBy(await json(['spend', folder, '--by', 'session']));
    assert.deepEqual([sessions[join(folder, 'z-first.jsonl')], sessions[join(folder, 'a-continued.jsonl')]], [1, 1]);
  });

  it("dates what a fork replays by its parent's start, until the parent's own file is there", async () => {
    const parent = new CodexLog({ timestamp: '2026-02-01T12:00:00Z' }).prompt('One.').answer('1', 9000);
    const fork = Object.assign(new CodexLog({ forked_from_id: parent.id }, Date.parse('2026-04-01T12:00Z')), {
      total: parent.total,
    });
    fork.records.push(...parent.records.map((record) => ({ ...record, timestamp: fork.records[0].timestamp })));
    fork.prompt('Two.').answer('2', 9010).save(join(folder, 'a-fork.jsonl'));
    const days = async () => callsBy(await json(['spend', folder], { env: { TZ: 'UTC' } }));
    assert.deepEqual(await days(), { '2026-02-01': 1, '2026-04-01': 1 });
    parent.save(join(folder, 'parent.jsonl'));
    assert.deepEqual(await days(), { '2026-03-02': 1, '2026-04-01': 1 });
  });

  it("puts subagents' own files in their session, in spend and in inspect alike", async () => {
    const claude = new ClaudeLog()
      .prompt('Go.')
      .tool('Agent', { prompt: 'Look.', subagent_type: 'Explore' }, 'Found.')
      .answer('Done.');
    new ClaudeLog({ sessionId: claude.sessionId, agentId: 'a1', at: claude.at - 2500 })
      .prompt('Look.')
      .answer('Found.')
      .save(join(folder, claude.sessionId, 'subagents', 'agent-a1.jsonl'));

    const codex = new CodexLog().prompt('Go.').answer('Ready.', 9000);
    const source = { subagent: { thread_spawn: { parent_thread_id: codex.id, agent_role: 'explorer' } } };
    const child = Object.assign(new CodexLog({ source }, codex.at + 60_000), { total: codex.total });
    child.records.push(...codex.records.slice(1));
    child.prompt('Look.').answer('Found.', 9100).save(join(folder, '2026/03/03/rollout-2.jsonl'));
    codex.tool('spawn_agent', { message: 'Look.' }, `{"agent_id":"${child.id}"}`, 9050);

    const helper = new GeminiLog(claude.at).prompt('Look.').answer('Found.', 500);
    const gemini = new GeminiLog()
      .prompt('Go.')
      .answer('', 9000, { toolCalls: [{ id: 't', name: 'generalist', args: {}, agentId: helper.sessionId }] });
    helper.save(join(folder, 'chats', gemini.sessionId, `${helper.sessionId}.jsonl`));

    const expected = new Map([
      [claude.save(join(folder, `${claude.sessionId}.jsonl`)), 3],
      [codex.save(join(folder, '2026/03/02/rollout-1.jsonl')), 3],
      [gemini.save(join(folder, 'chats', 'session-1.jsonl')), 2],
    ]);
    assert.deepEqual(callsBy(await json(['spend', folder, '--by', 'session'])), Object.fromEntries(expected));
    for (const path of expected.keys()) {
      const { calls, totals } = await json(['inspect', path]);
      assert.equal(calls.filter(({ lane }) => lane !== 'main').length, 1);
      const spent = (await json(['spend', path])).totals;
      assert.deepEqual({ ...spent, cost: spent.cost.toFixed(9) }, { ...totals, cost: totals.cost.toFixed(9) });
    }
  });

  it('totals any mix of logs, recordings and stored sessions, and leaves out a stored copy', async () => {
    const home = tempDir('home');
    const log = new ClaudeLog().prompt('Go.').answer('A').save(join(folder, 'a.jsonl'));
    const har = join(tempDir(), 'run.har');
    const harCalls = writeGrowingHar(har, 20_000);
    const [logId, harId] = [await callCli(['import', log], { home }), await callCli(['import', har], { home })].map(
      ({ stdout }) => stdout.trim(),
    );
    assert.equal((await json(['spend', folder, logId, harId], { home })).totals.calls, 1 + harCalls);
    assert.equal((await json(['spend', har], { home })).totals.input, (await json(['inspect', har])).totals.input);
    const own = await json(['spend'], { home });
    assert.equal(own.totals.calls, 1);
    assert.match(own.notes.join(), /Left out: 1 stored session/);
  });

  it('ends with the costliest sessions and the findings, and each opens with the command that it prints', async () => {
    const home = tempDir('home');
    const log = new ClaudeLog().prompt('Tidy the \u001b[2Jshop.').tool('Read', {}, prose(9000));
    for (const step of [1, 2, 3, 4]) log.tool('Bash', { step }, 'ok');
    log.save(join(folder, 'a.jsonl'));
    const { stdout } = await runCli(['spend', folder], { home });
    assert.match(
      stdout,
      /These are API prices[^]*costliest sessions:\n.*Tidy the[^]*1\. Results were sent again and again, in 1 session/,
    );
    assert.ok(!stdout.includes('\u001b'));
    const [, id] = /agent-xray inspect (\S+)/.exec(stdout);
    assert.equal((await json(['inspect', id], { home })).calls.length, 5);
    assert.equal((await callCli(['check', id, '--max-input', '1000'], { home })).code, 1);
    const copy = join(tempDir(), 'copy.xray');
    await callCli(['export', id, '--out', copy], { home });
    assert.deepEqual(await json(['inspect', copy]), await json(['inspect', id], { home }));
  });

  it('reads no standard folder until it is allowed, and forgets it when that is taken back', async () => {
    const options = {
      home: tempDir('home'),
      env: { HOME: folder, USERPROFILE: folder, CODEX_HOME: join(folder, 'elsewhere') },
    };
    new ClaudeLog().prompt('A private matter.').answer('A').save(join(folder, '.claude/projects/shop/a.jsonl'));
    new CodexLog().prompt('Go.').answer('A', 9000).save(join(folder, 'elsewhere/archived_sessions/rollout-1.jsonl'));
    new GeminiLog().prompt('Go.').answer('A', 9000).save(join(folder, '.gemini/tmp/shop/chats/session-1.jsonl'));
    new PiLog().prompt('Go.').answer('A', 9000).save(join(folder, '.pi/agent/sessions/shop/a.jsonl'));
    const snapshot = () =>
      globSync('{*,.*}/**', { cwd: folder }).map((name) => [name, statSync(join(folder, name)).mtimeMs]);
    const before = snapshot();

    assert.match(
      (await callCli(['spend'], options)).stderr,
      /No coding agent's logs were read\. Allow that with --allow/,
    );
    const calls = async (...flags: string[]) => (await json(['spend', ...flags], options)).totals.calls;
    assert.deepEqual(
      [await calls(), await calls('--allow', 'claude-code'), await calls(), await calls('--allow', 'all')],
      [0, 1, 1, 4],
    );
    const kept = () =>
      globSync(join(options.home, '*'))
        .map((file) => readFileSync(file, 'latin1'))
        .join();
    assert.ok(kept().includes('A private matter'));
    assert.equal(await calls('--revoke', 'claude-code'), 3);
    assert.ok(!kept().includes('A private matter'));
    assert.deepEqual(snapshot(), before);
  });

  it('reads again only what has changed, with each set of prices, and survives a damaged index', async () => {
    const home = tempDir('home');
    const log = new ClaudeLog({ model: 'house-model' }).prompt('Go.').answer('A');
    const path = log.save(join(folder, 'a.jsonl'));
    const totals = async (...flags: string[]) => (await json(['spend', folder, ...flags], { home })).totals;
    utimesSync(path, 1000, 1000);
    assert.deepEqual([(await totals()).unpriced, (await totals()).cost], [1, 0]);
    // The same size and time, so only the index can still give the first count.
    writeFileSync(path, log.text.replace('20001', '30001'));
    utimesSync(path, 1000, 1000);
    assert.equal((await totals()).input, 20_001);
    const prices = join(tempDir(), 'prices.json');
    writeFileSync(prices, '{"house-model":{"input":1,"output":0}}');
    assert.equal((await totals('--prices', prices)).cost.toFixed(6), '0.030001');
    log.prompt('On.').answer('B').save(path);
    assert.equal((await totals()).calls, 2);
    writeFileSync(join(home, 'logs.sqlite'), 'not a database, whatever its name says'.repeat(9));
    assert.equal((await totals()).calls, 2);
    rmSync(path);
    assert.equal((await totals()).calls, 0);
  });

  it('reads a log that is longer than one step, with a line that is longer too', async () => {
    const log = new ClaudeLog()
      .prompt('Go.')
      .answer('A')
      .add({ type: 'progress', data: 'x'.repeat(9 << 20) });
    const path = log.prompt('On.').answer('B').save(join(folder, 'a.jsonl'));
    assert.deepEqual(await json(['spend', path]).then(({ totals, notes }) => [totals.calls, notes]), [2, []]);
  });

  it('says what it passed over in a folder, and refuses what was named', async () => {
    const path = join(folder, 'a.jsonl');
    writeFileSync(path, `${new ClaudeLog().prompt('Go.').answer('A').text}{"type":"assistant","mess`);
    writeFileSync(join(folder, 'notes.jsonl'), linesOf([{ a: 1 }, { a: 2 }]));
    copyFileSync(path, join(folder, 'a.txt'));
    mkdirSync(join(folder, 'inner'));
    symlinkSync(folder, join(folder, 'inner', 'loop'));
    const { totals, notes } = await json(['spend', folder]);
    assert.equal(totals.calls, 1);
    assert.match(notes.join('\n'), /^Not counted: \d lines? or requests?.*\nPassed over: .*notes\.jsonl/);

    const refusals = [
      [[join(folder, 'notes.jsonl')], /Cannot read .*notes\.jsonl\. It is not a recording/],
      [['nowhere'], /There is no file, folder or session "nowhere"/],
      [['--since', '2026-02-30'], /Write a day as/],
      [['--since', '2026-03-02', '--until', '2026-03-01'], /is after --until/],
      [['--allow', 'cursor'], /one of claude-code, codex/],
    ] as const;
    for (const [args, message] of refusals) {
      const { code, stdout, stderr } = await callCli(['spend', ...args]);
      assert.deepEqual([code, stdout, stderr.trim().split('\n').length], [2, '', 1]);
      assert.match(stderr, message);
    }
  });
});

describeCorpus('logs', 'agent-xray spend on real logs', (dir) => {
  const { _totals: totals } = JSON.parse(readFileSync(join(dir, 'expected.json'), 'utf8'));
  for (const [agent, { calls, usage }] of Object.entries<{ calls: number; usage: object }>(totals)) {
    it(`totals ${agent}`, async () => {
      const { cost: _cost, unpriced: _unpriced, ...counts } = (await json(['spend', join(dir, agent)])).totals;
      assert.deepEqual(counts, { calls, ...usage });
    });
  }
});
