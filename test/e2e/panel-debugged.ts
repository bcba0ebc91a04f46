import assert from 'node:assert/strict';
import { encodeRecording } from '../../src/export/recording.ts';
import { bodyOf, everyKindOfCall } from '../support/debugged-run.ts';
import { closeTab, eventRow, openRecording, seeInTab, seriousViolations, showTab } from '../support/panel-driver.ts';
import { user } from '../support/wire-log.ts';

export function debuggedFiles() {
  const run = everyKindOfCall();
  run.call(bodyOf([user('Is the lounge open?')])).pause('request');
  return { 'debugged.xray': encodeRecording(run) };
}

export function describeDebugged(stage) {
  describe('a run that was edited in the debugger', () => {
    let editor, panel;

    before(async () => {
      ({ editor } = stage);
      panel = await openRecording(editor, 'debugged.xray');
    });

    it('is marked in the header and in each tab that lists calls', async () => {
      assert.match(await panel.locator('.header').textContent(), /\$0\.016 spent of \$0\.028.*4 edited.*Paused/);
      for (const tab of ['Ledger', 'Jobs']) {
        await showTab(panel, tab);
        await panel
          .getByRole('tabpanel')
          .getByRole('row', { name: /call 3.*edited/ })
          .waitFor();
        await editor.screenshot(`debugged-${tab.toLowerCase()}`);
        assert.deepEqual(await seriousViolations(panel, '[role="tabpanel"]'), []);
      }
      await showTab(panel, 'Search');
      await panel.getByRole('textbox', { name: 'Phrase to trace' }).fill('47B');
      await seeInTab(panel, 'only through an edit in the debugger');
      await editor.screenshot('debugged-search');
    });

    it("opens both versions in the editor's diff", async () => {
      await showTab(panel, 'Context');
      await eventRow(panel, 'call 3').click();
      await seeInTab(panel, 'The request was edited in the debugger.');
      await editor.screenshot('debugged-context');
      await panel.getByRole('tabpanel').getByRole('button', { name: 'Both requests' }).click();
      await editor.page.getByRole('tab', { name: /Call 3: the program’s request ↔ edited/ }).waitFor();
      await editor.page.locator('.monaco-diff-editor').getByText('47B').first().waitFor();
      await editor.screenshot('debugged-diff');
      await closeTab(editor);
    });
  });
}
