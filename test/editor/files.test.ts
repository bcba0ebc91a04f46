/** Agent Files through the editor's API. test/e2e/workspace-files.ts has what needs the workbench. */
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { eventually } from '../support/eventually.ts';
import { PNG, review, svg } from '../support/files-samples.ts';
import { tempDir } from '../support/home.ts';
import { obedientAgent, obedientScript } from '../support/obedient-agent.ts';
import { runAnswering } from './dialogs.ts';

describe('the agent’s files', () => {
  let client, model, connectionId, sessionId, agent;
  const held = Promise.withResolvers();
  const { executeCommand } = vscode.commands;
  const uriOf = (path) => vscode.Uri.from({ scheme: 'agent-xray', authority: sessionId, path });
  const shown = () => vscode.window.activeTextEditor.document;
  const listed = async (id = sessionId) => (await client.query('files.list', { sessionId: id })).files;
  const systemPrompt = () => model.requests.at(-1).view.system;
  const setAutoSave = (value) => vscode.workspace.getConfiguration('files').update('autoSave', value, true);

  async function open(path) {
    await runAnswering('files.open', [uriOf(path)]);
    return eventually(() => (shown().uri.path === path ? shown() : assert.fail(`${path} is not showing.`)));
  }

  /** Replaces the whole text as keys do, which a read-only editor ignores. */
  async function type(text) {
    await executeCommand('editor.action.selectAll');
    await executeCommand('default:type', { text });
  }

  async function typeAndSave(text) {
    await type(text);
    await eventually(() => assert.equal(shown().getText(), text));
    assert.ok(await shown().save());
  }

  function hasProblem(text) {
    const messages = () => vscode.languages.getDiagnostics(shown().uri).map(({ message }) => message);
    return eventually(() => assert.match(messages().join('\n'), text));
  }

  before(async () => {
    ({ client } = await vscode.extensions.getExtension('agent-xray.agent-xray').activate());
    model = await startScriptedModel((view) =>
      view.prompt === 'Hold' ? { text: 'Still thinking.', hold: held.promise } : obedientScript(view),
    );
    ({ id: connectionId } = await client.act('connection.add', {
      name: 'Obedient',
      api: 'openai-responses',
      baseUrl: model.baseUrl,
      model: 'scripted-model',
      offers: ['completions'],
      credential: { kind: 'none' },
    }));
    ({ sessionId } = await client.act('session.create', { title: 'Owls', config: { connectionId } }));
    agent = obedientAgent(client, model, sessionId);
    await setAutoSave('off');
    await executeCommand('agentXray.openPanel', { sessionId });
    await executeCommand('workbench.action.closeAllEditors');
  });
  after(async () => {
    held.resolve();
    await executeCommand('workbench.action.closeAllEditors');
    await setAutoSave(undefined);
    await client.act('connection.remove', { id: connectionId });
    await model.close();
  });

  it('keeps an edit that is saved during a turn, and says why it must wait', async () => {
    await agent.writes('/notes/owls.md', 'There are 12 owls.');
    const document = await open('/notes/owls.md');
    await client.act('turn.send', { sessionId, text: 'Hold' });
    await eventually(() => assert.equal(model.requests.at(-1).view.prompt, 'Hold'));
    await assert.rejects(vscode.workspace.fs.writeFile(document.uri, Buffer.from('Early.')), /in the middle of a turn/);
    await type('I counted 15.');
    await eventually(() => assert.ok(document.isDirty));
    assert.deepEqual([await document.save(), document.isDirty], [false, true]);
    held.resolve();
    await agent.idle();
    assert.ok(await document.save());
    await executeCommand('notifications.clearAll');
    assert.match(await agent.reads('/notes/owls.md'), /I counted 15\./);
  });

  it('adds text and binaries from disk', async () => {
    const folder = tempDir('disk');
    for (const [name, content, into] of [
      ['chart.png', PNG, '/'],
      ['owls.pdf', '%PDF-1.7 and no more', '/'],
      ['todo.txt', 'Count the owls.', '/notes'],
    ]) {
      writeFileSync(join(folder, name), content);
      await runAnswering('files.add', [uriOf(into)], ['Add to Agent Files', join(folder, name)]);
    }
    assert.equal((await listed()).find(({ path }) => path === '/owls.pdf').mimeType, 'application/pdf');
    assert.match(await agent.reads('/notes/todo.txt'), /Count the owls\./);
    assert.match(await agent.calls('ls', { path: '/' }), /\/chart\.png/);
  });

  it('saves a memory to the long-term store, and moves a file there', async () => {
    await agent.writes('/memories/taste.md', 'Likes bats.');
    await open('/memories/taste.md');
    await typeAndSave('Likes owls.');
    await vscode.workspace.fs.rename(uriOf('/notes/todo.txt'), uriOf('/memories/todo.txt'));
    const stored = (await client.query('memory.list', {})).map(({ content }) => content);
    assert.deepEqual(stored, ['Likes owls.', 'Count the owls.']);
    assert.doesNotMatch(await agent.calls('ls', { path: '/notes' }), /todo/);
    assert.match(systemPrompt(), /Likes owls\./);
  });

  it('makes, renames and deletes files and folders', async () => {
    await runAnswering('files.newFolder', [], ['New Agent Folder', 'drafts']);
    await runAnswering('files.newFile', [uriOf('/drafts')], ['New Agent File', 'idea.md']);
    assert.equal(shown().uri.path, '/drafts/idea.md');
    await typeAndSave('An idea.');
    await client.act('assets.edit', { sessionId, path: '/drafts/a.bin', base64: 'AAEC' });
    await runAnswering('files.rename', [uriOf('/drafts')], ['Rename', 'ideas']);
    assert.deepEqual(
      (await listed()).map(({ path }) => path).filter((path) => /drafts|ideas/.test(path)),
      ['/ideas/a.bin', '/ideas/idea.md'],
    );
    assert.match(await agent.reads('/ideas/idea.md'), /An idea\./);
    await runAnswering('files.delete', [uriOf('/ideas')], ['Delete /ideas and its 2 files?', 'Delete']);
    await assert.rejects(vscode.workspace.fs.stat(uriOf('/ideas')), { code: 'FileNotFound' });
    assert.doesNotMatch(await agent.calls('glob', { pattern: '**/*' }), /idea|a\.bin/);
  });

  it('makes a skill that is offered from the next turn, and marks a malformed one', async () => {
    await runAnswering('newSkill', [], ['1 of 2', 'count-owls'], ['2 of 2', 'Counts owls: use it at night.']);
    assert.match(shown().getText(), /name: count-owls/);
    await agent.calls('ls', { path: '/' });
    assert.match(systemPrompt(), /Counts owls: use it at night\./);
    await type('No front matter.');
    await hasProblem(/This skill is not offered\. It does not start with a line of ---/);
    await executeCommand('workbench.action.revertAndCloseActiveEditor');
  });

  it('flags a reference that cite never issued', async () => {
    await agent.writes('/drawing.svg', svg(model.origin));
    await agent.writes('/review.md', review(model.origin));
    await open('/review.md');
    await hasProblem(/cite issued no reference with this author and year/);
  });

  it('saves a file to disk', async () => {
    const path = join(tempDir('disk'), 'saved.png');
    await runAnswering('files.save', [uriOf('/chart.png')], ['Save to Disk', path]);
    assert.deepEqual(readFileSync(path), Buffer.from(PNG));
  });

  it('exports a review without overwriting unasked', async () => {
    const folder = tempDir('disk');
    const [path, where] = [join(folder, 'review.md'), ['Export Review', folder]];
    writeFileSync(path, 'Older work.');
    await executeCommand('workbench.action.closeAllEditors');
    await runAnswering('exportReview', [], where, ['Replace 1 file']);
    assert.deepEqual([readdirSync(folder), readFileSync(path, 'utf8')], [['review.md'], 'Older work.']);
    await runAnswering('exportReview', [], where, ['Replace 1 file', 'Replace']);
    const links = readFileSync(path, 'utf8').match(/(?<=\]\()[^):]+(?=\))/g);
    assert.deepEqual(links, ['notes/owls.md', 'chart.png', 'drawing.svg']);
    assert.ok(links.every((link) => existsSync(join(folder, link))));
  });

  it('replays a recording to the same files, the user’s edits included, without asking the model', async () => {
    const hashes = async (id) => (await listed(id)).map(({ path, hash }) => [path, hash]);
    const [path, asked] = [join(tempDir('disk'), 'owls.xray'), model.requests.length];
    await client.act('session.export', { sessionId, format: 'recording', path });
    const { sessionId: replay } = await client.act('session.replay', { path, pace: 'instant', decisions: 'recorded' });
    await eventually(async () => assert.deepEqual(await hashes(replay), await hashes(sessionId)));
    assert.equal(model.requests.length, asked);
  });
});
