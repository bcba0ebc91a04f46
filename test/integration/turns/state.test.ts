import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hashOf } from '#bytes';
import { startPaperServer } from '../../../fixtures/paper-server/index.ts';
import type { Script } from '../../../fixtures/scripted-model/index.ts';
import { SqliteCheckpointer } from '../../../src/runtime/store/checkpointer.ts';
import { Memory } from '../../../src/runtime/store/memory.ts';
import { tempDir } from '../../support/home.ts';
import { HTML_PAPER } from '../../support/papers.ts';
import { call, closeRigs, type SessionRig, startRig, write } from '../../support/session-rig.ts';

/** Takes prompts such as `write /a.md text`, `read /a.md` and `ls`. */
const obedient: Script = ({ prompt, step, tools }) => {
  if (tools.length === 0) return 'A short summary.';
  const [verb, path = '/', text] = prompt.split(' ');
  if (step > 0) return 'Done.';
  if (verb === 'write') return { toolCalls: [write(path, text)] };
  if (verb === 'read') return { toolCalls: [call('read_file', { file_path: path })] };
  return verb === 'ls' ? { toolCalls: [call('ls', { path })] } : 'Noted.';
};

const hash = (text: string) => hashOf(Buffer.from(text));
const edit = (rig: SessionRig, path: string, content: string | null, baseHash?: string | null) =>
  rig.act('files.edit', { changes: [{ path, content, baseHash }] });

async function seenBy(rig: SessionRig, prompt: string): Promise<string> {
  await rig.send(prompt);
  return rig.lastResults().join('\n');
}

describe("a session's state", () => {
  afterEach(closeRigs);

  describe('rewind', () => {
    it('takes messages, files and binaries back, and keeps the old branch', async () => {
      const rig = await startRig({ script: obedient });
      await rig.send('write /one.md 1');
      await edit(rig, '/mine.md', 'before');
      await rig.send('write /two.md 2');
      await rig.act('assets.edit', { path: '/late.png', base64: 'AAAA' });
      await rig.send('hello');
      const turn = rig.events('turn.started')[1]?.turn ?? '';
      assert.deepEqual(await rig.settle('turn.rewind', { turn, text: 'ls' }), { branch: 'b1' });
      const prompts = rig.model.requests.at(-1)?.view?.messages.filter(({ role }) => role === 'user');
      assert.deepEqual(
        prompts?.map(({ text }) => text),
        ['write /one.md 1', 'ls'],
      );
      assert.deepEqual(rig.lastResults()[0]?.match(/\/[\w.]+/g), ['/memories', '/mine.md', '/one.md']);
      assert.deepEqual(rig.files(), { '/one.md': '1', '/mine.md': 'before' });

      await rig.act('branch.select', { branch: 'b0' });
      await rig.reload();
      assert.deepEqual((await seenBy(rig, 'ls')).match(/\/[\w.]+/g), [
        '/late.png',
        '/memories',
        '/mine.md',
        '/one.md',
        '/two.md',
      ]);
    });

    it('takes the plan and the sources back, so that a paper read later cannot be cited', async () => {
      const site = await startPaperServer([HTML_PAPER]);
      const { arxivApiUrl, arxivUrl, openAlexUrl } = site.services;
      const read = [
        call('fetch_paper', { id: HTML_PAPER.id }),
        call('write_todos', { todos: [{ content: 'Cite', status: 'pending' }] }),
      ];
      const cite = { toolCalls: [call('cite', { id: HTML_PAPER.id, quote: 'the agent runs 1.5 times faster' })] };
      const script = ['Hello.', { toolCalls: read }, 'Read.', cite, 'Cited.', cite, 'Refused.'];
      const rig = await startRig({ script, config: { services: { arxivApiUrl, arxivUrl, openAlexUrl } } });
      const savedState = async () => {
        const thread_id = rig.events('thread.opened').at(-1)?.thread;
        const saved = await new SqliteCheckpointer(rig.store, rig.sessionId).getTuple({ configurable: { thread_id } });
        const { todos = [], sources = {} } = saved?.checkpoint.channel_values ?? {};
        return [todos.length, Object.keys(sources)];
      };
      await rig.send('hello');
      await rig.send('read').finally(() => site.close());
      const cited = await seenBy(rig, 'cite');
      assert.deepEqual(await savedState(), [1, [HTML_PAPER.id]]);
      await rig.settle('turn.rewind', { turn: rig.events('turn.started')[1]?.turn ?? '', text: 'cite' });
      assert.deepEqual(await savedState(), [0, []]);
      assert.notEqual(rig.lastResults()[0], cited);
    });

    it('pauses again at a gate that was approved on the old branch', async () => {
      const rig = await startRig({ script: obedient, config: { policy: { write_file: 'ask' } } });
      await rig.send('write /a.md 1');
      await rig.decide({ type: 'approve' });
      await rig.settle('turn.rewind', { turn: rig.events('turn.started')[0]?.turn ?? '', text: 'write /a.md 1' });
      assert.deepEqual([rig.waiting().length, rig.ran(), rig.files()], [1, ['write_file'], {}]);
      await assert.rejects(rig.act('branch.select', { branch: 'b0' }), { code: 'busy' });
    });

    it('refuses a turn or branch that is not there', async () => {
      const rig = await startRig();
      await assert.rejects(rig.act('turn.rewind', { turn: 'x', text: 'hi' }), { code: 'not-found' });
      await assert.rejects(rig.act('branch.select', { branch: 'b9' }), { code: 'not-found' });
    });
  });

  describe("a user's edit", () => {
    it('reaches the agent, from before the first turn and across a reload', async () => {
      const rig = await startRig({ script: obedient });
      await edit(rig, '/a.md', 'first', null);
      await edit(rig, '/a.md', 'second', hash('first'));
      await rig.reload();
      assert.match(await seenBy(rig, 'read /a.md'), /second/);
      await edit(rig, '/a.md', null, hash('second'));
      assert.match(await seenBy(rig, 'read /a.md'), /not found/);
    });

    it("is a conflict, all or none, where the agent's write came first", async () => {
      const rig = await startRig({ script: obedient });
      await edit(rig, '/a.md', 'mine');
      await rig.send('write /a.md theirs');
      const changes = [
        { path: '/memories/b.md', content: 'b' },
        { path: '/a.md', content: 'late', baseHash: hash('mine') },
      ];
      await assert.rejects(rig.act('files.edit', { changes }), { code: 'conflict', message: /a\.md has changed/ });
      assert.deepEqual([rig.files(), new Memory(rig.store).files()], [{ '/a.md': 'theirs' }, []]);
    });

    it('lets one of two racing edits win', async () => {
      const rig = await startRig({ script: obedient });
      await rig.send('write /a.md old');
      const results = await Promise.allSettled(['x', 'y'].map((text) => edit(rig, '/a.md', text, hash('old'))));
      assert.deepEqual(results.map(({ status }) => status).sort(), ['fulfilled', 'rejected']);
    });

    it('is refused while a turn waits, except in memory', async () => {
      const rig = await startRig({ script: obedient, config: { policy: { write_file: 'ask' } } });
      await rig.send('write /a.md 1');
      await assert.rejects(edit(rig, '/a.md', 'mine'), { code: 'conflict' });
      await edit(rig, '/memories/note.md', 'Likes tea.', null);
      assert.equal(new Memory(rig.store).files()[0]?.content, 'Likes tea.');
    });

    it('is not overwritten by resuming a turn that stopped before it', async () => {
      const rig = await startRig({ script: obedient, config: { policy: { write_file: 'ask' } } });
      await rig.send('write /a.md theirs');
      await rig.settle('turn.cancel');
      await edit(rig, '/a.md', 'mine');
      await assert.rejects(rig.act('turn.resume'), { code: 'conflict' });
      assert.match(await seenBy(rig, 'read /a.md'), /mine/);
    });

    it('needs a plain path that clashes with no other', async () => {
      const rig = await startRig();
      await edit(rig, '/notes/a.md', 'a');
      for (const path of ['a.md', '/a/../b', '/a//b', '/', '/a\nb', '/memories', '/notes', '/notes/a.md/b']) {
        await assert.rejects(edit(rig, path, 'x'), { code: 'invalid' }, path);
      }
      await assert.rejects(edit(rig, '/none.md', null), { code: 'not-found' });
    });

    it('adds and removes a binary', async () => {
      const rig = await startRig({ script: obedient });
      await rig.act('assets.edit', { path: '/pic.png', mimeType: 'image/png', base64: 'AAAA' });
      await assert.rejects(edit(rig, '/pic.png', 'text'), { code: 'invalid' });
      assert.match(await seenBy(rig, 'ls'), /pic\.png/);
      await rig.act('assets.edit', { path: '/pic.png', base64: null });
      assert.doesNotMatch(await seenBy(rig, 'ls'), /pic\.png/);
    });
  });

  describe('compaction', () => {
    it('on demand gives the model a summary, and logs what went in', async () => {
      const rig = await startRig({ script: obedient });
      await assert.rejects(rig.act('session.compact'), { code: 'invalid' });
      await rig.send('the first secret');
      await rig.send('another');
      await rig.settle('session.compact');
      const [compacted] = rig.events('context.compacted');
      assert.ok(compacted?.archivePath);
      assert.equal(rig.text(compacted.given), rig.model.requests.at(-1)?.view?.prompt);
      assert.deepEqual([rig.text(compacted.summary), compacted.by], ['A short summary.', 'test']);
      assert.equal(rig.events('http.request').at(-1)?.purpose, 'summary');
      assert.match(rig.files()[compacted.archivePath] ?? '', /the first secret/);
      await rig.send('next');
      const sent = rig.model.requests.at(-1)?.raw.toString() ?? '';
      assert.ok(sent.includes('A short summary.') && !sent.includes('the first secret'));
    });

    it('changes nothing when the summarizer fails', async () => {
      const rig = await startRig({ script: ['one', { status: 401 }, 'two'] });
      await rig.send('the first secret');
      await assert.rejects(rig.settle('session.compact'), { message: /Nothing was compacted.*refused the key/ });
      await rig.send('next');
      assert.match(rig.model.requests.at(-1)?.raw.toString() ?? '', /the first secret/);
    });

    it('at the threshold is logged once', async () => {
      const rig = await startRig({ script: obedient, config: { compactAtTokens: 9000 } });
      await rig.send(`long ${'word '.repeat(8000)}`);
      await rig.send('next');
      await rig.send('more');
      assert.deepEqual(
        rig.events('context.compacted').map(({ by, lane }) => [by, lane]),
        [[undefined, 'main']],
      );
      assert.deepEqual(
        rig.events('http.request').map(({ purpose }) => purpose),
        [undefined, 'summary', undefined, undefined],
      );
    });
  });

  it('logs memory as the agent writes it, and as another session finds it', async () => {
    const first = await startRig({ script: obedient });
    await first.send('write /memories/likes.md tea');
    await first.send('hello');
    const second = await startRig({ script: obedient, home: first.home });
    await second.send('hello');
    const changes = (rig: SessionRig) =>
      rig.events('memory.changed').map(({ path, content, found }) => [path, content && rig.text(content), found]);
    assert.deepEqual(changes(first), [['/memories/likes.md', 'tea', undefined]]);
    assert.deepEqual(changes(second), [['/memories/likes.md', 'tea', true]]);
    assert.match(second.model.requests[0]?.view?.system ?? '', /likes\.md/);
  });

  it('logs the skills on offer once, and names a malformed one with its cause', async () => {
    const builtInFolder = tempDir('media');
    mkdirSync(join(builtInFolder, 'skills', 'tidy'), { recursive: true });
    writeFileSync(
      join(builtInFolder, 'skills', 'tidy', 'SKILL.md'),
      '---\nname: tidy\ndescription: Tidies.\n---\nTidy.',
    );
    const rig = await startRig({ script: obedient, builtInFolder });
    await rig.send('hello');
    await edit(rig, '/skills/broken/SKILL.md', 'No front matter.');
    await assert.rejects(edit(rig, '/skills/tidy/SKILL.md', null), { code: 'invalid', message: /bundled/ });
    await rig.send('again');
    assert.deepEqual(
      rig.events('skills.offered').map(({ files }) => files.map(({ path }) => path)),
      [['/skills/tidy/SKILL.md']],
    );
    assert.match(rig.events('notice')[0]?.message ?? '', /broken\/SKILL\.md is not offered.*---/);
  });
});
