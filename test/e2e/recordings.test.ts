import assert from 'node:assert/strict';
import { encodeHar } from '../../src/export/har.ts';
import { Wire } from '../support/conversations.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { user } from '../support/wire-sessions.ts';
import { ChatView } from '../support/chat.ts';
import { assertOnlyText, hostileRecording, MARKUP } from '../support/hostile-session.ts';
import { wastefulRun } from '../support/wasteful-run.ts';
import {
  numberIn,
  openRecording,
  readTable,
  selectedRow,
  seriousViolations,
  showTab,
} from '../support/panel-driver.ts';

/** Invented calls to a server that reports no usage. */
function unbilledRun(): Uint8Array {
  const wire = new Wire();
  for (let number = 1; number <= 150; number++) {
    const answer = wire.begin({ model: 'gpt-4o', messages: [user(`Question ${number}`)] });
    answer({ choices: [{ message: { content: `Answer ${number}` }, finish_reason: 'stop' }] });
  }
  return encodeHar(wire.log);
}

describe('recordings in the editor', () => {
  let editor, panel;

  before(async () => {
    const files = { 'run.har': unbilledRun(), 'trip.har': wastefulRun(), 'hostile.xray': await hostileRecording() };
    editor = await startEditor({ files });
  });
  after(() => editor?.dispose());

  describe('the Ledger of a long session with no usage', () => {
    const list = (name) => panel.getByRole('treegrid', { name });
    const topOf = (name) => list(name).evaluate((element) => element.scrollTop);

    before(async () => {
      panel = await openRecording(editor, 'run.har');
      await showTab(panel, 'Ledger');
    });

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

  describe('the answers about a wasteful run', () => {
    before(async () => {
      panel = await openRecording(editor, 'trip.har');
      await showTab(panel, 'Costs');
      await panel.locator('.tile').first().click();
      await showTab(panel, 'Search');
      await panel.getByRole('textbox', { name: 'Phrase to trace' }).fill('Blue  Heron');
      await panel.getByRole('button', { name: 'Last seen in call 6' }).click();
      await selectedRow(panel, 'Rows of the request', 'blue heron').waitFor();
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
});
