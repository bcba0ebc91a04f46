import assert from 'node:assert/strict';
import { ChatView, clearNotifications } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { numberIn, readTable, rowsOf, showTab } from '../support/panel-driver.ts';

const FOLLOW_UP = 'My own agent is expensive';

describe('the demo', () => {
  let editor, chat, panel;

  before(async () => {
    editor = await startEditor();
    chat = await ChatView.open(editor);
  });
  after(() => editor?.dispose());

  async function findEvent(text) {
    await panel.getByRole('textbox', { name: 'Filter events' }).fill(text);
    await rowsOf(panel, 'Events').first().waitFor();
  }

  async function reject(reason) {
    await chat.press('Reject…');
    await chat.body.getByRole('textbox', { name: /^Reason/ }).fill(reason);
    await chat.press('Reject');
  }

  it('plays from one click on the empty state, and says that it is scripted', async () => {
    await chat.press('Play the demo');
    panel = await editor.webview('xray');
    await chat.body.locator('.session-bar').getByText('scripted', { exact: true }).waitFor();
    await panel.getByText('Scripted', { exact: true }).waitFor();
    await chat.sees('Three readers will take one each');
    await panel.locator('[data-lane^="reader"]').first().waitFor();
    await editor.screenshot('demo-readers');
  });

  it('waits at both gates for its viewer, and then plays through', async () => {
    await chat.sees('Run propose_outline?');
    await editor.statusText('1 waiting');
    await editor.screenshot('demo-outline');
    await editor.clickNotification(/outline/, 'Approve');
    await chat.sees('Run generate_image?');
    await editor.screenshot('demo-image');
    await chat.press('Approve');
    await chat.sees('with two figures and a banner');
    await chat.turn(FOLLOW_UP);
    await clearNotifications(editor);
    await editor.screenshot('demo-done');
  });

  it('shows a cached prefix', async () => {
    await showTab(panel, 'Context');
    await panel.locator('.chart-band[data-kind="schema"][data-cached="true"]').first().waitFor();
    const rows = await readTable(panel, 'Rows of the request');
    const schemas = rows.find(({ Row }) => Row.startsWith('Tool schemas'));
    assert.ok(numberIn(schemas.Cached) > 1000);
    assert.equal(schemas.Cached, schemas.Tokens);
  });

  it("has really read the PDF, in a reader's lane", async () => {
    await findEvent('from the PDF (no HTML edition');
    await rowsOf(panel, 'Events')
      .and(panel.locator('[data-lane^="reader"]'))
      .filter({ hasText: 'fetch_paper' })
      .click();
    await panel.getByRole('group', { name: 'Result' }).getByText('Total tokens across all agents').waitFor();
    await findEvent('');
  });

  it('has a ledger that adds up, with nothing spent', async () => {
    await editor.resize({ width: 1440, height: 1500 });
    await showTab(panel, 'Ledger');
    const sum = (rows, column) => rows.reduce((total, row) => total + numberIn(row[column]), 0);
    await eventually(async () => {
      const table = await readTable(panel, 'Ledger');
      const { turns, calls } = Object.groupBy(table, (row) =>
        row['Turn and call'].startsWith('Turn') ? 'turns' : 'calls',
      );
      const [recorded, spent, input] = (await panel.locator('.stats dd').allInnerTexts()).map(numberIn);
      assert.ok(calls.length >= 25);
      assert.deepEqual([sum(calls, 'In'), sum(turns, 'In'), spent], [input, input, 0]);
      // Each row is rounded to four places.
      assert.ok(recorded > 0 && Math.abs(recorded - sum(calls, 'Cost')) < calls.length * 0.00005);
    });
    assert.doesNotMatch(await panel.locator('.ledger-summary').innerText(), /partial/);
    await editor.screenshot('demo-ledger');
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
    await editor.screenshot('demo-review');
    await editor.resize({ width: 1440, height: 900 });
  });

  it('offers the way back from a choice that was not recorded, and finishes without a rejected image', async () => {
    await editor.setTheme('light');
    await showTab(panel, 'Context');
    await editor.runCommand('Play the Demo');
    await chat.sees('Run propose_outline?');
    await chat.press('Approve');
    await chat.sees('Run generate_image?');
    await reject('Too dear.');
    await chat.sees('This left the recording');
    await editor.screenshot('demo-departed');
    await chat.press('Go back to the recording');
    await chat.sees('Run generate_image?');
    await reject('');
    await chat.sees('as you chose, no banner');
    await chat.turn(FOLLOW_UP);
    await editor.screenshot('demo-rejected');
  });
});
