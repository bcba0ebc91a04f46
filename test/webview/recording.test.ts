import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeRecording } from '../../src/export/recording.ts';
import { describeCorpus } from '../support/corpus.ts';
import { eventually } from '../support/eventually.ts';
import { asks, chatAnswer, chatRequest, longLog, user } from '../support/wire-log.ts';
import { eventRow, numberIn, readTable, rowsOf, selectedRow, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';

const CORPUS_FILE = 'anthropic-long-loop.yaml';
const HOSTILE = [
  '<img src=x onerror="document.body.dataset.owned=1">',
  '[run](command:workbench.action.terminal.new) ![pixel](http://127.0.0.1:9/pixel.png) $x^2$ $\\href{command:a}{b}$',
].join('\n\n');

function harOf(exchanges) {
  const entries = exchanges.map(
    ({ request, status = 200, response, url = 'https://api.openai.com/v1/chat/completions' }, at) => ({
      startedDateTime: new Date(Date.UTC(2026, 10, 1, 9, 0, at)).toISOString(),
      time: 400,
      timings: { send: 0, wait: 300, receive: 100 },
      request: {
        method: 'POST',
        url,
        headers: [],
        postData: { mimeType: 'application/json', text: JSON.stringify(request) },
      },
      response: { status, headers: [], content: { mimeType: 'application/json', text: JSON.stringify(response) } },
    }),
  );
  return JSON.stringify({ log: { version: '1.2', entries } });
}

/** A made-up agent with a clock in its system prompt. Its second call is refused once, and its last is on an unknown model. */
function clockHar() {
  const model = 'gpt-4o';
  const rules = 'Keep the log of the harbour in plain words. '.repeat(200);
  const system = (time) => ({ role: 'system', content: `It is ${time}. ${rules}` });
  const asked = asks(['a', 'get_tide', { harbour: 'north' }]);
  const second = chatRequest(
    [system('09:01'), user('When is high water?'), asked, { role: 'tool', tool_call_id: 'a', content: 'At noon.' }],
    model,
  );
  return harOf([
    {
      request: chatRequest([system('09:00'), user('When is high water?')], model),
      response: chatAnswer({ model, input: 2024, message: asked }),
    },
    { request: second, status: 429, response: { error: { message: 'Slow down.' } } },
    { request: second, response: chatAnswer({ model, input: 2048, message: { content: HOSTILE } }) },
    {
      request: chatRequest([user('Another matter')], 'nobody-1'),
      response: chatAnswer({ model: 'nobody-1', input: 9 }),
    },
  ]);
}

describe('a recording in the X-ray panel', () => {
  let host, panel;

  before(async () => {
    host = await startPanelPage();
  });
  after(() => host?.dispose());

  it('rebuilds a tool call and its result from the wire', async () => {
    panel = await host.open('clock.har', clockHar());
    await eventRow(panel, /get_tide\s*north/).click();
    await panel.getByRole('group', { name: 'Result' }).getByText('At noon.').waitFor();
    await showTab(panel, 'Jobs');
    await rowsOf(panel, 'Jobs')
      .filter({ hasText: /get_tide\s*north.*done/ })
      .waitFor();
  });

  it("keeps a model's markup, command links and remote images as text", async () => {
    await eventRow(panel, 'call 3').click();
    const answer = panel.getByRole('group', { name: 'Answer' });
    await answer.getByText('<img src=x').waitFor();
    await answer.locator('math msup').waitFor();
    assert.equal(await answer.locator('img, a, button, [href]').count(), 0);
    assert.equal(await panel.getAttribute('data-owned'), null);
  });

  it('says why the cache missed, down to the characters, and leads to the row', async () => {
    await showTab(panel, 'Context');
    await panel.getByText('Why the cache missed').waitFor();
    assert.match(await panel.locator('.difference').innerText(), /− It is 09:00[^]*\+ It is 09:01/);
    await panel.getByRole('button', { name: 'Show the row' }).click();
    await panel.locator('.context-rows .text-block', { hasText: 'It is 09:01.' }).waitFor();
  });

  it('shows a refused attempt as free, an unknown price as unknown, and the total as partial', async () => {
    await showTab(panel, 'Ledger');
    await panel.getByText('No price is known for nobody-1').waitFor();
    await rowsOf(panel, 'Ledger').filter({ hasText: 'call 4' }).waitFor();
    const costs = (await readTable(panel, 'Ledger')).filter((row) => row['Turn and call'].startsWith('call'));
    assert.deepEqual(
      costs.map((row) => row.Cost),
      ['$0.00506', 'free', '$0.00512', 'unknown'],
    );
    assert.equal(await panel.locator('.stats dd').first().innerText(), '≥ $0.01018');
  });

  it('offers only the views that traffic can fill, and leads from the name of another to its tab', async () => {
    host.focus({ tab: 'graph' });
    await panel.getByRole('tabpanel', { name: 'Jobs' }).waitFor();
    const views = panel.getByRole('tablist', { name: 'Views of Agent' }).getByRole('tab');
    assert.deepEqual(await views.allInnerTexts(), ['Jobs']);
  });

  it('comes back to the view that a tab was left on, and keeps the tab when Events is shown beside it', async () => {
    await showTab(panel, 'Ledger');
    await showTab(panel, 'Search');
    await showTab(panel, 'Cost');
    await panel.getByRole('tabpanel', { name: 'Ledger' }).waitFor();
    host.focus({ tab: 'events', selection: { seq: 2 } });
    await panel.getByRole('button', { name: 'Follow', pressed: false }).waitFor();
    assert.equal(await panel.getByRole('tabpanel').getAttribute('aria-label'), 'Ledger');
    host.focus({ tab: 'ledger' });
  });

  it('keeps every tab in words, on one line, in a narrow panel', async () => {
    await host.page.setViewportSize({ width: 340, height: 800 });
    await showTab(panel, 'Events');
    const tabs = panel.getByRole('tablist', { name: 'Panels' }).getByRole('tab');
    const titles = await tabs.allInnerTexts();
    const tops = await tabs.evaluateAll((all) => all.map((tab) => tab.getBoundingClientRect().top));
    await host.page.setViewportSize({ width: 1400, height: 800 });
    assert.deepEqual(titles, ['Overview', 'Events', 'Context', 'Cost', 'Agent', 'Search', 'Compare']);
    assert.equal(new Set(tops).size, 1);
  });

  it('says why a panel is empty for a file with no model call', async () => {
    const other = harOf([{ url: 'https://tides.example/v1/levels', request: {}, response: { level: 3 } }]);
    panel = await host.open('other.har', other);
    await eventRow(panel, 'tides.example/v1/levels').waitFor();
    for (const [tab, title] of [
      ['Ledger', 'Nothing has been billed'],
      ['Jobs', 'No jobs yet'],
      ['Context', 'No request to take apart'],
    ]) {
      await showTab(panel, tab);
      await panel.getByText(title).waitFor();
    }
  });

  describeCorpus('wire', 'of real traffic', (dir) => {
    it('has the usage that the file is known to hold', async () => {
      const { calls } = JSON.parse(readFileSync(join(dir, 'expected.json'), 'utf8'))[CORPUS_FILE];
      panel = await host.open(CORPUS_FILE, readFileSync(join(dir, CORPUS_FILE)));
      await panel
        .locator('.facts')
        .getByText(calls.at(-1).usage.input.toLocaleString('en-US'), { exact: true })
        .first()
        .waitFor();
      await showTab(panel, 'Ledger');
      await eventually(async () => {
        const rows = (await readTable(panel, 'Ledger')).filter((row) => row['Turn and call'].startsWith('call'));
        assert.deepEqual(
          rows.map((row) => [numberIn(row.In), numberIn(row.Out)]),
          calls.map(({ usage }) => [usage.input, usage.output]),
        );
      });
      await showTab(panel, 'Context');
    });
  });

  it('reaches both ends of 100,000 events and 505 calls, drawing only the rows in sight', async () => {
    const { events, readBlob } = longLog(101_000);
    panel = await host.open('long.xray', encodeRecording({ title: 'Long', events, readBlob }));
    await eventRow(panel, 'call 1').waitFor();
    // The first rows show before the end has been read, and the totals after.
    await panel.locator('.header-figures').waitFor();
    await panel.getByRole('treegrid', { name: 'Events' }).press('End');
    await selectedRow(panel, 'Events', 'Sounding 504/150').waitFor();
    assert.ok((await rowsOf(panel, 'Events').count()) < 80);

    const chart = panel.getByRole('slider');
    await chart.press('End');
    await chart.and(panel.locator('[aria-valuenow="505"]')).waitFor();
    await chart.press('Home');
    await selectedRow(panel, 'Events', /call 1\D/).waitFor();
    await chart.and(panel.locator('[aria-valuenow="1"]')).waitFor();

    await panel.getByRole('textbox', { name: 'Filter events' }).fill('sounding 499/7 was');
    await eventually(async () => assert.equal(await panel.locator('.events-tally').innerText(), '1'));
    await eventRow(panel, 'Sounding 499/7 was taken.').waitFor();
  });
});
