/** The job of guide/ci.md, run on a program that stays the same, and on one that gets dearer or breaks its cache. */
import assert from 'node:assert/strict';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { readJson } from '../../../scripts/lib/project.mjs';
import { installDir } from '../../../src/runtime/paths.ts';
import { example, openShell } from '../../support/doc-examples.ts';
import { tempDir } from '../../support/home.ts';

const agent = (system: string) => `import OpenAI from 'openai';
const messages = [];
for (let call = 0; call < 4; call++) {
  messages.push({ role: 'user', content: 'Question ' + call });
  const request = { model: 'gpt-4o-mini', messages: [{ role: 'system', content: ${system} }, ...messages] };
  messages.push((await new OpenAI().chat.completions.create(request)).choices[0].message);
}`;
const AS_IT_WAS = agent(`'Be brief. '.repeat(700)`);
const LONGER = agent(`'Be very brief. '.repeat(900)`);
const WITH_CLOCK = agent(`'It is 09:00:0' + call + '. ' + 'Be brief. '.repeat(700)`);

describe('the recipe for CI', function () {
  this.timeout(120_000);
  const [cwd, summary] = [tempDir('project'), join(tempDir(), 'summary.md')];
  const { steps } = parse(example('guide/ci.md', 'runs-on')).jobs.budget;
  const step = (name: string) => steps.find((each) => each.name === name).run;
  const recordAndCheck = [step('Record'), step('Check')];

  /** Each run has a server of its own, whose cache is cold. */
  async function run(program: string, ...commands: string[]) {
    writeFileSync(join(cwd, 'agent.mjs'), program);
    const model = await startScriptedModel(() => 'Done.');
    const env = { OPENAI_BASE_URL: model.baseUrl, OPENAI_API_KEY: 'scripted-key', GITHUB_STEP_SUMMARY: summary };
    const result = await openShell(cwd, env)(...commands).catch((error) => error);
    await model.close();
    return { ...result, requests: model.requests.length };
  }

  before(async () => {
    writeFileSync(join(cwd, 'package.json'), JSON.stringify({ scripts: { eval: 'node agent.mjs' } }));
    symlinkSync(join(installDir(), 'node_modules'), join(cwd, 'node_modules'));
    assert.equal((await run(AS_IT_WAS, step('Record').replace('run.xray', 'baseline.xray'))).exitCode, 0);
  });

  it('passes while the agent stays as it was', async () => {
    const { exitCode, stdout } = await run(AS_IT_WAS, ...recordAndCheck);
    assert.equal(exitCode, 0);
    assert.match(stdout, /^ok {4}cost .* is the same as the baseline's .*\nok {4}no finding/m);
  });

  it('fails once the prompt is longer, and the job says where the runs part', async () => {
    const { exitCode, stdout } = await run(LONGER, ...recordAndCheck);
    assert.equal(exitCode, 1);
    assert.match(stdout, /^FAIL {2}cost .*% above the baseline's .*, over the limit of \+10%\nok {4}no finding/m);
    assert.equal((await run(LONGER, step('Explain'))).exitCode, 0);
    assert.match(readFileSync(summary, 'utf8'), /Where they part[^]*Be very brief/);
  });

  it('fails once a clock breaks the cache', async () => {
    const { exitCode, stdout } = await run(WITH_CLOCK, ...recordAndCheck);
    assert.equal(exitCode, 1);
    assert.match(stdout, /^FAIL {2}broken-cache: /m);
  });

  it('replays with no model while the requests are the same, and fails when they are not', async () => {
    const replay = 'agent-xray replay baseline.xray --strict -- npm run eval';
    const [same, changed] = [await run(AS_IT_WAS, replay), await run(LONGER, replay)];
    assert.deepEqual([same.exitCode, same.requests, changed.exitCode, changed.requests], [0, 0, 1, 0]);
  });

  it('installs the package as it is packed', () => {
    const { name, version } = readJson('package.json');
    assert.ok(step('Install').endsWith(`/${name}-${version}.tgz`));
  });
});
