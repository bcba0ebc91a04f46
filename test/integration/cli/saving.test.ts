import assert from 'node:assert/strict';
import { existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { hashOf } from '#bytes';
import { serveOnLoopback } from '../../../fixtures/loopback.ts';
import { decodeRecording } from '../../../src/core/log/recording.ts';
import { encodeRecording } from '../../../src/export/recording.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { CLI_PATH, runCli, spawnCli } from '../../support/cli.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { logOf } from '../../support/traffic.ts';

/** Its request does not compress, so a recording of it has about 400 KB. */
const PROGRAM = `
  console.log('first');
  const messages = [{ role: 'user', content: require('crypto').randomBytes(400_000).toString('base64') }];
  fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: JSON.stringify({ messages }) })
    .then((response) => response.text());`;
const COMMAND = ['--', process.execPath, '-e', PROGRAM];
const ANSWER = {
  model: 'gpt-4o',
  choices: [{ index: 0, message: { role: 'assistant', content: 'Hi.' }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 9, completion_tokens: 2 },
};
/** Stands in for a full disk: a write past 100 blocks fails, with EFBIG. */
const SMALL_DISK = 'trap "" XFSZ; ulimit -f 100; "$@"';

const callsIn = (events) => events.filter(({ kind }) => kind === 'http.end').length;

(process.platform === 'win32' ? describe.skip : describe)('saving a capture or an export', () => {
  let upstream;
  let folder;
  let home;
  let env;
  before(async () => {
    upstream = await serveOnLoopback(async (request, response) => {
      await text(request);
      response.end(JSON.stringify(ANSWER));
    });
    env = { OPENAI_BASE_URL: `${upstream.origin}/v1` };
  });
  after(() => upstream.close());
  beforeEach(() => ([folder, home] = [tempDir(), tempDir()]));

  /** `"$@"` in the script is the CLI with these arguments. */
  function inShell(script, args, more = {}) {
    const options = { env: scrubbedEnv(home, { ...env, ...more }), extendEnv: false, reject: false };
    return execa('sh', ['-c', script, 'sh', process.execPath, CLI_PATH, ...args], options);
  }

  async function importLong() {
    const content = Array.from({ length: 10_000 }, (_, part) => hashOf(String(part))).join('');
    const file = join(tempDir(), 'long.xray');
    writeFileSync(file, encodeRecording(logOf({ body: { content } })));
    return (await runCli(['import', file], { home })).stdout.trim();
  }

  function storedCalls() {
    const store = openStore(home);
    const calls = store.sessions.list().map(({ id }) => callsIn(store.log.read(id, 0)));
    store.dispose();
    return calls;
  }

  for (const signal of ['SIGINT', 'SIGTERM']) {
    it(`says that it is saving, and goes on to the end after ${signal}`, async () => {
      // Nobody reads the pipe until the signal has come, so the saving is still under way then.
      const pipe = join(folder, 'pipe');
      await execa('mkfifo', [pipe]);
      const running = spawnCli(['capture', '--out', pipe, ...COMMAND], { env, home });
      await running.waitFor(/Saving the capture…/);
      running.child.kill(signal);
      await running.waitFor(/Saving the capture first/);
      assert.equal(callsIn(decodeRecording(await readFile(pipe)).events), 1);
      assert.equal((await running.exited).code, 0);
      assert.deepEqual([storedCalls(), lstatSync(pipe).isFIFO()], [[1], true]);
    });
  }

  it('stores the session and writes the file when the reader of its messages has left', async () => {
    const out = join(folder, 'run.xray');
    const { stdout } = await inShell('"$@" 2>&1 | head -1', ['capture', '--out', out, ...COMMAND]);
    assert.deepEqual([stdout, storedCalls(), callsIn(decodeRecording(readFileSync(out)).events)], ['first', [1], 1]);
  });

  for (const command of ['capture', 'export']) {
    const argsFor = async (out) =>
      command === 'capture' ? ['capture', '--out', out, ...COMMAND] : ['export', await importLong(), '--out', out];

    it(`${command} keeps the old file, also behind a link, when the disk fills`, async () => {
      const [file, link] = [join(folder, 'old.xray'), join(folder, 'link.xray')];
      writeFileSync(file, 'old');
      symlinkSync('old.xray', link);
      const { exitCode, stderr } = await inShell(SMALL_DISK, await argsFor(link));
      assert.match(stderr, /Cannot write .*link\.xray.*EFBIG/);
      assert.notEqual(exitCode, 0);
      assert.deepEqual([readFileSync(file, 'utf8'), readdirSync(folder)], ['old', ['link.xray', 'old.xray']]);
    });

    it(`${command} writes through a link, and keeps the file private`, async () => {
      const [file, link] = [join(folder, 'old.xray'), join(folder, 'link.xray')];
      writeFileSync(file, 'old', { mode: 0o600 });
      symlinkSync('old.xray', link);
      assert.equal((await runCli(await argsFor(link), { env, home })).code, 0);
      assert.equal(callsIn(decodeRecording(readFileSync(file)).events), 1);
      assert.deepEqual([lstatSync(link).isSymbolicLink(), statSync(file).mode & 0o777], [true, 0o600]);
    });
  }

  it('writes to a link whose file is yet to be made, and to a device', async () => {
    const id = await importLong();
    symlinkSync('new.xray', join(folder, 'link.xray'));
    await runCli(['export', id, '--out', join(folder, 'link.xray')], { home });
    assert.ok(existsSync(join(folder, 'new.xray')));
    const { stdout } = await inShell('"$@" | cat', ['export', id, '--format', 'har', '--out', '/dev/stdout']);
    assert.equal(JSON.parse(stdout).log.entries.length, 1);
  });

  it('leaves nothing in the temporary folder when the reader of an export leaves', async () => {
    const args = ['export', await importLong(), '--format', 'har'];
    const { stdout, stderr } = await inShell('"$@" | head -c 7', args, { TMPDIR: folder });
    const files = readdirSync(folder, { recursive: true }).filter((name) => !name.startsWith('node-compile-cache'));
    assert.deepEqual([stdout, stderr, files], ['{"log":', '', []]);
  });
});
