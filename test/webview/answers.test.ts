import assert from 'node:assert/strict';
import { eventually } from '../support/eventually.ts';
import { amountIn, numberIn, readTable, rowsOf, selectedRow, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { wastefulRun } from '../support/wasteful-run.ts';

const COSTS = 'Lifetime cost of each row';

describe('the answers of the X-ray panel', () => {
  let host;
  let panel;

  before(async () => {
    host = await startPanelPage();
    panel = await host.open('trip.har', wastefulRun());
  });
  after(() => host?.dispose());

  it('ranks findings by money, and leads from one to its row', async () => {
    await showTab(panel, 'Findings');
    await panel.getByRole('article').first().waitFor();
    const titles = await panel.getByRole('article').getByRole('heading').allTextContents();
    assert.deepEqual(titles, [
      '1 result of fetch_page was sent again and again',
      'A change early in the request broke the cache in 5 calls',
      '1 tool schema was never called',
      'The agent lost 1 thing that the user said',
    ]);
    const clock = await panel.getByRole('article', { name: 'broke the cache' }).textContent();
    assert.ok(clock.includes('Put the time at the end') && !clock.includes('A window that slides'), clock);
    const amounts = (await panel.locator('.finding > b').allTextContents()).map(numberIn);
    assert.deepEqual(
      amounts,
      amounts.toSorted((a, b) => b - a),
    );
    await panel.getByRole('article', { name: 'never called' }).getByRole('button', { name: 'call 7' }).click();
    await selectedRow(panel, 'Rows of the request', 'send_mail').waitFor();
  });

  it('leads from what was forgotten to its story', async () => {
    await showTab(panel, 'Findings');
    await panel.getByRole('article', { name: 'The agent lost' }).getByRole('button', { name: 'Why?' }).click();
    await panel.getByText('Lost to a summary').first().waitFor();
    assert.match(await panel.getByRole('textbox', { name: 'Phrase to trace' }).inputValue(), /door code is blue heron/);
  });

  it('draws the costliest row as the largest tile, and finds it in the table', async () => {
    await showTab(panel, 'Treemap');
    const tiles = panel.getByRole('listbox', { name: 'Rows by lifetime cost' }).getByRole('option');
    await tiles.first().click();
    const areas = await tiles.evaluateAll((all) => all.map((tile) => tile.offsetWidth * tile.offsetHeight));
    assert.equal(areas[0], Math.max(...areas));
    await selectedRow(panel, COSTS, 'result: fetch_page').click();
    await panel.getByRole('group', { name: 'result: fetch_page' }).getByText('<b>of trains</b>').waitFor();
    await selectedRow(panel, COSTS, 'result: fetch_page').click();
    assert.equal((await readTable(panel, COSTS))[0].Sent, '4×');
  });

  it('shows a prompt with a clock as one tile and one row', async () => {
    const tiles = panel.getByRole('listbox', { name: 'Rows by lifetime cost' });
    await tiles.getByRole('option', { name: /^instructions: .*, 6 versions, sent 6×$/ }).click();
    await selectedRow(panel, COSTS, '6 versions').waitFor();
    assert.equal(await tiles.getByRole('option', { name: /^instructions/ }).count(), 1);
  });

  it('sorts the table by a column', async () => {
    await panel.getByRole('button', { name: 'Sent', exact: true }).click();
    await rowsOf(panel, COSTS).first().filter({ hasText: '7×' }).waitFor();
    await panel.getByRole('button', { name: 'Cost', exact: true }).click();
  });

  it('traces a phrase to the summary that lost it', async () => {
    await showTab(panel, 'Search');
    await panel.getByRole('textbox', { name: 'Phrase to trace' }).fill('Blue  Heron');
    await panel.getByText('Carried by 5 of 7 calls').waitFor();
    await panel.getByText('No longer in the context').waitFor();
    const story = panel.getByRole('region', { name: 'What happened to it' });
    assert.deepEqual(await story.locator('b').allTextContents(), [
      'Entered',
      'Stopped at a subagent’s boundary',
      'Lost to a summary',
    ]);
    await panel.getByRole('listbox', { name: 'Calls of main' }).press('End');
    await panel.getByRole('option', { name: 'Call 7: without it', selected: true }).waitFor();
    await story.getByRole('button', { name: 'Last seen in call 6' }).click();
    await selectedRow(panel, 'Rows of the request', 'blue heron').waitFor();
  });

  it('follows a change of prices in the open tab and in the header', async () => {
    const tabs = {
      Findings: '.finding > b',
      Ledger: '.ledger-figures',
      Treemap: '.costs',
      Breakdown: '.shares',
      Overview: '.overview',
    };
    let price = 100;
    for (const [tab, selector] of Object.entries(tabs)) {
      await showTab(panel, tab);
      const amounts = () => Promise.all([selector, 'header'].map((each) => amountIn(panel.locator(each))));
      const before = await eventually(amounts);
      price *= 3;
      const overrides = { 'gpt-4o': { input: price, cacheRead: price / 2, output: price } };
      await host.client.act('prices.set', { overrides });
      await eventually(async () => (await amounts()).forEach((now, at) => assert.ok(now > before[at] * 2, tab)));
    }
  });
});
