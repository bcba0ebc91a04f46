import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { importFile } from '../../src/sources/files/read-file.ts';
import { clearNotifications } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { rowsOf, showTab } from '../support/panel-driver.ts';

const KEY = 'sk-test-0123456789abcdef';
const AGENT = `
  import { writeFileSync } from 'node:fs';
  writeFileSync('url.txt', process.env.OPENAI_BASE_URL);
  const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { authorization: 'Bearer ${KEY}', 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Name a wading bird' }] }),
  });
  console.log('The model said', (await response.json()).choices[0].message.content);`;

export function captureSuite(stage) {
  let editor;

  before(() => {
    ({ editor } = stage);
    writeFileSync(join(editor.workspace, 'my-script.mjs'), AGENT);
    writeFileSync(join(editor.workspace, 'again.mjs'), AGENT);
    const inCode = AGENT.replace('fetch(process.env.OPENAI_BASE_URL', `fetch('${stage.model.baseUrl}'`);
    writeFileSync(join(editor.workspace, 'in-code.mjs'), inCode.replace(/writeFileSync\('url.*/, ''));
  });

  const captured = async () =>
    (await stage.client.query('sessions.list', {}))
      .filter(({ source }) => source === 'capture')
      .map(({ title }) => title);

  const terminal = () => editor.page.locator('.terminal-wrapper.active .xterm-rows');

  /** With no click, the terminal has the keyboard, though the panel opened with it. */
  const focused = () => editor.page.locator('.terminal-wrapper.active .xterm.focus').waitFor();

  async function type(line: string): Promise<void> {
    await focused();
    await editor.page.keyboard.type(`${line}\n`);
  }

  it('says what to check until a script calls a model', async () => {
    await editor.runCommand('Open X-ray Terminal');
    await (await editor.webview('xray')).getByText('No model call has arrived').waitFor();
    await focused();
    await editor.screenshot('terminal-waiting');
  });

  it('refuses to delete the session of an open terminal, and says what to do', async () => {
    await editor.runCommand('Delete Session');
    await editor.clickDialog('Delete');
    await editor.notification('Close its X-ray Terminal').waitFor();
    await clearNotifications(editor);
  });

  it('goes on recording, passes the script’s key on, and shows the call', async () => {
    await terminal().click({ force: true });
    await type('node my-script.mjs');
    await terminal().getByText('The model said Heron').waitFor();
    await editor.statusItem(/node my-script\.mjs: 1 call, \d+ tokens in, \d+ out, \$0\.0/).waitFor();
    assert.equal(stage.model.requests.at(-1).headers.authorization, `Bearer ${KEY}`);
    const panel = await editor.webview('xray');
    await showTab(panel, 'Context');
    await rowsOf(panel, 'Rows of the request').filter({ hasText: 'Name a wading bird' }).waitFor();
    await editor.screenshot('terminal-call');
  });

  it('gives each run a session of its own, named after its command, and sums up its cost', async () => {
    await terminal().click({ force: true });
    await type(`MY_KEY=${KEY} node again.mjs ${KEY}`);
    await editor.statusItem(/node again\.mjs: 1 call/).click();
    await (await editor.webview('xray')).getByRole('tab', { name: 'Overview', selected: true }).waitFor();
    await (await editor.webview('chat')).getByText('node again.mjs').first().waitFor();
    assert.equal(await editor.notification(/./).count(), 0);
    await editor.screenshot('terminal-runs');
    assert.deepEqual(await captured(), ['node again.mjs', 'node my-script.mjs']);
  });

  it('ends the proxy with the terminal', async () => {
    await terminal().click({ force: true });
    await type('exit');
    await terminal().waitFor({ state: 'hidden' });
    await eventually(() => assert.rejects(fetch(readFileSync(join(editor.workspace, 'url.txt'), 'utf8'))));
    // A request that the proxy still took has begun another session.
    await editor.sideBarRow('node again.mjs').click();
  });

  for (const [format, name] of [
    ['Recording', 'run.xray'],
    ['HAR', 'run.har'],
    ['CSV', 'run.csv'],
  ]) {
    it(`exports the session as ${format}, without the key`, async () => {
      const path = join(editor.workspace, name);
      if (format === 'CSV') {
        const panel = await editor.webview('xray');
        await showTab(panel, 'Ledger');
        await panel.getByRole('button', { name: 'Export as CSV…' }).click();
        await editor.screenshot('ledger-export');
      } else {
        await editor.runCommand('Export Session…');
        await editor.pick(format);
      }
      await editor.quickInput
        .locator('.monaco-list-row', { hasText: 'my-script.mjs' })
        .or(editor.quickInput.locator('.monaco-list-row', { hasText: '..' }))
        .first()
        .waitFor();
      await editor.answer(`Export Session as ${format}`, path);
      await editor.statusItem(new RegExp(`Exported the session to .*${name}`)).waitFor();
      assert.ok(!readFileSync(path).includes(KEY));
      if (format === 'CSV') return assert.match(readFileSync(path, 'utf8'), /\n.*gpt-4o/);
      const log = await importFile(path);
      assert.deepEqual(
        SessionIndex.of(log).calls.map(({ response }) => response.text),
        ['Heron'],
      );
    });
  }

  it('is a terminal profile too, and keeps no session where nothing arrived', async () => {
    await editor.runCommand('Create New Terminal (With Profile)');
    await editor.pick('X-ray Terminal');
    const panel = await editor.webview('xray');
    await panel.getByText('No model call has arrived').waitFor();
    await type('exit');
    await editor.notification('no model call arrived').waitFor();
    await panel.getByText('No model call has arrived').waitFor({ state: 'detached' });
  });

  it('offers the transparent terminal then, which reads a program with its endpoint in code', async () => {
    await editor.screenshot('terminal-no-call');
    await editor.clickNotification('no model call arrived', 'Open Transparent Terminal');
    const panel = await editor.webview('xray');
    await panel.getByText('No model call has arrived').waitFor();
    await type('node in-code.mjs');
    await terminal().getByText('The model said Heron').waitFor();
    await editor.statusItem(/node in-code\.mjs: 1 call/).waitFor();
    await showTab(panel, 'Context');
    await rowsOf(panel, 'Rows of the request').filter({ hasText: 'Name a wading bird' }).waitFor();
    await editor.screenshot('terminal-transparent');
    await terminal().click({ force: true });
    await type('exit');
    await clearNotifications(editor);
  });
}
