import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesQueries } from '../../../src/core/views/files/queries.ts';
import { edited, indexOf } from '../../support/file-logs.ts';
import { tempDir } from '../../support/home.ts';
import { call, closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';

const ask = (index, name, params = {}) => filesQueries[name].run(index, params);
const rows = (index, params) => ask(index, 'files.list', params).files;
const texts = (index, params) =>
  Object.fromEntries(rows(index, params).map((file) => [file.path, ask(index, 'files.text', file).text]));

/** "PATH=TEXT" writes a file. */
function script({ prompt, step }) {
  if (step > 0) return 'Done.';
  if (prompt.startsWith('Delegate ')) return { toolCalls: [delegate(prompt.slice('Delegate '.length))] };
  if (prompt.startsWith('Read '))
    return { toolCalls: [call('read_file', { file_path: prompt.slice('Read '.length) })] };
  return { toolCalls: [write(...prompt.split('='))] };
}

describe('the files of a session', () => {
  afterEach(closeRigs);

  it('lists who wrote each file and in which turn, with a hash that an edit can be based on', async () => {
    const rig = await startRig({ script });
    await rig.send('/a.md=naïve');
    await rig.send('Delegate /notes/b.md=two');
    await rig.send('/memories/m.md=three');
    const [a] = rows(rig.index());
    assert.deepEqual(
      rows(rig.index()).map(({ path, layer, author, turn, sizeBytes }) => [path, layer, author, turn, sizeBytes]),
      [
        ['/a.md', 'session', 'the agent', 1, 6],
        ['/memories/m.md', 'memory', 'the agent', 3, 5],
        ['/notes/b.md', 'session', 'general-purpose', 2, 3],
      ],
    );

    const edit = { changes: [{ path: '/a.md', content: 'mine', baseHash: a.hash }] };
    await rig.act('files.edit', edit);
    await assert.rejects(rig.act('files.edit', edit), { code: 'conflict' });
    await rig.send('Read /a.md');
    assert.deepEqual([rows(rig.index())[0].author, texts(rig.index())['/a.md']], ['you', 'mine']);
  });

  it('goes back with a rewind, keeps memory, and still shows the old branch at its own events', async () => {
    const rig = await startRig({ script });
    for (const prompt of ['/a.md=one', '/a.md=two', '/memories/m.md=kept']) await rig.send(prompt);
    const oldEnd = rig.events().length;
    await rig.settle('turn.rewind', { turn: rig.events('turn.started')[1].turn, text: '/b.md=new' });
    assert.deepEqual(texts(rig.index()), { '/a.md': 'one', '/b.md': 'new', '/memories/m.md': 'kept' });
    assert.deepEqual(texts(rig.index(), { seq: oldEnd }), { '/a.md': 'two', '/memories/m.md': 'kept' });
  });

  it('shows what a selected tool call did, and a subagent’s file as a draft until it is handed back', async () => {
    const rig = await startRig({ script });
    await rig.send('Delegate /n.md=notes');
    const [task, written] = rig.events('tool.started');
    const at = ({ seq }) => ask(rig.index(), 'files.list', { selection: { seq } });
    assert.deepEqual([at(written).touched, at(written).files.map(({ layer }) => layer)], ['/n.md', ['draft']]);
    assert.deepEqual(
      at(task).files.map(({ layer }) => layer),
      ['session'],
    );
    assert.deepEqual(at(rig.events('turn.started')[0]).files, []);
  });

  it('lists a subagent’s file once at every moment, and names the call that wrote it', async () => {
    const rig = await startRig({ script });
    await rig.send('Delegate /n.md=notes');
    await rig.send('/a.md=own');
    await rig.act('files.edit', { changes: [{ path: '/b.md', content: 'mine' }] });
    const index = rig.index();
    const [inSubagent, inMain] = rig.events('tool.ended').filter(({ tool }) => tool === 'write_file');
    assert.deepEqual(
      rows(index).map(({ path, written }) => [path, written.seq]),
      [
        ['/a.md', inMain.seq],
        ['/b.md', rig.events('files.edited')[0].seq],
        ['/n.md', inSubagent.seq],
      ],
    );
    for (const { seq } of index.events.slice(inSubagent.seq - 1)) {
      const listed = rows(index, { selection: { seq } }).filter(({ path }) => path === '/n.md');
      assert.ok(listed.length <= 1, `twice at event ${seq}`);
    }
  });

  it('compares with the moment before the turn, or the editing, that last changed a file', async () => {
    const rig = await startRig({ script });
    const previous = () => {
      const { seq, label } = ask(rig.index(), 'files.history', { path: '/a.md' }).previous;
      return [label, texts(rig.index(), { seq })['/a.md']];
    };
    await rig.send('/a.md=one');
    assert.deepEqual(previous(), ['before turn 1', undefined]);
    await rig.send('/a.md=two');
    await rig.send('Read /a.md');
    assert.deepEqual(previous(), ['before turn 2', 'one']);
    for (const content of ['three', 'four']) await rig.act('files.edit', { changes: [{ path: '/a.md', content }] });
    assert.deepEqual(previous(), ['after turn 3', 'two']);
  });

  it('lets a bundled skill show through again when the session’s copy is deleted', async () => {
    const [builtInFolder, path] = [tempDir('media'), '/skills/s/SKILL.md'];
    const skill = '---\nname: s\ndescription: A skill.\n---\n';
    mkdirSync(join(builtInFolder, 'skills', 's'), { recursive: true });
    writeFileSync(join(builtInFolder, path), skill);
    const rig = await startRig({ script, builtInFolder });
    const shown = () => [rows(rig.index())[0].layer, texts(rig.index())[path]];
    await rig.send(`Read ${path}`);
    assert.deepEqual(shown(), ['bundled', skill]);
    await rig.act('files.edit', { changes: [{ path, content: skill }] });
    assert.deepEqual(shown(), ['session', skill]);
    await rig.act('files.edit', { changes: [{ path, content: null }] });
    assert.deepEqual(shown(), ['bundled', skill]);
  });

  it('passes over updates and paths that no harness writes', () => {
    const update = (text) => (blob) => ({
      kind: 'graph.update',
      node: 'tools',
      keys: ['files', 'sources'],
      update: blob(text),
    });
    const index = indexOf(
      update('{"files": '),
      update('{"files": {"/x.md": 7}, "sources": {"1": {}}}'),
      edited({ '/../up.md': 'a', 'relative.md': 'b', '/a//b.md': 'c', '/ok.md': 'd' }),
    );
    assert.deepEqual([texts(index), ask(index, 'files.sources')], [{ '/ok.md': 'd' }, {}]);
  });

  it('says that a session with only traffic has no state', () => {
    assert.equal(
      ask(
        indexOf(() => ({ kind: 'session.created', source: 'capture' })),
        'files.list',
      ).hasState,
      false,
    );
  });
});
