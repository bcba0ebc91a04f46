import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCli, spawnCli } from '../../support/cli.ts';
import { INNER_HOST, startCompanyNetwork } from '../../support/company-network.ts';
import { tempDir } from '../../support/home.ts';
import { ANSWER, startProviderServer } from '../../support/provider-server.ts';
import { CLIENT_APIS, checkSameBytes, ENDPOINT_CLIENTS, filesUnder, trusting } from '../../support/same-bytes.ts';

const CHAT = JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Hi' }] });
const script = (source) => [process.execPath, '--input-type=module', '-e', source];
const fetching = (origin) =>
  script(`const response = await fetch('${origin}/v1/chat/completions', { method: 'POST', body: '${CHAT}' });
    console.log((await response.json()).choices[0].message.content);`);
const curl = (origin, flags = '') => [
  'sh',
  '-c',
  `curl -sS ${flags} -H 'x-One: 1' -H 'X-two: 2' -H 'x-One: 3' -d '${CHAT}' ${origin}/v1/chat/completions | grep -o '${ANSWER}'`,
];

describe('agent-xray capture --transparent', () => {
  let server;
  let company;
  before(async () => {
    server = await startProviderServer();
    company = await startCompanyNetwork(server.plainOrigin);
  });
  after(() => Promise.all([server.close(), company.close()]));
  const capture = (flags, command, env = trusting(server)) =>
    runCli(['capture', '--transparent', ...flags, '--', ...command], { env });

  it('lets the official clients send the same bytes, signed ones too, and keeps no key', async function () {
    this.timeout(120_000);
    const sent = await checkSameBytes(server, [process.execPath, ENDPOINT_CLIENTS, server.origin], CLIENT_APIS);
    assert.match(sent, /api-key: az-PLANTED-2.*HTTP\/2\r\n.*Signature=/s);
  });

  it('has a server that does refuse a wrong signature', async () => {
    const signing = '--aws-sigv4 aws:amz:us-east-1:bedrock --user AKIA0:wrong';
    const command = ['sh', '-c', `curl -sS ${signing} -d {} ${server.origin}/model/m/converse`];
    assert.match((await capture(['--host', '127.0.0.1'], command)).stdout, /signature does not match/);
  });

  it('lets curl send the same bytes, and agree on the protocol that the server would have chosen', async () => {
    const older = await startProviderServer({ protocols: ['http/1.1'] });
    try {
      assert.match(await checkSameBytes(older, curl(older.origin), ['openai-chat']), /^POST \S+ HTTP\/1.1\r\nHost: /);
      assert.match(await checkSameBytes(server, curl(server.origin, "-H 'x-Three: 4'"), ['openai-chat']), /^HTTP\/2/);
    } finally {
      await older.close();
    }
  });

  for (const [name, commandFor] of Object.entries({ Node: fetching, curl })) {
    it(`reads ${name}'s plain HTTP to a local server`, async () => {
      const host = server.plainOrigin.replace('http://127.0.0.1', 'localhost');
      const { stdout, stderr } = await capture(['--host', host], commandFor(server.plainOrigin));
      assert.equal(stdout, `${ANSWER}\n`);
      assert.match(stderr, /gpt-4o: 1 call/);
    });

    it(`takes ${name} through a company's proxy and CA`, async () => {
      company.login = 'ann:p@ss';
      company.asked.length = 0;
      const env = { ...trusting(company), HTTPS_PROXY: company.proxyUrl.replace('//', '//ann:p%40ss@') };
      const { stdout, stderr } = await capture(['--host', INNER_HOST], commandFor(`https://${INNER_HOST}`), env);
      assert.deepEqual([stdout, company.asked], [`${ANSWER}\n`, [`CONNECT ${INNER_HOST}:443`]]);
      assert.match(stderr, /gpt-4o: 1 call/);
    });

    it(`names the host that ${name} reached unread, when no call arrives`, async () => {
      const { stdout, stderr } = await capture(['--host', 'localhost:1'], commandFor(server.origin));
      assert.equal(stdout, `${ANSWER}\n`);
      assert.match(stderr, /No model call arrived.*--host/s);
      assert.ok(stderr.includes(`tunnelled, and not read: 127.0.0.1:${server.port}.`), stderr);
    });

    it(`leaves ${name} to refuse a server that nobody trusts`, async () => {
      server.takeReceived();
      const { code, stderr } = await capture(['--host', '127.0.0.1'], commandFor(server.origin), {});
      assert.deepEqual([code, server.takeReceived()], [1, '']);
      assert.match(stderr, /were not seen, because it could not be verified/);
    });
  }

  it("tunnels another host through the company's proxy, with the server's own certificate", async () => {
    company.login = undefined;
    const command = curl('https://other.test', `--cacert ${company.caFile}`);
    const { stdout, stderr } = await capture([], command, { https_proxy: company.proxyUrl });
    assert.equal(stdout, `${ANSWER}\n`);
    assert.match(stderr, /not read: other\.test\./);
  });

  it("follows the proxy and the CA in the program's .env, which its own variables would hide", async () => {
    const cwd = tempDir();
    writeFileSync(join(cwd, '.env'), `HTTPS_PROXY=${company.proxyUrl}\nSSL_CERT_FILE=${company.caFile}\n`);
    const { stdout } = await runCli(['capture', '--transparent', '--', ...curl('https://other.test')], { cwd });
    assert.equal(stdout, `${ANSWER}\n`);
  });

  it("reads a host that the user's NO_PROXY names, and one that a base-URL variable names", async () => {
    const env = { ...trusting(server), NO_PROXY: '127.0.0.1', OPENAI_BASE_URL: `${server.origin}/v1` };
    const command = ['sh', '-c', `echo $OPENAI_BASE_URL; ${curl(server.origin)[2]}`];
    const { stdout, stderr } = await capture([], command, env);
    assert.equal(stdout, `${server.origin}/v1\n${ANSWER}\n`);
    assert.match(stderr, /gpt-4o: 1 call/);
  });

  it('reads a Node program that names its roots in code, and says so of one that it cannot follow', async () => {
    const requesting = (options) =>
      script(`import https from 'node:https'; import { readFileSync } from 'node:fs';
        const options = { method: 'POST', ca: readFileSync('${server.caFile}'), ${options} };
        https.request('${server.origin}/v1/chat/completions', options, (r) => console.log(r.resume().statusCode)).end('${CHAT}');`);
    const read = await capture(['--host', '127.0.0.1'], requesting(''));
    assert.match(read.stdout + read.stderr, /^200\n.*gpt-4o: 1 call/s);
    const byItself = await capture(
      ['--host', '127.0.0.1'],
      requesting('agent: new https.Agent({ proxyEnv: process.env })'),
    );
    assert.match(byItself.stdout + byItself.stderr, /^200\n.*gpt-4o: 1 call/s);
    const unread = await capture(['--host', '127.0.0.1'], requesting("localAddress: '127.0.0.1'"));
    assert.match(unread.stdout + unread.stderr, /^200\n.*were not seen, because the program has its own/s);
  });

  it('says what to do about a program that does not trust the CA', async () => {
    const { code, stderr } = await capture(['--host', '127.0.0.1'], curl(server.origin, `--cacert ${server.caFile}`));
    assert.equal(code, 1);
    assert.match(stderr, /broke off its connection to 127\.0\.0\.1:\d+\. If it trusts only/);
  });

  it("has no private key on disk while it runs, keeps the user's Node options, and leaves no file", async () => {
    const disk = tempDir('disk');
    const env = { ...trusting(server), TMPDIR: disk, NODE_OPTIONS: '--title=mine', NODE_COMPILE_CACHE: undefined };
    const waiting = `${fetching(server.origin)[3]} console.log(process.title); process.stdin.resume();`;
    const cli = spawnCli(['capture', '--transparent', '--host', '127.0.0.1', '--', ...script(waiting)], { env });
    await cli.waitFor(/mine/);
    const ours = () => filesUnder(disk).filter((file) => file.includes('agent-xray-ca-'));
    assert.ok(ours().length > 0);
    for (const file of filesUnder(disk)) assert.doesNotMatch(readFileSync(file, 'latin1'), /PRIVATE KEY/);
    cli.child.stdin.end();
    assert.deepEqual([(await cli.exited).code, ours()], [0, []]);
  });

  for (const [flags, env, message] of [
    [['--host', 'localhost'], {}, /--host needs --transparent/],
    [['--transparent', '--host', 'https://models.test/v1'], {}, /HOST or HOST:PORT/],
    [['--transparent', '--host', 'localhost:99999'], {}, /HOST or HOST:PORT/],
    [['--transparent', '--upstream', 'openai=http://localhost:1'], {}, /takes no --upstream/],
    [['--transparent'], { ALL_PROXY: 'socks5://127.0.0.1:1' }, /must be the URL of an HTTP proxy/],
    [['--name', ' '], {}, /cannot be empty/],
  ]) {
    it(`exits 2 with one line, and runs nothing, for ${[...Object.keys(env), ...flags].join(' ')}`, async () => {
      const { code, stdout, stderr } = await runCli(['capture', ...flags, '--', 'echo', 'ran'], { env });
      assert.deepEqual([code, stdout, stderr.trimEnd().split('\n').length], [2, '', 1], stderr);
      assert.match(stderr, message);
    });
  }
});
