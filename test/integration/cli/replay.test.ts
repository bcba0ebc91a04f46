import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { runCli } from '../../support/cli.ts';
import { tempDir } from '../../support/home.ts';
import { KEYS, startProviderServer } from '../../support/provider-server.ts';
import { ENDPOINT_CLIENTS, trusting } from '../../support/same-bytes.ts';

const AGENT = [process.execPath, join(import.meta.dirname, 'replay-agent-process.ts')];
const UUIDS = ['0b0e7b0c-6f1e-4c57-9a3b-1d2f3a4b5c6d', 'f47ac10b-58cc-4372-a567-0e02b2c3d479'];
const SYSTEM = `It is Monday, 5 January 2026, 09:00. Job ${UUIDS[0]}.`;
const RECORDED = 'old one\nold two\nold three\nold four\n';
const json = async (args, options) => JSON.parse((await runCli([...args, '--json'], options)).stdout);

describe('agent-xray replay', function () {
  this.timeout(60_000);
  const file = join(tempDir(), 'run.xray');
  let model;
  let upstreams;
  let age = 'old';
  before(async () => {
    model = await startScriptedModel(({ prompt }) => `${age} ${prompt}`);
    upstreams = ['--upstream', `openai=${model.baseUrl}`, '--upstream', `anthropic=${model.origin}`];
    const env = { ...KEYS, SYSTEM };
    const { stdout, stderr } = await runCli(['capture', ...upstreams, '--out', file, '--', ...AGENT], { env });
    assert.equal(stdout, RECORDED, stderr);
    age = 'new';
  });
  after(() => model.close());

  /** `sent` counts what reached the model. Whatever goes live can go nowhere else. */
  async function replay(flags, env = {}, { from = file, command = AGENT, ...options } = {}) {
    const [before, home] = [model.requests.length, tempDir()];
    const args = ['replay', from, ...upstreams, ...flags, '--', ...command];
    const result = await runCli(args, { env: { SYSTEM, ...env }, home, ...options });
    return { ...result, home, sent: model.requests.length - before };
  }

  it('sends and stores nothing without a live flag, and exits as the program does', async () => {
    const { code, stdout, stderr, sent, home } = await replay([], { ...KEYS, QUESTIONS: 'one,other', SWALLOWS: '1' });
    assert.deepEqual([code, stdout, sent, readdirSync(home)], [0, 'old one\nfailed\n', 0, []]);
    assert.match(stderr, /The nearest is call 2 .*Answered 1 request from the recording; 1 missed\./s);
    assert.doesNotMatch(stderr, /--ignore/);
  });

  it('exits with 1 under --strict after a miss that the program swallowed, and only then', async () => {
    assert.equal((await replay(['--strict'], { QUESTIONS: 'one,other', SWALLOWS: '1' })).code, 1);
    const { code, stdout } = await replay(['--strict']);
    assert.deepEqual([code, stdout], [0, RECORDED]);
  });

  it('prints the flags that would have matched, and matches with them', async () => {
    const env = { RUN: 'run-2', SYSTEM: `It is Tuesday, 10 March 2026, 17:45. Job ${UUIDS[1]}.` };
    const [, flags] = /It would have matched with (.*)$/m.exec((await replay([], env)).stderr);
    assert.equal(flags, '--ignore :uuid --ignore :date --ignore metadata.user_id');
    const { code, stdout } = await replay(['--strict', ...flags.split(' ')], env);
    assert.deepEqual([code, stdout], [0, RECORDED]);
  });

  it('goes live from a call, and counts only what it spent', async () => {
    const out = join(tempDir(), 'new.xray');
    const { code, stdout, stderr, sent, home } = await replay(['--live-from', '3', '--strict', '--out', out], KEYS);
    assert.deepEqual([code, stdout, sent], [0, 'old one\nold two\nnew three\nnew four\n', 2], stderr);
    assert.match(
      stderr,
      /Answered 2 requests from the recording; 2 went live\.\n.*Live: claude-haiku-4-5: 2 calls.*\$/,
    );
    assert.doesNotMatch(stderr + gunzipSync(readFileSync(out)), /PLANTED/);

    const { calls } = await json(['inspect', out]);
    assert.equal(calls.map(({ text }) => `${text}\n`).join(''), stdout);
    for (const { totals } of [await json(['spend', out]), await json(['spend'], { home })]) {
      assert.deepEqual([totals.calls, totals.input], [2, calls[2].usage.input + calls[3].usage.input]);
    }
    const checked = await runCli(['check', out, '--max-cost', '1']);
    assert.match(checked.stderr, /2 calls were replayed at no cost\..* The limits count replayed calls/);
    assert.equal((await replay(['--strict'], {}, { from: out })).stdout, stdout);
  });

  it('misses before that call, unless it may go live on a miss', async () => {
    const env = { ...KEYS, QUESTIONS: 'one,other,three' };
    const kept = await replay(['--live-from', '3'], env);
    assert.deepEqual([kept.code, kept.stdout, kept.sent], [1, 'old one\n', 0]);
    const live = await replay(['--live-from', '3', '--live-on-miss'], env);
    assert.deepEqual([live.code, live.stdout, live.sent], [0, 'old one\nnew other\nnew three\n', 2]);
  });

  it('goes live where a request differs, says where that began, and is still a miss to --strict', async () => {
    const env = { ...KEYS, QUESTIONS: 'one,two,other,four' };
    const { code, stdout, stderr, sent } = await replay(['--live-on-miss', '--strict'], env);
    assert.deepEqual([code, stdout, sent], [1, 'old one\nold two\nnew other\nnew four\n', 2]);
    assert.deepEqual(stderr.match(/nearest is call \d/g), ['nearest is call 3']);
  });

  it('keeps a miss in the new run, at no cost and as no answer', async () => {
    const [out, env] = [join(tempDir(), 'new.xray'), { QUESTIONS: 'one,other', SWALLOWS: '1' }];
    const { home } = await replay(['--out', out], env);
    assert.deepEqual([(await json(['inspect', out])).calls.length, readdirSync(home)], [2, []]);
    assert.equal((await json(['spend', out])).totals.calls, 0);
    assert.equal((await replay(['--strict'], env, { from: out })).code, 1);
  });

  it('names the missing key, and sends no placeholder', async () => {
    const { code, stdout, stderr, sent, home } = await replay(['--live-from', '3']);
    assert.deepEqual([code, stdout, sent, readdirSync(home)], [1, 'old one\nold two\n', 0, []]);
    assert.match(stderr, /^agent-xray: A request was not sent to \S+, because ANTHROPIC_API_KEY is not set\./m);
  });

  it("does not hide the key in the program's .env", async () => {
    const cwd = tempDir();
    writeFileSync(join(cwd, '.env'), 'ANTHROPIC_API_KEY=from-the-file\n');
    const command = [AGENT[0], '--env-file=.env', AGENT[1]];
    assert.equal((await replay(['--live-from', '4'], {}, { cwd, command })).sent, 1);
    assert.match(JSON.stringify(model.requests.at(-1).headers), /from-the-file/);
  });

  it("holds what goes live to capture's key rules, and not what it replays", async () => {
    // Were the rule to fail, the request would end at this proxy.
    const env = { SYSTEM, OPENAI_API_KEY: 'gsk_PLANTED', HTTPS_PROXY: model.origin };
    const { stdout, stderr } = await runCli(['replay', file, '--live-from', '2', '--', ...AGENT], { env });
    assert.equal(stdout, 'old one\n');
    assert.match(stderr, /not sent to api\.openai\.com, because its key is from Groq\. Use replay --transparent/);
  });

  for (const { flags, message } of [
    { flags: ['--ignore', 'a..b'], message: /Cannot ignore "a\.\.b"/ },
    { flags: ['--ignore', ':time'], message: /or :date or :uuid/ },
    { flags: ['--live-from', '0'], message: /Calls count from 1/ },
    { flags: ['--live-from', '6'], message: /has 4 calls, so --live-from can be at most 5/ },
    { flags: ['--host', 'localhost'], message: /--host needs --transparent/ },
    { flags: ['--transparent'], message: /takes no --upstream/ },
    { flags: ['--out', file], message: /would overwrite the recording/ },
    { flags: ['--out', '.'], message: /it is a folder/ },
  ]) {
    it(`exits 2 with one line, and runs nothing, for ${flags.join(' ').replace(file, 'FILE')}`, async () => {
      const { code, stdout, stderr } = await replay(flags);
      assert.deepEqual([code, stdout, stderr.trimEnd().split('\n').length], [2, '', 1], stderr);
      assert.match(stderr, message);
    });
  }
});

describe('agent-xray replay --transparent', function () {
  this.timeout(120_000);
  const file = join(tempDir(), 'run.xray');
  let server;
  let recorded;
  const run = (...args) =>
    runCli([...args, '--transparent', '--host', '127.0.0.1', '--', process.execPath, ENDPOINT_CLIENTS, server.origin], {
      env: { ...KEYS, ...trusting(server) },
    });
  before(async () => {
    server = await startProviderServer();
    recorded = (await run('capture', '--out', file)).stdout;
  });
  after(() => server.isClosed || server.close());

  it('opens no connection to a read host', async () => {
    const before = server.connections;
    const { code, stdout, stderr } = await run('replay', file, '--strict');
    assert.deepEqual([code, stdout, server.connections], [0, recorded, before], stderr);
    assert.match(stderr, /Answered 10 requests from the recording\./);
  });

  it('sends the rest where the program would have, with signatures that hold', async () => {
    server.takeReceived();
    const { code, stdout, stderr } = await run('replay', file, '--live-from', '6');
    assert.deepEqual([code, stdout], [0, recorded], stderr);
    assert.equal(server.takeReceived().match(/POST/g).length, 5);
  });

  it('works with the upstream gone', async () => {
    await Object.assign(server, { isClosed: true }).close();
    const { code, stdout, stderr } = await run('replay', file, '--strict');
    assert.deepEqual([code, stdout], [0, recorded], stderr);
  });
});
