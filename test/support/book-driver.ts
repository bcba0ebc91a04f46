/** Works the book's walkthroughs as a reader would, and keeps count of the buttons and links that were pressed. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installDir } from '../../src/runtime/paths.ts';
import type { Editor } from './editor.ts';
import { eventually } from './eventually.ts';

const read = (path: string) => readFileSync(join(installDir(), path), 'utf8');
const { walkthroughs } = JSON.parse(read('package.json')).contributes;

/** What a numbered step of a page says, and the deed. */
export type Steps = [words: RegExp, deed: () => Promise<unknown>][];

export function bookIn(editor: () => Editor) {
  const page = () => editor().page.locator('.gettingStartedSlideDetails');
  const step = (id) => page().locator(`.getting-started-step[data-step-id$="#${id}"]`);
  const isTicked = async (id) => (await step(id).locator('.codicon.complete').count()) > 0;
  const ticked = (id) =>
    eventually(async () => {
      assert.ok(await step(id).isVisible(), `The page with ${id} is not showing`);
      assert.ok(await isTicked(id), `${id} is not ticked off`);
    });
  const pressed = new Set<string>();
  /** The walkthrough that was seen last. */
  let part;

  async function titled(title: string) {
    await page().locator('.getting-started-category', { hasText: title }).waitFor();
    part = walkthroughs.find((each) => each.title.startsWith(title));
  }

  async function open(label: string) {
    await editor().runCommand('Open the Book…');
    await editor().pick(label);
    await titled(label);
  }

  /** Goes back to the book's editor tab. At a click on one that is already showing, the editor forgets its page. */
  async function turnBack() {
    const tab = editor().page.locator('.tabs-container .tab', { hasText: /^(Welcome|Walkthrough)/ });
    if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
    await titled(part.title);
  }

  async function expand(id: string) {
    if (!/\bexpanded\b/.test(await step(id).getAttribute('class'))) await step(id).locator('.step-title').click();
    assert.match(await step(id).getAttribute('class'), /\bexpanded\b/);
  }

  /** Opens a step, and waits for its picture or its page, which the editor shows in a webview of its own. */
  async function look(id: string) {
    const { svg, markdown } = part.steps.find((each) => each.id === id).media;
    const selector = svg ? `svg[aria-label^="${/aria-label="([^"&]{1,30})/.exec(read(svg))[1]}"]` : 'h1, h2';
    const hasText = markdown && /^#+ (.*)/.exec(read(markdown))[1];
    await eventually(async () => {
      // A page that has just opened may still move on to its first step that is not done.
      await expand(id);
      const shown = editor()
        .page.frames()
        .slice(1)
        .map((frame) =>
          frame
            .locator(selector, { hasText })
            .first()
            .isVisible()
            .catch(() => false),
        );
      assert.ok((await Promise.all(shown)).includes(true), `Nothing shows ${svg ?? markdown}`);
    });
  }

  async function readPages() {
    for (const id of ['plate', 'schematic', 'read']) {
      await look(id);
      await ticked(id);
    }
  }

  /** Presses a step's button or link. */
  async function press(id: string, label: string) {
    await eventually(() => expand(id));
    await step(id).locator('a', { hasText: label }).click();
    pressed.add(`${part.id}, ${id}: ${label}`);
  }

  /** Reads the page of a step that is still to be done, and presses its button. */
  async function begin(id: string, label: string) {
    assert.equal(await isTicked(id), false, `${id} was ticked off before it was done`);
    await look(id);
    await press(id, label);
  }

  /** The buttons and links of the whole book, on its pages too, that have not been pressed. */
  function unpressed(): string[] {
    const labelsOf = ({ description, media }) => [
      ...`${description} ${media.markdown ? read(media.markdown) : ''}`.matchAll(/\[([^\]]+)\]\(command:/g),
    ];
    return walkthroughs
      .flatMap(({ id, steps }) =>
        steps.flatMap((each) => labelsOf(each).map(([, label]) => `${id}, ${each.id}: ${label}`)),
      )
      .filter((name) => !pressed.has(name));
  }

  return { titled, isTicked, ticked, open, turnBack, readPages, press, begin, unpressed };
}

/** Does the numbered steps of a chapter's last page. It fails unless the page has just these. */
export async function doSteps(chapter: string, steps: Steps): Promise<void> {
  const written = read(`media/book/${chapter}-look.md`).match(/^\d+\. .*/gm) ?? [];
  assert.equal(steps.length, written.length, `The page has ${written.length} steps.`);
  for (const [position, [words, deed]] of steps.entries()) {
    assert.match(written[position].replaceAll('**', ''), words);
    await deed();
  }
}
