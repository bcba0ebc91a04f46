import assert from 'node:assert/strict';
import { StoreBackend } from 'deepagents';
import { MEMORY_NAMESPACE } from '../../../src/agent/state.ts';
import { Memory } from '../../../src/runtime/store/memory.ts';
import { SqliteMemoryStore } from '../../../src/runtime/store/memory-store.ts';
import { newStore } from '../../support/sample-store.ts';

describe('long-term memory', () => {
  let store;
  beforeEach(() => ({ store } = newStore()));
  afterEach(() => store.dispose());

  const backend = (options?) =>
    new StoreBackend({ store: new SqliteMemoryStore(store, options), namespace: MEMORY_NAMESPACE });
  const files = (scope?) => new Memory(store, scope).files().map(({ path, content }) => [path, content]);

  it('is the same to the harness and to a person', async () => {
    const changes = [];
    const agent = backend({ onChange: (...change) => changes.push(change) });
    await agent.write('/a.md', 'one');
    new Memory(store).writeFile('/memories/b.md', 'two');
    await agent.edit('/b.md', 'two', 'three');
    assert.deepEqual(files(), [
      ['/memories/a.md', 'one'],
      ['/memories/b.md', 'three'],
    ]);
    assert.deepEqual(changes, files());
    new Memory(store).writeFile('/memories/a.md', null);
    assert.deepEqual(
      (await agent.ls('/')).files.map(({ path }) => path),
      ['/b.md'],
    );
  });

  it("keeps a session's own apart, and deletes it with the session", async () => {
    await backend({ scope: 's' }).write('/a.md', 'replayed');
    assert.deepEqual([files(), files('s').length], [[], 1]);
    store.sessions.delete('s');
    assert.deepEqual(files('s'), []);
  });

  it('searches, lists namespaces, deletes and keeps bytes', async () => {
    const memory = new SqliteMemoryStore(store);
    await memory.put(['a', 'x'], 'one', { rank: 1 });
    await memory.put(['a', 'y'], 'two', { rank: 2, content: new Uint8Array([0, 255]) });
    await memory.put(['ab'], 'three', { rank: 3 });
    const found = await memory.search(['a'], { filter: { rank: { $gt: 1 } } });
    assert.deepEqual(
      found.map(({ value }) => value),
      [{ rank: 2, content: new Uint8Array([0, 255]) }],
    );
    await memory.delete(['a', 'x'], 'one');
    assert.equal(await memory.get(['a', 'x'], 'one'), null);
    assert.deepEqual(await memory.listNamespaces(), [['a', 'y'], ['ab']]);
  });

  it('refuses a path that is not a file of its own', () => {
    for (const path of ['/notes.md', '/memories/', '/memories/../a', '/memories//a', '/memoriesx/a']) {
      assert.throws(() => new Memory(store).writeFile(path, ''), { code: 'invalid' }, path);
    }
  });
});
