import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runCli } from '../../support/cli.ts';
import { startCompanyNetwork } from '../../support/company-network.ts';
import { tempDir } from '../../support/home.ts';
import { ANSWER, startProviderServer } from '../../support/provider-server.ts';

const CHAT = "{ model: 'gpt-4o', messages: [{ role: 'user', content: 'Hi' }] }";
/** Prints each client's answer, or its error. */
const calling = (...clients) => [
  process.execPath,
  '--input-type=module',
  '-e',
  `import OpenAI, { AzureOpenAI } from '${import.meta.resolve('openai')}';
  for (const client of [${clients.join()}]) {
    const answer = client.withOptions({ maxRetries: 0 }).chat.completions.create(${CHAT});
    console.log(await answer.then(({ choices }) => choices[0].message.content, (error) => error.message));
  }`,
];

describe('a key under base-URL capture', () => {
  let server;
  let company;
  before(async () => {
    server = await startProviderServer();
    company = await startCompanyNetwork(server.plainOrigin);
    // Whatever sets out for a provider's own host ends here, and is counted.
    company.fault = 'drops';
  });
  after(() => Promise.all([server.close(), company.close()]));
  beforeEach(() => (company.asked.length = 0));

  /** The program runs in `project/`, and `files` are named from there. */
  function capture(command, { env = {}, files = {}, flags = [] } = {}) {
    const cwd = join(tempDir('cwd'), 'project');
    mkdirSync(join(cwd, files['.env'] ? '' : '.env'), { recursive: true });
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    return runCli(['capture', ...flags, '--', ...command], { cwd, env: { HTTPS_PROXY: company.proxyUrl, ...env } });
  }

  it("is not sent to OpenAI when it is Azure's or another company's, and the refusal names --transparent", async () => {
    const { stdout, stderr } = await capture(
      calling(
        "new AzureOpenAI({ apiKey: 'az-0123456789', apiVersion: '1' })",
        "new AzureOpenAI({ azureADTokenProvider: async () => 'eyJ0123456789', apiVersion: '1' })",
        ...['sk-or-v1-01', 'gsk_01', 'sk-ant-01', 'AIza01'].map((key) => `new OpenAI({ apiKey: '${key}' })`),
      ),
    );
    const reasons = stdout.match(/(?<=not sent to api\.openai\.com, because ).*?(?=\. Use capture --transparent)/g);
    const issuers = ['OpenRouter', 'Groq', 'Anthropic', 'Google'].map((name) => `its key is from ${name}`);
    assert.deepEqual(reasons, ['it is meant for Azure', 'it is meant for Azure', ...issuers], stdout);
    assert.equal(stderr.match(/meant for Azure/g).length, 1);
    assert.deepEqual(company.asked, []);
  });

  it("does set out for OpenAI when it is OpenAI's", async () => {
    await capture(calling("new OpenAI({ apiKey: 'sk-proj-01' })"));
    assert.deepEqual(company.asked, ['CONNECT api.openai.com:443']);
  });

  it('is held back from OpenAI while OPENAI_API_BASE names another host, unless it is plainly OpenAI’s', async () => {
    const env = { OPENAI_API_BASE: 'https://other.test/v1' };
    const { stdout } = await capture(calling("new OpenAI({ apiKey: 'sk-0123' })"), { env });
    assert.match(stdout, /its key may be for the host in OPENAI_API_BASE/);
    assert.deepEqual(company.asked, []);
    await capture(calling("new OpenAI({ apiKey: 'sk-proj-01' })"), { env });
    assert.deepEqual(company.asked, ['CONNECT api.openai.com:443']);
  });

  it('goes wherever the user has said, whoever issued it', async () => {
    const command = calling("new OpenAI({ apiKey: 'sk-or-v1-01' })");
    const [url, files] = [`${server.plainOrigin}/v1`, { '.env': 'OPENAI_BASE_URL=https://other.test/v1' }];
    for (const choice of [{ env: { OPENAI_BASE_URL: url } }, { flags: ['--upstream', `openai=${url}`] }]) {
      assert.equal((await capture(command, { ...choice, files })).stdout, `${ANSWER}\n`);
    }
  });

  it('goes to the Azure endpoint that the environment names, and capture says that it sees none of that', async () => {
    const env = { AZURE_OPENAI_ENDPOINT: server.plainOrigin, AZURE_OPENAI_API_KEY: 'az-01', OPENAI_API_VERSION: '1' };
    const { stdout, stderr } = await capture(calling('new AzureOpenAI()'), { env });
    assert.deepEqual([stdout, company.asked], [`${ANSWER}\n`, []]);
    assert.match(stderr, /AZURE_OPENAI_ENDPOINT is set.*--transparent/);
  });

  for (const [name, content, env = {}] of [
    ['.env', 'OPENAI_BASE_URL=https://other.test/v1'],
    ['.env', '\ufeffexport ANTHROPIC_BASE_URL="https://other.test" # mine\r\nA=1\r\n'],
    ['.env', 'OPENAI_BASE_URL: https://other.test/yaml'],
    ['../.env', 'OPENAI_BASE_URL=https://other.test/above'],
    ['src/.env', 'OPENAI_BASE_URL=https://other.test/beside-the-script'],
    ['prod.env', 'OPENAI_BASE_URL=https://other.test/named'],
    ['.env.local', 'OPENAI_API_BASE=https://other.test', { OPENAI_BASE_URL: 'http://localhost:1' }],
  ]) {
    it(`stops before the program when the program's file holds ${JSON.stringify(content)}`, async () => {
      const { code, stdout, stderr } = await capture(['echo', 'src/run.py', '--env-file=prod.env'], {
        files: { 'src/run.py': '', [name]: content },
        env,
      });
      assert.deepEqual([code, stdout, stderr.trimEnd().split('\n').length], [2, '', 1]);
      assert.match(stderr, /\.env.* names another host in \w+.*--transparent/);
    });
  }

  it("runs when .env only repeats the provider's own URL, or has the line commented out or empty", async () => {
    const content = 'OPENAI_BASE_URL=https://api.openai.com/v1/\n# ANTHROPIC_BASE_URL=https://a.test\nOPENAI_API_BASE=';
    assert.equal((await capture(['echo', 'ran'], { files: { '.env': content } })).stdout, 'ran\n');
  });
});
