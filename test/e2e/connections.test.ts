import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';

const KEY = 'sk-made-up-for-this-test-0123456789';

describe('connections', () => {
  let editor, model, chat, script;
  const start = (port) =>
    startScriptedModel((request) => script(request), { key: KEY, models: ['small', 'large'], port });

  before(async () => {
    model = await start();
    editor = await startEditor();
    chat = await ChatView.open(editor);
  });
  beforeEach(() => {
    script = ({ prompt }) => `You said: ${prompt}`;
  });
  after(() => Promise.all([editor?.dispose(), model?.close()]));

  async function retriesAfter(prompt, title) {
    const turn = await chat.ask(prompt, 'failed');
    assert.equal((await turn.locator('[role="alert"] h2').innerText()).trim(), title);
    return async () => {
      script = () => 'Mended.';
      await chat.press('Retry');
      assert.match(await (await chat.turn(prompt)).innerText(), /Mended\./);
    };
  }

  it('leaves nothing behind when the set-up is abandoned', async () => {
    await chat.sees('See inside an agent');
    await editor.screenshot('chat-empty');
    await chat.press('Connect a model');
    await editor.pick('OpenAI-compatible server');
    await editor.answer(/base URL/, model.baseUrl);
    await editor.answer(/API key for/, KEY);
    await editor.quickInput.getByText('large').waitFor();
    await editor.page.keyboard.press('Escape');
    await chat.sees('No model');
  });

  it('leaves nothing behind when the window reloads during the set-up', async () => {
    await chat.press('Connect a model');
    await editor.pick('OpenAI-compatible server');
    await editor.answer(/base URL/, model.baseUrl);
    await editor.answer(/API key for/, KEY);
    await editor.quickInput.getByText('large').waitFor();
    await editor.open(editor.urlOf(editor.workspace));
    chat = await ChatView.open(editor);
    await chat.sees('No model');
  });

  it('guides a first prompt through the set-up, past a wrong key, and then sends it', async () => {
    await chat.send('Hello there');
    await editor.pick('Responses API');
    await editor.answer(/base URL/, `${model.baseUrl}/responses`);
    await editor.answer(/API key for/, 'sk-wrong');
    await editor.quickInput.getByText(/401/).first().waitFor();
    await editor.pick('Change the URL or key');
    await editor.answer(/base URL/, model.baseUrl);
    await editor.answer(/API key for/, KEY);
    await editor.pick('large');
    await editor.pick('Completions');
    await chat.turn('You said: Hello there');
    const { path, headers, view } = model.requests.at(-1);
    assert.deepEqual([path, headers.authorization, view.model], ['/v1/responses', `Bearer ${KEY}`, 'large']);
    await chat.sees('cost unknown');
  });

  it('offers Retry after a 401', async () => {
    script = () => ({ status: 401 });
    const retry = await retriesAfter('Unauthorized', 'The key was refused');
    await editor.screenshot('chat-failed');
    await retry();
  });

  it('offers Retry after a 429, and shows every attempt', async () => {
    const before = model.requests.length;
    script = () => ({ status: 429, headers: { 'retry-after-ms': '1' } });
    const retry = await retriesAfter('Too often', 'Rate limited');
    assert.equal(await chat.turns.last().locator('.attempt').count(), model.requests.length - before);
    await retry();
  });

  it('offers Retry after a dropped stream', async () => {
    script = () => ({ text: 'This sentence will not reach its end at all', dropAfterChunks: 7 });
    const retry = await retriesAfter('Drop it', 'The connection dropped');
    await chat.sees(/^This sentence/);
    await retry();
  });

  it('offers Retry when the server is unreachable', async () => {
    await model.close();
    const retry = await retriesAfter('Anyone there', 'The server is unreachable');
    model = await start(Number(new URL(model.origin).port));
    await retry();
  });

  it('still has the key after a reload, and has written it nowhere in its home', async () => {
    await editor.reload();
    chat = await ChatView.open(editor);
    await chat.ask('Still here');
    const files = readdirSync(editor.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    assert.ok(files.length > 0);
    for (const file of files) assert.ok(!readFileSync(join(file.parentPath, file.name)).includes(KEY), file.name);
  });

  it('adds Anthropic with a typed model, makes it the default, tests it and removes it', async () => {
    await editor.runCommand('Connect a Model…');
    await editor.pick('Anthropic');
    await editor.answer(/base URL/, model.origin);
    await editor.answer(/API key for/, KEY);
    await editor.answer(/Pick a model/, 'unlisted');
    await editor.clickNotification('with unlisted', 'Use for New Sessions');
    await chat.newSession();
    await chat.ask('Bonjour');
    const { path, view } = model.requests.at(-1);
    assert.deepEqual([path, view.model], ['/v1/messages', 'unlisted']);

    const manage = async (choice) => {
      await editor.runCommand('Manage Connections…');
      await editor.pick('unlisted · default');
      await editor.pick(choice);
    };
    await manage('Lists its models');
    await editor.notification(/\(2\): Connected/).waitFor();
    await manage('Remove');
    await editor.clickDialog('Remove');
    await chat.body.locator('.composer').getByText('No model').waitFor();
    await editor.runCommand('Manage Connections…');
    await editor.quickInput.getByText('large · default').waitFor();
    assert.equal(await editor.quickInput.getByText('unlisted').count(), 0);
    await editor.page.keyboard.press('Escape');
  });

  async function connectCompatible(key) {
    await editor.pick('OpenAI-compatible server');
    await editor.answer(/base URL/, model.baseUrl);
    await editor.answer(/API key for/, key);
  }

  async function manageLarge(choice) {
    await editor.runCommand('Manage Connections…');
    await editor.pick('large · default');
    await editor.pick(choice);
  }

  it('goes on with the default on Retry, after the session’s own connection was removed', async () => {
    const retry = await retriesAfter('Still there', 'No model is connected');
    await chat.sees(/Retry to go on with/);
    await editor.screenshot('chat-connection-removed');
    await retry();
    await chat.sees(/now uses .*, with large/);
    assert.equal(model.requests.at(-1).view.model, 'large');
  });

  it('goes on after Connect when none is left, and takes a key for a connection made with none', async () => {
    await manageLarge('Remove');
    await editor.clickDialog('Remove');
    await chat.sees('No model');
    await chat.send('Stranded');
    await editor.quickInput.getByText('OpenAI-compatible server').waitFor();
    await connectCompatible('');
    await editor.pick('Keep it anyway');
    await editor.answer(/model’s id/, 'large');
    await editor.pick('Completions');
    const refused = await chat.turn('Stranded', 'failed');
    await refused.getByText('The key was refused').waitFor();

    await chat.press('Connections…');
    await editor.pick('large · default');
    await editor.quickInput.getByText('Add a Key…').waitFor();
    await editor.screenshot('connection-no-key');
    await editor.pick('Add a Key…');
    await editor.answer(/API key for/, KEY);
    await editor.notification(/^[^(]*: Connected/).waitFor();
    await chat.press('Retry');
    await chat.turn('You said: Stranded');
    assert.equal(model.requests.at(-1).headers.authorization, `Bearer ${KEY}`);
  });

  it('offers Connect on a failed turn whose connection is gone, and Retry then works', async () => {
    script = () => ({ status: 400 });
    await chat.ask('Once more', 'failed');
    await manageLarge('Remove');
    await editor.clickDialog('Remove');
    await chat.sees('No model');
    await chat.press('Retry');
    await chat.sees(/Add another, then retry/);
    await chat.press('Connect a model');
    await connectCompatible(KEY);
    await editor.pick('small');
    await editor.pick('Completions');
    await chat.body.locator('.composer').getByText('small').waitFor();
    script = () => 'Mended.';
    await chat.press('Retry');
    assert.match(await (await chat.turn('Once more')).innerText(), /Mended\./);
  });
});
