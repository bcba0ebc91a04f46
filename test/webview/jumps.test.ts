import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TRY_AGAIN } from '../../src/core/text/trials.ts';
import { demoPath } from '../../src/runtime/daemon/demos.ts';
import { installDir } from '../../src/runtime/paths.ts';
import { eventually } from '../support/eventually.ts';
import { onScreen } from '../support/on-screen.ts';
import { rowsOf, selectedRow, seriousViolations, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';

const REQUEST = 'Rows of the request';

describe('a jump in a low X-ray panel', () => {
  let host, panel;
  const view = () => panel.getByRole('tabpanel');
  const sees = (text) => onScreen(view().getByText(text));
  const button = (name) => panel.getByRole('button', { name });
  const ask = (name, params = {}) => host.client.query(name, { sessionId: host.focused.sessionId, ...params });
  const scrollAll = (top) =>
    panel.evaluate(
      (body, y) => body.querySelectorAll('[role="tabpanel"] *').forEach((each) => each.scrollTo(0, y)),
      top,
    );
  const exercise = (id) =>
    host.open(`${id}.xray`, readFileSync(join(installDir(), 'fixtures/demo/exercises', `${id}.xray`)));

  async function jump(spot, change = {}) {
    const { tab, selection } = await ask('book.spot', { spot });
    host.focus({ tab, selection, ...change });
    return selection;
  }

  before(async () => {
    host = await startPanelPage({ width: 1300, height: 460 });
    panel = await host.open('review.xray', readFileSync(demoPath('review')));
  });
  after(() => host?.dispose());

  describe('to Context', () => {
    it('leaves What changed, which a step to the next call and a visit to another tab keep', async () => {
      await jump('harnesses');
      await showTab(panel, 'What changed');
      await button('Next call').click();
      await sees(/Since call 2:/);
      await jump('plan');
      await showTab(panel, 'Context');
      await sees(/Since call \d+:/);
      await jump('subagents');
      await onScreen(rowsOf(panel, REQUEST));
    });

    it('opens its row each time, though it was closed, folded away or scrolled out of sight', async () => {
      const row = selectedRow(panel, REQUEST, 'write_todos');
      const disturbances = [
        () => row.click(),
        () => scrollAll(0),
        () => rowsOf(panel, REQUEST).filter({ hasText: 'Tool schemas' }).click(),
        () => button('Try again').click(),
        () => showTab(panel, 'What changed'),
      ];
      await jump('tools');
      for (const disturb of disturbances) {
        await disturb();
        await jump('tools');
        await onScreen(row);
        await onScreen(view().getByRole('group', { name: 'write_todos' }));
      }
    });

    it('shows the top of Try again each time', async () => {
      const { seq } = await jump('harnesses');
      for (const _ of [1, 2]) {
        host.focus({ tab: 'context', selection: { seq, row: TRY_AGAIN } });
        await sees(/Untick a row/);
        await scrollAll(9999);
      }
    });
  });

  it('to Files leaves the reader and the file that was chosen', async () => {
    await jump('files');
    await rowsOf(panel, 'Files').filter({ hasText: 'outline.md' }).dblclick();
    await view().getByRole('region', { name: 'Reader' }).waitFor();
    await jump('files');
    await onScreen(selectedRow(panel, 'Files', 'review.md'));
  });

  it('from a subagent’s file leads to its own write, and leaves Files open', async () => {
    await button('Show latest').click();
    await button('Show latest').waitFor({ state: 'detached' });
    const notes = rowsOf(panel, 'Files').filter({ hasText: '/notes/0000.00001.md' });
    await notes.click();
    await button('Go to the event that wrote it').click();
    await onScreen(selectedRow(panel, 'Events', /write_file.*notes\/0000\.00001/));
    await onScreen(selectedRow(panel, 'Files', /notes\/0000\.00001.*not handed back/));
    assert.equal(await notes.count(), 1);
  });

  it('to Graph leaves the agent that was chosen', async () => {
    await jump('middleware');
    await button(/^reader/).click();
    await view().getByRole('group', { name: 'Graph of reader' }).waitFor();
    await jump('middleware');
    await onScreen(view().getByRole('group', { name: 'Graph of main' }).locator('.graph-box[data-state="selected"]'));
  });

  const targets = {
    plan: () => view().getByRole('list', { name: 'Plan' }).locator('.badge'),
    skills: () => view().getByText('read', { exact: true }),
    memory: () => view().getByRole('group', { name: /Text of .*preferences/ }),
  };
  for (const [spot, target] of Object.entries(targets)) {
    it(`to ${spot} shows its target again, wherever it was scrolled to and whatever was folded`, async () => {
      for (const top of [0, 9999, 0]) {
        await jump(spot);
        await onScreen(target());
        for (const summary of await view().locator('summary').all()) await summary.click();
        await scrollAll(top);
      }
    });
  }

  describe('and the rows of What changed', () => {
    const names = () => view().getByRole('table', { name: 'Changed rows' }).locator('tbody .change-name');
    const isPicked = (position) =>
      eventually(async () => {
        const { changes } = await ask('context.changes', { seq: host.focused.selection?.seq });
        assert.equal(host.focused.selection?.row, changes[position].key);
        assert.equal(await names().nth(position).getAttribute('aria-current'), 'true');
      });

    it('are selected and opened by the mouse and the keyboard, for every view', async () => {
      await host.page.setViewportSize({ width: 1300, height: 800 });
      await exercise('cache');
      await showTab(panel, 'Context');
      await showTab(panel, 'What changed');
      await names().first().click();
      await isPicked(0);
      await onScreen(view().locator('.change-text', { hasText: /\d\d:\d\d:\d\d/ }));
      // A plain page has none of the editor's colours.
      const violations = await seriousViolations(panel, '.changes');
      assert.deepEqual(
        violations.filter((line) => !line.startsWith('color-contrast')),
        [],
      );
      await host.page.keyboard.press('Escape');
      await view().locator('.change-text').waitFor({ state: 'detached' });
      await host.page.keyboard.press('ArrowDown');
      await isPicked(1);
      await host.page.keyboard.press('Enter');
      await onScreen(view().locator('.change-text', { hasText: /characters/ }));
      await showTab(panel, 'What was sent');
      await onScreen(selectedRow(panel, REQUEST, 'new'));
    });

    it('give way to “Show the row”', async () => {
      await showTab(panel, 'What changed');
      await button('Show the row').click();
      await onScreen(selectedRow(panel, REQUEST, 'cache ends'));
    });

    it('show the text of a dropped row, from the call before', async () => {
      await exercise('forgotten');
      const { bars } = await ask('context.chart');
      host.focus({ tab: 'context', selection: { seq: bars.find(({ compaction }) => compaction === 'compacted').seq } });
      await showTab(panel, 'What changed');
      await view().getByRole('row').filter({ hasText: 'dropped' }).first().click();
      await onScreen(view().locator('.change-text', { hasText: 'step-free' }));
    });
  });
});
