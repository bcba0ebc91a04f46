import assert from 'node:assert/strict';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';

const json = (value) => ({ mimeType: 'application/json', text: JSON.stringify(value) });
const entry = (path, request, response) => ({
  startedDateTime: '2026-01-01T00:00:00Z',
  time: 1200,
  request: { method: 'POST', url: `http://127.0.0.1/v1/${path}`, headers: [], postData: json(request) },
  response: { status: 200, headers: [{ name: 'content-type', value: 'application/json' }], content: json(response) },
});
const HAR = {
  log: {
    version: '1.2',
    entries: [
      entry(
        'chat/completions',
        { model: 'gpt-4o', messages: [{ role: 'user', content: 'Name a prime' }] },
        {
          model: 'gpt-4o',
          choices: [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: 'Seventeen.' } }],
          usage: { prompt_tokens: 1000, completion_tokens: 10 },
        },
      ),
    ],
  },
};

describe('the list of sessions', () => {
  let editor, model, chat;
  const row = (text) => editor.page.locator('.part.sidebar .monaco-list-row', { hasText: text });

  async function fromMenu(target, item) {
    await target.click({ button: 'right' });
    const choice = editor.page.getByRole('menuitem', { name: item });
    await choice.hover();
    await editor.page.keyboard.press('Enter');
  }

  before(async () => {
    model = await startScriptedModel(({ prompt }) => `You said: ${prompt}`);
    editor = await startEditor({
      env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' },
      files: { 'primes.har': JSON.stringify(HAR), 'broken.har': '{"log": ' },
    });
  });
  after(() => Promise.all([editor?.dispose(), model?.close()]));

  it('opens a file from the Explorer as a session that reads as a chat and says why it takes no prompts', async () => {
    await fromMenu(row('primes.har'), 'Open Recording…');
    await editor.webview('xray');
    chat = await ChatView.open(editor);
    await row(/primes\.har.*imported/).waitFor();
    assert.match(await (await chat.turn('Name a prime', 'seen')).innerText(), /Seventeen\.\s+\$0\.0026 recorded/);
    await chat.sees(/read from a file/);
    assert.equal(await chat.composer.count(), 0);
    await editor.screenshot('chat-imported');
  });

  it('names the cause when a file cannot be read', async () => {
    await editor.runCommand('View: Show Explorer');
    await fromMenu(row('broken.har'), 'Open Recording…');
    await editor.notification(/Cannot read .*broken\.har/).waitFor();
    chat = await ChatView.open(editor);
  });

  it('makes, opens and renames sessions', async () => {
    await chat.newSession();
    await chat.ask('About owls');
    await chat.newSession();
    await chat.ask('About bats');
    await row('About owls').click();
    await chat.sees('You said: About owls');
    assert.equal(await chat.turns.count(), 1);
    await fromMenu(row('About owls'), 'Rename Session…');
    await editor.answer('Rename Session', 'Night birds');
    await row('Night birds').waitFor();
  });

  it('comes back to the same session and X-ray tab after a reload', async () => {
    await editor.reload();
    await (await editor.webview('xray')).getByText('About owls').first().waitFor();
    chat = await ChatView.open(editor);
    await chat.sees('You said: About owls');
  });

  it('deletes a session once that is confirmed', async () => {
    await fromMenu(row('Night birds'), 'Delete Session');
    await editor.clickDialog('Delete');
    await row('Night birds').waitFor({ state: 'detached' });
    await chat.sees('See inside an agent');
    await row('About bats').click();
    await chat.sees('You said: About bats');
  });

  it('plays the demo from the empty state, labelled as scripted, and stops it', async () => {
    const sent = model.requests.length;
    await chat.newSession();
    await chat.press('Play the demo');
    await row(/scripted · replay/).waitFor();
    await chat.body.locator('.session-bar .badge', { hasText: 'scripted' }).waitFor();
    await chat.body.getByRole('button', { name: 'Approve', exact: true }).waitFor();
    await chat.body.locator('.turn-cost', { hasText: 'scripted' }).waitFor();
    await editor.screenshot('chat-demo');
    await chat.press('Stop');
    await row(/stopped · scripted/).waitFor();
    assert.equal(model.requests.length, sent);
  });
});
