import assert from 'node:assert/strict';
import { encodeHar } from '../../src/export/har.ts';
import { asks, result, schema, Wire } from '../support/conversations.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { assistant, system, user, words } from '../support/wire-sessions.ts';
import { numberIn, openRecording, readTable, rowsOf, selectedRow, seriousViolations, showTab } from './panel-driver.ts';

const COSTS = 'Lifetime cost of each row';

/** An invented agent with a clock in its prompt, a large result, an unused tool, a subagent and a summary. */
function wastefulRun(): Uint8Array {
  const wire = new Wire();
  const tools = ['fetch_page', 'task', 'send_mail'].map((name) => schema(name, `Does ${name}.${words(300)}`));
  let messages = [user('Plan a trip. The door code is blue heron, so keep that.')];
  let minute = 10;
  function step(answer, ...next) {
    wire.chat([system(`It is 09:${minute++}. You plan trips.${words(900)}`), ...messages], answer, { tools });
    messages.push(typeof answer === 'string' ? assistant(answer) : answer, ...next);
  }
  step(asks(['a', 'fetch_page']), result('a', `Timetable <b>of trains</b>${words(6000, 'train')}`));
  const description = 'Find a hotel by the station';
  step(asks(['b', 'task', { description, subagent_type: 'scout' }]), result('b', 'The Station Inn'));
  wire.chat([user(description)], 'The Station Inn');
  step('Take the early train.', user('And back?'));
  step('The late one.', user('What does it cost?'));
  step('Forty in all.');
  messages = [
    user('Here is a summary of the conversation to date: a trip by train.'),
    assistant('Forty in all.'),
    user('What was the code?'),
  ];
  step('I do not know.');
  return encodeHar(wire.log);
}

describe('the answers of the X-ray panel', () => {
  let editor;
  let panel;

  before(async () => {
    editor = await startEditor({ files: { 'trip.har': wastefulRun() } });
    panel = await openRecording(editor, 'trip.har');
  });
  after(() => editor?.dispose());

  it('ranks findings by money, and leads from one to its row', async () => {
    await showTab(panel, 'Findings');
    await panel.getByRole('article').first().waitFor();
    const titles = await panel.getByRole('article').getByRole('heading').allTextContents();
    assert.deepEqual(titles, [
      '1 large result was sent again and again',
      'A change early in the request broke the cache in 5 calls',
      '1 tool schema was never called',
    ]);
    const amounts = (await panel.locator('.finding > b').allTextContents()).map(numberIn);
    assert.deepEqual(
      amounts,
      amounts.toSorted((a, b) => b - a),
    );
    await panel.getByRole('article', { name: 'never called' }).getByRole('button', { name: 'call 7' }).click();
    await selectedRow(panel, 'Rows of the request', 'send_mail').waitFor();
  });

  it('follows a change of prices in the open tab and in the header', async () => {
    const amountOf = async (locator) => numberIn(/\$[\d.,]+/.exec(await locator.first().textContent())[0]);
    const tabs = { Findings: '.finding > b', Ledger: '.ledger-figures', Costs: '.costs' };
    let price = 100;
    for (const [tab, selector] of Object.entries(tabs)) {
      await showTab(panel, tab);
      const amounts = () => Promise.all([selector, 'header'].map((each) => amountOf(panel.locator(each))));
      const before = await eventually(amounts);
      price *= 3;
      editor.updateSettings({
        'agentXray.prices': { 'gpt-4o': { input: price, cacheRead: price / 2, output: price } },
      });
      await eventually(async () => (await amounts()).forEach((now, at) => assert.ok(now > before[at] * 2, tab)));
    }
  });

  it('draws the costliest row as the largest tile, and finds it in the table', async () => {
    await showTab(panel, 'Costs');
    const tiles = panel.getByRole('listbox', { name: 'Rows by lifetime cost' }).getByRole('option');
    await tiles.first().click();
    const areas = await tiles.evaluateAll((all) => all.map((tile) => tile.offsetWidth * tile.offsetHeight));
    assert.equal(areas[0], Math.max(...areas));
    await selectedRow(panel, COSTS, 'result: fetch_page').click();
    await panel.getByRole('group', { name: 'result: fetch_page' }).getByText('<b>of trains</b>').waitFor();
    await selectedRow(panel, COSTS, 'result: fetch_page').click();
    assert.equal((await readTable(panel, COSTS))[0].Sent, '4×');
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

  it('can be read in both themes, wide and narrow', async () => {
    for (const [theme, width] of [
      ['dark', 1440],
      ['light', 1440],
      ['light', 760],
      ['dark', 760],
    ]) {
      await editor.setTheme(theme);
      await editor.resize({ width, height: 900 });
      for (const [tab, part] of [
        ['Costs', '.tile'],
        ['Findings', '.finding'],
        ['Search', '.search-step'],
      ]) {
        await showTab(panel, tab);
        await panel.locator(part).first().waitFor();
        await editor.screenshot(`${tab.toLowerCase()}-${theme}-${width}`);
        if (width > 1000) assert.deepEqual(await seriousViolations(panel), []);
      }
    }
  });

  it("opens two requests in the editor's diff", async () => {
    await editor.resize({ width: 1440, height: 900 });
    await showTab(panel, 'Context');
    await showTab(panel, 'What changed');
    await panel.getByRole('button', { name: 'Open the diff' }).click();
    const sides = editor.page.locator('.monaco-diff-editor');
    await eventually(async () => assert.match(await sides.innerText(), /09:13[^]*09:14/));
  });
});
