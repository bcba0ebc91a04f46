import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bookIn } from '../support/book-driver.ts';
import { ChatView, clearNotifications } from '../support/chat.ts';
import { runCli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { lendPackages } from '../support/my-agent.ts';
import { rowsOf, selectedRow } from '../support/panel-driver.ts';

/**
 * The profile is fresh, the workspace has a `my-agent` folder, and a terminal's model follows `journalScript`.
 * One chapter and one exercise stand for all here. `test/webview/book.test.ts` has the place of each.
 */
export function describeBook(stage) {
  describe('the book', () => {
    let editor, panel;
    const { step, titled, isTicked, ticked, open, expand, press } = bookIn(() => editor);

    /** Waits for the walkthrough's own webview to show this. */
    function media(selector, hasText?) {
      return eventually(async () => {
        const counts = editor.page.frames().map((frame) =>
          frame
            .locator(selector, { hasText })
            .count()
            .catch(() => 0),
        );
        assert.ok((await Promise.all(counts)).some(Boolean), `Nothing shows ${selector}`);
      });
    }

    async function panelShows(tab) {
      panel = await editor.webview('xray');
      await panel.getByRole('tab', { name: tab, exact: true, selected: true }).waitFor();
    }

    before(() => void ({ editor } = stage));

    it('opens on Get started from the empty chat, at the first try', async () => {
      await ChatView.open(editor);
      await (await editor.webview('chat')).getByRole('button', { name: 'Learn how agents work' }).click();
      await titled('Get started with Agent X-ray');
      await media('svg[aria-label^="A robot"]');
      assert.doesNotMatch(await editor.page.locator('.tabs-container').innerText(), /Setup VS Code/);
      await editor.screenshot('book-start');
    });

    it('plays the demo to its end for a button that needs it', async () => {
      await press('context');
      await panelShows('Context');
      await editor.notification(/main agent’s fullest/).waitFor();
      assert.equal(await editor.notification(/wants to run/).count(), 0);
      await editor.clickNotification(/main agent’s fullest/, 'Back to Get Started');
      await ticked('context');
      await ticked('demo');
      assert.equal(await isTicked('connect'), false);
      assert.equal(await editor.statusItem(/waiting/).count(), 0);
    });

    it('shows a chapter’s pages, and its button finds what it is about', async () => {
      await open('9. Gates');
      for (const name of ['plate', 'schematic']) {
        const [label] = /aria-label="[^"&]{30}/.exec(readFileSync(`media/book/gates-${name}.svg`, 'utf8'));
        await expand(name);
        await media(`svg[${label.replace('=', '^=')}"]`);
      }
      await editor.screenshot('book-schematic');
      await expand('read');
      await media('h2', /^## (.*)/.exec(readFileSync('media/book/gates.md', 'utf8'))[1]);
      await press('gates');
      await panelShows('Jobs');
      await eventually(async () => {
        const row = await selectedRow(panel, 'Jobs', /propose_outline.*approved/).boundingBox();
        const toast = await editor.notification('waited at a gate').boundingBox();
        assert.ok(row.y + row.height <= toast.y, 'The caption covers the row that it is about.');
      });
      await editor.screenshot('book-gates');
      await editor.clickNotification('waited at a gate', 'Next: 10. Your own agent');
      await titled('10. Your own agent');
    });

    it('has ticked off that chapter, with one run of the demo', async () => {
      await open('9. Gates');
      for (const id of ['plate', 'schematic', 'read', 'gates']) await ticked(id);
      await expand('gates');
      await step('gates').getByText('10. Your own agent').click();
      await titled('10. Your own agent');
      const { stdout } = await runCli(['sessions', '--json'], { home: editor.home });
      assert.equal(JSON.parse(stdout).length, 1);
    });

    it('chapter 10 writes a project beside the reader’s own, which runs in the X-ray Terminal', async () => {
      await press('project');
      await editor.page.locator('.view-lines', { hasText: 'createDeepAgent' }).waitFor();
      assert.equal(readFileSync(join(editor.workspace, 'my-agent/agent.mjs'), 'utf8'), 'Mine.');
      lendPackages(join(editor.workspace, 'my-agent-2'));

      await open('10. Your own agent');
      await ticked('project');
      await press('own-agent');
      const terminal = editor.page.locator('.terminal-wrapper.active');
      await terminal.getByText('show in the X-ray panel').waitFor();
      await terminal.click();
      await editor.page.keyboard.type(
        `OPENAI_API_KEY=scripted "${process.execPath}" my-agent-2/agent.mjs scripted-model\n`,
      );
      await terminal.getByText('[y/N]').waitFor();
      await editor.page.keyboard.type('y\n');
      await terminal.getByText('Added to journal.md').waitFor();
      await panelShows('Context');
      await rowsOf(panel, 'Events').filter({ hasText: 'add_to_journal' }).first().waitFor();
      await editor.runCommand('View: Toggle Panel Visibility');

      await panel.getByRole('button', { name: 'Open the book' }).click();
      await editor.pick('10. Your own agent');
      await ticked('own-agent');
    });

    it('gives a hint for a wrong pick in an exercise, which is ticked off by the right one', async () => {
      const check = () => editor.statusItem('Check my pick').click();
      await open('Three exercises');
      await press('exercise-cache');
      await panelShows('Context');
      await panel.getByText('Scripted', { exact: true }).first().waitFor();
      await clearNotifications(editor);
      await rowsOf(panel, 'Events').filter({ hasText: 'check_stock' }).first().click();
      await check();
      await editor.notification(/did miss the cache/).waitFor();
      await editor.screenshot('book-exercise');
      await open('Three exercises');
      assert.equal(await isTicked('exercise-cache'), false);

      await editor.runCommand('Open X-ray Panel');
      panel = await editor.webview('xray');
      await clearNotifications(editor);
      await panel.getByRole('button', { name: 'Show the row' }).click();
      await check();
      await editor.clickNotification(/Right\. /, 'Back to the Exercises');
      await ticked('exercise-cache');
    });
  });
}
