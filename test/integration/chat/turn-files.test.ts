import assert from 'node:assert/strict';
import { page } from '../../support/chat-log.ts';
import { call, closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';

function script({ prompt, step }) {
  const [verb, ...paths] = prompt.split(' ');
  if (step > 0) return verb === 'fail' ? { status: 400 } : 'Done.';
  if (verb === 'team') return { toolCalls: paths.map((path) => delegate(`write ${path}`)) };
  if (verb === 'draw') return { toolCalls: [call('generate_image', { prompt: 'A tide' })] };
  if (verb === 'miss')
    return { toolCalls: [call('edit_file', { file_path: paths[0], old_string: 'a', new_string: 'b' })] };
  return { toolCalls: paths.map((path) => write(path, 'same')) };
}

const describeFile = ({ path, writtenAs, isDeleted }) =>
  `${writtenAs ? `${writtenAs} > ` : ''}${path}${isDeleted ? ' (deleted)' : ''}`;
const linksOf = (rig, params) => page(rig.index(), params).turns.map(({ files }) => files.map(describeFile));

function move(rig, moves) {
  const changes = Object.entries(moves).flatMap(([from, to]) => [
    { path: from, content: null },
    ...(to ? [{ path: to, content: 'same' }] : []),
  ]);
  return rig.settle('files.edit', { changes });
}

async function after(...prompts) {
  const rig = await startRig({ script, config: { policy: { generate_image: 'allow' } } });
  for (const prompt of prompts) await rig.send(prompt);
  return rig;
}

describe("a turn's files", () => {
  afterEach(closeRigs);

  it("are also its subagents', its memories, and those of a turn that then failed", async () => {
    const rig = await after('team /notes/a.md', 'write /memories/likes.md', 'fail /half.md', 'miss /none.md');
    assert.deepEqual(linksOf(rig), [['/notes/a.md'], ['/memories/likes.md'], ['/half.md'], []]);
  });

  it('include a picture that a tool made', async () => {
    const rig = await after('draw');
    assert.deepEqual(linksOf(rig), [[rig.events('asset.stored')[0].path]]);
  });

  it('keep a long path whole, and put the review first', async () => {
    const long = `/notes/${'deep/'.repeat(50)}note.md`;
    assert.deepEqual(linksOf(await after(`write ${long} /review.md`)), [['/review.md', long]]);
  });

  it("leave out a person's files and what the harness parks", async () => {
    const rig = await after('write /a.md /large_tool_results/call_1');
    await rig.settle('files.edit', { changes: [{ path: '/mine.md', content: 'mine' }] });
    await rig.send('write');
    assert.deepEqual(linksOf(rig), [['/a.md'], []]);
  });

  it('follow one rename after another, and tell a client that has the turn already', async () => {
    const rig = await after('write /a.md', 'write');
    const { seq, branch } = page(rig.index());
    await move(rig, { '/a.md': '/b.md' });
    assert.deepEqual(linksOf(rig, { since: { seq, branch } })[0], ['/a.md > /b.md']);
    await rig.send('write /a.md');
    await move(rig, { '/b.md': '/c.md' });
    assert.deepEqual(linksOf(rig), [['/a.md > /c.md'], [], ['/a.md']]);
  });

  it('follow a moved folder whose files are alike, and mark a deleted file', async () => {
    const rig = await after('write /old/x.md', 'write /old/y.md', 'write /z.md');
    await move(rig, { '/old/y.md': '/new/y.md', '/old/x.md': '/new/x.md' });
    await move(rig, { '/z.md': null });
    assert.deepEqual(linksOf(rig), [['/old/x.md > /new/x.md'], ['/old/y.md > /new/y.md'], ['/z.md (deleted)']]);
  });

  it('follow a renamed picture', async () => {
    const rig = await after('draw');
    const [{ path, content, mimeType }] = rig.events('asset.stored');
    const base64 = Buffer.from(rig.store.blobs.get(content.hash)).toString('base64');
    await rig.settle('assets.edit', { path: '/cover.png', mimeType, base64 });
    await rig.settle('assets.edit', { path, base64: null });
    assert.deepEqual(linksOf(rig), [[`${path} > /cover.png`]]);
  });
});
