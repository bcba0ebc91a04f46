/** The docs' examples that need a checkout or a server. test/integration/docs has the quick ones. */
import assert from 'node:assert/strict';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { readJson } from '../../scripts/lib/project.mjs';
import { freePort } from '../../scripts/lib/real-parts.mjs';
import { watchOver } from '../../src/runtime/langgraph/watchdog.ts';
import { closeDaemons, joinHome, turnEnded } from '../support/daemon-rig.ts';
import { copyCheckout, example, openShell, runSnippet } from '../support/doc-examples.ts';
import { eventually } from '../support/eventually.ts';
import { tempDir } from '../support/home.ts';
import { startRelay } from '../support/relay.ts';

describe('the docs’ examples for a checkout', function () {
  this.timeout(600_000);
  let checkout;
  before(() => (checkout = copyCheckout()));

  async function assertMakes(command: string, ...paths: string[]) {
    for (const path of paths) rmSync(join(checkout, path), { force: true });
    // The book is made once, by its own test, and not also after each recording.
    await openShell(checkout, { npm_config_ignore_scripts: 'true' })(command);
    for (const path of paths) assert.ok(statSync(join(checkout, path)).size > 0, path);
  }

  it('development.md: the commands draw and record the demo, and a new demo plays', async () => {
    await assertMakes(example('development.md', 'draw-demo'), 'fixtures/demo-source/pictures/banner.png');
    writeFileSync(
      join(checkout, 'fixtures/demo-source/demos/listing.ts'),
      example('development.md', 'export const demo'),
    );
    const record = example('development.md', 'review --instant').replace('review', 'review listing');
    await assertMakes(record, 'fixtures/demo/review.xray', 'fixtures/demo/listing.xray');
    const { stdout } = await openShell(checkout)('agent-xray demo --from fixtures/demo/listing.xray');
    assert.match(stdout, /There are no files yet\./);
  });

  it('development.md: the commands write the exercises, and the book from the new recordings', async () => {
    await assertMakes(example('development.md', 'npm run record-exercises'), 'fixtures/demo/exercises/bill.xray');
    const { contributes, scripts } = readJson('package.json');
    const makeBook = example('development.md', 'npm run make-book');
    await assertMakes(makeBook, contributes.walkthroughs[0].steps[0].media.svg);
    assert.equal(scripts['postrecord-demo'], 'npm run make-book');
  });

  it('langgraph-server.md: the commands serve our agent, and a client attaches to it', async () => {
    const [model, port] = [await startScriptedModel(() => 'Hello, team.', { key: 'model-key' }), await freePort()];
    const serving = openShell(checkout, { OPENAI_BASE_URL: model.baseUrl })(
      example('reference/langgraph-server.md', '> .env').replace('…', 'model-key'),
      `${example('reference/langgraph-server.md', 'langgraphjs dev')} --host 127.0.0.1 --port ${port}`,
    );
    const [stop, stopped] = [watchOver(serving.pid, port), serving.catch(() => {})];
    const gateway = await startRelay(`http://127.0.0.1:${port}`, 'gateway-key');
    try {
      await eventually(async () => assert.ok((await fetch(`http://127.0.0.1:${port}/ok`)).ok), 180_000);
      const { client } = await joinHome(tempDir('home'), 'test', { env: { LANGSMITH_API_KEY: 'gateway-key' } });
      const source = example('reference/langgraph-server.md', 'server.attach').replace(/https:[^']+/, gateway.url);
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
