import assert from 'node:assert/strict';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { type Script, startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { nodeModule } from '../../../scripts/lib/node-module.mjs';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { call, closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';

const config = { policy: { write_file: 'ask' } } as const;
const APPROVE = { type: 'approve' } as const;
const KILLS = Number(process.env.AGENT_XRAY_KILLS ?? 4);

/** From the source, each start would spend longer on loading than on its turn. It reads no paper. */
async function bundleProgram(): Promise<string> {
  const [source, outfile] = [join(import.meta.dirname, 'killed-process.ts'), join(tempDir(), 'program.mjs')];
  await build({ ...nodeModule, entryPoints: [source], outfile, bundle: true, external: ['./paper-thread.ts'] });
  return outfile;
}

describe('a session that loses its owner', () => {
  afterEach(closeRigs);

  it('still waits at its gate, with its queue', async () => {
    const rig = await startRig({ config, script: [{ toolCalls: [write('/a.md')] }, 'one', 'two'] });
    await rig.send('go');
    await rig.send('then this');
    await rig.reload();
    assert.deepEqual([rig.outcomes(), rig.session.busy], [[], false]);
    await rig.decide(APPROVE);
    assert.deepEqual([rig.outcomes(), rig.files()], [['done', 'done'], { '/a.md': 'text' }]);
  });

  it('is cut with its gate still waiting, and a decision resumes it', async () => {
    let isFirst = true;
    const script: Script = ({ prompt, step }) => {
      if (prompt === 'go') return step === 0 ? { toolCalls: [delegate('slow'), write('/a.md')] } : 'Done.';
      const hold = isFirst ? new Promise(() => {}) : undefined;
      isFirst = false;
      return { text: 'Slow work', hold };
    };
    const rig = await startRig({ config, script });
    await rig.act('turn.send', { text: 'go' });
    await rig.until('http.chunks', ({ lane }) => lane !== 'main');
    await rig.reload();
    await rig.decide(APPROVE);
    assert.deepEqual(
      [rig.outcomes(), rig.ran()],
      [
        ['cut', 'done'],
        ['task', 'write_file'],
      ],
    );
  });

  for (const decision of [APPROVE, { type: 'reject' }] as const) {
    it(`asks before it runs again a tool that was under way (${decision.type})`, async () => {
      let generations = 0;
      const stalling: typeof fetch = (input, init) => {
        if (new Request(input).url.includes('/images/') && ++generations === 1) {
          return new Promise((_, reject) =>
            init?.signal?.addEventListener('abort', () => reject(new Error('aborted'))),
          );
        }
        return fetch(input, init);
      };
      const image = call('generate_image', { prompt: 'A banner', path: '/banner.png' });
      const rig = await startRig({ fetch: stalling, script: [{ toolCalls: [image, write('/a.md')] }, 'ok'] });
      await rig.send('go');
      await rig.act('gate.decide', { gateId: rig.waiting()[0]?.gateId ?? '', decision: APPROVE });
      await rig.until('http.request', ({ purpose }) => purpose === 'tool');
      await rig.reload();
      await rig.settle('turn.resume');
      assert.deepEqual([rig.waiting()[0]?.gate.type, generations], ['rerun', 1]);
      await rig.decide(decision);
      const reruns = decision.type === 'approve' ? 1 : 0;
      assert.deepEqual([generations, rig.events('asset.stored').length], [1 + reruns, reruns]);
      assert.equal(rig.ran().filter((tool) => tool === 'write_file').length, 1);
      assert.deepEqual(rig.outcomes(), ['cut', 'done']);
    });
  }

  it('ends its turn with the cause once a full store has room again', async () => {
    const rig = await startRig({ script: ['one', 'two'] });
    await rig.act('turn.send', { text: 'go' });
    const transaction = rig.store.transaction.bind(rig.store);
    rig.store.transaction = () => {
      throw new Error('The disk is full');
    };
    await assert.rejects(rig.session.idle(), /disk is full/);
    rig.store.transaction = transaction;
    assert.match((await rig.until('turn.ended')).failure?.message ?? '', /disk is full/);
    await rig.settle('turn.resume');
    assert.deepEqual(rig.outcomes(), ['internal', 'done']);
  });

  it('loses nothing and repeats no tool unasked, wherever kill -9 falls', async function () {
    this.timeout(60_000 + KILLS * 30_000);
    const model = await startScriptedModel(({ prompt, step }) => {
      if (prompt === 'go')
        return [{ toolCalls: [write('/main.md'), delegate('a'), delegate('b')] }, 'Done.'][step] ?? '';
      const edit = call('edit_file', { file_path: `/${prompt}.md`, old_string: 'draft', new_string: 'final' });
      return [{ toolCalls: [write(`/${prompt}.md`, 'draft')] }, { toolCalls: [edit] }, 'Written.'][step] ?? '';
    });
    const program = await bundleProgram();
    const play = (home: string, nth: number) =>
      execa(process.execPath, [program, home, model.baseUrl, String(nth)], {
        env: scrubbedEnv(home),
        extendEnv: false,
        reject: false,
      });
    try {
      const { stderr } = await play(tempDir('home'), 0);
      const writes = Number(/writes: (\d+)/.exec(stderr)?.[1]);
      assert.ok(writes > 0, stderr);
      for (let kill = 0; kill < KILLS; kill++) {
        const [home, nth] = [tempDir('home'), Math.ceil(((kill + 0.5) / KILLS) * writes * 0.97)];
        const killed = await play(home, nth);
        assert.ok(killed.failed, `the process outlived write ${nth}`);
        const rig = await startRig({ home, sessionId: killed.stdout });
        while (rig.outcomes().at(-1) !== 'done') {
          assert.ok(
            rig.outcomes().every((outcome) => outcome === 'cut'),
            `write ${nth}: ${JSON.stringify(rig.events('turn.ended'))}`,
          );
          const [gate] = rig.waiting();
          await (gate ? rig.decide(APPROVE, gate) : rig.settle('turn.resume'));
        }
        const reruns = rig.events('gate.opened').filter(({ gate }) => gate.type === 'rerun').length;
        assert.equal(rig.ran().length, 7 + reruns, `write ${nth}`);
        assert.equal(rig.events('gate.opened').length, 2 + reruns, `write ${nth}`);
        assert.deepEqual(rig.files(), { '/main.md': 'text', '/a.md': 'final', '/b.md': 'final' }, `write ${nth}`);
        assert.deepEqual(
          rig.index().tools.filter(({ started, ended }) => started && ended?.outcome !== 'ok'),
          [],
          `write ${nth}`,
        );
        await rig.close();
      }
    } finally {
      await model.close();
    }
  });
});
