import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { REFERENCE_PATH, withCurrentTables } from '../../../scripts/reference.ts';
import { installDir } from '../../../src/daemon/install-dir.ts';
import { closeDaemons, startHome } from '../../support/daemon-rig.ts';
import { scrubbedEnv } from '../../support/home.ts';
import { write } from '../../support/session-rig.ts';

describe('the docs', () => {
  afterEach(closeDaemons);

  it('list the actions, queries, commands and settings as they are', () => {
    const page = readFileSync(REFERENCE_PATH, 'utf8');
    assert.match(page, /`gate\.decide`/);
    assert.ok(page === withCurrentTables(page), 'Run: node scripts/reference.ts');
  });

  it('hold a client of 20 lines that runs a gated turn', async () => {
    const [, source] = /```js\n([^]*?)```/.exec(readFileSync(join(installDir(), 'docs', 'clients.md'), 'utf8'));
    const { home, client, model } = await startHome([{ toolCalls: [write('/a.md')] }, 'Done.'], { name: 'serve' });
    await client.act('defaults.set', { config: { policy: { write_file: 'ask' } } });
    const args = ['--input-type=module', '--eval', source, 'client.mjs', 'Write it'];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: installDir(), env: scrubbedEnv(home) });

    assert.equal(source.trimEnd().split('\n').length, 20);
    assert.match(stdout, /^1 session\.created\n[^]*gate\.decided[^]*tool\.ended[^]*turn\.ended\n$/);
    assert.equal(model.requests[0].view.prompt, 'Write it');
  });
});
