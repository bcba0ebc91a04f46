import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHAPTERS, EXERCISES } from '../../src/core/views/tutor/chapters.ts';
import { demoPath } from '../../src/runtime/daemon/demos.ts';
import { installDir } from '../../src/runtime/paths.ts';
import { eventually } from '../support/eventually.ts';
import { rowsOf, seeInTab, selectedRow, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';

describe('what the book shows in the X-ray panel', () => {
  let host, panel;
  const selected = (text) =>
    panel.getByRole('tabpanel').locator('[aria-selected="true"]', { hasText: text }).first().waitFor();
  const selectedEvent = (text) => selectedRow(panel, 'Events', text).waitFor();

  before(async () => {
    host = await startPanelPage();
    panel = await host.open('review.xray', readFileSync(demoPath('review')));
  });
  after(() => host?.dispose());

  const finds = {
    harnesses: ['Context', () => seeInTab(panel, /^Call 2$/)],
    files: ['Files', () => Promise.all([selectedEvent('edit_file'), selected('review.md')])],
    tools: ['Context', () => selected('write_todos')],
    plan: [
      'Plan',
      () => panel.getByRole('list', { name: 'Plan' }).getByText('Correct the claim about delegation').waitFor(),
    ],
    subagents: ['Context', () => seeInTab(panel, /The question: what should a long-running agent keep/)],
    skills: ['Skills', () => Promise.all([selectedEvent('literature-review'), seeInTab(panel, /^read$/)])],
    memory: ['Memory', () => Promise.all([seeInTab(panel, 'preferences.md'), seeInTab(panel, 'written here')])],
    middleware: ['Graph', () => panel.getByRole('group', { name: 'Graph of main' }).waitFor()],
    gates: ['Jobs', () => selectedRow(panel, 'Jobs', /propose_outline.*approved/).waitFor()],
  };

  for (const { id, number } of CHAPTERS.slice(0, -1)) {
    it(`has what chapter ${number} is about at that chapter's place`, async () => {
      const { tab, selection } = await host.client.query('book.spot', { sessionId: host.focused.sessionId, spot: id });
      host.focus({ tab, selection });
      const [title, find] = finds[id];
      await panel.getByRole('tab', { name: title, exact: true, selected: true }).waitFor();
      await find();
    });
  }

  const events = (text) => rowsOf(panel, 'Events').filter({ hasText: text });
  const costs = async (text) => {
    await showTab(panel, 'Treemap');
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
    it(`“${title}” gives a hint for a wrong pick, and takes the right one`, async () => {
      const check = () => {
        const { sessionId, selection } = host.focused;
        return host.client.query('book.check', { sessionId, selection, exercise: id });
      };
      host.focus({ tab: 'context' });
      await host.open(`${id}.xray`, readFileSync(join(installDir(), 'fixtures/demo/exercises', `${id}.xray`)));
      await panel.getByText('Scripted', { exact: true }).first().waitFor();
      await picks[id].wrong();
      await eventually(async () => {
        const { isRight, message } = await check();
        assert.match(message, picks[id].hint);
        assert.equal(isRight, false);
      });
      await picks[id].right();
      await eventually(async () => assert.ok((await check()).isRight));
    });
  }
});
