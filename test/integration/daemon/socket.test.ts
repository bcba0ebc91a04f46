import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { scrubbedEnv, tempDir } from '../../support/home.ts';

describe('a client of the socket', () => {
  it('can exit after its daemon has died in the middle of a message', async () => {
    const address = process.platform === 'win32' ? `\\\\.\\pipe\\cut-${process.pid}` : join(tempDir(), 'sock');
    const server = createServer((socket) => socket.once('data', () => socket.end('Content-Length: 99\r\n\r\n{"id"')));
    await once(server.listen(address), 'listening');
    const program = `
      import { dial } from '${import.meta.resolve('../../../src/runtime/daemon/socket.ts')}';
      await dial(${JSON.stringify({ address, token: '' })}, 'test').catch(() => console.log('refused'));
      console.log(process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length, 'timers');
      process.exit();`;
    const options = { env: scrubbedEnv(), extendEnv: false };
    const { stdout } = await execa(process.execPath, ['--input-type=module', '-e', program], options).finally(() =>
      server.close(),
    );
    assert.equal(stdout, 'refused\n0 timers');
  });
});
