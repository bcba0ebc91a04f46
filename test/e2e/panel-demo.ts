import assert from 'node:assert/strict';
import { ChatView } from '../support/chat.ts';
import { closeTab } from '../support/panel-driver.ts';

/** Only as far as its first gate, since it plays at the recorded pace. `test/webview/demo.test.ts` has the rest. */
export function describeDemo(stage) {
  describe('the demo', () => {
    let editor, model, chat, sent;

    before(async () => {
      ({ editor, model } = stage);
      sent = model.requests.length;
      chat = await ChatView.open(editor);
      await chat.newSession();
    });

    it('plays from one click on the empty state, and says that it is scripted', async () => {
      await chat.press('Play the demo');
      const panel = await editor.webview('xray');
      await chat.body.locator('.session-bar').getByText('scripted', { exact: true }).waitFor();
      await panel.getByText('Scripted', { exact: true }).waitFor();
      await editor.sideBarRow(/scripted · replay/).waitFor();
      await panel.locator('[data-kind="model"].list-row').first().waitFor();
    });

    it('waits at a gate for its viewer, goes on when approved, and can be stopped, all with no model', async () => {
      // Drawing half a minute of streams costs more than playing them.
      await closeTab(editor);
      await editor.page.keyboard.press('ControlOrMeta+B');
      await editor.statusText('1 waiting');
      chat = await ChatView.open(editor);
      await chat.sees('Three readers will take one each');
      await chat.sees('Run propose_outline?');
      await chat.body.locator('.turn-cost', { hasText: 'scripted' }).waitFor();
      await editor.screenshot('demo-outline');
      await chat.press('Approve');
      await chat.body.getByText('Run propose_outline?').waitFor({ state: 'detached' });
      await chat.press('Stop');
      await editor.sideBarRow(/stopped · scripted/).waitFor();
      assert.equal(model.requests.length, sent);
    });
  });
}
