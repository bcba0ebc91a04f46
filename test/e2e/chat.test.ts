import assert from 'node:assert/strict';
import { join } from 'node:path';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { installDir } from '../../src/runtime/paths.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';

const HOSTILE = [
  '<img src=x onerror="document.body.dataset.owned=1"><script>document.body.dataset.owned=1</script>',
  '[run](command:workbench.action.terminal.new) [js](javascript:alert(1)) ![pixel](http://127.0.0.1:9/pixel.png)',
].join('\n\n');

describe('the chat', () => {
  let editor, model, chat, script;
  const lastRequest = () => model.requests.findLast(({ view }) => view).view;
  const prompts = () => lastRequest().messages.flatMap(({ role, text }) => (role === 'user' ? [text] : []));

  before(async () => {
    model = await startScriptedModel((request) => script(request));
    editor = await startEditor({
      env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' },
      settings: {
        'agentXray.instructions': 'Answer as a librarian would.',
        'agentXray.prices': { 'scripted-model': { input: 2, cacheRead: 0.2, output: 10, window: 100_000 } },
      },
    });
    chat = await ChatView.open(editor);
  });
  beforeEach(async () => {
    script = ({ prompt }) => `You said: ${prompt}`;
    await chat.newSession();
  });
  after(() => Promise.all([editor?.dispose(), model?.close()]));

  it('streams markdown, shows a subagent live, and prices the turn by the settings', async () => {
    const held = Promise.withResolvers();
    const task = { name: 'task', args: { subagent_type: 'general-purpose', description: 'Write a note on caching' } };
    const write = { name: 'write_file', args: { file_path: '/notes/cache.md', content: 'A prefix is reused.' } };
    script = ({ prompt, step }) => {
      if (prompt === task.args.description)
        return [{ toolCalls: [write] }, { text: 'Noted it down.', hold: held.promise }][step];
      return [
        { reasoning: 'A subagent keeps my context small.', text: 'I will hand that on.', toolCalls: [task] },
        '## Caching\n\nA **stable prefix** is billed at a tenth:\n\n- keep the system prompt still\n- append, never edit',
      ][step];
    };
    await chat.send('Explain prompt caching');
    const lane = chat.body.locator('.tool[data-state="running"] .tool-lane');
    await lane.locator('.tool[data-state="ok"]', { hasText: '/notes/cache.md' }).waitFor();
    await lane.getByText('Noted', { exact: true }).waitFor();
    await editor.screenshot('chat-subagent');
    held.resolve();

    const turn = await chat.turn('Explain prompt caching');
    assert.equal(await turn.locator('strong').innerText(), 'stable prefix');
    assert.match(await turn.locator('.reasoning').innerText(), /keeps my context small/);
    assert.match(lastRequest().system, /as a librarian would/);

    const billed = model.requests.flatMap(({ usage }) => usage ?? []);
    const usd =
      billed.reduce((sum, u) => sum + (u.input - u.cacheRead) * 2 + u.cacheRead * 0.2 + u.output * 10, 0) / 1e6;
    const [, cost] = /^\$([\d.]+)\s+[\d.]+m?s\s+4 calls/.exec(await turn.locator('.turn-cost').innerText()) ?? [];
    assert.ok(Math.abs(Number(cost) - usd) < 0.0006, `${cost} is not ${usd}`);
    await editor.statusText(`$${cost}`);
    assert.match(await editor.statusText('/ 100k'), /\d\.?\d*k \/ 100k/);

    await turn.locator('.tool-head').first().click();
    await turn.locator('.tool[data-selected] > .tool-details pre', { hasText: 'Noted it down.' }).waitFor();
    await editor.screenshot('chat-tool');
  });

  it('stops a turn, keeps what was streamed, and takes the next prompt', async () => {
    script = ({ prompt }) =>
      prompt === 'Go on for ever' ? { text: 'Once upon a time', hold: new Promise(() => {}) } : 'Fine.';
    await chat.send('Go on for ever');
    await chat.sees(/^Once$/);
    const request = model.requests.at(-1);
    await chat.press('Stop');
    assert.match(await (await chat.turn('Go on for ever', 'cancelled')).innerText(), /Once[^]*Stopped/);
    assert.equal(await request.finished, false);
    await chat.ask('Something shorter');
  });

  it('queues prompts sent during a turn, and lets one be withdrawn', async () => {
    const held = Promise.withResolvers();
    script = ({ prompt }) => ({ text: 'Done now.', hold: prompt === 'First' ? held.promise : undefined });
    await chat.ask('First', 'running');
    for (const text of ['Second', 'Third']) {
      await chat.send(text);
      await chat.body.locator('.queued', { hasText: text }).waitFor();
    }
    const second = chat.body.locator('.queued', { hasText: 'Second' });
    await second.getByRole('button', { name: 'Withdraw' }).click();
    await second.waitFor({ state: 'detached' });
    held.resolve();
    await chat.turn('Third');
    assert.deepEqual(prompts(), ['First', 'Third']);
  });

  it('rewinds to an edited message, and can still open the old branch', async () => {
    await chat.ask('Apples');
    const second = await chat.ask('Pears');
    await chat.ask('Plums');
    await second.getByRole('button', { name: 'Edit and run from here' }).click();
    await chat.body.getByRole('textbox', { name: 'Edited message' }).fill('Quinces');
    await editor.screenshot('chat-rewind');
    await chat.press('Run from here');
    await chat.sees('You said: Quinces');
    assert.deepEqual(prompts(), ['Apples', 'Quinces']);
    assert.deepEqual(await chat.body.locator('.prompt').allInnerTexts(), ['Apples', 'Quinces']);

    await chat.turn('Quinces');
    await chat.body.getByRole('combobox', { name: 'Branch' }).click();
    await chat.body.getByRole('option', { name: /Branch 1/ }).click();
    await chat.sees('You said: Plums');
    assert.deepEqual(await chat.body.locator('.prompt').allInnerTexts(), ['Apples', 'Pears', 'Plums']);
  });

  it('compacts by a slash command: the model gets a summary, and the user still sees everything', async () => {
    script = ({ tools }) => (tools.length === 0 ? 'The user listed fruit.' : 'Noted.');
    for (const fruit of ['Apples', 'Pears', 'Plums', 'Figs']) await chat.ask(fruit);
    await chat.composer.fill('/comp');
    await chat.body.getByRole('option', { name: /compact/ }).waitFor();
    await chat.composer.press('Enter');
    await chat.body.locator('.compaction').waitFor();
    await chat.ask('Dates');
    assert.match(prompts()[0], /The user listed fruit/);
    assert.ok(!prompts().includes('Apples'));
    assert.equal(await chat.turns.count(), 5);
    await editor.screenshot('chat-compacted');
  });

  it('compacts by itself at the threshold that the user picked', async () => {
    script = ({ tools }) => (tools.length === 0 ? 'The user asked for fruit.' : 'ripe '.repeat(1500));
    await chat.ask('Apples');
    const threshold = model.requests.at(-1).usage.input + 2500;
    await editor.runCommand('Set Compaction Threshold…');
    await editor.answer(/Compact when a request/, String(threshold));
    await chat.ask('Pears');
    assert.ok(prompts().includes('Apples'));
    await chat.ask('Plums');
    await chat.body.locator('.compaction').waitFor();
    assert.match(prompts()[0], /The user asked for fruit/);
    assert.ok(!prompts().includes('Apples') && model.requests.at(-1).usage.input < threshold);
  });

  it('takes each part out of the request when all are switched off in the picker', async () => {
    await chat.ask('With everything');
    const whole = lastRequest();
    await editor.runCommand('Switch Parts On and Off…');
    await editor.quickInput.getByRole('checkbox', { name: 'Toggle all checkboxes' }).click();
    await editor.quickInput.getByRole('button', { name: 'OK' }).click();
    await editor.runCommand('Configure This Session…');
    await editor.quickInput.getByText('lean: every part off').waitFor();
    await editor.page.keyboard.press('Escape');
    await chat.ask('With nothing');
    const bare = lastRequest();
    for (const tool of ['write_todos', 'task', 'search_papers', 'ask_user']) {
      assert.deepEqual([whole.tools.includes(tool), bare.tools.includes(tool)], [true, false], tool);
    }
    for (const path of ['/skills/', '/memories/']) {
      assert.deepEqual([whole.system.includes(path), bare.system.includes(path)], [true, false], path);
    }
  });

  it('switches a part off for one session only', async () => {
    await editor.runCommand('Switch Parts On and Off…');
    await editor.pick('Plan');
    await editor.quickInput.getByRole('button', { name: 'OK' }).click();
    await editor.runCommand('Configure This Session…');
    await editor.quickInput.getByText('off: plan').waitFor();
    await editor.page.keyboard.press('Escape');
    await chat.ask('Without a plan');
    assert.ok(!lastRequest().tools.includes('write_todos'));
    await chat.newSession();
    await chat.ask('With a plan');
    assert.ok(lastRequest().tools.includes('write_todos'));
  });

  it('installs and enables a plugin, then completes and expands its command', async () => {
    await editor.runCommand('Install Plugin…');
    await editor.pick('From a Git URL');
    await editor.answer(/repository/, join(installDir(), 'media', 'example-plugin'));
    await editor.clickNotification('Installed study-aids', 'Enable');
    await chat.composer.fill('/ex');
    await chat.body.getByRole('option', { name: /explain/ }).waitFor();
    await chat.composer.press('Tab');
    await chat.composer.pressSequentially('monads');
    await chat.composer.press('Enter');
    await chat.turn('/explain monads');
    assert.match(lastRequest().prompt, /^Explain monads to a programmer/);

    await editor.runCommand('Manage Plugins…');
    await editor.pick('study-aids');
    await eventually(async () => assert.ok((await editor.choices()).some((label) => label.includes('/compare'))));
    await editor.pick('Disable');
    await chat.composer.fill('/');
    await chat.body.getByRole('option', { name: /explain/ }).waitFor({ state: 'detached' });
    await editor.screenshot('chat-commands');
  });

  it('keeps hostile text as text', async () => {
    script = ({ step }) =>
      [{ text: HOSTILE, toolCalls: [{ name: 'read_file', args: { file_path: HOSTILE } }] }, 'Over.'][step];
    await chat.send(HOSTILE);
    const turn = await chat.turn('Over.');
    await turn.locator('.tool-head').click();
    await turn.locator('.tool-details pre').waitFor();
    assert.match(await turn.locator('.markdown').first().innerText(), /<img src=x onerror=/);
    assert.equal(await turn.locator('img, script, a').count(), 0);
    assert.equal(await chat.body.getAttribute('data-owned'), null);
  });

  it('keeps a draft while the view is hidden', async () => {
    await chat.composer.fill('Half a thought');
    await editor.runCommand('View: Show Explorer');
    await chat.composer.waitFor({ state: 'detached' });
    chat = await ChatView.open(editor);
    assert.equal(await chat.composer.inputValue(), 'Half a thought');
  });

  it('marks a turn that a reload cut off, and resumes it with the conversation intact', async () => {
    await chat.ask('Before');
    script = () => ({ text: 'Interrupted soon', hold: new Promise(() => {}) });
    await chat.send('During');
    await chat.sees(/^Interrupted$/);
    script = () => 'Whole this time.';
    await editor.reload();
    chat = await ChatView.open(editor);
    await chat.turn('During', 'cut');
    await chat.press('Resume');
    await chat.sees('Whole this time.');
    await chat.turn('During');
    await chat.ask('After');
    assert.deepEqual(prompts(), ['Before', 'During', 'After']);
  });
});
