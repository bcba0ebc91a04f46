import assert from 'node:assert/strict';
import { bookIn } from '../support/book-driver.ts';
import { clearNotifications } from '../support/chat.ts';

export function describeChapter(stage) {
  describe('in chapter 11 of the book', () => {
    let editor, debug, panel;
    const book = bookIn(() => editor);

    before(async () => {
      ({ editor, debug } = stage);
      stage.model.requests.length = 0;
      await editor.runCommand('View: Close All Editor Groups');
    });

    it('stops a scripted agent where it loses the fact', async () => {
      await book.open('11. The debugger');
      await book.expand('lost');
      await editor.screenshot('book-debugger');
      await book.press('lost');
      await debug.pausedAt(4);
      await editor.notification(/has lost the allergy/).waitFor();
      panel = await editor.webview('xray');
      await panel.getByText('Scripted', { exact: true }).waitFor();
      await panel.getByRole('tab', { name: 'What changed' }).click();
      await panel.getByRole('tabpanel').getByText('Mina is allergic to peanuts.').first().waitFor();
      await editor.screenshot('book-debugger-lost');
    });

    it('changes the answer once the fact is back', async () => {
      await debug.append(await debug.pausedAt(4), 'You choose lunch', ' Mina is allergic to peanuts.');
      await editor.page.keyboard.press('F5');
      await debug.printed(/Mina gets the tomato soup, to avoid the peanuts\./);
      await debug.ended();
      await book.ticked('lost');
      await book.ticked('put-back');
      await debug.row('debug-breakpoints', 'peanuts').waitFor({ state: 'detached' });
    });

    it('restarts from call 3, and shows the other answer', async () => {
      await clearNotifications(editor);
      assert.equal(await book.isTicked('debugger'), false);
      await debug.restartFrom(3, 4);
      for (const call of [3, 4]) {
        await debug.pausedAt(call);
        await debug.press('Continue');
      }
      await debug.printed(/read_menu runs[^]*Mina gets the satay noodles\./);
      await debug.ended();
      await book.ticked('debugger');
      await panel.getByText(/3 requests in common/).waitFor();
      await panel.getByRole('tabpanel').getByText('paused', { exact: true }).waitFor({ state: 'detached' });
      await editor.screenshot('book-debugger-compare');
      assert.deepEqual(stage.model.requests, [], 'The chapter must not use the model that the user’s terminal names.');
    });
  });
}
