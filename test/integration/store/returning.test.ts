import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { hashOf } from '#bytes';
import { openStore, storeFile } from '../../../src/runtime/store/open-store.ts';
import { tempDir } from '../../support/home.ts';

const noise = (seed, parts) => Array.from({ length: parts }, (_, part) => hashOf(`${seed}.${part}`)).join('');

describe('a store with more conversations than it keeps in memory', () => {
  it('still stores only what is new when one comes back, and reads it back', () => {
    const sizes = [1, 3].map((rounds) => {
      const home = tempDir();
      const store = openStore(home);
      store.sessions.create({ id: 's', title: '', source: 'capture', scripted: false, createdAt: 1 });
      const requests = Array.from({ length: 300 }, (_, conversation) => noise(conversation, 100));
      let refs;
      for (let round = 0; round < rounds; round++) {
        const grow = (request, at) => Buffer.from((requests[at] = request + noise(`${at}+${round}`, 3)));
        refs = store.transaction(() => requests.map((request, at) => store.blobs.put('s', grow(request, at))));
      }
      assert.deepEqual(
        refs.map(({ hash }) => String(store.blobs.get(hash))),
        requests,
      );
      store.dispose();
      return statSync(storeFile(home)).size;
    });
    assert.ok(sizes[1] < 1.4 * sizes[0], sizes.join());
  });
});
