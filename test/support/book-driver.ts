/** Works the book's walkthroughs as a reader would. */
import assert from 'node:assert/strict';
import type { Editor } from './editor.ts';
import { eventually } from './eventually.ts';

export function bookIn(editor: () => Editor) {
  const page = () => editor().page.locator('.gettingStartedSlideDetails');
  const step = (id) => page().locator(`.getting-started-step[data-step-id$="#${id}"]`);
  const titled = (title) => page().locator('.getting-started-category', { hasText: title }).waitFor();
  const isTicked = async (id) => (await step(id).locator('.codicon.complete').count()) > 0;
  const ticked = (id) => eventually(async () => assert.ok(await isTicked(id), `${id} is not ticked off`));

  async function open(label) {
    await editor().runCommand('Open the Book…');
    await editor().pick(label);
    await titled(label);
  }

  async function expand(id) {
    if (!/\bexpanded\b/.test(await step(id).getAttribute('class'))) await step(id).locator('.step-title').click();
    await step(id).and(page().locator('.expanded')).waitFor();
  }

  async function press(id) {
    await expand(id);
    assert.equal(await isTicked(id), false, `${id} was ticked off before it was done`);
    await step(id).locator('.monaco-button').click();
  }

  return { step, titled, isTicked, ticked, open, expand, press };
}
