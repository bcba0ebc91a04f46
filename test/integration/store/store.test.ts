import assert from 'node:assert/strict';
import { chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { Database } from '../../../src/runtime/store/database.ts';
import { MIGRATIONS } from '../../../src/runtime/store/migrations.ts';
import { openStore, storeFile } from '../../../src/runtime/store/open-store.ts';
import { openSqlite } from '../../../src/runtime/store/sqlite.ts';
import { tempDir } from '../../support/home.ts';
import { addSession, fileBytes, newStore, noise, noiseText, notice, OWNER } from '../../support/sample-store.ts';

describe('the store', () => {
  let home;
  let store;
  beforeEach(() => ({ home, store } = newStore()));
  afterEach(() => store.dispose());

  function reopen(options = {}) {
    store.dispose();
    store = openStore(home, options);
  }

  describe('sessions', () => {
    it('lists the newest first, with their last event', () => {
      store.sessions.create({ id: 't', title: 'T', source: 'import', scripted: true, createdAt: 5 });
      store.log.append('s', OWNER.id, [notice('a', 9), notice('b', 10)]);
      reopen();
      const rows = store.sessions.list().map((row) => [row.id, row.scripted, row.updatedAt, row.lastSeq]);
      assert.deepEqual(rows, [
        ['t', true, 5, 0],
        ['s', false, 10, 2],
      ]);
    });

    it("never replaces the user's title with an automatic one", () => {
      store.sessions.rename('s', 'mine', true);
      store.sessions.rename('s', 'automatic', false);
      assert.equal(store.sessions.get('s').title, 'mine');
    });

    it('names a session that is missing or taken', () => {
      assert.throws(() => store.sessions.rename('x', 'x', true), { code: 'not-found' });
      assert.throws(() => store.blobs.put('x', noise(1, 9)), { code: 'not-found' });
      assert.throws(() => addSession(store, 's'), { code: 'conflict' });
    });

    it('gives the space of a deleted session back at once, and keeps what another also put', () => {
      addSession(store, 't');
      const shared = store.blobs.put('t', noise('shared', 5000));
      reopen();
      const before = fileBytes(home);
      store.blobs.put('s', noise('shared', 5000));
      const own = store.blobs.put('s', noise('own', 2 << 20));
      store.log.append('s', OWNER.id, [notice(noiseText(1, 1 << 20))]);
      store.checkpoints('s').write({ threadId: 'a', namespace: '', id: '1' }, 'state', noiseText(2, 1 << 20));
      store.values.set('s', 'k', noiseText(3, 1 << 20));
      store.actions.put('a', noiseText(4, 1 << 20), 's');
      store.transaction(() => store.sessions.delete('s'), { durable: true });
      assert.ok(fileBytes(home) + statSync(`${storeFile(home)}-wal`).size <= before + 8192);
      assert.deepEqual(store.blobs.get(shared.hash), noise('shared', 5000));
      assert.throws(() => store.blobs.get(own.hash), { code: 'not-found' });
      assert.equal(store.actions.get('a'), undefined);
    });
  });

  describe('log', () => {
    it('reads any page of events, however they were appended and sealed', async () => {
      let run = 0;
      const batches = fc.array(fc.nat(200), { maxLength: 8 });
      const text = fc.string({ unit: 'binary' });
      const property = fc.property(batches, text, fc.nat(900), fc.nat(600), (sizes, message, afterSeq, limit) => {
        const id = `run${run++}`;
        addSession(store, id);
        const all = sizes.flatMap((size) => {
          const drafts = Array.from({ length: size }, (_, index) => notice(`${index}\n\ud800${message}`));
          if (size % 3 === 0) store.leases.release(id, OWNER.id);
          store.leases.acquire(id, OWNER);
          return store.log.append(id, OWNER.id, drafts);
        });
        assert.ok(all.every(({ seq }, index) => seq === index + 1));
        assert.deepEqual(store.log.read(id, 0), all);
        assert.deepEqual(store.log.read(id, afterSeq, limit), all.slice(afterSeq, afterSeq + limit));
      });
      await fc.assert(property, { seed: 1, numRuns: 40 });
    });

    it('compresses streamed frames', () => {
      const frame = (index) => `data: {"id":"chatcmpl-1","choices":[{"delta":{"content":"word ${index}"}}]}\n\n`;
      let rawBytes = 0;
      const heard = [];
      const append = (draft) => heard.push(store.log.append('s', OWNER.id, [draft])[0].seq);
      for (let index = 0; index < 8000; index++) {
        append({
          kind: 'http.chunks',
          at: index,
          exchange: 'x',
          chunks: [{ afterMs: index, text: frame(index) }],
        });
        rawBytes += frame(index).length;
      }
      store.dispose();
      assert.equal(heard.at(-1), 8000);
      assert.ok(fileBytes(home) < rawBytes / 2, `${fileBytes(home)} bytes for ${rawBytes}`);
    });
  });

  describe('leases', () => {
    it('lets only the holder append, until it releases or closes', () => {
      const other = openStore(home);
      const rival = { id: 'rival', pid: process.pid, address: 'socket' };
      assert.deepEqual(other.leases.acquire('s', rival), OWNER);
      assert.throws(() => other.log.append('s', rival.id, [notice('a')]), { code: 'conflict' });
      other.leases.release('s', rival.id);
      assert.deepEqual(other.leases.holder('s'), OWNER);
      store.leases.release('s', OWNER.id);
      assert.deepEqual(other.leases.acquire('s', rival), rival);
      assert.throws(() => store.log.append('s', OWNER.id, [notice('a')]), { code: 'conflict' });
      other.dispose();
      // Its pid is ours and so exists, as a reused one would.
      assert.equal(store.leases.holder('s'), undefined);
    });
  });

  describe('transactions', () => {
    it('undoes a failed inner one alone, and forgets the blobs that it put', () => {
      const text = noiseText(1, 9000);
      const failing = () => {
        store.values.set('k', 'inner', 1);
        store.blobs.put('s', Buffer.from(text));
        throw new Error('no');
      };
      store.transaction(() => {
        store.values.set('k', 'outer', 1);
        assert.throws(() => store.transaction(failing), /no/);
        store.transaction(() => store.values.set('k', 'safe', 1), { durable: true });
      });
      const { hash } = store.blobs.put('s', Buffer.from(`${text}!`));
      reopen();
      assert.deepEqual(
        store.values.list('k', '').map(({ key }) => key),
        ['outer', 'safe'],
      );
      assert.equal(store.blobs.get(hash).toString(), `${text}!`);
    });

    it("counts other connections' commits", () => {
      const other = openStore(home);
      const before = other.changeCount();
      assert.equal(other.changeCount(), before);
      store.values.set('k', 'a', 1);
      assert.notEqual(other.changeCount(), before);
      other.dispose();
    });
  });

  it('takes a key prefix literally, and remembers a null result', () => {
    for (const key of ['a%', 'a%😀', 'ab', 'A%', 'b']) store.values.set('k', key, key);
    assert.deepEqual(
      store.values.list('k', 'a%').map(({ value }) => value),
      ['a%', 'a%😀'],
    );
    store.actions.put('id', null);
    assert.deepEqual(store.actions.get('id'), { result: null });
  });

  describe('faults', () => {
    it('reports a full disk, keeps all that came before, and goes on once there is room', () => {
      reopen({ maxBytes: 400_000 });
      const kept = [];
      const fill = () => {
        for (;;) {
          const step = () => {
            store.log.append('s', OWNER.id, [notice(noiseText(kept.length, 3000))]);
            return store.blobs.put('s', noise([kept.length], 9000));
          };
          kept.push(store.transaction(step));
        }
      };
      assert.throws(fill, { code: 'storage', message: /disk .* is full/ });
      assert.equal(store.log.read('s', 0).length, kept.length);
      for (const [index, { hash }] of kept.entries()) assert.deepEqual(store.blobs.get(hash), noise([index], 9000));
      store.sessions.delete('s');
      addSession(store, 't');
      assert.equal(store.blobs.put('t', noise(0, 100_000)).sizeBytes, 100_000);
    });

    it('commits no half of a transaction whose caller swallows a full disk', () => {
      reopen({ maxBytes: 200_000 });
      let isCommitted = true;
      try {
        store.transaction(() => {
          store.values.set('k', 'before', 1);
          assert.throws(() => store.blobs.put('s', noise(0, 500_000)), /full/);
          store.values.set('k', 'after', 1);
        });
      } catch {
        isCommitted = false;
      }
      assert.equal(store.values.list('k', '').length, isCommitted ? 2 : 0);
    });

    it('leaves the store of a newer version untouched, even one that it had open', () => {
      new Database(storeFile(home), [...MIGRATIONS, 'CREATE TABLE later (a)']).dispose();
      assert.throws(() => store.values.set('k', 'a', 1), { code: 'storage', message: /newer Agent X-ray/ });
      store.dispose();
      const before = readFileSync(storeFile(home));
      assert.throws(() => openStore(home), { code: 'storage', message: /newer Agent X-ray/ });
      assert.ok(readFileSync(storeFile(home)).equals(before));
    });

    it('undoes a migration that fails', () => {
      store.dispose();
      assert.throws(() => new Database(storeFile(home), [...MIGRATIONS, 'DELETE FROM sessions; nonsense']), /syntax/);
      reopen();
      assert.equal(store.sessions.list().length, 1);
    });

    const strangers = {
      'a file that is no database': (file) => writeFileSync(file, noise(0, 9000)),
      'a store cut short': (file) => writeFileSync(file, readFileSync(storeFile(home)).subarray(0, 6000)),
      "another program's database": (file) => {
        const foreign = openSqlite(file);
        foreign.exec('CREATE TABLE theirs (a)');
        foreign.close();
      },
    };
    for (const [what, make] of Object.entries(strangers)) {
      it(`refuses ${what} and leaves it as it is`, () => {
        store.dispose();
        const file = storeFile(tempDir());
        make(file);
        const before = readFileSync(file);
        assert.throws(() => openStore(join(file, '..')), { code: 'storage', message: /not an Agent X-ray store/ });
        assert.ok(readFileSync(file).equals(before));
      });
    }

    it('notices a blob whose bytes have changed on disk', () => {
      const { hash } = store.blobs.put('s', Buffer.from('some bytes'));
      store.dispose();
      const file = readFileSync(storeFile(home));
      file[file.indexOf('some bytes')] ^= 1;
      writeFileSync(storeFile(home), file);
      reopen();
      assert.throws(() => store.blobs.get(hash), { code: 'storage', message: /damaged/ });
    });

    it('explains a home that is a file', () => {
      assert.throws(() => openStore(storeFile(home)), { code: 'storage', message: /AGENT_XRAY_HOME/ });
    });
  });

  it('keeps its home private', function () {
    if (process.platform === 'win32') this.skip();
    chmodSync(home, 0o755);
    reopen();
    assert.equal(statSync(home).mode & 0o777, 0o700);
  });
});
