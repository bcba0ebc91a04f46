import assert from 'node:assert/strict';
import { treeOf } from '../support/otlp-receiver.ts';
import { closeTab, seriousViolations } from '../support/panel-driver.ts';

/** The home is that of `startCoastSurvey`, and the setting names `receiver` as the collector. */
export function describeCompare(stage) {
  describe('comparing sessions, and sending one to a collector', () => {
    let editor, receiver, panel;

    before(() => void ({ editor, receiver } = stage));

    it('takes the other side from the command', async () => {
      await editor.runCommand('Compare With Another Session or Branch…');
      await editor.pick('Coast survey');
      panel = await editor.webview('xray');
      await panel.getByText('They have no request in common').waitFor();
      await panel.getByText('A, the earlier run, is the baseline').waitFor();
      for (const run of ['later', 'earlier']) {
        await panel.getByRole('button', { name: 'Swap A and B' }).click();
        await panel.getByText(`A, the ${run} run, is the baseline`).waitFor();
      }
      await editor.page.locator('.part.sidebar .monaco-list-row.selected', { hasText: 'Coast survey' }).waitFor();
      await editor.runCommand('Compare With Another Session or Branch…');
      await editor.pick('Survey the north');
      await panel.getByText('They have 1 request in common').waitFor();
      await panel.getByText('A, the earlier run, is the baseline').waitFor();
      await editor.screenshot('compare');
      assert.deepEqual(await seriousViolations(panel, '[role="tabpanel"]'), []);
    });

    it("opens the two requests in the editor's diff", async () => {
      await panel.getByRole('button', { name: 'Open the diff' }).click();
      await editor.page.getByRole('tab', { name: /A call 2 ↔ B call 3/ }).waitFor();
      await editor.page.locator('.monaco-diff-editor').getByText('north').first().waitFor();
      await closeTab(editor);
    });

    it('sends the session to the collector that the setting names', async () => {
      assert.deepEqual(receiver.requests, [], 'opening a recording sends nothing');
      await editor.runCommand('Send Session to OpenTelemetry Collector');
      await editor.statusItem('Sent 8 spans').waitFor();
      assert.equal(treeOf(receiver.spans()).filter((line) => line === 'invoke_agent main').length, 3);
    });
  });
}
