import assert from 'node:assert/strict';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { readJson, root } from '../../scripts/lib/project.mjs';
import { copyCheckout } from '../support/doc-examples.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';

describe('the npm package', () => {
  it('installs with no other package and runs outside the checkout', async () => {
    const dir = tempDir('user');
    const run = execa({ cwd: dir, env: scrubbedEnv(undefined, { npm_config_offline: 'true' }), extendEnv: false });
    // Some versions of npm build in spite of the flag, and other tests are running the build of this checkout.
    const checkout = copyCheckout();
    cpSync(join(root, 'dist'), join(checkout, 'dist'), { recursive: true });
    await run({ cwd: checkout })`npm pack --ignore-scripts --pack-destination ${dir}`;
    await run`npm install --no-audit --prefix ${dir} ${join(dir, readdirSync(dir)[0])}`;
    assert.deepEqual(
      readdirSync(join(dir, 'node_modules')).filter((name) => !name.startsWith('.')),
      ['agent-xray'],
    );

    const held = (folder = '') => readdirSync(join(dir, 'node_modules', 'agent-xray', folder)).toSorted();
    assert.deepEqual(held(), ['LICENSE', 'README.md', 'dist', 'fixtures', 'media', 'package.json']);
    assert.deepEqual(held('fixtures'), ['demo']);

    const cli = join(dir, 'node_modules', '.bin', 'agent-xray');
    assert.equal((await run`${cli} --version`).stdout, readJson('package.json').version);
    const sessions = await run`${cli} sessions --json`;
    assert.deepEqual([JSON.parse(sessions.stdout), sessions.stderr], [[], '']);
  });
});
