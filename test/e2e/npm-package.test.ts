import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../../scripts/lib/project.mjs';
import { cheapenBuild, copyCheckout, example, openShell } from '../support/doc-examples.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';
import { connectMcp } from '../support/mcp.ts';

describe('the npm package, installed as cli.md says', () => {
  let checkout;
  before(() => (checkout = copyCheckout()));

  /** Gives npm's prefix, in which the command now runs. */
  async function install(command: string): Promise<string> {
    const prefix = tempDir('prefix');
    await openShell(checkout, { npm_config_prefix: prefix })(command);
    const { stdout } = await openShell(prefix)('bin/agent-xray --version');
    assert.equal(stdout, readJson('package.json').version);
    return prefix;
  }

  it('is built and packed, installs with no other package, and runs outside the checkout', async () => {
    const prefix = await install(example('reference/cli.md', 'npm pack'));
    const held = (folder: string) => readdirSync(join(prefix, 'lib', 'node_modules', folder)).toSorted();
    assert.deepEqual(held('.'), ['agent-xray']);
    assert.deepEqual(held('agent-xray'), ['LICENSE', 'README.md', 'dist', 'fixtures', 'media', 'package.json']);
    assert.deepEqual(held('agent-xray/fixtures'), ['demo']);

    const sessions = await openShell(prefix)('bin/agent-xray sessions --json');
    assert.deepEqual([JSON.parse(sessions.stdout), sessions.stderr], [[], '']);

    const mcp = await connectMcp({ command: join(prefix, 'bin', 'agent-xray'), args: ['mcp'], env: scrubbedEnv() });
    const file = join(prefix, 'lib/node_modules/agent-xray/fixtures/demo/review.xray');
    const { totals } = await mcp.ask('inspect', { file }).finally(mcp.close);
    assert.ok(totals.cost > 0);

    await openShell(prefix)(`bin/agent-xray export ${file} --format html --out run.html`);
    const inspected = await openShell(prefix)('bin/agent-xray inspect run.html --json');
    assert.equal(JSON.parse(inspected.stdout).totals.cost, totals.cost);
  });

  it('is built and linked', async () => {
    rmSync(join(checkout, 'dist'), { recursive: true, force: true });
    cheapenBuild(checkout);
    await install(example('reference/cli.md', 'npm link'));
  });
});
