import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { startDaemon } from '../../../src/runtime/daemon/daemon.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';

describe('a client in the daemon’s own process', () => {
  // A watcher is called from a timer that a graph node started, so whatever it does next is in that node's context.
  it('can decide a gate from inside the paused run’s async context', async () => {
    const write = { name: 'write_file', args: { file_path: '/a.md', content: 'A' } };
    const model = await startScriptedModel([{ toolCalls: [write] }, 'Written.']);
    let inRun;
    const daemon = await startDaemon({
      home: tempDir('home'),
      env: { OPENAI_BASE_URL: model.baseUrl },
      name: 'editor',
      fetch(input, init) {
        inRun ??= AsyncLocalStorage.snapshot();
        return fetch(input, init);
      },
    });
    try {
      const client = daemon.client('editor');
      const { sessionId } = await client.act('session.create', { config: { policy: { write_file: 'ask' } } });
      const status = () => client.query('session.status', { sessionId });
      const paused = Promise.withResolvers();
      client.subscribe(sessionId, 0, (events) => events.forEach((e) => e.kind === 'turn.paused' && paused.resolve(e)));
      await client.act('turn.send', { sessionId, text: 'Write' });
      const [gateId] = (await paused.promise).gateIds;

      await inRun(() => client.act('gate.decide', { sessionId, gateId, decision: { type: 'approve' } }));
      const outcome = await eventually(async () => (await status()).turn.outcome ?? assert.fail('It still runs.'));
      assert.equal(outcome, 'done', (await status()).turn.failure?.message);
    } finally {
      await Promise.all([daemon.dispose(), model.close()]);
    }
  });
});
