/** The docs' examples that need a checkout, a browser or a server. test/integration/docs has the quick ones. */
import assert from 'node:assert/strict';
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { readJson } from '../../scripts/lib/project.mjs';
import { freePort } from '../../scripts/lib/real-parts.mjs';
import { watchOver } from '../../src/runtime/langgraph/watchdog.ts';
import { closeDaemons, joinHome, turnEnded } from '../support/daemon-rig.ts';
import { copyCheckout, example, openShell, runSnippet } from '../support/doc-examples.ts';
import { startEditor } from '../support/editor.ts';
import { RESULTS_DIR } from '../support/editor-failures.ts';
import { eventually } from '../support/eventually.ts';
import { tempDir } from '../support/home.ts';
import { startRelay } from '../support/relay.ts';

describe('the docs’ examples for a checkout', function () {
  this.timeout(600_000);
  let checkout;
  beforeEach(() => (checkout = copyCheckout()));

  async function assertMakes(command: string, ...paths: string[]) {
    for (const path of paths) rmSync(join(checkout, path), { force: true });
    await openShell(checkout)(command);
    for (const path of paths) assert.ok(statSync(join(checkout, path)).size > 0, path);
  }

  it('cli.md: each way to install puts agent-xray on the PATH', async () => {
    for (const command of [example('cli.md', 'npm link'), example('cli.md', 'npm pack')]) {
      const prefix = tempDir('prefix');
      const shell = openShell(checkout, { npm_config_prefix: prefix });
      await shell(command);
      const { stdout } = await shell(`"${prefix}/bin/agent-xray" --version`);
      assert.equal(stdout, readJson('package.json').version);
    }
  });

  it('book.md: the commands write the book and its exercises', async () => {
    await assertMakes(example('book.md', 'npm run record-exercises'), 'fixtures/demo/exercises/bill.xray');
    const picture = readJson('package.json').contributes.walkthroughs[0].steps[0].media.svg;
    await assertMakes(example('book.md', 'npm run make-book'), picture);
  });

  it('demo.md: the commands draw and record the demo, and the new demo plays', async () => {
    await assertMakes(example('demo.md', 'draw-demo'), 'fixtures/demo-source/pictures/banner.png');
    const record = example('demo.md', 'review --instant');
    await assertMakes(record, 'fixtures/demo/review.xray');
    writeFileSync(join(checkout, 'fixtures/demo-source/demos/listing.ts'), example('demo.md', 'export const demo'));
    await assertMakes(record.replace('review', 'listing'), 'fixtures/demo/listing.xray');
    const { stdout } = await openShell(checkout)('agent-xray demo --from fixtures/demo/listing.xray');
    assert.match(stdout, /There are no files yet\./);
  });

  it('langgraph-server.md: the commands serve our agent, and a client attaches to it', async () => {
    const [model, port] = [await startScriptedModel(() => 'Hello, team.', { key: 'model-key' }), await freePort()];
    const serving = openShell(checkout, { OPENAI_BASE_URL: model.baseUrl })(
      example('langgraph-server.md', '> .env').replace('…', 'model-key'),
      `${example('langgraph-server.md', 'langgraphjs dev')} --host 127.0.0.1 --port ${port}`,
    );
    const [stop, stopped] = [watchOver(serving.pid, port), serving.catch(() => {})];
    const gateway = await startRelay(`http://127.0.0.1:${port}`, 'gateway-key');
    try {
      await eventually(async () => assert.ok((await fetch(`http://127.0.0.1:${port}/ok`)).ok), 180_000);
      const { client } = await joinHome(tempDir('home'), 'test', { env: { LANGSMITH_API_KEY: 'gateway-key' } });
      const source = example('langgraph-server.md', 'server.attach').replace(/https:[^']+/, gateway.url);
      const { sessionId } = await runSnippet(source, { client }, ['sessionId']);
      await client.act('turn.send', { sessionId, text: 'Hello' });
      await turnEnded(client, sessionId);
      assert.match(JSON.stringify(await client.query('transcript.page', { sessionId })), /Hello, team\./);
    } finally {
      await closeDaemons();
      await Promise.all([stop(), stopped, gateway.close(), model.close()]);
    }
  });
});

describe('the docs’ example of a test', () => {
  it('development.md: it works the editor and leaves a picture', async () => {
    const picture = join(RESULTS_DIR, 'chat.png');
    rmSync(picture, { force: true });
    await runSnippet(example('development.md', 'startEditor('), { startEditor });
    assert.ok(existsSync(picture));
  });
});
