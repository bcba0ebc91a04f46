import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { decodeRecording } from '../../src/core/log/recording.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { encodeRecording } from '../../src/export/recording.ts';
import { agentChecks } from '../../src/runtime/agent-checks.ts';
import { PRICES_KEY } from '../../src/runtime/kernel/stored-prices.ts';
import { openStore } from '../../src/runtime/store/open-store.ts';
import { KERNEL_SCOPE } from '../../src/runtime/store/store.ts';
import { ClaudeLog } from '../support/agent-logs.ts';
import { runCli } from '../support/cli.ts';
import { launchChromium } from '../support/editor-browser.ts';
import { tempDir } from '../support/home.ts';
import { assertOnlyText, hostileRecording, MARKUP } from '../support/hostile-session.ts';
import { eachView, eventRow, rowsOf, showTab } from '../support/panel-driver.ts';
import {
  DEMO,
  drop,
  exportPage,
  openPage,
  queryPage,
  saved,
  unpacked,
  VIEWER,
  violations,
} from '../support/shared-page.ts';
import { wastefulRun } from '../support/wasteful-run.ts';
import { ask, chatAnswer, chatRequest, frame, user, WireLog } from '../support/wire-log.ts';

const recordingOf = (log: WireLog, title = 'A run') =>
  saved('run.xray', encodeRecording({ title, events: log.events, readBlob: log.readBlob }));
const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

describe('a shared page, from disk with the network off', () => {
  let browser, shown, demoPage, wastefulPage;
  const open = async (path: string, options?: object) => (shown = await openPage(browser, path, options));

  before(async () => {
    browser = await launchChromium();
    [demoPage, wastefulPage] = await Promise.all([exportPage(DEMO), exportPage(saved('trip.har', wastefulRun()))]);
  });
  afterEach(() => shown?.close());
  after(() => browser?.close());

  const RUNS = [
    ['the demo', () => demoPage, 'dark', 1440, 15],
    ['the demo', () => demoPage, 'light', 400, 16],
    ['captured traffic', () => wastefulPage, 'light', 1440, 9],
    ['captured traffic', () => wastefulPage, 'dark', 400, 10],
  ] as const;
  for (const [what, pathOf, colorScheme, width, leastViews] of RUNS) {
    it(`shows every tab and view of ${what} with no axe violation, ${colorScheme} at ${width} px`, async () => {
      const { page, panel } = await open(pathOf(), { colorScheme, viewport: { width, height: 900 } });
      const [views, found] = [[], []];
      for await (const view of eachView(panel)) {
        views.push(view);
        assert.deepEqual(await panel.locator('.state-failed').allTextContents(), [], view);
        found.push(...(await violations(page)).map((each) => `${view}: ${each}`));
      }
      if (views.includes('Events')) await showTab(panel, 'Events');
      await eventRow(panel, 'call 1').click();
      await page.keyboard.press('Enter');
      await panel.locator('.state-busy').first().waitFor({ state: 'detached' });
      found.push(...(await violations(page)));
      assert.ok(views.length >= leastViews, views.join());
      assert.ok(found.length === 0, found.join('\n'));
    });
  }

  it('answers as the editor does', async () => {
    const { page, panel } = await open(demoPage);
    await panel.locator('.header-figures').waitFor();
    const log = decodeRecording(readFileSync(DEMO));
    log.events[0] = { ...log.events[0], source: 'import' };
    const index = SessionIndex.of(log, {}, agentChecks);
    for (const name of ['ledger.totals', 'context.call', 'findings.list', 'skills.view', 'files.list'] as const) {
      assert.deepEqual(await queryPage(page, name, { sessionId: 'file-1' }), asJson(ask(index, name)), name);
    }
  });

  it('counts the tokens of any script as the editor does, for every kind of model', async () => {
    const text = '\ufeffusing Ünïcödé 日本語のテキスト العربية 🧑‍🚀 \u0001E <|endoftext|> naïveſ\n\n\t  x'.repeat(20);
    const log = new WireLog('import');
    for (const model of ['gpt-4.1', 'claude-sonnet-4-5', 'gemini-2.5-pro']) {
      log.exchange({ request: chatRequest([user(model + text)], model), response: chatAnswer({ model, input: 900 }) });
    }
    const { page, panel } = await open(await exportPage(recordingOf(log)));
    await panel.locator('.header-figures').waitFor();
    const index = log.index();
    for (const { seq } of index.calls) {
      const answer = await queryPage(page, 'context.call', { sessionId: 'file-1', seq });
      assert.deepEqual(answer, asJson(ask(index, 'context.call', { seq })));
    }
  });

  it("goes by its author's prices, also when it is dropped on the viewer, which keeps them to that session", async () => {
    const home = tempDir('home');
    const store = openStore(home);
    store.values.set(KERNEL_SCOPE, PRICES_KEY, { m: { input: 70_000, output: 0 } });
    store.dispose();
    const recording = recordingOf(new WireLog().exchange({ response: chatAnswer({ input: 100 }) }));
    const path = await exportPage(recording, [], { home });
    await (await open(path)).panel.locator('.header-figures').getByText('$7.00').waitFor();
    await shown.close();

    const { page, panel } = await open(VIEWER);
    await drop(page, path);
    await panel.locator('.header-figures').getByText('$7.00').waitFor();
    await drop(page, recording);
    await panel.locator('.header-figures').getByText('unknown').waitFor();
  });

  it('shows what the user typed', async () => {
    const log = new ClaudeLog().prompt('Count the stock in the back room.').answer('Ten.');
    const { panel } = await open(await exportPage(saved('log.jsonl', log.text)));
    await eventRow(panel, 'Count the stock in the back room.').waitFor();
  });

  it('opens a text in a dialog, which Escape closes, and gives the focus back', async () => {
    const { page, panel } = await open(wastefulPage);
    await showTab(panel, 'Context');
    await panel.getByRole('button', { name: 'Raw request' }).press('Enter');
    const dialog = page.getByRole('dialog', { name: /^Call \d+: request$/ });
    await dialog.getByText('What was the code?').waitFor();
    assert.deepEqual(await violations(page), []);
    await page.keyboard.press('Escape');
    await dialog.waitFor({ state: 'detached' });
    assert.equal(await page.locator(':focus').textContent(), 'Raw request');
  });

  it('shows a diff, and marks the part of a line that changed', async () => {
    const { page, panel } = await open(wastefulPage);
    await showTab(panel, 'Context');
    await showTab(panel, 'What changed');
    await panel.getByRole('button', { name: /diff/i }).click();
    const dialog = page.getByRole('dialog');
    await dialog.locator('[data-tone=good]').getByText('What was the code?').waitFor();
    assert.deepEqual((await dialog.locator('mark').allTextContents()).slice(0, 2), ['4', '5']);
    assert.deepEqual(await violations(page), []);
  });

  it("downloads the ledger's CSV, and offers nothing that needs the editor", async () => {
    const { page, panel } = await open(wastefulPage);
    await showTab(panel, 'Ledger');
    const downloading = page.waitForEvent('download');
    await panel.getByRole('button', { name: /CSV/ }).click();
    const { stdout } = await runCli(['export', wastefulPage, '--format', 'csv']);
    assert.equal(readFileSync(await (await downloading).path(), 'utf8'), stdout);
    await showTab(panel, 'Context');
    await panel.getByRole('button', { name: 'Raw request' }).waitFor();
    assert.equal(await panel.getByRole('button', { name: /Share|book|Try again/ }).count(), 0);
  });

  it("draws a session's PDF", async () => {
    const { panel } = await open(demoPage);
    await showTab(panel, 'Files');
    await panel
      .getByRole('tabpanel')
      .getByText(/\.pdf$/)
      .first()
      .click();
    await panel.locator('.pdf-sheet canvas').waitFor();
  });

  it('keeps hostile text as text, in the title, in every view and in each event', async () => {
    const title = `<script id="agent-xray-recording">AAAA</title></noscript></script><!--<script> ${MARKUP} onerror="document.body.dataset.owned=1">`;
    const log = decodeRecording(await hostileRecording());
    log.append({ kind: 'notice', at: log.events.at(-1).at, level: 'info', message: title });
    const { page, panel } = await open(await exportPage(recordingOf(log, title)), {
      viewport: { width: 1440, height: 1300 },
    });
    assert.equal(await page.title(), `${title} · Agent X-ray`);
    await page.getByRole('heading', { level: 1, name: title }).waitFor();
    await eventRow(panel, '</script><!--').waitFor();
    for await (const _ of eachView(panel)) await assertOnlyText(panel);
    await rowsOf(panel, 'Events').first().click();
    for (let row = 0; row < 25; row++) {
      await page.keyboard.press('ArrowDown');
      await page.keyboard.press('Enter');
      await assertOnlyText(panel);
    }

    // As Save Page As does it: with all that is on screen.
    const resaved = saved('saved.html', `\ufeff${(await page.content()).replaceAll('\n', '\r\n')}`);
    assert.deepEqual(
      await runCli(['inspect', resaved, '--json']),
      await runCli(['inspect', recordingOf(log, title), '--json']),
    );
    await shown.close();
    await open(resaved);
    await shown.page.waitForFunction(() => document.adoptedStyleSheets.length > 0);
    await showTab(shown.panel, 'Ledger');
    assert.equal(await shown.panel.getByRole('main').count(), 1);
    // Until the loader clears what was on screen, the policy refuses its styles.
    assert.deepEqual(
      shown.errors.splice(0).filter((error) => !error.includes('inline style')),
      [],
    );
  });

  it('holds no planted secret once unpacked, says what was struck, and keeps the totals', async () => {
    const secret = 'blue heron';
    const log = new WireLog().exchange({
      request: chatRequest([user(`The door code is ${secret}.`)], 'gpt-4.1'),
      response: [
        frame({ model: 'gpt-4.1', choices: [{ index: 0, delta: { content: 'So it is blue he' } }] }),
        frame({ choices: [{ index: 0, delta: { content: 'ron.' }, finish_reason: 'stop' }] }),
        frame({ choices: [], usage: { prompt_tokens: 1000, completion_tokens: 10 } }),
      ],
    });
    const recording = recordingOf(log, `About ${secret}`);
    const figures = new Set<string>();
    for (const flags of [[], ['--redact', secret], ['--no-content']]) {
      const path = await exportPage(recording, flags);
      const html = readFileSync(path, 'utf8');
      const isStruck = flags.length > 0;
      assert.equal(/blue he|"ron\./.test([html, ...Object.values(unpacked(html))].join()), !isStruck);
      const { page, panel } = await open(path);
      figures.add(await panel.locator('.header-figures').textContent());
      if (isStruck) await panel.locator('.struck-note').waitFor();
      for await (const view of eachView(panel)) {
        if (isStruck) assert.ok(!(await panel.innerText()).includes(secret), view);
      }
      assert.deepEqual(await violations(page), []);
      await shown.close();
    }
    assert.equal(figures.size, 1, [...figures].join());
  });

  it('says what it is without JavaScript', async () => {
    const { page } = await open(wastefulPage, { javaScriptEnabled: false });
    assert.match(
      await page.locator('body').innerText(),
      /^trip\.har · Agent X-ray\s+This page was made by Agent X-ray/,
    );
  });

  for (const part of ['panel', 'recording', 'tokens']) {
    it(`says so when the file was cut short in its ${part}`, async () => {
      const html = readFileSync(wastefulPage, 'utf8');
      const { page } = await open(saved('cut.html', html.slice(0, html.indexOf(`id="agent-xray-${part}"`) + 500)));
      await page.getByRole('alert').getByText('is missing or damaged').waitFor();
    });
  }
});
