/** The first store and recordings that were kept of 0.1.0. They cannot be made again. */
import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeRecording } from '../../../src/core/log/recording.ts';
import { storeFile } from '../../../src/runtime/store/open-store.ts';
import { closeDaemons, joinHome, startModel, turnEnded } from '../../support/daemon-rig.ts';
import { tempDir } from '../../support/home.ts';
import { call, closeRigs, startRig } from '../../support/session-rig.ts';

const KEPT = join(import.meta.dirname, '..', '..', 'fixtures', 'released', '0.1.0');

async function assertFirstTurn(client, sessionId) {
  const [turn] = (await client.query('transcript.page', { sessionId })).turns;
  assert.deepEqual([turn.state, turn.totals.calls, turn.entries.at(-1).text], ['done', 4, 'The note is kept.']);
  assert.deepEqual((await client.query('plan.current', { sessionId })).todos, [
    { content: 'Keep a note', status: 'in_progress' },
  ]);
  assert.match(
    (await client.query('context.raw', { sessionId, seq: turn.entries.at(-1).seq, limit: 1e6 })).text,
    /Write the note/,
  );
}

function courseOf(events) {
  return events.flatMap((event) => {
    if (event.kind === 'turn.ended') return [event.failure?.code ?? event.outcome];
    return event.kind === 'http.request' ? [event.body.hash] : [];
  });
}

describe('the first store and recordings of 0.1.0', () => {
  afterEach(closeDaemons);
  afterEach(closeRigs);

  // Those named for an API hold what the agent now does otherwise: a cut call, repeated ids, an empty reply, an overflow.
  for (const file of readdirSync(KEPT).filter((name) => name.endsWith('.xray'))) {
    it(`replays ${file} with the very requests that it holds`, async () => {
      const recording = decodeRecording(readFileSync(join(KEPT, file)));
      const rig = await startRig({ replay: { recording } });
      await rig.session.idle();
      assert.deepEqual(courseOf(rig.events()), courseOf(recording.events));
    });
  }

  it('opens as a recording', async () => {
    const { client } = await joinHome(tempDir('home'), 'test');
    const { sessionId } = await client.act('session.import', { path: join(KEPT, 'session.xray') });
    await assertFirstTurn(client, sessionId);
  });

  it('opens as a store, whose waiting turn goes on with its files, memory and conversation', async () => {
    const home = tempDir('home');
    copyFileSync(join(KEPT, 'store.sqlite'), storeFile(home));
    const reads = ['/note.md', '/second.md'].map((file_path) => call('read_file', { file_path }));
    const model = await startModel([{ toolCalls: reads }, 'Both are there.']);
    // The stored connection names a port of the day it was made, so its requests are sent to today's model.
    const toModel = (url, init) => fetch(model.origin + new URL(url).pathname, init);
    const { client } = await joinHome(home, 'test', { fetch: toModel });
    const [{ id: sessionId }] = await client.query('sessions.list', {});
    await assertFirstTurn(client, sessionId);
    assert.equal((await client.query('memory.list', {}))[0].content, 'Likes tides.');

    const [{ gateId }] = (await client.query('session.status', { sessionId })).gates;
    await client.act('gate.decide', { sessionId, gateId, decision: { type: 'approve' } });
    await turnEnded(client, sessionId);
    const { messages, results } = model.requests.at(-1).view;
    assert.equal(messages[0].text, 'Keep a note');
    assert.match(results.map(({ text }) => text).join(), /High water is at noon[^]*Low water is at six/);
  });
});
