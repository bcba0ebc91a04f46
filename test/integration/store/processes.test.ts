import assert from 'node:assert/strict';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { openStore, storeFile } from '../../../src/runtime/store/open-store.ts';
import { openSqlite } from '../../../src/runtime/store/sqlite.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { noiseText, OWNER } from '../../support/sample-store.ts';

/** Resolves once the process has loaded; it opens the store when `go` is called. */
async function startWriter(home, id, steps) {
  const script = join(import.meta.dirname, 'writer-process.ts');
  const env = scrubbedEnv();
  const child = execa(process.execPath, [script, home, id, String(steps)], { env, extendEnv: false, reject: false });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  await lines.next();
  return { child, lines, go: () => child.stdin.write('go') };
}

function checkSession(store, id) {
  const events = store.log.read(id, 0);
  for (const [index, { seq, message }] of events.entries()) {
    assert.equal(seq, index + 1);
    assert.equal(store.blobs.get(message).toString(), noiseText(id, 2000 + seq * 50));
  }
  return events.length;
}

describe('a home shared by processes', () => {
  it('lets eight create it and write at once, with no error and no lost update', async () => {
    const home = join(tempDir(), 'new');
    const ids = Array.from({ length: 8 }, (_, index) => `s${index}`);
    const writers = await Promise.all(ids.map((id) => startWriter(home, id, 100)));
    for (const { go } of writers) go();
    for (const { child } of writers) {
      const { exitCode, stderr } = await child;
      assert.deepEqual({ exitCode, stderr }, { exitCode: 0, stderr: '' });
    }
    const store = openStore(home);
    for (const id of ids) assert.equal(checkSession(store, id), 100);
    assert.equal(store.values.get('kernel', 'count'), 800);
    store.dispose();
  });

  it('loses nothing acknowledged to kill -9, and frees the lease', async () => {
    const home = tempDir();
    for (const stepsBeforeKill of [1, 19, 50, 130, 255]) {
      const { child, lines, go } = await startWriter(home, 's', Infinity);
      go();
      for (let step = 0; step < stepsBeforeKill; step++) await lines.next();
      const watcher = openStore(home);
      assert.equal(watcher.leases.holder('s').pid, child.pid);
      watcher.dispose();
      child.kill('SIGKILL');
      const acknowledged = Number((await child).stdout.split('\n').at(-1));

      const store = openStore(home);
      const count = checkSession(store, 's');
      assert.ok(count === acknowledged || count === acknowledged + 1, `${count} of ${acknowledged}`);
      assert.equal(store.values.get('kernel', 'count'), count);
      assert.deepEqual(store.leases.acquire('s', OWNER), OWNER);
      store.dispose();
    }
    const sqlite = openSqlite(storeFile(home));
    assert.equal(sqlite.prepare('PRAGMA integrity_check').get().integrity_check, 'ok');
    sqlite.close();
  });
});
