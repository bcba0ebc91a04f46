import assert from 'node:assert/strict';
import { doSteps } from '../support/book-driver.ts';
import { DebugDriver } from '../support/debug-driver.ts';
import { onScreen } from '../support/on-screen.ts';
import { sightOf } from './teaching-chapters.ts';

const FACT = 'Mina is allergic to peanuts.';

/** The book is open at chapter 11. */
export function describeChapter(stage, book) {
  describe('chapter 11', () => {
    let editor, debug;

    before(() => {
      ({ editor } = stage);
      debug = new DebugDriver(editor);
      stage.model.requests.length = 0;
    });

    async function seeTheLoss() {
      await debug.pausedAt(4);
      const { view, seesTab } = await sightOf(editor);
      await seesTab('What changed');
      await onScreen(view.getByRole('row').filter({ hasText: 'dropped' }).filter({ hasText: FACT }));
    }

    async function finishWithNoEdit(calls) {
      for (const call of calls) {
        await debug.pausedAt(call);
        await editor.page.keyboard.press('F5');
      }
      await debug.printed(/Mina gets the satay noodles\./);
      await debug.ended();
    }

    it('stops a scripted agent where it loses the fact, which a reader may let go by', async () => {
      await book.titled('11. The debugger');
      await book.readPages();
      await book.begin('lost', 'Debug the Lunch Agent');
      await seeTheLoss();
      await editor.notification(/has lost the allergy/).waitFor();
      await editor.screenshot('book-11-debugger');
      await finishWithNoEdit([4]);
      await book.turnBack();
      await book.ticked('lost');
    });

    it('starts it again, and its steps can be done', async () => {
      await book.press('put-back', 'start it again');
      await doSteps('debugger', [
        [/stops at call 4.*What changed shows the turn that was dropped/, seeTheLoss],
        [
          /Write `Mina is allergic to peanuts.` at the end of the system prompt.*press F5.*soup/,
          async () => {
            await debug.append(await debug.pausedAt(4), 'You choose lunch', ` ${FACT}`);
            await editor.page.keyboard.press('F5');
            await debug.printed(/Mina gets the tomato soup, to avoid the peanuts\./);
            await debug.ended();
            await book.ticked('put-back');
            await debug.row('debug-breakpoints', 'peanuts').waitFor({ state: 'detached' });
          },
        ],
        [
          /go back to call 3 and press Restart from This Call.*`read_menu` runs again/,
          async () => {
            assert.equal(await book.isTicked('debugger'), false);
            await debug.restartFrom(3, 4);
            await debug.pausedAt(3);
            await debug.printed(/read_menu runs/);
          },
        ],
        [
          /Press F5 twice, with no edit. Mina gets the noodles, and Compare shows where the two runs part/,
          async () => {
            await finishWithNoEdit([3, 4]);
            const { view, sees, seesTab } = await sightOf(editor);
            await Promise.all([seesTab('Compare'), sees(/3 requests in common/)]);
            await view.getByText('paused', { exact: true }).waitFor({ state: 'detached' });
            await editor.screenshot('book-11-debugger-done');
          },
        ],
      ]);
      await book.ticked('debugger');
    });

    it('restarts from its own button too, and leads to the exercises', async () => {
      await (await sightOf(editor)).click('Previous call');
      await book.press('debugger', 'Restart from This Call');
      await finishWithNoEdit([3, 4]);
      assert.deepEqual(stage.model.requests, [], 'The chapter must not use the model that the user’s terminal names.');
      for (const link of ['join the editors', 'close the terminal', 'three exercises'])
        await book.press('debugger', link);
    });
  });
}
