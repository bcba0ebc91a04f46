import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { recordDemo } from '../../../fixtures/demo-source/record.ts';
import { call, role } from '../../../fixtures/demo-source/role.ts';
import { decodeRecording } from '../../../src/core/log/recording.ts';
import { demoPath } from '../../../src/runtime/daemon/demos.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { bundled } from '../../support/bundled-demos.ts';
import { closeRigs, startRig } from '../../support/session-rig.ts';

const names = readdirSync(join(installDir(), 'fixtures/demo-source/demos')).map((file) => basename(file, '.ts'));
const offline = () => assert.fail('A replay reached for the network.');

/** Gives the diff of the first departure, if there is one. */
async function replay(recording, { decisions = {} }) {
  const rig = await startRig({ replay: { recording, decisions: 'ask' }, fetch: offline });
  await rig.until('turn.started');
  await rig.session.idle();
  for (let [waiting] = rig.waiting(); waiting; [waiting] = rig.waiting()) {
    await rig.decide(decisions[waiting.gate.tool ?? 'ask_user'] ?? { type: 'approve' }, waiting);
  }
  const failure = rig.events('turn.ended').find((end) => end.failure)?.failure;
  return { outcomes: rig.outcomes(), departure: failure && (failure.detail ?? failure.message) };
}

describe('the bundled recordings', () => {
  afterEach(closeRigs);

  // review.test.ts plays each take of the review, which is long.
  for (const name of names.filter((each) => each !== 'review')) {
    it(`${name} still matches the agent, in every take`, async () => {
      const { demo } = await import(`../../../fixtures/demo-source/demos/${name}.ts`);
      for (const take of demo.takes) {
        const { outcomes, departure } = await replay(bundled(name), take);
        assert.ok(!departure, `${name}.xray is stale: run npm run record-demo\n${departure?.slice(0, 2000)}`);
        assert.deepEqual(
          outcomes,
          demo.prompts.map(() => 'done'),
        );
      }
    });
  }

  for (const name of names) {
    it(`${name} is small, says that it is scripted, and holds nothing of the machine that made it`, () => {
      const { title, events, blobs, readBlob } = bundled(name);
      assert.ok(statSync(demoPath(name)).size < 600_000);
      assert.match(title, /scripted/i);
      assert.equal(events[0].scripted, true);
      for (const { url } of events.filter(({ kind }) => kind === 'http.request')) {
        assert.match(new URL(url).host, /\.example$/);
      }
      const text = JSON.stringify(events) + [...blobs.keys()].map((hash) => Buffer.from(readBlob(hash))).join('');
      for (const trace of ['127.0.0.1', 'localhost', 'Bearer ', installDir(), `${homedir()}/`, `${tmpdir()}/`]) {
        assert.ok(!text.includes(trace), trace);
      }
    });
  }

  it('records a new demo from a few lines, and notices when it no longer matches', async () => {
    const script = role('lead', [{ toolCalls: [call('ls', { path: '/' })] }, { text: 'Nothing is there.' }]);
    const file = await recordDemo({ title: 'Scripted', prompts: ['Look.'], takes: [{ script }] }, false);
    assert.deepEqual(await replay(decodeRecording(file), {}), { outcomes: ['done'], departure: undefined });

    const stale = decodeRecording(file);
    stale.events[0].config.instructions = 'A changed prompt.';
    assert.match((await replay(stale, {})).departure, /A changed prompt/);
  });
});
