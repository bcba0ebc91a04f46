import assert from 'node:assert/strict';
import { encodeHar } from '../../src/export/har.ts';
import { Wire } from '../support/conversations.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { user } from '../support/wire-sessions.ts';
import { openRecording, readTable, showTab } from './panel-driver.ts';

/** Invented calls to a server that reports no usage. */
function unbilledRun(): Uint8Array {
  const wire = new Wire();
  for (let number = 1; number <= 150; number++) {
    const answer = wire.begin({ model: 'gpt-4o', messages: [user(`Question ${number}`)] });
    answer({ choices: [{ message: { content: `Answer ${number}` }, finish_reason: 'stop' }] });
  }
  return encodeHar(wire.log);
}

describe('the Ledger of a long session with no usage', () => {
  let editor, panel;
  const list = (name) => panel.getByRole('treegrid', { name });
  const topOf = (name) => list(name).evaluate((element) => element.scrollTop);

  before(async () => {
    editor = await startEditor({ files: { 'run.har': unbilledRun() } });
    panel = await openRecording(editor, 'run.har');
    await showTab(panel, 'Ledger');
  });
  after(() => editor?.dispose());

  it('shows its tokens as unknown, in the sums too', async () => {
    await eventually(async () => {
      const [group, call] = await readTable(panel, 'Ledger');
      assert.deepEqual([group.In, group.Out, call.In, call.Out], ['–', '–', '–', '–']);
    });
    assert.match(await panel.locator('.ledger-figures').textContent(), /In–.*Out–/);
  });

  it('comes back where it was left, after another tab and after being hidden', async () => {
    for (const [name, top] of Object.entries({ Ledger: 1500, Events: 900 })) {
      await list(name).evaluate(
        (element, y) =>
          new Promise((resolve) => {
            element.addEventListener('scrollend', () => resolve(undefined), { once: true });
            element.scrollTop = y;
          }),
        top,
      );
    }
    await showTab(panel, 'Jobs');
    await showTab(panel, 'Ledger');
    await eventually(async () => assert.equal(await topOf('Ledger'), 1500));

    const frame = await (await panel.elementHandle()).ownerFrame();
    await editor.runCommand('File: New Untitled Text File');
    await eventually(() => assert.ok(frame.isDetached()));
    await editor.runCommand('Open X-ray Panel');
    panel = await editor.webview('xray');
    await eventually(async () => assert.deepEqual([await topOf('Ledger'), await topOf('Events')], [1500, 900]));
  });
});
