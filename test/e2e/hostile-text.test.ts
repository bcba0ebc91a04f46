import assert from 'node:assert/strict';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { hostileRecording } from '../support/hostile-session.ts';
import { openRecording, rowsOf, showTab } from './panel-driver.ts';

const MARKUP = '<img src=owned';
/** Each tab, and some of the session's text that it must show. */
const TABS = {
  Context: MARKUP,
  Plan: MARKUP,
  Files: '<b class=owned>',
  Skills: MARKUP,
  Memory: '<b class=owned>',
  Ledger: MARKUP,
  Costs: MARKUP,
  Jobs: MARKUP,
};

describe('hostile text in every field of a recording', () => {
  let editor, panel;

  before(async () => {
    editor = await startEditor({
      files: { 'hostile.xray': await hostileRecording() },
      size: { width: 1600, height: 1200 },
    });
    panel = await openRecording(editor, 'hostile.xray');
  });
  after(() => editor?.dispose());

  async function assertOnlyText(view) {
    const made = view.locator('.owned, [src*="owned"], [href*="owned"], [data-href*="owned"], [onerror]');
    assert.equal(await made.count(), 0);
    assert.equal(await view.getAttribute('data-owned'), null);
  }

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
      await editor.page.keyboard.press('ArrowDown');
      await editor.page.keyboard.press('Enter');
      await assertOnlyText(panel);
    }
  });

  it("stays text in the chat and in the editor's own lists", async () => {
    const chat = await ChatView.open(editor);
    await chat.turn('Fail', 'failed');
    await assertOnlyText(chat.body);
    await editor.page.locator('.part.sidebar').getByText(MARKUP).first().waitFor();
    await assertOnlyText(editor.page.locator('body'));
  });

  it('meets a content security policy that allows nothing remote or inline', async () => {
    const policy = await panel.evaluate(() => document.querySelector('meta[http-equiv]').getAttribute('content'));
    assert.match(policy, /default-src 'none'/);
    assert.doesNotMatch(policy, /unsafe-inline|'unsafe-eval|\shttps?:[\s;]|\s\*[\s;]/);
  });
});
