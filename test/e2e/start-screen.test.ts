/** The start screen and where it leads. `start.test.ts` checks that `npm start` opens on it. */
import assert from 'node:assert/strict';
import { root } from '../../scripts/lib/project.mjs';
import { ChatDriver } from '../support/chat.ts';
import { launchEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { tempDir } from '../support/home.ts';

/** The demo takes its time between one stop and the next. */
const RECORDED_PACE = { timeout: 120_000 };

describe('the start screen', () => {
  let editor, screen, chat, panel;
  const button = (name) => screen.getByRole('button', { name });
  const tabs = () => editor.page.locator('.tabs-container .tab').allInnerTexts();

  async function showAgain() {
    await editor.runCommand('Show Start Screen');
    screen = await editor.webview('xray');
    await button('Play the demo').waitFor();
  }

  before(async () => {
    // As `npm start` has a desktop editor load it.
    editor = await launchEditor({ extensionsDir: tempDir('extensions'), files: { 'agent.mjs': '' } });
    const url = new URL(editor.urlOf(editor.workspace));
    const payload = [['extensionDevelopmentPath', `vscode-remote://${url.host}${encodeURI(root)}`]];
    url.searchParams.set('payload', JSON.stringify(payload));
    await editor.open(url.href);
  });
  after(() => editor?.dispose());

  it('opens by itself in a development window, and is worked by keyboard', async () => {
    screen = await editor.webview('xray');
    await button('Play the demo').focus();
    await editor.screenshot('start-screen');
    for (const key of ['Tab', 'Tab', 'Enter']) await editor.page.keyboard.press(key);
    await button('Debug it').waitFor();
    await editor.screenshot('start-screen-own-agent');
    for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'Enter']) await editor.page.keyboard.press(key);
    await screen.locator('[aria-busy="true"]', { hasText: 'Debug it' }).waitFor();
    await editor.pick('agent.mjs');
    await editor.clickNotification('no model call arrived', 'Show What to Check');
    await editor.runCommand('View: Close All Editors');
    await editor.runCommand('View: Toggle Panel Visibility');
  });

  it('leads to the logs, which are not read until they are allowed, and to the book', async () => {
    await showAgain();
    await button('Read your coding agent’s logs').click();
    await (await editor.webview('spend')).getByText('Allow an agent above').waitFor();
    await showAgain();
    await button('Read the book').click();
    await editor.page.getByText('Watch the context fill').first().waitFor();
  });

  it('plays the demo with the chat and the panel in sight, and leaves no notification', async () => {
    await showAgain();
    await editor.page.evaluate(() => {
      const seen = new Set();
      Object.assign(window, { seen });
      const look = () =>
        document.querySelectorAll('.notification-toast').forEach((toast) => seen.add(toast.textContent));
      new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
    });
    await button('Play the demo').click();
    chat = new ChatDriver(await editor.webview('chat'));
    panel = await editor.webview('xray');
    await panel.getByText('Scripted', { exact: true }).first().waitFor();
    for (const tool of ['propose_outline', 'generate_image']) {
      await chat.body.getByText(`Run ${tool}?`).waitFor(RECORDED_PACE);
      await editor.statusText('1 waiting');
      await editor.screenshot(`start-demo-${tool}`);
      await chat.press('Approve');
    }
    await chat.body
      .locator('.turn[data-state="done"]', { hasText: 'My own agent is expensive' })
      .waitFor(RECORDED_PACE);
    assert.deepEqual(await editor.page.evaluate('[...seen]'), []);
    assert.equal(await editor.page.locator('[id="status.notifications"] .codicon-bell-dot').count(), 0);
  });

  it('counts the same calls in the header and the status bar', async () => {
    await eventually(async () => {
      const [calls] = /\d+ calls/.exec(await panel.locator('.header').innerText())!;
      const label = await editor.statusItem(/\$\d.* scripted/).getAttribute('aria-label');
      assert.ok(label.includes(`${calls} and 1 image in this session`), label);
    });
  });

  it('opens the review from the chat with its figures', async () => {
    await chat.press('/review.md');
    const figures = panel.getByRole('region', { name: 'Reader' }).locator('img');
    await eventually(async () => assert.equal(await figures.count(), 3));
    assert.ok(!(await tabs()).some((tab) => tab.includes('review.md')));
    await editor.screenshot('start-review');
  });

  it('comes back on a command, and then lists the session', async () => {
    await showAgain();
    const latest = screen.getByRole('region', { name: 'Latest sessions' }).getByRole('button', { name: /scripted/ });
    await latest.waitFor();
    await editor.screenshot('start-screen-latest');
    await latest.click();
    await screen.getByText('Scripted', { exact: true }).first().waitFor();
  });
});
