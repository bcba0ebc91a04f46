import assert from 'node:assert/strict';
import { demoPath } from '../../../src/runtime/daemon/demos.ts';
import { importSession } from '../../../src/runtime/daemon/transfers.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { tempDir } from '../../support/home.ts';

describe('an import', () => {
  const request = { sessionId: 'copy', path: demoPath('review') };

  it('is called unfinished until its last event is stored', async () => {
    const store = openStore(tempDir('home'));
    const titles = new Set();
    const append = (...args) => {
      titles.add(store.sessions.get('copy').title);
      return store.log.append(...args);
    };
    await importSession(Object.create(store, { log: { value: { append } } }), request);
    const { title } = await importFile(request.path);
    assert.deepEqual([...titles, store.sessions.get('copy').title], [`Unfinished import of ${title}`, title]);
    store.dispose();
  });

  it('leaves no session when the disk fills', async () => {
    const store = openStore(tempDir('home'), { maxBytes: 300_000 });
    await assert.rejects(importSession(store, request), /full/);
    assert.deepEqual(store.sessions.list(), []);
    store.dispose();
  });
});
