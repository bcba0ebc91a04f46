import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CLI_PATH, runCli, spawnCli } from '../../support/cli.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { closeDaemons, startModel } from '../../support/daemon-rig.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { call, write } from '../../support/session-rig.ts';

const OUTLINE = call('propose_outline', { title: 'A review', sections: [{ heading: 'One', summary: 'First.' }] });

async function setUp(script, options) {
  const model = await startModel(script, options);
  const context = {
    home: tempDir('home'),
    env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_API_KEY: 'sk-test-0123456789' },
  };
  const cli = (args) => callCli(args, context);
  const newest = async () => JSON.parse((await cli(['sessions', '--json'])).stdout)[0].id;
  return { model, context, cli, newest };
}

describe('agent-xray run', () => {
  afterEach(closeDaemons);

  it('ends with the cause when the disk fills during the turn, and the session goes on afterwards', async function () {
    if (process.platform === 'win32') this.skip();
    const noise = randomBytes(200_000).toString('base64');
    const { context, cli, newest } = await setUp(['First.', { toolCalls: [write('/big.md', noise)] }, 'Later.']);
    await cli(['run', 'one']);
    const sessionId = await newest();
    const limited = ['-c', 'unset NODE_COMPILE_CACHE; ulimit -f 1000; exec "$@"', 'sh', process.execPath, CLI_PATH];
    const options = { env: scrubbedEnv(context.home, context.env), timeout: 40_000 };
    await assert.rejects(promisify(execFile)('sh', [...limited, 'run', 'two', '--session', sessionId], options), {
      killed: false,
      stderr: /free space|is full/,
    });
    const later = await cli(['run', 'three', '--session', sessionId]);
    assert.deepEqual([later.code, later.stdout], [0, 'Later.\n'], later.stderr);
  });

  it('exits with 1 when a response fails after its stream began', async () => {
    const { cli, model } = await setUp([{ text: 'Half of', failure: 'The model broke.' }]);
    const { stdout: id } = await cli(['connections', 'add', 'Responses', '--url', model.baseUrl, '--model', 'm']);
    await cli(['connections', 'default', id.trim()]);
    const { code, stderr } = await cli(['run', 'hi']);
    assert.deepEqual([code, model.requests[0].path], [1, '/v1/responses']);
    assert.match(stderr, /OPENAI_BASE_URL is not used, because the default connection is Responses[^]*The model broke/);
  });

  it('names --lean where the window is too small, and then fits, with a word on the unpriced model', async () => {
    const routes = { '/props': () => ({ default_generation_settings: { n_ctx: 4096 } }) };
    const { cli } = await setUp(['Hello.'], { routes });
    const whole = await cli(['run', 'hi', '--model', 'house-9']);
    const lean = await cli(['run', 'hi', '--model', 'house-9', '--lean']);
    assert.deepEqual([whole.code, lean.code, lean.stdout], [1, 0, 'Hello.\n']);
    assert.match(whole.stderr, /--ctx-size.*--lean/);
    assert.match(lean.stderr, /does not count calls to house-9/);
  });

  it('says in one line that its output cannot be written', async function () {
    if (!existsSync('/dev/full')) this.skip();
    const { context } = await setUp(['Answer.']);
    const words = ['-c', 'exec "$@" >/dev/full', 'sh', process.execPath, CLI_PATH, 'sessions', '--json'];
    await assert.rejects(promisify(execFile)('sh', words, { env: scrubbedEnv(context.home) }), {
      stderr: /^agent-xray: Cannot write the output\. ENOSPC.*\n$/,
    });
  });

  it('prints the answer alone on stdout, and goes on with --session', async () => {
    const { model, cli, newest } = await setUp(['First answer.', 'Second answer.']);
    const first = await cli(['run', 'one', '--model', 'my-model']);
    assert.deepEqual([first.code, first.stdout], [0, 'First answer.\n'], first.stderr);
    assert.match(first.stderr, /1 call · .* in .* cost unknown/);

    const second = await cli(['run', 'two', '--session', await newest()]);
    assert.deepEqual([second.code, second.stdout], [0, 'Second answer.\n']);
    const { api, model: name, messages } = model.requests[1].view;
    assert.deepEqual([api, name], ['openai-chat', 'my-model']);
    assert.deepEqual(
      messages.map(({ text }) => text),
      ['one', 'First answer.', 'two'],
    );
  });

  it("keeps a model's control characters from the terminal", async () => {
    const { cli } = await setUp([
      { toolCalls: [call('ls', { path: '/\u001b[2J' })] },
      'a\u001b]0;title\u0007b\u009b2J',
    ]);
    const { stdout, stderr } = await cli(['run', 'hello']);
    assert.match(stdout, /a.\]0;title.b.2J/);
    for (const control of ['\u001b', '\u0007', '\u009b']) assert.equal((stdout + stderr).includes(control), false);
  });

  it('exits with 3 at a pause, which the terminal client can then decide', async () => {
    const { context, newest } = await setUp([{ toolCalls: [OUTLINE] }, 'Written.']);
    const paused = await runCli(['run', 'review'], context);
    assert.equal(paused.code, 3);
    assert.match(paused.stderr, /asks to run propose_outline/);

    const chat = await runCli(['chat', '--session', await newest()], { ...context, input: 'y\n' });
    assert.match(chat.stdout, /propose_outline.*you approved it[^]*Written\./);
  });

  it('says yes to a pause with --approve', async () => {
    const { cli } = await setUp([{ toolCalls: [OUTLINE] }, 'Written.']);
    const { code, stdout, stderr } = await cli(['run', 'review', '--approve']);
    assert.deepEqual([code, stdout], [0, 'Written.\n']);
    assert.match(stderr, /✓ propose_outline.*approved by the run command/);
  });

  it('exits with 1 and the cause when the key is refused', async () => {
    const { context } = await setUp(['Never.'], { key: 'another-key' });
    const { code, stdout, stderr } = await runCli(['run', 'hello'], context);
    assert.deepEqual([code, stdout], [1, '']);
    assert.match(stderr, /key/i);
  });

  it('cancels the turn on Ctrl-C', async () => {
    const { context, model } = await setUp([{ text: 'Partial words here.', hold: new Promise(() => {}) }]);
    const running = spawnCli(['run', 'hello'], context);
    await running.waitFor(/Partial/);
    assert.equal((await running.stop('SIGINT')).code, 130);
    assert.equal(await model.requests[0].finished, false);
  });

  for (const [args, cause] of [
    [['run', 'hello'], /no connection/],
    [['run', ' '], /prompt is empty/],
    [['run'], /missing required argument/],
    [['chat', '--session', 'nope'], /no session "nope"/],
    [['export', 'nope', '--format', 'har'], /no file or session "nope"/],
    [['import', 'absent.har'], /no such file/],
    [['inspect', '0123456789ab'], /no file or session "0123456789ab"/],
    [['frobnicate'], /unknown command/],
  ]) {
    it(`exits with 2 and one line for: ${args.join(' ')}`, async () => {
      const { code, stdout, stderr } = await callCli(args);
      assert.deepEqual([code, stdout, stderr.trimEnd().split('\n').length], [2, '', 1]);
      assert.match(stderr, cause);
    });
  }
});

describe('sessions from the command line', () => {
  afterEach(closeDaemons);

  it('exports, imports and replays a session without asking the model again', async () => {
    const { model, cli, newest } = await setUp(['The answer.']);
    await cli(['run', 'hello']);
    const id = await newest();
    const file = join(tempDir(), 'run.xray');
    assert.equal((await cli(['export', id, '--format', 'recording', '--out', file])).code, 0);
    assert.equal(JSON.parse((await cli(['export', id, '--format', 'har'])).stdout).log.entries.length, 1);
    assert.equal((await cli(['export', id, '--format', 'csv'])).stdout.trim().split('\n').length, 2);

    const imported = await cli(['import', file]);
    assert.equal(imported.stdout.trim(), await newest());
    const replayed = await callCli(['demo', '--from', file]);
    assert.deepEqual([replayed.code, replayed.stdout, model.requests.length], [0, 'The answer.\n', 1]);
  });

  it('inspects and checks a stored session by its id, as it does its recording', async () => {
    const { cli, newest } = await setUp(['The answer.']);
    await cli(['run', 'hello']);
    const [id, file] = [await newest(), join(tempDir(), 'run.xray')];
    await cli(['export', id, '--out', file]);
    const { stdout } = await cli(['inspect', id, '--json']);
    assert.equal(JSON.parse(stdout).calls[0].text, 'The answer.');
    assert.equal(stdout, (await cli(['inspect', file, '--json'])).stdout);
    const checked = await cli(['check', id, '--max-input', '1']);
    assert.equal(checked.code, 1);
    assert.match(checked.stdout, /^FAIL +input of [\d,]+ tokens in 1 call/);
  });

  it("names the provider's usual key for its own address, and for no other", async () => {
    const home = tempDir('home');
    const add = (...args) =>
      callCli(['connections', 'add', ...args, '--api', 'anthropic-messages', '--model', 'm'], { home });
    await add('Usual');
    await add('Local', '--url', 'http://127.0.0.1:9');
    const listed = JSON.parse((await callCli(['connections', '--json'], { home })).stdout);
    assert.deepEqual(Object.fromEntries(listed.map(({ name, credential }) => [name, credential])), {
      Usual: { kind: 'env', variable: 'ANTHROPIC_API_KEY' },
      Local: { kind: 'none' },
    });
  });

  it('gives a key to a connection that had none, changes it and takes it away', async () => {
    const model = await startModel([], { key: 'right' });
    const home = tempDir('home');
    const cli = (...args) => callCli(['connections', ...args], { home, env: { GOOD: 'right', BAD: 'wrong' } });
    const id = (await cli('add', 'Mine', '--url', model.baseUrl, '--model', 'm')).stdout.trim();
    for (const [flags, verdict] of [
      [['--key-env', 'BAD'], /refused the key/],
      [['--key-env', 'GOOD'], /^Connected/],
      [['--model', 'other'], /does not list other/],
      [['--no-key'], /needs a key/],
    ]) {
      await cli('update', id, ...flags);
      assert.match((await cli('test', id)).stdout, verdict);
    }
    for (const flags of [[], ['--no-key', '--key-env', 'GOOD']])
      assert.equal((await cli('update', id, ...flags)).code, 2);
  });

  it('adds, tests and removes a connection, and doctor reports a broken one', async () => {
    const model = await startModel([], { key: 'right' });
    const home = tempDir('home');
    const cli = (key, ...args) => callCli(args, { home, env: { MY_KEY: key } });
    const add = [
      'connections',
      'add',
      'Mine',
      '--url',
      model.baseUrl,
      '--model',
      'scripted-model',
      '--key-env',
      'MY_KEY',
    ];
    const id = (await cli('right', ...add)).stdout.trim();

    assert.equal((await cli('right', 'connections', 'test', id)).code, 0);
    assert.equal((await cli('right', 'doctor')).code, 0);
    const broken = await cli('wrong', 'doctor');
    assert.equal(broken.code, 1);
    assert.match(broken.stdout, /FAIL +Mine: /);
    await cli('right', 'connections', 'remove', id);
    assert.deepEqual(JSON.parse((await cli('right', 'connections', 'list', '--json')).stdout), []);
  });
});
