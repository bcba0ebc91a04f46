import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { example, openShell } from '../../support/doc-examples.ts';
import { tempDir } from '../../support/home.ts';
import { closedOrigin } from '../../support/traffic.ts';
import { useListen } from './listening.ts';

describe('the variables of agent-xray listen', () => {
  const listen = useListen();

  it('are read by a shell as the docs show, behind a network proxy too', async () => {
    const env = { HTTPS_PROXY: await closedOrigin(), NO_PROXY: 'intra.test, *.intra.test' };
    const { printed, variables } = await listen([], { env });
    const cwd = tempDir();
    writeFileSync(join(cwd, 'xray.env'), printed);
    const { stdout } = await openShell(cwd)(
      example('reference/capture.md', 'set -a'),
      'printenv OPENAI_BASE_URL NO_PROXY',
    );
    assert.equal(stdout, `${variables.OPENAI_BASE_URL}\nintra.test,*.intra.test,127.0.0.1,localhost`);
  });
});
