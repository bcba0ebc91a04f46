import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { withoutListener } from '../../../src/runtime/listen/address.ts';
import { runCli } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';
import { storedSessions } from '../../support/spans.ts';
import { closedOrigin, useServers } from '../../support/traffic.ts';
import { ask, useListen } from './listening.ts';

const KEY = 'sk-PLANTED-0123456789';

describe('agent-xray listen, as a proxy', () => {
  const listen = useListen();
  const { serve } = useServers();
  let model;
  let upstream;
  before(async () => {
    model = await startScriptedModel(() => 'Heron');
    upstream = ['--upstream', `openai=${model.baseUrl}`];
  });
  after(() => model.close());
  const answers = (home) => storedSessions(home).map(({ title, calls }) => [title, calls.map(({ text }) => text)]);

  it('stores calls as they come, and has the same URLs and upstream after a restart', async () => {
    const first = await listen(upstream);
    const { home, variables } = first;
    assert.match(first.printed, /^(?:[A-Z_]+=[\w:/.-]+\n)+$/);
    await ask(variables.OPENAI_BASE_URL, { authorization: `Bearer ${KEY}`, 'user-agent': 'OpenAI/Python 2.1' });
    assert.equal(model.requests.at(-1).headers.authorization, `Bearer ${KEY}`);
    await eventually(() => assert.deepEqual(answers(home), [['OpenAI/Python through listen', ['Heron']]]));
    assert.equal((await first.stop('SIGINT')).code, 0);

    // In a shell that has sourced the variables, and with another server in one of them.
    const second = await listen(['--name', 'Shop'], {
      home,
      env: { ...variables, OPENAI_API_BASE: await closedOrigin() },
    });
    assert.equal(second.printed, first.printed);
    await ask(variables.OPENAI_BASE_URL);
    await ask(variables.OPENAI_API_BASE);
    const { code, stderr } = await second.stop('SIGTERM');
    assert.equal(code, 0);
    assert.match(stderr, /OPENAI_API_BASE is set here, but listen's URL still leads to/);
    assert.doesNotMatch(stderr, /own spans|OpenTelemetry:/);
    assert.deepEqual(answers(home)[1], ['Shop', ['Heron', 'Heron']]);
    assert.ok(!JSON.stringify(storedSessions(home)).includes(KEY));
    if (process.platform !== 'win32') assert.equal(statSync(join(home, 'listen.json')).mode & 0o777, 0o600);

    const env = { AGENT_XRAY_HOME: home, OTHER: 'kept' };
    const { OPENAI_BASE_URL, ANTHROPIC_BASE_URL } = variables;
    assert.deepEqual(withoutListener({ ...env, OPENAI_BASE_URL, ANTHROPIC_BASE_URL }), {
      ...env,
      OPENAI_BASE_URL: model.baseUrl,
    });
    const own = await runCli(['listen', '--upstream', `openai=${OPENAI_BASE_URL}`], { home });
    assert.deepEqual([own.code, /listen's own URL/.test(own.stderr)], [2, true]);
  });

  it('is passed over by capture, in a shell and a folder that have its variables', async () => {
    const { home, variables, printed, stop } = await listen(upstream);
    const cwd = tempDir();
    writeFileSync(join(cwd, '.env'), printed);
    const script = `import { ask } from '${import.meta.resolve('./listening.ts')}'; await ask(process.env.OPENAI_BASE_URL);`;
    const command = ['capture', '--name', 'Captured', '--', process.execPath, '--input-type=module', '-e', script];
    const { code, stderr } = await runCli(command, { home, cwd, env: variables });
    assert.equal(code, 0, stderr);
    await stop();
    assert.deepEqual(answers(home), [['Captured', ['Heron']]]);
  });

  it('keeps its URL when the upstream has another path, and writes down no key of that', async () => {
    const paths = [];
    const origin = await serve((request, response) => {
      paths.push(request.url);
      response.end('{}');
    });
    const { home, variables, stop } = await listen(['--upstream', `openai=${origin}/openai/v2?api_key=${KEY}`]);
    assert.match(variables.OPENAI_BASE_URL, /\/[0-9a-f]{32}\/openai-base-url\/v1$/);
    await ask(variables.OPENAI_BASE_URL);
    assert.deepEqual(paths, [`/openai/v2/chat/completions?api_key=${KEY}`]);
    assert.ok(!(await stop()).stderr.includes(KEY));
    const files = readdirSync(home).filter((name) => name.startsWith('listen'));
    assert.ok(files.every((name) => !readFileSync(join(home, name)).includes(KEY)));
  });

  it("takes a container's Host header, and refuses web pages and a wrong secret", async () => {
    const url = (await listen(upstream)).variables.OPENAI_BASE_URL;
    const statusFor = async (headers, base = url) => (await ask(base, headers)).status;
    for (const host of [
      'host.docker.internal:4000',
      'host.containers.internal',
      '172.17.0.1:4000',
      '[fd00::1]',
      'xray',
    ]) {
      assert.equal(await statusFor({ host }), 200, host);
    }
    for (const headers of [{ host: 'site.example' }, { origin: 'http://localhost' }, { 'sec-fetch-site': 'none' }]) {
      assert.equal(await statusFor(headers), 403, JSON.stringify(headers));
    }
    assert.equal(await statusFor({}, url.replace(/[0-9a-f]{32}/, '0'.repeat(32))), 404);
  });

  it('says that a port is taken, and by whom, and with --wait takes over', async () => {
    const first = await listen(upstream);
    const { home, variables } = first;
    const second = await runCli(['listen'], { home });
    assert.deepEqual([second.code, second.stdout], [2, first.printed]);
    assert.match(second.stderr, /already listening on port \d+/);

    const { port } = new URL(await serve((_, response) => response.end()));
    const taken = await runCli(['listen', '--port', port], { home });
    assert.deepEqual([taken.code, taken.stdout], [2, '']);
    assert.match(taken.stderr, new RegExp(`Port ${port} is in use by another program`));

    const waiting = await listen(['--wait'], { home });
    assert.equal(waiting.printed, first.printed);
    await first.stop();
    await waiting.waitFor(/Listening\./);
    assert.equal((await ask(variables.OPENAI_BASE_URL)).status, 200);
  });

  it('agrees on one address when two make the first start at once', async () => {
    const home = tempDir();
    const [one, other] = await Promise.all([listen(['--wait'], { home }), listen(['--wait'], { home })]);
    assert.equal(one.printed, other.printed);
  });

  it('names what is wrong with a flag or with the kept address', async () => {
    const home = tempDir();
    writeFileSync(join(home, 'listen.json'), '{"port": 1');
    for (const [args, cause] of [
      [['--port', '70000'], /A port is a number/],
      [['--bind', 'everywhere'], /--bind takes an IP address/],
      [[], /listen\.json is damaged/],
    ]) {
      const { code, stderr } = await runCli(['listen', ...args], { home });
      assert.equal(code, 2);
      assert.match(stderr, cause);
    }
  });
});
