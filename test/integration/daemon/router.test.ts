import assert from 'node:assert/strict';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { closeDaemons, joinHome, startHome, turnEnded } from '../../support/daemon-rig.ts';
import { tempDir } from '../../support/home.ts';
import { OWNER } from '../../support/sample-store.ts';

describe('an action that reached the owner of its session', () => {
  afterEach(closeDaemons);

  it('is not sent again when the model refuses it', async () => {
    let answers = 0;
    const script = () => (answers++ === 0 ? 'Hello.' : { status: 400, error: 'No summaries today' });
    const { home, model, sessionId } = await startHome(script, { name: 'serve' });
    const { client } = await joinHome(home, 'terminal', { name: 'terminal' });
    await client.act('turn.send', { sessionId, text: 'Hi' });
    await turnEnded(client, sessionId);

    const refusal = { code: 'unavailable', message: /Nothing was compacted.*No summaries today/ };
    await assert.rejects(client.act('session.compact', { sessionId }), refusal);
    assert.equal(model.requests.length, 2);
  });

  it('is not sent again when the owner lacks something, and says what', async () => {
    const [home, sessionId] = [tempDir('home'), 'attached'];
    const server = { url: 'http://127.0.0.1:1', graph: 'g', assistantId: 'g', credential: { kind: 'editor' } };
    const store = openStore(home);
    store.sessions.create({ id: sessionId, title: 'g', source: 'server', scripted: false, createdAt: 1 });
    store.leases.acquire(sessionId, OWNER);
    store.log.append(sessionId, OWNER.id, [{ kind: 'session.created', at: 1, source: 'server', server }]);
    store.leases.release(sessionId, OWNER.id);
    store.dispose();
    const lookups = [];
    await joinHome(home, 'editor', { secrets: async ({ baseUrl }) => void lookups.push(baseUrl) });
    const { client } = await joinHome(home, 'terminal', { name: 'terminal' });

    const changes = [{ path: '/a.md', content: 'a', baseHash: null }];
    const refusal = { code: 'unavailable', message: /The key for .* is missing/ };
    await assert.rejects(client.act('files.edit', { sessionId, changes }), refusal);
    assert.deepEqual(lookups, [server.url]);
  });
});
