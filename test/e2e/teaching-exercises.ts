import assert from 'node:assert/strict';
import { EXERCISES } from '../../src/core/views/tutor/chapters.ts';
import { eventually } from '../support/eventually.ts';
import { onScreen } from '../support/on-screen.ts';
import { showTab } from '../support/panel-driver.ts';
import { sightOf } from './teaching-chapters.ts';

/** For each: words that would give it away, and picks that follow its page and its hints, with what the check says. */
const WAYS = {
  cache: {
    spoiler: /Why the cache missed|clock/i,
    picks: ({ panel, view }) => [
      [async () => {}, /Not yet\. A first call has nothing to reuse\. Choose a later bar/],
      [() => view.getByRole('slider').press('End'), /did miss the cache\. Open “What changed” to see why, then pick/],
      [
        async () => {
          await showTab(panel, 'What changed');
          await view.getByRole('row').filter({ hasText: 'added' }).first().click();
        },
        /That row is new.*Look for one near the start/,
      ],
      [() => view.getByRole('row').filter({ hasText: 'altered' }).click(), /Right\. The system prompt tells the time/],
    ],
  },
  forgotten: {
    spoiler: /No longer in the context|lost|left out/i,
    picks: ({ panel, view, row, sees }) => [
      [async () => {}, /still had the request then\. Look later, or trace “step-free” in Search/],
      [
        () =>
          row('Events', /compaction/)
            .first()
            .click(),
        /That summary kept the request\. Is there another one\?/,
      ],
      [
        async () => {
          await showTab(panel, 'Search');
          await view.getByRole('textbox', { name: 'Phrase to trace' }).fill('step-free');
          await sees('No longer in the context');
          await row('Events', /compaction/)
            .last()
            .click();
        },
        /Right\. This summary left out “step-free”/,
      ],
    ],
  },
  bill: {
    spoiler: /result: find_orders/,
    picks: ({ panel, view }) => [
      [async () => {}, /Pick one row or one tool call\. Treemap, in the Cost tab, ranks/],
      [
        async () => {
          await showTab(panel, 'Treemap');
          await view.getByRole('row').filter({ hasText: 'result: read_guide' }).first().click();
        },
        /only half of a cost/,
      ],
      [() => view.getByRole('row').filter({ hasText: 'result: find_orders' }).first().click(), /Right\. That is about/],
    ],
  },
};

/** The book is open at the exercises. */
export function describeExercises(stage, book) {
  describe('the exercises', () => {
    for (const [position, { id, title }] of EXERCISES.entries()) {
      it(`“${title}” opens without its answer, and its hints lead there`, async () => {
        const { editor } = stage;
        await book.titled('Three exercises');
        await book.begin(`exercise-${id}`, `Open Exercise ${position + 1}`);
        await editor.notification(/Then check it/).waitFor();
        const sight = await sightOf(editor);
        await Promise.all([sight.seesTab('What was sent'), sight.sees(/^Call 1$/)]);
        await onScreen(sight.panel.getByText('Scripted', { exact: true }));
        assert.doesNotMatch(await sight.view.innerText(), WAYS[id].spoiler);
        await editor.screenshot(`book-exercise-${id}`);

        for (const [pick, verdict] of WAYS[id].picks(sight)) {
          await pick();
          await editor.statusItem('Check my pick').click();
          await editor.notification(verdict).waitFor();
          const hints = editor.page.locator('.notification-list-item:visible', { hasText: /Not yet\.|Then check it/ });
          await eventually(async () => assert.ok((await hints.count()) <= 1, 'The hints pile up.'));
        }
        await editor.screenshot(`book-exercise-${id}-done`);
        await editor.clickNotification(/Right\. /, 'Back to the Exercises');
        await book.ticked(`exercise-${id}`);
      });
    }
  });
}
