import assert from 'node:assert/strict';
import { ClaudeLog, prose } from '../support/agent-logs.ts';
import { eventually } from '../support/eventually.ts';
import { amountIn, numberIn, rowsOf, selectedRow, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { wastefulRun } from '../support/wasteful-run.ts';

describe('Overview', () => {
  let host, panel;
  const card = (name) => panel.getByRole('tabpanel').getByRole('region', { name, exact: true });

  before(async () => {
    host = await startPanelPage();
    panel = await host.open('trip.har', wastefulRun());
  });
  beforeEach(() => showTab(panel, 'Overview'));
  after(() => host?.dispose());

  it('says what the run cost and on what, and leads to that row', async () => {
    await card('Cost')
      .getByText(/About \d+% went to the results of fetch_page\./)
      .waitFor();
    assert.equal(await amountIn(card('Cost')), await amountIn(panel.locator('.header-figures button')));
    await card('Cost').getByRole('button', { name: 'results of fetch_page' }).click();
    await selectedRow(panel, 'Rows of the request', 'result: fetch_page').waitFor();
  });

  it('gives the top findings with the saving that What if then works out', async () => {
    const line = card('Findings').getByRole('listitem').filter({ hasText: 'sent again and again' });
    const saving = await line.locator('b').innerText();
    assert.equal(await card('Findings').getByRole('listitem').count(), 3);
    await line.getByRole('button', { name: 'What if…' }).click();
    await panel.getByRole('tabpanel', { name: 'What if' }).getByText(`would save about ${saving}`).waitFor();
  });

  it('says what was forgotten, and leads to its story', async () => {
    await card('Forgotten')
      .getByText(/blue heron.*left out of a summary in call 7/)
      .waitFor();
    await card('Forgotten').getByRole('button', { name: 'Why?' }).press('Enter');
    await panel.locator('[role="tabpanel"]:focus').waitFor();
    await panel
      .getByRole('tabpanel', { name: 'Search' })
      .getByText(/call 7/)
      .first()
      .waitFor();
  });

  it('says how the context grew, and steps through the agent’s own calls by keyboard', async () => {
    host.focus({ tab: 'overview' });
    await card('Context')
      .getByText(/grew from [\d.]+k to [\d.]+k tokens by call 6, which is \d+% of its window\. The last had/)
      .waitFor();
    await card('Context').getByRole('slider').press('Home');
    await card('Context').getByRole('slider').press('ArrowRight');
    await card('Context').getByRole('slider').press('ArrowRight');
    await card('Context').getByRole('button', { name: 'Take call 4 apart' }).click();
    await panel.getByRole('heading', { name: 'Call 4' }).waitFor();
  });

  it('leads to the bill by tool, lane, turn and model, each of which adds up', async () => {
    await card('Cost').getByRole('button', { name: 'By tool, lane, turn or model' }).click();
    const bill = await amountIn(panel.locator('.header-figures button'));
    const firsts = { Tool: 'fetch_page', Lane: 'main', Turn: 'turn 1', Model: 'gpt-4o' };
    for (const [by, first] of Object.entries(firsts)) {
      await showTab(panel, by);
      await eventually(async () => assert.equal(await panel.locator('.share-label').first().innerText(), first));
      const amounts = await panel.locator('.share .number', { hasText: '$' }).allInnerTexts();
      assert.ok(Math.abs(amounts.map(numberIn).reduce((a, b) => a + b) - bill) < 0.001, by);
    }
  });

  it('stands beside a list that shows what the user said, though traffic has no row for it', async () => {
    const opening = await rowsOf(panel, 'Events').locator('b').allInnerTexts();
    assert.deepEqual(opening.slice(1), ['“And back?”', '“What does it cost?”', '“What was the code?”']);
    assert.match(opening[0], /^“Plan a trip/);
  });

  it('says beside the cost what a log’s reader had to note', async () => {
    const log = new ClaudeLog().prompt('Count the stock.').answer('Forty.').compact('Forty in stock.').answer('Done.');
    panel = await host.open('compacted.jsonl', log.text);
    await showTab(panel, 'Overview');
    await card('Cost').getByText('does not show the call that wrote the summary').waitFor();
  });

  it('says where a log’s time went, and leads to its slowest step in Events', async () => {
    const log = new ClaudeLog()
      .prompt('Run the tests.')
      .tool('Bash', { command: 'npm test' }, prose(300))
      .answer('All pass.');
    panel = await host.open('agent.jsonl', log.text);
    await showTab(panel, 'Overview');
    await card('Time')
      .getByRole('listitem')
      .filter({ hasText: /Tools \d+%/ })
      .waitFor();
    await card('Time').getByRole('button', { name: 'Bash' }).click();
    await selectedRow(panel, 'Events', 'npm test').waitFor();
  });
});
