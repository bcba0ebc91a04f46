import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { CHAPTERS, EXERCISES } from '../../src/core/views/tutor/chapters.ts';
import { ChatView } from '../support/chat.ts';
import { runCli } from '../support/cli.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { journalScript, lendPackages } from '../support/my-agent.ts';
import { rowsOf, selectedRow, showTab } from '../support/panel-driver.ts';

describe('the book, in a fresh profile with no key', () => {
  let editor, model, panel;
  const page = () => editor.page.locator('.gettingStartedSlideDetails');
  const step = (id) => page().locator(`.getting-started-step[data-step-id$="#${id}"]`);
  const titled = (title) => page().locator('.getting-started-category', { hasText: title }).waitFor();
  const isTicked = async (id) => (await step(id).locator('.codicon.complete').count()) > 0;
  const ticked = (id) => eventually(async () => assert.ok(await isTicked(id), `${id} is not ticked off`));
  const sees = (text) => panel.getByRole('tabpanel').getByText(text).first().waitFor();
  const selected = (text) =>
    panel.getByRole('tabpanel').locator('[aria-selected="true"]', { hasText: text }).first().waitFor();
  const selectedEvent = (text) => selectedRow(panel, 'Events', text).waitFor();

  async function open(label) {
    await editor.runCommand('Open the Book…');
    await editor.pick(label);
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

  before(async () => {
    model = await startScriptedModel(journalScript);
    editor = await startEditor({
      size: { width: 1600, height: 1000 },
      files: { 'my-agent/agent.mjs': 'Mine.' },
      settings: {
        'terminal.integrated.gpuAcceleration': 'off',
        'terminal.integrated.env.linux': { OPENAI_BASE_URL: model.baseUrl },
        'terminal.integrated.env.osx': { OPENAI_BASE_URL: model.baseUrl },
      },
    });
  });
  after(() => Promise.all([editor?.dispose(), model?.close()]));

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

  const finds = {
    harnesses: ['Context', () => sees(/^Call 2$/)],
    files: ['Files', () => Promise.all([selectedEvent('edit_file'), selected('review.md')])],
    tools: ['Context', () => selected('write_todos')],
    plan: [
      'Plan',
      () => panel.getByRole('list', { name: 'Plan' }).getByText('Correct the claim about delegation').waitFor(),
    ],
    subagents: ['Context', () => sees(/The question: what should a long-running agent keep/)],
    skills: ['Skills', () => Promise.all([selectedEvent('literature-review'), sees(/^read$/)])],
    memory: ['Memory', () => Promise.all([sees('preferences.md'), sees('written here')])],
    middleware: ['Graph', () => panel.getByRole('group', { name: 'Graph of main' }).waitFor()],
    gates: [
      'Jobs',
      () =>
        eventually(async () => {
          const row = await selectedRow(panel, 'Jobs', /propose_outline.*approved/).boundingBox();
          const toast = await editor.notification('waited at a gate').boundingBox();
          assert.ok(row.y + row.height <= toast.y, 'The caption covers the row that it is about.');
        }),
    ],
  };

  for (const { id, number, title } of CHAPTERS.slice(0, -1)) {
    it(`chapter ${number} shows its pages, and its button finds what it is about`, async () => {
      // Opening a chapter that is already shown would move it on a step, at a moment that nothing announces.
      const isShown = await page()
        .locator('.getting-started-category', { hasText: `${number}. ${title}` })
        .isVisible();
      if (!isShown) await open(`${number}. ${title}`);
      for (const [name, file] of [
        ['plate', `${id}-plate.svg`],
        ['schematic', `${id}-schematic.svg`],
      ]) {
        const [label] = /aria-label="[^"&]{30}/.exec(readFileSync(join('media/book', file), 'utf8'));
        await expand(name);
        await media(`svg[${label.replace('=', '^=')}"]`);
      }
      if (number === 1) await editor.screenshot('book-schematic');
      await expand('read');
      await media('h2', /^## (.*)/.exec(readFileSync(`media/book/${id}.md`, 'utf8'))[1]);
      if (number === 7) await editor.screenshot('book-sections');
      await press(id);
      const [tab, find] = finds[id];
      await panelShows(tab);
      await find();
      await editor.screenshot(`book-${id}`);
      const next = `Next: ${number + 1}. ${CHAPTERS[number].title}`;
      await editor.clickNotification(next, next);
      await titled(`${number + 1}. ${CHAPTERS[number].title}`);
    });
  }

  it('has ticked off those chapters, with one run of the demo', async () => {
    await open('9. Gates');
    for (const id of ['plate', 'schematic', 'read', 'gates']) await ticked(id);
    await expand('gates');
    await step('gates').getByText('10. Your own agent').click();
    await titled('10. Your own agent');
    const { stdout } = await runCli(['sessions', '--json'], { home: editor.home });
    assert.equal(JSON.parse(stdout).length, 1);
  });

  it('chapter 10 writes a project beside the reader’s own, which runs in the X-ray Terminal', async () => {
    await open('10. Your own agent');
    await press('project');
    await editor.page.locator('.view-lines', { hasText: 'createDeepAgent' }).waitFor();
    assert.equal(readFileSync(join(editor.workspace, 'my-agent/agent.mjs'), 'utf8'), 'Mine.');
    lendPackages(join(editor.workspace, 'my-agent-2'));

    await open('10. Your own agent');
    await ticked('project');
    await press('own-agent');
    const terminal = editor.page.locator('.terminal-wrapper.active');
    await terminal.getByText('appear in the X-ray panel').waitFor();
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

  const events = (text) => rowsOf(panel, 'Events').filter({ hasText: text });
  const costs = async (text) => {
    await showTab(panel, 'Costs');
    await panel.getByRole('tabpanel').getByRole('row').filter({ hasText: text }).first().click();
  };
  const picks = {
    cache: {
      wrong: () => events('check_stock').first().click(),
      hint: /did miss the cache/,
      right: () => panel.getByRole('button', { name: 'Show the row' }).click(),
    },
    forgotten: {
      wrong: () =>
        events(/compact/i)
          .first()
          .click(),
      hint: /That summary kept the request/,
      right: () =>
        events(/compact/i)
          .last()
          .click(),
    },
    bill: {
      wrong: () => costs('result: read_guide'),
      hint: /only half of a cost/,
      right: () => costs('result: find_orders'),
    },
  };

  for (const { id, title } of EXERCISES) {
    it(`“${title}” gives a hint for a wrong pick, and is ticked off by the right one`, async () => {
      const check = () => editor.statusItem('Check my pick').click();
      await open('Three exercises');
      await press(`exercise-${id}`);
      await panelShows('Context');
      await panel.getByText('Scripted', { exact: true }).first().waitFor();
      await editor.runCommand('Notifications: Clear All Notifications');
      await picks[id].wrong();
      await check();
      await editor.notification(picks[id].hint).waitFor();
      await editor.screenshot(`book-exercise-${id}`);
      await open('Three exercises');
      assert.equal(await isTicked(`exercise-${id}`), false);

      await editor.runCommand('Open X-ray Panel');
      panel = await editor.webview('xray');
      await editor.runCommand('Notifications: Clear All Notifications');
      await picks[id].right();
      await check();
      await editor.clickNotification(/Right\. /, 'Back to the Exercises');
      await ticked(`exercise-${id}`);
    });
  }
});
