import assert from 'node:assert/strict';
import { closeRigs, startRig, write } from '../../support/session-rig.ts';

const KEY = 'sample-secret-0123456789';
const FROM_VARIABLE = { kind: 'env', variable: 'SAMPLE_KEY' };

const inKernel = (rig, name, params = {}) =>
  rig.kernel.actions[name]({ id: rig.index().config.connectionId, ...params }, rig.caller());
const lastFailure = (rig) => rig.events('turn.ended').at(-1).failure;

describe("a session's connection", () => {
  afterEach(closeRigs);

  it('takes a key after it was made with none, and loses it again', async () => {
    const rig = await startRig({ script: () => 'Hello.', key: KEY, env: { SAMPLE_KEY: KEY } });
    await rig.send('hi');
    await inKernel(rig, 'connection.update', { credential: FROM_VARIABLE });
    await rig.settle('turn.resume');
    await inKernel(rig, 'connection.update', { credential: { kind: 'none' } });
    await rig.send('again');
    assert.deepEqual(rig.outcomes(), ['auth', 'done', 'auth']);
    assert.ok(!JSON.stringify(rig.model.requests.at(-1).headers).includes(KEY));
  });

  it('lacks its key without harm to the process when the turn is stopped before it has begun', async () => {
    const rig = await startRig({ connection: { credential: FROM_VARIABLE } });
    const unhandled = [];
    const note = (error) => unhandled.push(error);
    process.on('unhandledRejection', note);
    await rig.act('turn.send', { text: 'hi' });
    await rig.settle('turn.cancel');
    await new Promise(setImmediate);
    process.off('unhandledRejection', note);
    assert.deepEqual([rig.outcomes(), unhandled], [['cancelled'], []]);
  });

  it('gives a turn that waits the key that came meanwhile', async () => {
    const rig = await startRig({
      script: [{ toolCalls: [write('/a.md')] }, 'Done.'],
      config: { policy: { write_file: 'ask' } },
      env: { SAMPLE_KEY: KEY },
    });
    await rig.send('hi');
    await inKernel(rig, 'connection.update', { credential: FROM_VARIABLE });
    await rig.decide({ type: 'approve' });
    assert.equal(rig.model.requests[1].headers.authorization, `Bearer ${KEY}`);
  });

  it("is replaced on Retry once it is removed and another is added, without the old one's model", async () => {
    const rig = await startRig({ script: ['Hello.'], config: { model: 'only-on-the-old' } });
    await inKernel(rig, 'connection.remove');
    await rig.send('hi');
    assert.match(lastFailure(rig).message, /was removed\. Add another, then retry/);
    const id = await rig.connect({ name: 'Second', model: 'second-model' });
    await rig.settle('turn.resume');
    assert.deepEqual(rig.outcomes(), ['no-connection', 'done']);
    assert.deepEqual([rig.index().config.connectionId, rig.model.requests[0].view.model], [id, 'second-model']);
    assert.match(rig.events('notice')[0].message, /now uses Second, with second-model/);
  });

  it('sends a new prompt to no other server until the user has been told which', async () => {
    const rig = await startRig({ script: ['Hello.'] });
    await rig.connect({ name: 'Second' });
    await inKernel(rig, 'connection.remove');
    await rig.send('hi');
    assert.match(lastFailure(rig).message, /Retry to go on with Second/);
    assert.equal(rig.model.requests.length, 0);
    await rig.send('hi again');
    assert.deepEqual(rig.outcomes(), ['no-connection', 'done']);
  });

  it('is not used by a waiting turn after its removal, although it needs no key', async () => {
    const rig = await startRig({
      script: [{ toolCalls: [write('/a.md')] }, 'Done.'],
      config: { policy: { write_file: 'ask' } },
    });
    await rig.send('hi');
    await inKernel(rig, 'connection.remove');
    await rig.decide({ type: 'approve' });
    await rig.settle('turn.resume');
    assert.deepEqual([rig.outcomes(), rig.model.requests.length], [['no-connection', 'no-connection'], 1]);
    await rig.connect();
    await rig.settle('turn.resume');
    assert.equal(rig.outcomes().at(-1), 'done');
  });

  it('is replaced on Retry where it offers only images', async () => {
    const rig = await startRig({ script: ['Hello.'], connection: { offers: ['images'] } });
    await rig.send('hi');
    await rig.connect({ name: 'Second' });
    await rig.settle('turn.resume');
    assert.deepEqual(rig.outcomes(), ['no-connection', 'done']);
  });
});
