import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { readJson, root } from '../../scripts/lib/project.mjs';
import { scrubbedEnv, tempDir } from '../support/home.ts';

describe('the npm package', () => {
  it('installs with no other package and runs outside the checkout', async () => {
    const dir = tempDir('user');
    const run = execa({ cwd: dir, env: scrubbedEnv(undefined, { npm_config_offline: 'true' }), extendEnv: false });
    await run({ cwd: root })`npm pack --ignore-scripts --pack-destination ${dir}`;
    await run`npm install --no-audit --prefix ${dir} ${join(dir, readdirSync(dir)[0])}`;
    assert.deepEqual(
      readdirSync(join(dir, 'node_modules')).filter((name) => !name.startsWith('.')),
      ['agent-xray'],
    );

    const cli = join(dir, 'node_modules', '.bin', 'agent-xray');
    assert.equal((await run`${cli} --version`).stdout, readJson('package.json').version);
    const sessions = await run`${cli} sessions --json`;
    assert.deepEqual([JSON.parse(sessions.stdout), sessions.stderr], [[], '']);
  });
});
