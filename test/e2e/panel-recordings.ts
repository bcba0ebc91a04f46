import assert from 'node:assert/strict';
import { encodeHar } from '../../src/export/har.ts';
import { ChatView } from '../support/chat.ts';
import { Wire } from '../support/conversations.ts';
import { eventually } from '../support/eventually.ts';
import { assertOnlyText, hostileRecording, MARKUP } from '../support/hostile-session.ts';
import { amountIn, closeTab, openRecording, readTable, showTab } from '../support/panel-driver.ts';
import { wastefulRun } from '../support/wasteful-run.ts';
import { user } from '../support/wire-sessions.ts';

/** Invented calls to a server that reports no usage. */
function unbilledRun(): Uint8Array {
  const wire = new Wire();
  for (let number = 1; number <= 150; number++) {
    const answer = wire.begin({ model: 'gpt-4o', messages: [user(`Question ${number}`)] });
    answer({ choices: [{ message: { content: `Answer ${number}` }, finish_reason: 'stop' }] });
  }
  return encodeHar(wire.log);
}

export async function recordingFiles() {
  return { 'run.har': unbilledRun(), 'trip.har': wastefulRun(), 'hostile.xray': await hostileRecording() };
}

/** The workspace holds `recordingFiles`, and no session has been shown yet. */
export function describeRecordings(stage) {
  describe('recordings', () => {
    let editor, panel;
    const button = (name) => panel.getByRole('button', { name, exact: true });

    before(() => void ({ editor } = stage));

    it('are offered, with the demo, on the start screen', async () => {
      await editor.runCommand('Show Start Screen');
      panel = await editor.webview('xray');
      await panel.getByRole('button', { name: 'Play the demo' }).waitFor();
      await button('Open a recording').click();
      await editor.pick('trip.har');
      await panel.getByRole('tabpanel', { name: 'Overview' }).waitFor();
      await showTab(panel, 'Context');
      await panel.getByRole('heading', { name: 'Call 7', exact: true }).waitFor();
    });

    it("open two requests in the editor's diff, and a raw request as text", async () => {
      await button('Previous call').click();
      await showTab(panel, 'What changed');
      await panel.getByText(/Since call 5:/).waitFor();
      await button('Open the diff').click();
      const sides = editor.page.locator('.monaco-diff-editor');
      await sides.locator('.line-insert').first().waitFor({ state: 'attached' });
      await eventually(async () => assert.match(await sides.innerText(), /09:13[^]*09:14/));
      await closeTab(editor);

      // The panel was destroyed behind the diff, and comes back as it was.
      panel = await editor.webview('xray');
      await panel.getByText(/Since call 5:/).waitFor();
      await showTab(panel, 'What was sent');
      await button('Raw request').click();
      await editor.page.locator('.monaco-editor .view-line', { hasText: 'gpt-4o' }).first().waitFor();
    });

    it('follow a change of prices in the settings', async () => {
      await editor.page.locator('.tabs-container .tab', { hasText: 'X-ray' }).click();
      panel = await editor.webview('xray');
      const total = () => amountIn(panel.locator('header'));
      const before = await eventually(total);
      editor.updateSettings({ 'agentXray.prices': { 'gpt-4o': { input: 300, cacheRead: 150, output: 300 } } });
      await eventually(async () => assert.ok((await total()) > before * 2));
      editor.updateSettings({ 'agentXray.prices': {} });
      await eventually(async () => assert.equal(await total(), before));
    });

    describe('the Ledger of a long session with no usage', () => {
      const list = (name) => panel.getByRole('treegrid', { name });
      const topOf = (name) => list(name).evaluate((element) => element.scrollTop);

      before(async () => {
        panel = await openRecording(editor, 'run.har');
        await showTab(panel, 'Ledger');
      });

      it("shows a call's estimate as one, and the sums as unknown", async () => {
        await eventually(async () => {
          const [group, call] = await readTable(panel, 'Ledger');
          assert.match([group.In, group.Out, call.In, call.Out].join(' '), /^– – ~\d+ –$/);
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
        await editor.page.locator('.tabs-container .tab', { hasText: 'Call 6: request' }).click();
        await eventually(() => assert.ok(frame.isDetached()));
        await closeTab(editor);
        panel = await editor.webview('xray');
        await eventually(async () => assert.deepEqual([await topOf('Ledger'), await topOf('Events')], [1500, 900]));
      });
    });

    describe('hostile text in every field', () => {
      before(async () => {
        panel = await openRecording(editor, 'hostile.xray');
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
  });
}
