import assert from 'node:assert/strict';
import { assertOnlyText, hostileRecording, MARKUP } from '../support/hostile-session.ts';
import { rowsOf, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';

/** Each tab, and some of the session's text that it must show. */
const TABS = {
  Context: MARKUP,
  Plan: MARKUP,
  Files: '<b class=owned>',
  Skills: MARKUP,
  Memory: '<b class=owned>',
  Ledger: MARKUP,
  Treemap: MARKUP,
  Breakdown: MARKUP,
  Overview: MARKUP,
  Jobs: MARKUP,
};

describe('hostile text in every field of a recording', () => {
  let host, panel;

  before(async () => {
    host = await startPanelPage({ width: 1300, height: 1100 });
    panel = await host.open('hostile.xray', await hostileRecording());
  });
  after(() => host?.dispose());

  for (const [tab, text] of Object.entries(TABS)) {
    it(`stays text in ${tab}`, async () => {
      await showTab(panel, tab);
      await panel.getByRole('tabpanel').getByText(text).first().waitFor({ state: 'attached' });
      await assertOnlyText(panel);
    });
  }

  it('stays text in each event that is opened', async () => {
    const rows = rowsOf(panel, 'Events');
    assert.ok((await rows.count()) > 15);
    await rows.first().click();
    for (let row = 0; row < 25; row++) {
      await host.page.keyboard.press('ArrowDown');
      await host.page.keyboard.press('Enter');
      await assertOnlyText(panel);
    }
  });
});
