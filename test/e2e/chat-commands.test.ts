import assert from 'node:assert/strict';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { ChatView, clearNotifications } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { call, delegate, write } from '../support/session-rig.ts';
import { FilesDriver } from './files-driver.ts';

const never = new Promise(() => {});

describe("the chat's commands and offers", () => {
  let editor, model, chat, script;
  const calls = () => model.requests.flatMap(({ view }) => view ?? []);
  const button = (name) => chat.body.getByRole('button', { name, exact: true });

  before(async () => {
    model = await startScriptedModel((request) => script(request));
    editor = await startEditor({
      env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' },
      settings: { 'agentXray.prices': { tiny: { input: 0, output: 0, window: 4096 } } },
    });
    chat = await ChatView.open(editor);
  });
  beforeEach(async () => {
    script = ({ prompt }) => `You said: ${prompt}`;
    await chat.newSession();
  });
  after(() => Promise.all([editor?.dispose(), model?.close()]));

  it('runs a command with its argument, holds back a mistyped one, and sends neither', async () => {
    await chat.send('/model other');
    await chat.sees('The next turn uses other.');
    await chat.send('/compact now');
    await chat.sees('There is nothing to compact yet.');
    await chat.send('/policy write_file maybe');
    await chat.sees('Write /policy TOOL allow, ask or deny.');
    assert.equal(await chat.composer.inputValue(), '/policy write_file maybe');
    await chat.send('/modle x');
    await chat.sees('Did you mean /model?');
    await editor.screenshot('chat-unknown-command');
    assert.deepEqual([calls().length, await chat.turns.count()], [0, 0]);

    await chat.press('Send it as a prompt');
    await chat.turn('You said: /modle x');
    assert.equal(calls()[0].model, 'other');
  });

  it('sends no command from an edited message', async () => {
    await chat.ask('Apples');
    await chat.press('Edit and run from here');
    await chat.body.getByRole('textbox', { name: 'Edited message' }).fill('/model other');
    await chat.press('Run from here');
    await chat.sees('That is a command.');
    assert.equal(calls().at(-1).prompt, 'Apples');
  });

  it('shows a slow compaction with Stop, and offers no Resume once one has finished', async () => {
    let summary: object = { text: 'A slow summary', hold: never };
    script = ({ tools, prompt }) => {
      if (tools.length === 0) return summary;
      return prompt === 'Figs' ? { text: 'Figs without end', hold: never } : 'Noted.';
    };
    for (const fruit of ['Apples', 'Pears', 'Plums']) await chat.ask(fruit);
    await chat.send('Figs');
    await chat.body.locator('.markdown', { hasText: 'Figs' }).waitFor();
    await chat.press('Stop');
    await button('Resume').waitFor();

    await chat.send('/compact now');
    await chat.sees('Compacting the conversation…');
    await eventually(() => assert.equal(calls().at(-1).tools.length, 0));
    assert.equal(await button('Resume').count(), 0);
    await editor.screenshot('chat-compacting');
    await chat.body.getByTitle('Stop compacting').click();
    await chat.sees('Nothing was compacted. It was stopped.');
    assert.equal(await model.requests.at(-1).finished, false);
    await button('Resume').waitFor();

    const held = Promise.withResolvers();
    summary = { text: 'The user listed fruit.', hold: held.promise };
    await editor.runCommand('Compact the Conversation');
    await chat.sees('Compacting the conversation…');
    await chat.body.getByText('Nothing was compacted').waitFor({ state: 'detached' });
    held.resolve(undefined);
    await chat.sees(/Send a new prompt to go on/);
    assert.equal(await button('Resume').count(), 0);
    await editor.screenshot('chat-no-resume');
  });

  it('declines a question from its card, and from its notification', async () => {
    script = ({ step, results }) =>
      step === 0
        ? { toolCalls: [call('ask_user', { question: 'How long should it be?', choices: ['A page', 'A chapter'] })] }
        : results[0].text;
    await chat.send('On the card');
    await button('Decline').waitFor();
    await editor.screenshot('chat-question');
    await button('Decline').press('Enter');
    assert.match(await (await chat.turn('On the card')).innerText(), /Declined by editor[^]*declined to answer/);
    await clearNotifications(editor);
    await chat.send('In the corner');
    await button('Decline').waitFor();
    await editor.clickNotification('How long should it be?', 'Decline');
    assert.match(await (await chat.turn('In the corner')).innerText(), /declined to answer/);
    await editor.screenshot('chat-declined');
  });

  it('offers the lean harness where the window is too small, and sends the prompt again', async () => {
    await chat.send('/model tiny');
    await chat.sees('The next turn uses tiny.');
    const before = calls().length;
    await chat.ask('Will it fit', 'failed');
    await button('Use the lean harness').waitFor();
    assert.equal(calls().length, before);
    await editor.screenshot('chat-window');
    await button('Use the lean harness').press('Enter');
    await chat.turn('You said: Will it fit');
    assert.ok(model.requests.at(-1).usage.input < 4096);
    await editor.screenshot('chat-lean');

    await chat.send('long '.repeat(4000));
    await button('Choose Model…').waitFor();
    assert.equal(await button('Use the lean harness').count(), 0);
  });

  it('switches between the lean and the full harness, by a command and in the picker', async () => {
    await chat.send('/lean');
    await chat.sees(/The next turn uses the lean harness/);
    await chat.ask('Light');
    assert.ok(!calls().at(-1).tools.includes('task'));
    for (const [now, next] of [
      ['lean: every part off', 'Full'],
      ['full: every part on', 'Lean'],
    ]) {
      await chat.body.getByTitle('Harness, policy and limits').click();
      await editor.pick(now);
      await editor.quickInput.getByText('Choose Parts…').waitFor();
      await editor.screenshot('harness-picker');
      await editor.pick(next);
      await chat.body
        .locator('.composer')
        .getByText('Lean', { exact: true })
        .waitFor({ state: next === 'Lean' ? 'visible' : 'detached' });
      await chat.ask(next);
      assert.equal(calls().at(-1).tools.includes('task'), next === 'Full');
    }
  });

  it('links the files that a turn and its subagent wrote, under the names that they have now', async () => {
    script = ({ prompt, step }) => {
      if (step > 0) return 'Written.';
      if (prompt === 'Take notes') return { toolCalls: [write('/notes.md', 'A subagent’s notes')] };
      return { toolCalls: [delegate('Take notes'), write('/draft.md', 'A first draft'), write('/scrap.md', 'Scrap')] };
    };
    const links = () => chat.body.getByRole('group', { name: 'Files written' });
    await chat.ask('Write it up');
    await links().getByRole('button', { name: '/notes.md' }).waitFor();

    const files = new FilesDriver(editor);
    await files.show();
    await files.fromMenu('draft.md', 'Rename');
    await editor.answer('Rename', 'final.md');
    await files.row('final.md').waitFor();
    await files.fromMenu('scrap.md', 'Delete');
    await editor.clickDialog('Delete');
    await files.row('scrap.md').waitFor({ state: 'detached' });
    chat = await ChatView.open(editor);
    await links().locator('s', { hasText: '/scrap.md' }).waitFor();
    await links().getByTitle('Open /final.md, which was written as /draft.md').click();
    await files.shows('final.md', 'A first draft');
    await editor.screenshot('chat-files');
  });
});
