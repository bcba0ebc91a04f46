import assert from 'node:assert/strict';
import { chmodSync, cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { CLI_PATH, runCli } from '../../support/cli.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';

const HAR = {
  log: {
    entries: [
      {
        startedDateTime: '2026-12-01T00:00:00Z',
        request: {
          method: 'POST',
          url: 'https://models.test/v1/chat/completions',
          postData: { text: '{"model":"m","messages":[{"role":"user","content":"Hi"}]}' },
        },
        response: {
          status: 200,
          content: {
            text: '{"choices":[{"message":{"content":"Hi"}}],"usage":{"prompt_tokens":1000,"completion_tokens":0}}',
          },
        },
      },
    ],
  },
};

/** Permissions do not bind root, unless it gives up its capabilities. */
const UNPRIVILEGED = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-all', '--inh-caps=-all'] : [];
/** No file may grow, as on a full disk. Node writes its compile cache as it exits, and this limit would kill it then. */
const NO_ROOM = ['sh', '-c', 'unset NODE_COMPILE_CACHE; ulimit -f 0; exec "$@"', 'sh'];

function run(wrapper, home, args) {
  const [program, ...rest] = [...wrapper, process.execPath, CLI_PATH, ...args];
  return execa(program, rest, { env: scrubbedEnv(home), extendEnv: false, reject: false });
}

describe('a home that cannot be written', () => {
  let file;
  let stored;
  let id;
  const locked = [];

  before(async function () {
    if (process.platform === 'win32') this.skip();
    file = join(tempDir(), 'one.har');
    writeFileSync(file, JSON.stringify(HAR));
    stored = tempDir('home');
    id = (await runCli(['import', file], { home: stored })).stdout.trim();
  });
  after(() => {
    for (const home of locked) chmodSync(home, 0o700);
  });

  function copy() {
    const home = tempDir('a home?');
    cpSync(stored, home, { recursive: true });
    return home;
  }

  function lock(home) {
    for (const name of readdirSync(home)) chmodSync(join(home, name), name.startsWith('store') ? 0o400 : 0o500);
    chmodSync(home, 0o500);
    locked.push(home);
    return home;
  }

  for (const { kind, wrapper, prepare } of [
    { kind: 'read-only', wrapper: UNPRIVILEGED, prepare: lock },
    { kind: 'without room', wrapper: NO_ROOM, prepare: (home) => home },
  ]) {
    it(`is read as ever when it is ${kind}`, async () => {
      const home = prepare(copy());
      for (const args of [
        ['sessions'],
        ['inspect', id],
        ['check', id, '--max-input', '5000'],
        ['export', id, '--format', 'csv'],
      ]) {
        const [usual, now] = await Promise.all([run([], stored, args), run(wrapper, home, args)]);
        assert.deepEqual([now.exitCode, now.stdout, now.stderr], [0, usual.stdout, usual.stderr]);
      }
    });
  }

  it('shows what a killed writer left in the log of the store', async () => {
    const live = copy();
    const store = openStore(live);
    store.sessions.rename(id, 'Last words', true);
    const home = tempDir('home');
    cpSync(live, home, { recursive: true });
    store.dispose();
    rmSync(join(home, 'store.sqlite-shm'));
    assert.match((await run(UNPRIVILEGED, lock(home), ['inspect', id, '--json'])).stdout, /"calls"/);
    assert.match((await run(UNPRIVILEGED, home, ['sessions'])).stdout, /Last words/);
  });

  it('tells a command that writes why it cannot, and what to do', async () => {
    const { exitCode, stderr } = await run(UNPRIVILEGED, lock(copy()), ['import', file]);
    assert.equal(exitCode, 2);
    assert.match(stderr, /It is read-only\. Make it writable, or set AGENT_XRAY_HOME/);
  });
});
