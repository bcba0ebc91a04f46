import assert from 'node:assert/strict';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { describeClients } from './connections-clients.ts';

const KEY = 'sk-made-up-for-this-test-0123456789';

describe('an editor that starts with no model', () => {
  let editor, model, chat;
  const stage = { key: KEY, connectCompatible };
  const start = (port) =>
    startScriptedModel((request) => stage.script(request), { key: KEY, models: ['small', 'large'], port });

  before(async () => {
    model = stage.model = await start();
    editor = stage.editor = await startEditor();
    stage.chat = await ChatView.open(editor);
  });
  beforeEach(() => {
    ({ chat } = stage);
    stage.script = ({ prompt }) => `You said: ${prompt}`;
  });
  after(() => Promise.all([editor?.dispose(), model?.close()]));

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

  async function retriesAfter(prompt, title) {
    assert.equal(await chat.failureOf(prompt), title);
    return async () => {
      stage.script = () => 'Mended.';
      await chat.press('Retry');
      assert.match(await (await chat.turn(prompt)).innerText(), /Mended\./);
    };
  }

  describe('its first connection', () => {
    it('leaves nothing behind when the set-up is abandoned', async () => {
      await chat.sees('See inside an agent');
      await editor.screenshot('chat-empty');
      await chat.press('Connect a model');
      await connectCompatible(KEY);
      await editor.quickInput.getByText('large').waitFor();
      await editor.page.keyboard.press('Escape');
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

    it('offers Retry when the server is unreachable', async () => {
      await model.close();
      const retry = await retriesAfter('Anyone there', 'The server is unreachable');
      model = stage.model = await start(Number(new URL(model.origin).port));
      await retry();
    });
  });

  describeClients(stage);

  describe('its later connections', () => {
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
      await editor.statusItem(/\(2\): Connected/).waitFor();
      await manage('Remove');
      await editor.clickDialog('Remove');
      await chat.body.locator('.composer').getByText('No model').waitFor();
      await editor.runCommand('Manage Connections…');
      await editor.quickInput.getByText('large · default').waitFor();
      assert.equal(await editor.quickInput.getByText('unlisted').count(), 0);
      await editor.page.keyboard.press('Escape');
    });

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
      await editor.statusItem(/^[^(]*: Connected/).waitFor();
      await chat.press('Retry');
      await chat.turn('You said: Stranded');
      assert.equal(model.requests.at(-1).headers.authorization, `Bearer ${KEY}`);
    });

    it('offers Connect on a failed turn whose connection is gone, and Retry then works', async () => {
      stage.script = () => ({ status: 400 });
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
      stage.script = () => 'Mended.';
      await chat.press('Retry');
      assert.match(await (await chat.turn('Once more')).innerText(), /Mended\./);
    });
  });
});
