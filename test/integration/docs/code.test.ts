/** The docs' code, files and formats, each given to the part of the product that it is for. */
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHING } from '../../../fixtures/demo-source/review/papers.ts';
import { startPaperServer } from '../../../fixtures/paper-server/index.ts';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { closeLater, closeServers, modelFor, startAgent } from '../../support/agent-harness.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { closeDaemons, startHome, turnEnded } from '../../support/daemon-rig.ts';
import { example, openShell, runSnippet } from '../../support/doc-examples.ts';
import { tempDir } from '../../support/home.ts';
import { closeRigs, startRig, write } from '../../support/session-rig.ts';

/** The names and types in a value, with a list standing for its first item. */
function shapeOf(value) {
  if (Array.isArray(value)) return [shapeOf(value[0])];
  if (typeof value !== 'object') return typeof value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, shapeOf(each)]));
}

describe('the docs’ code', () => {
  afterEach(() => Promise.all([closeDaemons(), closeRigs(), closeServers()]));

  it('agent.md: the manifest and the command make a plugin whose command reaches the model', async () => {
    const source = tempDir('plugin');
    mkdirSync(join(source, 'commands'));
    writeFileSync(join(source, 'plugin.json'), example('reference/agent.md', '"version"'));
    writeFileSync(join(source, 'commands', 'compare.md'), example('reference/agent.md', 'Compare $1'));
    const { client, sessionId, model } = await startHome(['A table.']);
    const { name } = await client.act('plugin.install', { source });
    await client.act('plugin.enable', { name, enabled: true });
    const { commands, problems } = (await client.query('plugins.list', {})).find((plugin) => plugin.name === name);
    assert.deepEqual(problems, []);
    assert.deepEqual(
      commands.map(({ description }) => description),
      ['Compare two things in a table'],
    );
    await client.act('turn.send', { sessionId, text: '/compare "linked list" array' });
    await turnEnded(client, sessionId);
    assert.equal(model.requests.find(({ view }) => view).view.prompt, 'Compare linked list with array.');
  });

  it('clients.md: the client of 20 lines runs a gated turn', async () => {
    const source = example('reference/clients.md', 'createMessageConnection');
    const { home, client, model } = await startHome([{ toolCalls: [write('/a.md')] }, 'Done.'], { name: 'serve' });
    await client.act('defaults.set', { config: { policy: { write_file: 'ask' } } });
    const shell = openShell(installDir(), { AGENT_XRAY_HOME: home, SOURCE: source });
    const { stdout } = await shell('node --input-type=module --eval "$SOURCE" client.mjs "Write it"');
    assert.equal(source.trimEnd().split('\n').length, 20);
    assert.match(stdout, /^1 session\.created\n[^]*gate\.decided[^]*tool\.ended[^]*turn\.ended$/);
    assert.equal(model.requests.find(({ view }) => view).view.prompt, 'Write it');
  });

  it('agent.md: the skill is offered to the model', async () => {
    const { client, sessionId, model } = await startHome(['Nothing new.']);
    const [path, content] = ['/skills/weekly-digest/SKILL.md', example('reference/agent.md', 'name: weekly-digest')];
    await client.act('files.edit', { sessionId, changes: [{ path, content }] });
    await client.act('turn.send', { sessionId, text: 'What is new?' });
    await turnEnded(client, sessionId);
    assert.match(model.requests.find(({ view }) => view).raw.toString(), /weekly-digest.{1,9}Lists this week's papers/);
  });

  it('development.md: the stand-in servers have the agent read a paper', async () => {
    const given = { startPaperServer, startScriptedModel, paper: CACHING };
    const { papers, model } = await runSnippet(example('development.md', 'startPaperServer'), given, [
      'papers',
      'model',
    ]);
    [papers, model].forEach(closeLater);
    const agent = await startAgent([], { model: modelFor(model, 'openai-chat'), services: papers.services });
    await agent.say('Read it');
    const { messages, files } = await agent.state();
    assert.equal(messages.at(-1).text, 'Read it.');
    assert.ok(JSON.stringify(files).includes(CACHING.title));
  });

  it('accounting.md: the prices price a call', async () => {
    const prices = example('reference/accounting.md', '"my-model"');
    const model = closeLater(await startScriptedModel(['Hello.']));
    const shell = openShell(tempDir('cwd'), { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'my-model', prices });
    const { stdout } = await shell(
      'echo "$prices" > prices.json',
      'agent-xray run Hello >&2',
      `id=$(agent-xray sessions --json | node -p 'JSON.parse(fs.readFileSync(0))[0].id')`,
      'agent-xray inspect "$id" --json --prices prices.json',
    );
    const [{ usage }, price] = [model.requests.find((request) => request.usage), JSON.parse(prices)['my-model']];
    const usd = (usage.input * price.input + usage.output * price.output) / 1e6;
    assert.equal(JSON.parse(stdout).calls[0].cost.toFixed(9), usd.toFixed(9));
  });

  it('answers.md: a finding has the fields shown', async () => {
    const { shown } = await runSnippet(`const shown = { ${example('reference/answers.md', '"findings"')} };`, {}, [
      'shown',
    ]);
    const { stdout } = await callCli(['inspect', join(installDir(), 'fixtures/demo/exercises/bill.xray'), '--json']);
    const finding = JSON.parse(stdout).findings.find(({ kind }) => kind === shown.findings[0].kind);
    assert.deepEqual(shapeOf(finding), shapeOf(shown.findings[0]));
  });

  it('formats.md: a graph update has the fields shown', async () => {
    const shown = JSON.parse(example('reference/formats.md', '"/notes/a.md"'));
    const rig = await startRig({ script: [{ toolCalls: [write('/notes/a.md')] }, 'Done.'] });
    await rig.send('Write');
    const { update } = rig.events('graph.update').find(({ node }) => node === 'tools');
    assert.partialDeepStrictEqual(shapeOf(JSON.parse(rig.text(update))), shapeOf(shown));
  });
});
