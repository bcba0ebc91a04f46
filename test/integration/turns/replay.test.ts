import assert from 'node:assert/strict';
import { startPaperServer } from '../../../fixtures/paper-server/index.ts';
import type { Script } from '../../../fixtures/scripted-model/index.ts';
import { totalsOf } from '../../../src/core/accounting/bill/cost.ts';
import type { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import type { Playback } from '../../../src/runtime/harness/replay/replay.ts';
import { Memory } from '../../../src/runtime/store/memory.ts';
import { PDF_PAPER } from '../../support/papers.ts';
import { call, closeRigs, delegate, type SessionRig, startRig, write } from '../../support/session-rig.ts';

const config = { policy: { write_file: 'ask' } } as const;
const APPROVE = { type: 'approve' } as const;

const script: Script = ({ prompt, step, tools, results }) => {
  if (tools.length === 0) return 'A short summary.';
  if (prompt === 'team')
    return step === 0 ? { toolCalls: [delegate('write /a.md'), delegate('write /b.md')] } : 'Done.';
  const [verb, ...paths] = prompt.split(' ');
  const path = paths[step];
  if (verb === 'write' && path) return { toolCalls: [write(path, `step ${step}`)] };
  if (verb === 'read' && path) return { toolCalls: [call('read_file', { file_path: path })] };
  return `Seen: ${results.map(({ text }) => text).join()}`;
};

async function replay(recording: MemoryLog, playback: Partial<Playback> = {}, home?: string): Promise<SessionRig> {
  const offline = () => assert.fail('a replay used the network');
  const rig = await startRig({ replay: { recording, ...playback }, fetch: offline, home });
  await rig.session.idle();
  return rig;
}

const bodies = (rig: SessionRig) =>
  rig
    .events('http.request')
    .map(({ body }) => body?.hash ?? '')
    .sort();
const firstTurn = (rig: SessionRig) => rig.events('turn.started')[0]?.turn ?? '';

/** Both answers to one gate, each followed by a turn of its own. The approval's branch is current. */
async function recordBothWays(): Promise<MemoryLog> {
  const live = await startRig({ script, config });
  await live.send('write /a.md');
  await live.decide({ type: 'reject' });
  await live.send('after no');
  await live.settle('turn.rewind', { turn: firstTurn(live), text: 'write /a.md' });
  await live.decide(APPROVE);
  await live.send('after yes');
  return live.recording();
}

describe('a replay', () => {
  afterEach(closeRigs);

  it('repeats subagents, decisions, edits, memory, settings and a compaction, and so does its own export', async () => {
    const live = await startRig({ script, config });
    new Memory(live.store).writeFile('/memories/likes.md', 'tea');
    await live.send('team');
    const [one, two] = live.waiting();
    await live.decide({ type: 'edit', args: { file_path: '/memories/new.md', content: 'edited' } }, two);
    await live.decide(APPROVE, one);
    await live.act('files.edit', { changes: [{ path: '/mine.md', content: 'by hand' }] });
    await live.act('assets.edit', { path: '/pic.png', mimeType: 'image/png', base64: 'AAAA' });
    await live.settle('session.compact');
    await live.act('session.configure', { config: { instructions: 'Be brief.', parts: { plan: false } } });
    await live.send('read /mine.md /pic.png /memories/new.md');
    await live.act('files.edit', { changes: [{ path: '/last.md', content: 'after all turns' }] });

    // A well-used home, whose own memory must neither leak in nor be touched.
    new Memory(live.store).writeFile('/memories/likes.md', 'coffee');
    new Memory(live.store).writeFile('/memories/new.md', null);
    const first = await replay(live.recording(), {}, live.home);
    const second = await replay(first.recording());
    for (const rig of [first, second]) {
      assert.deepEqual(rig.outcomes(), ['done', 'done']);
      assert.deepEqual(rig.files(), live.files());
      assert.deepEqual(bodies(rig), bodies(live));
      assert.ok(rig.events('http.request').every(({ replayed }) => replayed));
    }
    assert.deepEqual(
      new Memory(live.store).files().map(({ content }) => content),
      ['coffee'],
    );
    assert.equal(live.model.requests.length, bodies(live).length);
  });

  it("lets the viewer choose either recorded answer, and plays on along that one's branch", async () => {
    const recording = await recordBothWays();
    for (const [decision, next] of [
      [APPROVE, 'after yes'],
      [{ type: 'reject' }, 'after no'],
    ] as const) {
      const rig = await replay(recording, { decisions: 'ask' });
      await rig.reload();
      await rig.decide(decision);
      assert.deepEqual(
        rig.events('turn.started').map(({ text }) => text),
        ['write /a.md', next],
      );
      assert.deepEqual(rig.outcomes(), ['done', 'done']);
    }
    assert.deepEqual((await replay(recording)).files(), { '/a.md': 'step 0' });
  });

  it('stops with a diff where it departs, and goes back to ask the last gate again', async () => {
    const live = await startRig({ script, config });
    await live.send('write /a.md /b.md');
    await live.decide(APPROVE);
    await live.decide(APPROVE);
    const rig = await replay(live.recording(), { decisions: 'ask' });
    await rig.decide(APPROVE);
    await rig.decide({ type: 'reject', reason: 'Unrecorded.' });
    const failure = rig.events('turn.ended')[0]?.failure;
    assert.equal(failure?.code, 'departed');
    assert.match(failure?.message ?? '', /Go back to the recording/);
    assert.match(failure.detail ?? '', /^\+.*Unrecorded\./m);
    assert.equal(rig.events('http.end').filter(({ outcome }) => outcome !== 'complete').length, 1);

    await rig.settle('turn.resume');
    assert.equal(rig.index().branches.current, 'b1');
    assert.match(JSON.stringify(rig.waiting()[0]?.gate), /\/b\.md/);
    await rig.decide(APPROVE);
    assert.deepEqual([rig.outcomes(), rig.files()], [['departed', 'done'], live.files()]);
  });

  it("departs on the viewer's own prompt, and the way back drops it", async () => {
    const live = await startRig({ script });
    await live.send('hello');
    const rig = await replay(live.recording());
    await rig.send('something else');
    await rig.settle('turn.resume');
    const index = rig.index();
    assert.deepEqual(rig.outcomes(), ['done', 'departed']);
    assert.deepEqual(
      [...index.turns.values()].filter((turn) => index.branches.includes(turn)).map(({ text }) => text),
      ['hello'],
    );
  });

  it('passes over a retried failure, and stops a turn where the recording stopped it', async () => {
    const replies = [
      { status: 401 },
      'Hello.',
      { text: 'Half of it', hold: new Promise(() => {}) },
      { toolCalls: [write('/a.md')] },
      'Bye.',
    ];
    const live = await startRig({ script: replies, config });
    await live.send('one');
    await live.settle('turn.resume');
    await live.act('turn.send', { text: 'two' });
    await live.until('http.chunks', ({ chunks }) => JSON.stringify(chunks).includes('Half'));
    await live.settle('turn.cancel');
    await live.send('three');
    await live.settle('turn.cancel');
    await live.send('four');
    assert.deepEqual((await replay(live.recording())).outcomes(), ['done', 'cancelled', 'cancelled', 'done']);
  });

  it('goes on by itself after a reload in the middle of a reply', async () => {
    const live = await startRig({ script: [{ text: 'A slow reply in many frames', pace: 40 }, 'Bye.'] });
    await live.send('one');
    await live.send('two');
    const rig = await startRig({ replay: { recording: live.recording(), pace: 'recorded' } });
    await rig.until('http.chunks');
    await rig.reload();
    await rig.session.idle();
    assert.deepEqual(rig.outcomes(), ['cut', 'done', 'done']);
  });

  it('keeps a prompt that never reached the agent out of the conversation', async () => {
    const live = await startRig({ script, connection: { credential: { kind: 'env', variable: 'UNSET_KEY' } } });
    await live.send('lost');
    await live.act('session.configure', { config: { connectionId: await live.connect() } });
    await live.send('hello');
    assert.deepEqual((await replay(live.recording())).outcomes(), ['auth', 'done']);
  });

  it('is recorded at its price, and spends nothing', async () => {
    const live = await startRig({ script, scripted: false });
    await live.send('hello');
    const input = 10_000 / (live.model.requests[0]?.usage?.input ?? 0);
    const totals = (rig: SessionRig) => {
      const index = SessionIndex.of(rig.recording(), { 'scripted-model': { input, output: 0 } });
      return totalsOf(index, index.calls);
    };
    assert.equal(totals(live).spentUsd.toFixed(6), '0.010000');
    const replayed = totals(await replay(live.recording()));
    assert.deepEqual([replayed.usd?.toFixed(6), replayed.spentUsd], ['0.010000', 0]);
    assert.equal(live.model.requests.length, 1);
  });

  it("answers the tools' traffic too, a PDF included", async () => {
    const site = await startPaperServer([PDF_PAPER]);
    const fetchPaper = call('fetch_paper', { id: PDF_PAPER.id });
    const image = call('generate_image', { prompt: 'A banner', path: '/banner.png' });
    const { arxivApiUrl, arxivUrl, openAlexUrl } = site.services;
    const live = await startRig({
      script: [{ toolCalls: [fetchPaper, image] }, 'ok'],
      config: { services: { arxivApiUrl, arxivUrl, openAlexUrl } },
    });
    await live.send('go').finally(() => site.close());
    await live.decide(APPROVE);
    const rig = await replay(live.recording());
    const assets = (each: SessionRig) =>
      new Map(each.events('asset.stored').map(({ path, content }) => [path, content.hash]));
    assert.equal(assets(live).size, 2);
    assert.deepEqual([rig.outcomes(), assets(rig), rig.files()], [['done'], assets(live), live.files()]);
  });

  it('refuses a file without turns of this agent', async () => {
    const empty = await startRig();
    await assert.rejects(replay(empty.recording()), { code: 'invalid', message: /no turns/ });
  });
});
