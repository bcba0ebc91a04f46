import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { encodeRecording } from '../../src/export/recording.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { importFile } from '../../src/sources/files/read-file.ts';
import { clearNotifications } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { closeRigs, startRig } from '../support/session-rig.ts';
import { rowsOf, showTab } from '../support/panel-driver.ts';

const KEY = 'sk-test-0123456789abcdef';
const AGENT = `
  import { writeFileSync } from 'node:fs';
  writeFileSync('base-url.txt', process.env.OPENAI_BASE_URL);
  const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { authorization: 'Bearer ${KEY}', 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Name a wading bird' }] }),
  });
  console.log('The model said', (await response.json()).choices[0].message.content);`;

describe('capture, export and replay in the editor', () => {
  let editor;
  let model;

  before(async () => {
    const rig = await startRig({ script: ['A recorded answer.'] });
    await rig.send('A recorded question');
    model = await startScriptedModel(() => 'Heron', { key: KEY });
    const files = { 'agent.mjs': AGENT, 'earlier.xray': encodeRecording(rig.recording()) };
    await closeRigs();
    editor = await startEditor({ files, env: { OPENAI_BASE_URL: model.baseUrl } });
  });
  after(async () => {
    await editor?.dispose();
    await model?.close();
  });

  const terminal = () => editor.page.locator('.terminal-wrapper.active .xterm-rows');

  /** No click: the terminal has the keyboard, though the panel opened with it. */
  async function type(line: string): Promise<void> {
    await editor.page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
    await editor.page.keyboard.type(`${line}\n`);
  }

  it('says what to check until a script calls a model, and then shows the call', async () => {
    await editor.runCommand('Open X-ray Terminal');
    const panel = await editor.webview('xray');
    await panel.getByText('No model call has arrived').waitFor();
    await editor.screenshot('terminal-waiting');

    await type(`"${process.execPath}" agent.mjs`);
    await terminal().getByText('The model said Heron').waitFor();
    await rowsOf(panel, 'Rows of the request').filter({ hasText: 'Name a wading bird' }).waitFor();
    await editor.screenshot('terminal-call');
  });

  it('ends the proxy with the terminal, and sums up the cost', async () => {
    await type('exit');
    await editor.clickNotification(/X-ray Terminal: 1 call, \d+ tokens in, \d+ out, \$0\.0/, 'Show Costs');
    await (await editor.webview('xray')).getByRole('option', { name: /^user: \$/ }).waitFor();
    await assert.rejects(fetch(readFileSync(join(editor.workspace, 'base-url.txt'), 'utf8')));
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
        .locator('.monaco-list-row', { hasText: 'agent.mjs' })
        .or(editor.quickInput.locator('.monaco-list-row', { hasText: '..' }))
        .first()
        .waitFor();
      await editor.answer(`Export Session as ${format}`, path);
      await editor.notification(`Exported the session to ${path}`).waitFor();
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

  it('refuses to delete the session of an open terminal, says what to do, and goes on recording', async () => {
    await clearNotifications(editor);
    await editor.runCommand('Open X-ray Terminal');
    const panel = await editor.webview('xray');
    await panel.getByText('No model call has arrived').waitFor();
    await editor.page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
    await editor.runCommand('Delete Session');
    await editor.clickDialog('Delete');
    await editor.notification('Close its X-ray Terminal').waitFor();
    await editor.runCommand('Terminal: Focus Terminal');
    await type(`"${process.execPath}" agent.mjs`);
    await rowsOf(panel, 'Rows of the request').filter({ hasText: 'Name a wading bird' }).waitFor();
  });

  it('replays a recording, with no model to call', async () => {
    const sent = model.requests.length;
    await editor.runCommand('Replay Recording…');
    await editor.pick('earlier.xray');
    await editor.pick(/at once/i);
    const panel = await editor.webview('xray');
    await panel.locator('.header .badge', { hasText: 'Replay' }).waitFor();
    await (await editor.webview('chat')).getByText('A recorded answer.').waitFor();
    assert.equal(model.requests.length, sent);
  });
});
