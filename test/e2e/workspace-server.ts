import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ChatView, clearNotifications } from '../support/chat.ts';
import { startRelay } from '../support/relay.ts';
import { rowsOf, showTab } from '../support/panel-driver.ts';

const KEY = 'lsv2-a-key-for-the-relay';

export function serverSuite(stage) {
  let editor, relay, chat, panel;

  async function shoot(name) {
    await clearNotifications(editor);
    await editor.screenshot(`server-${name}`);
  }

  async function showViews() {
    panel = await editor.webview('xray');
    await editor.webview('chat');
    chat = await ChatView.open(editor);
  }

  before(() => ({ editor } = stage));
  after(() => relay?.close());

  it('runs nothing in a workspace that is not trusted', async () => {
    await editor.runCommand('Start Workspace Graph');
    await editor.notification(/Trust the workspace first/).waitFor();
    assert.equal(await editor.notification(/X-ray the LangGraph project/).count(), 0);
    await editor.runCommand('Manage Workspace Trust');
    await editor.page
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    const trusted = editor.page.getByText('You trust this folder');
    await trusted.click();
    await editor.page.keyboard.press('Escape');
    await trusted.waitFor({ state: 'hidden' });
  });

  it('offers to start the workspace’s graph, and says first that it writes into the folder', async () => {
    const offer = /writes \.langgraph_api\/ into it/;
    // Its toast may have gone by now, on a busy machine.
    await editor.runCommand('Notifications: Show Notifications');
    await editor.notification(offer).waitFor();
    await editor.screenshot('server-offer');
    assert.ok(!existsSync(join(editor.workspace, '.gitignore')));
    await editor.clickNotification(offer, 'Start and Attach');
    await editor.pick('motto');
    await showViews();
    await chat.sees(/Your first message starts a thread/);
    stage.devServerUrl = /http:\S+/.exec(await editor.statusItem('Dev server').getAttribute('aria-label'))[0];
    await shoot('attached');
  });

  it('answers a hand-built graph’s interrupt, and shows its graph and its whole context', async () => {
    await chat.send('Measure twice');
    await chat.sees('The graph waits for an answer');
    await chat.sees(/Publish this\?/);
    await showTab(panel, 'Graph');
    await panel.getByText('review', { exact: true }).first().waitFor();
    await editor.screenshot('server-interrupt');
    await chat.body.getByRole('textbox', { name: 'Your answer' }).fill('{"stars": 4}');
    await chat.press('Answer');
    await chat.turn('The verdict was {"stars":4}');
    await chat.body.locator('.graph-state', { hasText: 'verdict' }).waitFor();
    await showTab(panel, 'Context');
    await panel
      .getByText(/You write mottoes/)
      .first()
      .waitFor();
    assert.equal(await panel.getByText(/Rebuilt from/).count(), 0);
    await shoot('wire');
  });

  it('attaches to our agent by URL and key, approves a call over a connection that keeps breaking', async () => {
    relay = await startRelay(stage.devServerUrl, KEY);
    relay.streamBytes = 15_000;
    await editor.runCommand('Attach to LangGraph Server…');
    await editor.answer(/URL of the LangGraph server/, relay.url);
    await editor.pick('Enter a key');
    await editor.answer(/It is sent only to/, KEY);
    await editor.pick('research');
    await chat.sees(/Your first message starts a thread/);
    await showViews();
    await chat.ask('Work');
    await chat.send('Revise /draft.md');
    await chat.sees('Run edit_file?');
    await shoot('approval');
    await chat.press('Approve');
    await chat.turn('Revise /draft.md');
    assert.ok(relay.cuts > 0);
    await showTab(panel, 'Context');
    await panel.getByText(/Rebuilt from the graph/).waitFor();
    await panel.getByText('system prompt and tools').first().waitFor();
    await panel.getByText('6×').first().waitFor();
    await shoot('rebuilt');
    await rowsOf(panel, 'Events').filter({ hasText: 'call 8' }).waitFor();
    await showTab(panel, 'Plan');
    await panel.getByText('Take notes').first().waitFor();
    await showTab(panel, 'Memory');
    await panel.getByText('Likes short notes.').first().waitFor();
    await shoot('memory');
  });

  it('remembers the key, and loads a thread’s earlier turns', async () => {
    await editor.runCommand('Attach to LangGraph Server…');
    await editor.answer(/URL of the LangGraph server/, relay.url);
    await editor.pick('motto');
    await editor.quickInput.getByText('Measure twice').waitFor();
    await editor.screenshot('server-threads');
    await editor.pick('Measure twice');
    await chat.turn('The verdict was {"stars":4}');
    assert.equal(await chat.body.locator('.attempt').count(), 0);
    await showTab(await editor.webview('xray'), 'Graph');
    await shoot('history');
  });
}
