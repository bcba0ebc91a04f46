import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { journalScript, lendPackages } from '../../support/my-agent.ts';

const SOURCE = join(installDir(), 'media/book/my-agent');
const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

describe('chapter 10’s project', () => {
  let model, folder;
  beforeEach(async () => {
    model = await startScriptedModel(journalScript);
    folder = tempDir('project');
    cpSync(SOURCE, folder, { recursive: true });
    lendPackages(folder);
  });
  afterEach(() => model.close());

  function run(args, input, key = 'scripted') {
    const env = scrubbedEnv(undefined, { OPENAI_BASE_URL: model.baseUrl, OPENAI_API_KEY: key });
    return execa(process.execPath, ['agent.mjs', ...args], {
      cwd: folder,
      env,
      extendEnv: false,
      input,
      reject: false,
    });
  }

  it('runs its tools, and writes to disk once that is approved', async () => {
    const { stdout, stderr, exitCode } = await run(['scripted-model'], 'y\n');
    assert.equal(exitCode, 0, stderr);
    assert.match(stdout, /Run add_to_journal .*\nThe tool said: Added to journal.md/);
    assert.equal(readFileSync(join(folder, 'journal.md'), 'utf8'), 'Agents forget what is not sent. (6 words)\n\n');
    const { api, tools } = model.requests[0].view;
    assert.equal(api, 'openai-responses');
    for (const name of ['write_todos', 'read_file', 'task']) assert.ok(tools.includes(name), name);
  });

  it('takes silence for a refusal, over Chat Completions too', async () => {
    const { stdout } = await run(['scripted-model', 'My own prompt.', '--chat'], '');
    assert.match(stdout, /The tool said: .*The user said no/);
    assert.ok(!existsSync(join(folder, 'journal.md')));
    const { api, prompt } = model.requests[0].view;
    assert.deepEqual([api, prompt], ['openai-chat', 'My own prompt.']);
  });

  it('says what it needs when there is no key', async () => {
    const { stderr, exitCode } = await run(['scripted-model'], '', '');
    assert.deepEqual([exitCode, model.requests.length], [2, 0]);
    assert.match(stderr, /Set OPENAI_API_KEY/);
  });

  it('asks for the versions that it is tested with', () => {
    const { devDependencies } = manifestOf(installDir());
    for (const [name, range] of Object.entries(manifestOf(SOURCE).dependencies))
      assert.equal(range, devDependencies[name], name);
  });
});
