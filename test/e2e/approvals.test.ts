import assert from 'node:assert/strict';
import { join } from 'node:path';
import { serveOnLoopback } from '../../fixtures/loopback.ts';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { startDaemon } from '../../src/runtime/daemon/daemon.ts';
import { ChatView, clearNotifications } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { tempDir } from '../support/home.ts';

const write = (path) => ({ name: 'write_file', args: { file_path: path, content: 'A first draft.' } });
const delegate = (description) => ({ name: 'task', args: { subagent_type: 'general-purpose', description } });

/** "Write PATH" makes the gated call, and every turn ends by repeating what its tools returned. */
function script({ prompt, step, results }) {
  if (step > 0) return `Results: ${results.map(({ text }) => text).join(' | ')}`;
  if (prompt.startsWith('Write ')) return { toolCalls: [write(prompt.slice('Write '.length))] };
  if (prompt === 'Delegate') return { toolCalls: [delegate('Write /left.md'), delegate('Write /right.md')] };
  if (prompt === 'Search') return { toolCalls: [{ name: 'search_papers', args: { query: 'tides' } }] };
  if (prompt === 'List') return { toolCalls: [{ name: 'ls', args: { path: '/' } }] };
  return {
    toolCalls: [{ name: 'ask_user', args: { question: 'How long should it be?', choices: ['A page', 'A chapter'] } }],
  };
}

describe('approvals and questions', () => {
  let editor, model, chat;

  before(async () => {
    model = await startScriptedModel(script);
    editor = await startEditor({
      env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' },
      settings: { 'agentXray.prices': { 'scripted-model': { input: 1, output: 1 } } },
    });
    chat = await ChatView.open(editor);
    await editor.runCommand('Set Tool Policy…');
    await editor.pick('Another Tool');
    await editor.answer(/tool’s name/, 'write_file');
    await editor.pick('Ask');
  });
  beforeEach(async () => {
    await clearNotifications(editor);
    await chat.newSession();
  });
  after(() => Promise.all([editor?.dispose(), model?.close()]));

  async function files() {
    const turn = await chat.ask('List');
    return (await turn.locator('.markdown').last().innerText()).match(/\/\w+\.md/g) ?? [];
  }

  async function typeArguments(args) {
    const text = editor.page.locator('.monaco-editor[data-uri^="agent-xray-arguments"] .view-lines');
    await text.getByText('file_path').waitFor();
    await text.click();
    await editor.page.keyboard.press('ControlOrMeta+A');
    const json = JSON.stringify({ $schema: './schema.json', ...args }, null, 2);
    await editor.page.evaluate((pasted) => navigator.clipboard.writeText(pasted), json);
    await editor.page.keyboard.press('ControlOrMeta+V');
    await text.getByText(String(args.file_path)).waitFor();
  }
  const approveEdit = () => editor.page.locator('.codelens-decoration a', { hasText: 'Approve with' }).click();

  it('approves from a notification, while the chat and the status bar also show it', async () => {
    await chat.send('Write /approved.md');
    await chat.sees('Run write_file?');
    await editor.statusText('1 waiting');
    await editor.screenshot('approval');
    await editor.clickNotification('/approved.md', 'Approve');
    assert.match(await (await chat.turn('Write /approved.md')).innerText(), /Approved by editor/);
    await editor.statusItem('waiting').waitFor({ state: 'hidden' });
    await chat.press('/approved.md');
    await editor.page.locator('.monaco-editor .view-lines', { hasText: /first.draft/ }).waitFor();
    assert.deepEqual(await files(), ['/approved.md']);
  });

  it('edits from a notification, in a JSON editor that is checked against the schema', async () => {
    await chat.send('Write /original.md');
    await editor.clickNotification('/original.md', 'Edit…');
    await typeArguments({ file_path: 42, content: 'Mine.' });
    await editor.page.locator('.monaco-editor .squiggly-warning').first().waitFor({ state: 'attached' });
    await approveEdit();
    await editor.notification(/file_path: .*expected string/).waitFor();
    await editor.screenshot('approval-edit');

    await typeArguments({ file_path: '/edited.md', content: 'Mine.' });
    await approveEdit();
    await chat.turn('Edited and approved');
    await editor.page.locator('.tab', { hasText: 'arguments.json' }).waitFor({ state: 'detached' });
    assert.deepEqual(await files(), ['/edited.md']);
  });

  it('rejects from a notification, with a reason that the model reads', async () => {
    await chat.send('Write /rejected.md');
    await editor.clickNotification('/rejected.md', 'Reject…');
    await editor.answer(/The model reads this/, 'Too early for a draft');
    await chat.turn('Write /rejected.md');
    assert.match(model.requests.at(-1).view.results[0].text, /Too early for a draft/);
    assert.deepEqual(await files(), []);
  });

  it('takes a notification back, with the question that it opened, wherever its gate is decided', async () => {
    const isGone = (path) => editor.notification(path).waitFor({ state: 'hidden' });
    await chat.send('Write /chat.md');
    await editor.clickNotification('/chat.md', 'Reject…');
    await editor.quickInput.waitFor();
    await chat.press('Approve');
    await Promise.all([isGone('/chat.md'), editor.quickInput.waitFor({ state: 'hidden' })]);
    await chat.turn('Write /chat.md');

    const daemon = await startDaemon({ home: editor.home, env: {}, fetch, name: 'terminal' });
    try {
      const client = daemon.client('terminal');
      const [{ id: sessionId }] = await client.query('sessions.list', {});
      await chat.send('Write /terminal.md');
      await editor.notification('/terminal.md').waitFor();
      const [{ gateId }] = (await client.query('session.status', { sessionId })).gates;
      await client.act('gate.decide', { sessionId, gateId, decision: { type: 'reject' } });
      await isGone('/terminal.md');
    } finally {
      await daemon.dispose();
    }
    await chat.turn('Write /terminal.md');

    await chat.send('Write /stopped.md');
    await editor.notification('/stopped.md').waitFor();
    await chat.press('Stop');
    await isGone('/stopped.md');
    await editor.runCommand('Notifications: Show Notifications');
    await editor.page.locator('.notifications-center', { hasText: /no new notifications/i }).waitFor();
  });

  it('is worked by keyboard, and hiding it decides nothing', async () => {
    await chat.send('Write /hidden.md');
    await editor.clickNotification('/hidden.md', 'Hide');
    await editor.notification('/hidden.md').waitFor({ state: 'hidden' });
    await chat.press('Approve');
    await chat.turn('Write /hidden.md');

    await chat.send('Write /keys.md');
    const link = editor.notification('/keys.md').getByRole('link', { name: 'Approve' });
    await link.waitFor();
    await editor.runCommand('Focus Notification Toast');
    await eventually(async () => {
      await editor.page.keyboard.press('Tab');
      assert.ok(await link.evaluate((element) => element === document.activeElement));
    });
    await editor.page.keyboard.press('Enter');
    await chat.turn('Write /keys.md');
    assert.deepEqual(await files(), ['/hidden.md', '/keys.md']);
  });

  it('takes each of two subagents’ decisions to its own call', async () => {
    await chat.send('Delegate');
    await editor.statusText('2 waiting');
    await editor.screenshot('approval-subagents');
    await editor.clickNotification('/left.md', 'Reject…');
    await editor.answer(/The model reads this/, '');
    await editor.clickNotification('/right.md', 'Approve');
    await chat.turn('Delegate');
    assert.deepEqual(await files(), ['/right.md']);
  });

  it('stops asking after "Allow for this session"', async () => {
    await chat.send('Write /one.md');
    await chat.press('Allow for this session');
    await chat.turn('Write /one.md');
    await chat.ask('Write /two.md');
    assert.deepEqual(await files(), ['/one.md', '/two.md']);
  });

  it('makes no link of what the model wrote', async () => {
    await chat.send('Write [Approve](command:workbench.action.terminal.new) [Reject');
    const message = editor.notification('terminal.new').locator('.notification-list-item-message');
    await message.waitFor();
    assert.deepEqual(await message.locator('a').allInnerTexts(), ['Approve', 'Edit…', 'Reject…']);
    await chat.press('Stop');
    await editor.statusItem('waiting').waitFor({ state: 'hidden' });
  });

  it('answers a question by a choice in the chat, and in free text from a notification', async () => {
    await chat.send('Ask me');
    await chat.sees('The agent asks');
    await editor.screenshot('question');
    await chat.press('A chapter');
    await chat.turn('Ask me');
    assert.match(model.requests.at(-1).view.results[0].text, /A chapter/);

    await clearNotifications(editor);
    await chat.send('Ask again');
    await editor.clickNotification('How long', 'Answer…');
    await editor.answer(/type your own/, 'Two lines');
    await chat.turn('Ask again');
    assert.match(model.requests.at(-1).view.results[0].text, /Two lines/);
  });

  it('pauses at a limit on steps, and goes on when told to', async () => {
    await editor.runCommand('Set Limits…');
    await editor.answer(/many steps/, '1');
    await editor.answer(/US dollars/, '5');
    await chat.send('List');
    await chat.sees('The turn reached a limit');
    await chat.press('Go on');
    await chat.turn('let it go on');
  });

  it('pauses at a limit on spend, and stops when told to', async () => {
    await editor.runCommand('Set Limits…');
    await editor.answer(/many steps/, '100');
    await editor.answer(/US dollars/, '0.001');
    await chat.send('List');
    await chat.sees(/It is at \$[\d.]+, and its limit is \$0\.001/);
    await editor.screenshot('gate-spend');
    await chat.press('Stop here');
    await chat.turn('stopped it', 'cancelled');
  });

  it('asks before it repeats a tool that a reload cut off', async () => {
    const asked = Promise.withResolvers<void>();
    const silent = await serveOnLoopback(async () => asked.resolve());
    const daemon = await startDaemon({ home: editor.home, env: {}, fetch, name: 'terminal' });
    try {
      const client = daemon.client('test');
      const [{ id: sessionId }] = await client.query('sessions.list', {});
      const services = { arxivApiUrl: silent.origin, arxivUrl: silent.origin, openAlexUrl: silent.origin };
      await client.act('session.configure', { sessionId, config: { services } });
    } finally {
      await daemon.dispose();
    }
    await chat.send('Search');
    await asked.promise;
    await editor.reload();
    await silent.close();
    chat = await ChatView.open(editor);
    await chat.press('Resume');
    await chat.sees('Run search_papers again?');
    await editor.screenshot('gate-rerun');
    await chat.press('Skip');
    await chat.turn('Results:');
  });

  it('shows where another daemon’s replay left its recording, and the way back', async () => {
    await chat.send('Write /recorded.md');
    await chat.press('Approve');
    await chat.turn('Write /recorded.md');
    const sent = model.requests.length;
    const daemon = await startDaemon({ home: editor.home, env: {}, fetch, name: 'terminal' });
    try {
      const client = daemon.client('terminal');
      const [{ id: sessionId }] = await client.query('sessions.list', {});
      const path = join(tempDir(), 'recording');
      await client.act('session.export', { sessionId, format: 'recording', path });
      await client.act('session.replay', { path, pace: 'instant' });
      await editor.page.locator('.part.sidebar .monaco-list-row', { hasText: 'replay' }).click();
      await chat.sees(/a recording answers for its model/);
      await chat.press('Reject…');
      await chat.press('Reject');
      await chat.sees('This left the recording');
      await chat.body.locator('pre [data-tone="good"]').first().waitFor();
      await editor.screenshot('chat-departed');
      await chat.press('Go back to the recording');
      await chat.press('Approve');
      await chat.turn('Approved by editor');
      assert.equal(model.requests.length, sent);
    } finally {
      await daemon.dispose();
    }
  });

  it('still waits after a reload, even with the side bar closed', async () => {
    await chat.send('Write /reloaded.md');
    await editor.statusText('1 waiting');
    await editor.runCommand('View: Show Explorer');
    await editor.reload();
    await editor.statusText('1 waiting');
    await editor.clickNotification('/reloaded.md', 'Approve');
    chat = await ChatView.open(editor);
    await chat.turn('Write /reloaded.md');
    assert.deepEqual(await files(), ['/reloaded.md']);
  });
});
