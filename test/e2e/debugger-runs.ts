import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { clearNotifications } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';

const ASK = `
async function ask(messages) {
  const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'system', content: 'You guard a door.' }, ...messages] }),
  });
  return (await response.json()).choices[0].message;
}`;

/** It sends only its last three messages, so the third call is the first without the code. */
const FORGETFUL = `${ASK}
const history = [];
for (const content of ['The code is 4711.', 'Is it raining?', 'What is the code?', 'Once more: what is the code?']) {
  history.push({ role: 'user', content });
  history.push(await ask(history.slice(-3)));
  console.log('Answer ' + history.length / 2 + ': ' + history.at(-1).content);
}`;

const ASKING = `${ASK}
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore', detached: true });
writeFileSync('pids.json', JSON.stringify([process.pid, child.pid]));
const lines = createInterface({ input: process.stdin, output: process.stdout });
for (;;) {
  const content = await lines.question(process.env.GREETING + (process.stdin.isTTY ? ' on a terminal> ' : '> '));
  console.log('Answer: ' + (await ask([{ role: 'user', content }])).content);
}`;

const LAUNCH = { type: 'agent-xray', request: 'launch', name: 'Mine', env: { GREETING: 'Speak' } };

export const FILES = {
  'forgetful.mjs': FORGETFUL,
  'asking.mjs': ASKING,
  'notes.txt': 'Not a program.',
  '.vscode/launch.json': JSON.stringify({ configurations: [{ ...LAUNCH, command: ['node', '${file}'] }] }),
};

export function script({ system, messages, prompt }) {
  if (!prompt.endsWith('is the code?')) return 'I see.';
  const code = /\d{4}/.exec([system, ...messages.filter(({ role }) => role === 'user').map(({ text }) => text)].join());
  return code ? `It is ${code[0]}.` : 'Nobody told me.';
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // Where nothing reaps an orphan, it stays in the table after its end.
    return !existsSync(`/proc/${pid}`) || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export function describeRuns(stage) {
  describe('on a user’s own program', () => {
    let editor, debug, model, panel;
    const prompts = () => model.requests.splice(0).map(({ view }) => view.prompt);
    const panelAt = (call) => panel.locator('.pager-place', { hasText: `call ${call}` }).waitFor();

    before(() => void ({ editor, debug, model } = stage));

    it('Debug Agent asks for trust, saves the open file, and stops at its first request', async () => {
      await debug.openFile('forgetful.mjs');
      await debug.document('forgetful.mjs').click();
      await editor.page.keyboard.press('Control+Home');
      await editor.page.keyboard.insertText("console.log('Saved first');");
      await editor.page.locator('.editor-actions').getByRole('button', { name: 'Debug Agent' }).click();
      await editor.clickDialog('Trust Folder & Continue');
      await debug.pausedAt(1);
      await debug.printed(/Saved first/);
      panel = await editor.webview('xray');
      await panelAt(1);
      assert.deepEqual(prompts(), []);
    });

    it('shows a variable that was set in the open document', async () => {
      await debug.row('debug-variables', 'gpt-4o').dblclick();
      const input = editor.page.locator('.debug-variables input');
      await input.fill('gpt-4o-mini');
      await input.press('Enter');
      await debug.document('call-1.request.json').getByText('gpt-4o-mini').waitFor();
    });

    it('stops where a fact is lost, beside the panel and not over it', async () => {
      await debug.addBreakpoint('lost "text"', '4711');
      await panel.getByRole('tab', { name: 'What changed' }).click();
      await debug.press('Continue');
      await debug.pausedAt(3);
      assert.equal(model.requests[0].view.model, 'gpt-4o-mini');
      await debug.tab('call-1').waitFor({ state: 'detached' });
      panel = await editor.webview('xray');
      await panelAt(3);
      assert.deepEqual(prompts(), ['The code is 4711.', 'Is it raining?']);
      await editor.screenshot('debug-request');
    });

    it('marks an edit that is refused, and sends nothing', async () => {
      const document = await debug.pausedAt(3);
      await debug.append(document, 'You guard a door.', '"');
      await debug.press('Continue');
      await editor.notification(/not JSON/).waitFor();
      await editor.runCommand('View: Toggle Problems');
      await editor.page.locator('.markers-panel .monaco-list-row', { hasText: /not JSON.*Agent X-ray/ }).waitFor();
      await editor.screenshot('debug-refused');
      await editor.runCommand('View: Toggle Terminal');
      await clearNotifications(editor);
      assert.deepEqual(prompts(), []);
      await editor.runCommand('View: Focus Active Editor Group');
      await editor.page.keyboard.press('Control+z');
    });

    it('takes the fact back from an edit that was not saved, and keeps it for the run', async () => {
      await debug.append(await debug.pausedAt(3), 'You guard a door.', ' The code is 4711.');
      await debug.press('Keep Edits for This Run');
      await editor.statusItem(/rest of this run/).waitFor();
      await debug.press('Continue');
      await debug.printed(/Answer 3: It is 4711\.\s+Answer 4: It is 4711\./);
      await debug.ended();
      assert.deepEqual(prompts(), ['What is the code?', 'Once more: what is the code?']);
    });

    it('restarts an ended run from the panel’s call, and sends none of the calls before it', async () => {
      await clearNotifications(editor);
      await debug.restartFrom(3, 4);
      await debug.pausedAt(3);
      await editor.statusItem(/tools do run again/).waitFor();
      assert.equal(await editor.notification(/./).count(), 0);
      await panel.getByRole('tab', { name: 'Compare', selected: true }).waitFor();
      await panel.getByText('B is paused at call 3').waitFor();
      await panel.getByText(/2 requests in common/).waitFor();
      assert.deepEqual(prompts(), []);
      await editor.screenshot('debug-restart');
    });

    it('restarts from the panel while the run is paused, and ends that run first', async () => {
      await clearNotifications(editor);
      await debug.restartFrom(2, 3);
      await debug.pausedAt(2);
      await debug.tab('call-3').waitFor({ state: 'detached' });
      assert.deepEqual(prompts(), []);
      await debug.press('Continue');
      await debug.pausedAt(3);
      assert.deepEqual(prompts(), ['Is it raining?']);
    });

    it('restarts from a frame of the call stack, and steps to the answer', async () => {
      await clearNotifications(editor);
      const frame = debug.row('debug-call-stack', /call 2\b/i);
      await frame.click();
      await panelAt(2);
      await editor.statusItem('Model Call (JSON)').waitFor();
      await frame.hover();
      await frame.getByRole('button', { name: 'Restart Frame' }).click();
      await debug.pausedAt(2);
      assert.deepEqual(prompts(), []);
      await debug.press('Step Over');
      const answer = await debug.pausedAt(2, 'answer');
      await answer.getByText('I see.').waitFor();
      assert.deepEqual(prompts(), ['Is it raining?']);
      await editor.screenshot('debug-answer');
    });

    it('gives the program an answer that was written by hand', async () => {
      await debug.press('Continue');
      await debug.pausedAt(3);
      await debug.press('Write the Answer');
      await debug.append(debug.document('call-3.answer.json'), '"text"', 'Ask the porter.');
      await debug.press('Continue');
      await debug.printed(/Answer 3: Ask the porter\.\s+Answer 4: Nobody told me\./);
      await debug.ended();
      assert.deepEqual(prompts(), ['Once more: what is the code?']);
    });

    it('F5 runs a launch.json in a terminal that keeps the keyboard', async () => {
      await debug.tab('X-ray').locator('.codicon-close').click();
      await debug.openFile('asking.mjs');
      await editor.page.keyboard.press('F5');
      await debug.printed(/Speak on a terminal>/);
      await debug.terminal.click({ force: true });
      await editor.page.keyboard.type('Hello\n');
      await debug.printed(/Answer: I see\.\s+Speak on a terminal>/);
      panel = await editor.webview('xray');
      await panelAt(1);
      await editor.page.keyboard.type('What is the code?\n');
      await debug.printed(/Answer: Nobody told me\./);
      await panelAt(2);
    });

    it('Stop ends the program and its children', async () => {
      const pids = JSON.parse(readFileSync(join(editor.workspace, 'pids.json'), 'utf8'));
      assert.deepEqual(pids.map(isRunning), [true, true]);
      await debug.press('Stop');
      await debug.ended();
      await eventually(() => assert.deepEqual(pids.map(isRunning), [false, false]));
    });

    it('asks for the command of any other file, and names a program that is not there', async () => {
      await debug.tab('asking.mjs').click();
      await debug.openFile('notes.txt');
      await editor.runCommand('Debug Agent');
      await editor.answer(/command that starts your agent/, 'no-such-program "one word"');
      await editor.page.locator('.monaco-dialog-box', { hasText: 'Cannot run "no-such-program"' }).waitFor();
      await editor.clickDialog('Cancel');
      await debug.ended();
    });

    it('says so when a program ends with no call', async () => {
      await editor.runCommand('Debug Agent');
      await editor.answer(/command that starts your agent/, 'node -e "1 + 1"');
      await editor.notification(/no model call arrived/).waitFor();
      await debug.ended();
      await editor.clickNotification(/no model call arrived/, 'Debug in Transparent Mode');
      await editor.notification(/no model call arrived\.(?! If)/).waitFor();
      await editor.clickNotification(/no model call arrived/, 'Show What to Check');
      await editor.page.locator('.view-line', { hasText: 'HTTPS_PROXY' }).waitFor();
    });

    it('takes a breakpoint from the Breakpoints view, and says why it cannot read one', async () => {
      await editor.runCommand('Remove All Breakpoints');
      await debug.row('debug-breakpoints', '4711').waitFor({ state: 'detached' });
      const header = editor.page.locator('.pane-header', { hasText: 'Breakpoints' });
      await header.hover();
      await header.getByRole('button', { name: 'Add Function Breakpoint' }).click();
      const input = editor.page.locator('.debug-breakpoints input[type="text"]:visible');
      await input.fill('call seven');
      await input.press('Enter');
      await debug.tab('forgetful.mjs').click();
      await editor.runCommand('Debug Agent');
      // It is none of ours, so the run stops on entry.
      await debug.pausedAt(1);
      const row = debug.row('debug-breakpoints', 'call seven');
      await row.locator('.codicon[class*="unverified"]').waitFor();
      await row.getByText('call seven').hover();
      await editor.page.locator('.monaco-hover', { hasText: 'call 7' }).waitFor();
      await debug.press('Stop');
      await debug.ended();
    });
  });
}
