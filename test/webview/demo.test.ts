import assert from 'node:assert/strict';
import { ChatDriver } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { numberIn, readTable, rowsOf, showTab, sumOf } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { startPlainPage } from '../support/plain-page.ts';

const FOLLOW_UP = 'My own agent is expensive';

describe('the demo, played at once', () => {
  let host, chatPage, chat, panel, sessionId;

  before(async () => {
    host = await startPanelPage({ width: 1100, height: 1400 });
    chatPage = await startPlainPage('chat', host.client, { width: 400, height: 800 });
    chat = new ChatDriver(chatPage.page.locator('body'));
  });
  after(async () => {
    await chatPage?.dispose();
    await host?.dispose();
  });

  async function playToImage() {
    ({ sessionId } = await host.client.act('demo.start', { pace: 'instant' }));
    chatPage.tell('view.focus', { sessionId });
    await chat.sees('Run propose_outline?');
    await chat.press('Approve');
    await chat.sees('Run generate_image?');
  }

  async function reject(reason) {
    await chat.press('Reject…');
    await chat.body.getByRole('textbox', { name: /^Reason/ }).fill(reason);
    await chat.press('Reject');
  }

  it('offers the way back from a choice that was not recorded, and finishes without a rejected image', async () => {
    await playToImage();
    await reject('Too dear.');
    await chat.sees('This left the recording');
    await chat.press('Go back to the recording');
    await chat.sees('Run generate_image?');
    await reject('');
    await chat.sees('as you chose, no banner');
    await chat.turn(FOLLOW_UP);
  });

  it('waits at both gates for its viewer, and then plays through', async () => {
    await playToImage();
    await chat.press('Approve');
    await chat.sees('with two figures and a banner');
    await chat.turn(FOLLOW_UP);
  });

  it('counts the same calls in the chat as in the header, and the image apart', async () => {
    const { calls, images } = await host.client.query('ledger.totals', { sessionId });
    const turns = await chat.body.locator('.turn-cost').allInnerTexts();
    const counted = (noun) => turns.reduce((sum, text) => sum + Number(text.match(`(\\d+) ${noun}`)?.[1] ?? 0), 0);
    assert.deepEqual([counted('call'), counted('image'), images], [calls - 1, 1, 1]);
    const header = host.focus({ sessionId }).locator('.header');
    await header.getByText(`${counted('call')} calls`).waitFor();
  });

  it('shows a cached prefix', async () => {
    panel = host.focus({ sessionId });
    await panel.locator('.chart-band[data-kind="schema"][data-cached="true"]').first().waitFor();
    const rows = await readTable(panel, 'Rows of the request');
    const schemas = rows.find(({ Row }) => Row.startsWith('Tool schemas'));
    assert.ok(numberIn(schemas.Cached) > 1000);
    assert.equal(schemas.Cached, schemas.Tokens);
  });

  it("has really read the PDF, in a reader's lane", async () => {
    const filter = panel.getByRole('textbox', { name: 'Filter events' });
    const read = rowsOf(panel, 'Events').and(panel.locator('[data-lane^="reader"]')).filter({ hasText: 'fetch_paper' });
    await filter.fill('from the PDF (no HTML edition');
    await eventually(async () => assert.equal(await read.count(), 1));
    await read.click();
    await panel.getByRole('group', { name: 'Result' }).getByText('Total tokens across all agents').waitFor();
    await filter.fill('');
  });

  it('has the same count of calls in What if, and a memory that only its own agent wrote', async () => {
    await showTab(panel, 'What if');
    await panel.getByRole('tabpanel').getByText('32 calls and 1 image').first().waitFor();
    const { touches, memories } = await host.client.query('memory.view', { sessionId });
    assert.deepEqual([touches.map(({ kind }) => kind), memories[0].origin], [['wrote'], 'written']);
  });

  it('has a ledger that adds up, with nothing spent', async () => {
    await showTab(panel, 'Ledger');
    await eventually(async () => {
      const table = await readTable(panel, 'Ledger');
      const { turns, calls } = Object.groupBy(table, (row) =>
        row['Turn and call'].startsWith('Turn') ? 'turns' : 'calls',
      );
      const [recorded, spent, input] = (await panel.locator('.stats dd').allInnerTexts()).map(numberIn);
      assert.ok(calls.length >= 25);
      assert.deepEqual([sumOf(calls, 'In'), sumOf(turns, 'In'), spent], [input, input, 0]);
      // Each row is rounded to four places.
      assert.ok(recorded > 0 && Math.abs(recorded - sumOf(calls, 'Cost')) < calls.length * 0.00005);
    });
    assert.doesNotMatch(await panel.locator('.ledger-summary').innerText(), /partial/);
  });

  it('leaves a review with its maths and all three pictures, and no unchecked reference', async () => {
    await showTab(panel, 'Files');
    await panel.getByText('Show latest').click();
    await rowsOf(panel, 'Files').filter({ hasText: '/review.md' }).click();
    await panel.getByRole('button', { name: /^Read/ }).click();
    const reader = panel.getByRole('region', { name: 'Reader' });
    await reader.locator('math mfrac').waitFor();
    const widths = () => reader.locator('img').evaluateAll((all) => all.map((image) => image.naturalWidth));
    await eventually(async () => assert.deepEqual(await widths(), [1200, 880, 880]));
    assert.equal(await reader.locator('.file-flags').count(), 0);
  });
});
