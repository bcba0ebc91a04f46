import assert from 'node:assert/strict';
import { serveOnLoopback } from '../../fixtures/loopback.ts';
import { ChatView } from '../support/chat.ts';
import { gatedScript } from '../support/gated-script.ts';

/** One reload finds three sessions: one streams, one is in a tool, and the one that is shown waits for an approval. */
export function describeReload(stage) {
  describe('after a reload', () => {
    let editor, model, chat, silent;

    async function open(title) {
      await editor.sideBarRow(title).click();
    }

    before(async () => {
      ({ editor, model, chat } = stage);
      const asked = Promise.withResolvers<void>();
      silent = await serveOnLoopback(async () => asked.resolve());
      const services = { arxivApiUrl: silent.origin, arxivUrl: silent.origin, openAlexUrl: silent.origin };
      await stage.terminal.act('session.create', { title: 'In a tool', config: { services } });
      // It would take up the turns that the reload cuts off, which is for the editor to do here.
      await stage.daemon.dispose();

      stage.script = ({ prompt }) =>
        prompt === 'Before' ? 'Yes.' : { text: 'Interrupted soon', hold: new Promise(() => {}) };
      await chat.newSession();
      await chat.ask('Before');
      await chat.send('During');
      await chat.sees(/^Interrupted$/);

      stage.script = gatedScript;
      await open('In a tool');
      await chat.body.locator('.chat-column .welcome').waitFor();
      await chat.send('Search');
      await asked.promise;

      await chat.newSession();
      await chat.send('Write /reloaded.md');
      await editor.statusText('1 waiting');
      await editor.runCommand('View: Show Explorer');
      await editor.reload();
    });
    after(() => silent?.close());

    it('still waits for an approval, even with the side bar closed', async () => {
      await editor.statusText('1 waiting');
      await editor.clickNotification('/reloaded.md', 'Approve');
      chat = await ChatView.open(editor);
      await chat.turn('Write /reloaded.md');
      await chat.ask('List');
      assert.deepEqual(model.requests.at(-1).view.results[0].text.match(/\/\w+\.md/g), ['/reloaded.md']);
    });

    it('marks a turn that was cut off, and resumes it with the conversation intact', async () => {
      stage.script = () => 'Whole this time.';
      await open('Before');
      await chat.turn('During', 'cut');
      await chat.press('Resume');
      await chat.sees('Whole this time.');
      await chat.turn('During');
      await chat.ask('After');
      const prompts = model.requests.at(-1).view.messages.flatMap(({ role, text }) => (role === 'user' ? [text] : []));
      assert.deepEqual(prompts, ['Before', 'During', 'After']);
    });

    it('asks before it repeats a tool that was cut off', async () => {
      await open('In a tool');
      await chat.press('Resume');
      await chat.sees('Run search_papers again?');
      await editor.screenshot('gate-rerun');
      await chat.press('Skip');
      await chat.turn('Results:');
    });
  });
}
