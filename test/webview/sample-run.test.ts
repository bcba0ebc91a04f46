import assert from 'node:assert/strict';
import { encodeRecording } from '../../src/export/recording.ts';
import { eventually } from '../support/eventually.ts';
import { eventRow, numberIn, readTable, rowsOf, selectedRow, showTab, sumOf } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { runSample } from '../support/sample-run.ts';
import { closeRigs } from '../support/session-rig.ts';

const ROWS = 'Rows of the request';

describe('a run of the real harness in the X-ray panel', () => {
  let host, panel, billed;
  const button = (name) => panel.getByRole('button', { name, exact: true });
  const showsCall = (number) => panel.getByRole('heading', { name: `Call ${number}`, exact: true }).waitFor();

  before(async () => {
    const rig = await runSample();
    billed = rig.model.requests.flatMap(({ usage }) => usage ?? []);
    host = await startPanelPage({ width: 1400, height: 900 });
    const overrides = { [rig.kernel.defaults().imageModel]: { input: 5, output: 40 } };
    await host.client.act('prices.set', { overrides });
    panel = await host.open('sample.xray', encodeRecording(rig.recording()));
  });
  after(() => Promise.all([host?.dispose(), closeRigs()]));

  it('says that it is scripted, and opens on its last call', async () => {
    await panel.getByText('Scripted', { exact: true }).waitFor();
    await showsCall(16);
  });

  it('gives each parallel subagent a lane, with what it spent against what it returned', async () => {
    const iconLeft = async (lane) =>
      (await panel.locator(`[data-lane="${lane}"] .rail .codicon`).first().boundingBox()).x;
    const main = (await eventRow(panel, 'call 1').locator('.rail .codicon').boundingBox()).x;
    const [first, second] = [await iconLeft('general-purpose 1'), await iconLeft('general-purpose 2')];
    assert.ok(main < first && first < second);

    const returned = eventRow(panel, 'returned: The north harbour');
    assert.match(await returned.innerText(), /[\d.]+k → ~9/);
    await returned.click();
    await panel.getByRole('group', { name: 'It was given' }).getByText('Study the north harbour table').waitFor();
    await button('This lane').click();
    await eventually(async () => assert.equal(await rowsOf(panel, 'Events').count(), 7));
    await panel.getByRole('button', { name: /^Only general-purpose/ }).click();
  });

  it('filters events by text and by kind, and shows graph steps when asked', async () => {
    const labels = () => rowsOf(panel, 'Events').locator('.event-label').allInnerTexts();
    const field = panel.getByRole('textbox', { name: 'Filter events' });
    await field.fill('a skill for comparisons');
    await eventually(async () => assert.deepEqual(await labels(), ['call 1']));
    await field.fill('no such words');
    await button('Clear the filter').click();
    await button('Kinds').click();
    await panel.getByRole('button', { name: /^Skills/ }).click();
    await eventually(async () => assert.deepEqual(await labels(), ['skill']));
    await button('Reset').click();
    await button('Show graph steps too').click();
    await eventRow(panel, 'node start').waitFor();
    await button('Reset').click();
    await button('Kinds').click();
  });

  it('opens a call where it is, parsed and as timed frames, and moves Context to it', async () => {
    await eventRow(panel, 'call 2').click();
    await showsCall(2);
    await panel.getByRole('group', { name: 'Answer' }).getByText('I will have each table read separately.').waitFor();
    await showTab(panel, 'Raw frames');
    assert.match(await panel.locator('.frame').first().innerText(), /^\+\d+ms\s+event: response\.created\ndata: \{/);
    await showTab(panel, 'Parsed');
    await eventRow(panel, 'call 2').click();
  });

  it('takes a request apart into bands that sum to the bill, with the cached prefix shaded', async () => {
    await panel.locator('[data-group="tool"]').click();
    await rowsOf(panel, ROWS).filter({ hasText: 'search_papers' }).first().waitFor();
    await panel.locator('[data-group="tool"]').click();
    const table = await eventually(async () => {
      const rows = await readTable(panel, ROWS);
      assert.ok(rows.some(({ Row }) => Row.startsWith('Messages')));
      return rows;
    });
    const groups = table.filter(({ Row }) => /^(System prompt|Tool schemas|Messages|Overhead|Unseen) /.test(Row));
    assert.deepEqual([sumOf(groups, 'Tokens'), sumOf(groups, 'Cached')], [billed[1].input, billed[1].cacheRead]);
    assert.ok(billed[1].cacheRead > 0);
    await panel.locator('[data-band="instructions"]').getByText('9×').waitFor();
    for (const band of ['instructions', 'base', 'planning', 'files', 'subagents', 'skills', 'memory']) {
      assert.ok((await panel.locator(`[data-band="${band}"]`).count()) > 0, band);
    }
    assert.ok((await panel.locator('[data-band="skills"] .size-bar [data-cached="true"]').boundingBox()).width > 0);
    await panel.locator('.chart-band[data-kind="schema"][data-cached="true"]').waitFor();

    await panel.locator('[data-band="instructions"]').click();
    await panel.getByRole('group', { name: 'instructions' }).getByText('Answer in plain words.').waitFor();
    await panel.locator('[data-band="instructions"]').click();
  });

  it('says what changed since the call before', async () => {
    await showTab(panel, 'What changed');
    await panel.getByText(/Since call 1: \d+ added/).waitFor();
    await showTab(panel, 'What was sent');
  });

  it('has a ledger that adds up to what was billed', async () => {
    await showTab(panel, 'Ledger');
    await rowsOf(panel, 'Ledger').filter({ hasText: 'call 16' }).waitFor();
    const table = await readTable(panel, 'Ledger');
    const named = (pattern) => table.filter((row) => pattern.test(row['Turn and call']));
    const [turns, calls, images] = [named(/^(Turn|Between)/), named(/^(call|summarizer)/), named(/^image/)];
    assert.equal(images.length, 1);
    for (const [column, field] of [
      ['In', 'input'],
      ['Cached', 'cacheRead'],
      ['Out', 'output'],
      ['Reasoning', 'reasoning'],
    ]) {
      assert.equal(
        sumOf(calls, column),
        billed.reduce((total, usage) => total + usage[field], 0),
        column,
      );
      assert.equal(sumOf(turns, column), sumOf([...calls, ...images], column), column);
    }
    const [recorded, spent] = (await panel.locator('.stats dd').allInnerTexts()).map(numberIn);
    assert.ok(recorded > 0 && Math.abs(recorded - sumOf(turns, 'Cost')) < 0.0003);
    assert.equal(spent, 0);
    await selectedRow(panel, 'Ledger', 'call 2').waitFor();
  });

  it("shows each leaf's authorization and who decided, and shares the selection", async () => {
    await showTab(panel, 'Jobs');
    const job = (text) => rowsOf(panel, 'Jobs').filter({ hasText: text }).first();
    for (const ruling of ['allowed by the policy', 'edited by test', 'approved by test', 'denied by the policy'])
      await job(ruling).waitFor();
    await job(/rejected by test: No need to search\.\s*not run/).click();
    await selectedRow(panel, 'Events', /grep\s*rejected/).waitFor();
  });

  it('works by keyboard alone', async () => {
    const { keyboard } = host.page;
    await panel.getByRole('tab', { name: 'Agent' }).focus();
    await keyboard.press('Home');
    await panel.getByRole('tab', { name: 'Overview', selected: true }).waitFor();
    await keyboard.press('ArrowRight');
    await panel.getByRole('tabpanel', { name: 'Context' }).getByRole('slider').waitFor();
    await keyboard.press('Tab');
    await keyboard.press('Home');
    await showsCall(1);
    await keyboard.press('ArrowRight');
    await showsCall(2);
    await selectedRow(panel, 'Events', 'call 2').waitFor();

    await panel.getByRole('treegrid', { name: 'Events' }).focus();
    await keyboard.press('ArrowUp');
    await selectedRow(panel, 'Events', 'compare-results').waitFor();
    await keyboard.press('Enter');
    await panel.getByRole('group', { name: 'Result' }).waitFor();
    await keyboard.press('Escape');
    await panel.getByRole('group', { name: 'Result' }).waitFor({ state: 'detached' });
    await keyboard.press('End');
    await selectedRow(panel, 'Events', /turn\s*done/).waitFor();
    await showsCall(16);
  });

  it('turns its columns into tabs when it is narrow', async () => {
    await eventRow(panel, 'compaction').click();
    await host.page.setViewportSize({ width: 470, height: 800 });
    await panel.getByRole('treegrid', { name: 'Events' }).waitFor({ state: 'detached' });
    await showTab(panel, 'Events');
    await selectedRow(panel, 'Events', 'compaction').waitFor();
    assert.equal(await panel.evaluate((body) => body.scrollWidth - body.clientWidth), 0);
  });
});
