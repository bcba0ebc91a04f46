import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import { encodeRecording } from '../../src/export/recording.ts';
import { ClaudeLog, CodexLog } from '../support/agent-logs.ts';
import { launchChromium } from '../support/editor-browser.ts';
import { tempDir } from '../support/home.ts';
import { eventRow, seeInTab, showTab } from '../support/panel-driver.ts';
import { drop, exportPage, openPage, saved, VIEWER, violations } from '../support/shared-page.ts';
import { batch, delegatingTrace } from '../support/spans.ts';
import { wastefulRun } from '../support/wasteful-run.ts';
import { chatAnswer, chatRequest, delegationLog } from '../support/wire-log.ts';

/** Its answer is in brotli, whose decoder the page's policy must allow. */
function cassette(): string {
  const answer = chatAnswer({ message: { role: 'assistant', content: 'High tide is at noon.' } });
  const request = {
    method: 'POST',
    uri: 'https://models.example/v1/chat/completions',
    body: JSON.stringify(chatRequest()),
  };
  const body = { string: brotliCompressSync(JSON.stringify(answer)) };
  const response = { status: { code: 200 }, headers: { 'content-encoding': ['br'] }, body };
  return stringify({ interactions: [{ request, response }] }, { schema: 'yaml-1.1' });
}

const stockLog = () => new ClaudeLog().prompt('Count the stock.').answer('Ten.').text;

/** A file of each kind, and some text that Events must then show. */
const FILES: Record<string, [() => string | Promise<string>, string | RegExp]> = {
  'a HAR file': [() => saved('trip.har', wastefulRun()), 'Take the early train.'],
  'a gzipped HAR file': [() => saved('trip.har.gz', gzipSync(wastefulRun())), 'Take the early train.'],
  'a cassette': [() => saved('tides.yaml', cassette()), 'High tide is at noon.'],
  "Claude Code's log": [() => saved('log.jsonl', stockLog()), 'Count the stock.'],
  "Codex's log": [() => saved('log.jsonl', new CodexLog().prompt('Mend it.').answer('Mended.').text), 'Mended.'],
  'a trace': [() => saved('trace.json', JSON.stringify(batch(delegatingTrace()))), 'call 2'],
  'a recording': [() => saved('run.xray', encodeRecording(delegationLog())), 'call 3'],
  'a shared page': [() => exportPage(saved('log.jsonl', stockLog())), 'Count the stock.'],
};

describe('the viewer, from disk with the network off', () => {
  let browser, shown, page, panel;

  before(async () => (browser = await launchChromium()));
  beforeEach(async () => ({ page, panel } = shown = await openPage(browser, VIEWER)));
  afterEach(() => shown?.close());
  after(() => browser?.close());

  for (const [kind, [make, text]] of Object.entries(FILES)) {
    it(`shows ${kind} that is dropped on it`, async () => {
      await drop(page, await make());
      await eventRow(panel, text).waitFor();
      await panel.locator('.header-figures').waitFor();
    });
  }

  it('follows the system between light and dark until its switch is used, with no axe violation', async () => {
    const see = async (background: string) => {
      await page.waitForFunction((wanted) => getComputedStyle(document.body).backgroundColor === wanted, background);
      assert.deepEqual(await violations(page), []);
    };
    const [light, dark] = ['rgb(255, 255, 255)', 'rgb(24, 27, 32)'];
    await see(light);
    await page.emulateMedia({ colorScheme: 'dark' });
    await see(dark);
    await page.getByRole('button', { name: 'Use the light theme' }).press('Enter');
    await see(light);
  });

  it("paints the toolkit's controls in its own palette, also after a late start and a switch", async () => {
    // As on a slow machine, the panels are unpacked only after the page has loaded.
    await page.addInitScript(() => {
      const loaded = new Promise((resolve) => addEventListener('load', () => setTimeout(resolve)));
      globalThis.Response = class extends Response {
        arrayBuffer = () => loaded.then(() => super.arrayBuffer());
      };
    });
    await page.reload();
    await drop(page, saved('trip.har', wastefulRun()));
    const fields = { light: 'rgb(246, 248, 250)', dark: 'rgb(34, 38, 45)' };
    for (const colorScheme of ['light', 'dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      for (const [tab, control] of [
        ['What if', 'vscode-checkbox .control'],
        ['Search', '.search-toolbar vscode-text-field .root'],
        ['Compare', '.compare-sides vscode-dropdown'],
      ]) {
        await showTab(panel, tab);
        const painted = [await panel.locator(control).first().elementHandle(), fields[colorScheme]];
        await page.waitForFunction(
          ([element, wanted]) => getComputedStyle(element).backgroundColor === wanted,
          painted,
        );
      }
    }
  });

  it("says that a lone log lacks its subagent's calls, and that the total is a lower bound", async () => {
    const log = new ClaudeLog().prompt('Go.').tool('Agent', {}, 'Found.', { toolUseResult: { agentId: 'a1' } });
    await drop(page, saved('log.jsonl', log.answer('Done.').text));
    await page.getByRole('alert').getByText('The calls of 1 subagent are in a file of its own').waitFor();
    await panel.locator('.header-figures').getByText('≥').waitFor();
  });

  it('says once that a copy has no content, does not search it, and asks for a file to compare', async () => {
    await drop(page, await exportPage(saved('log.jsonl', stockLog()), ['--no-content']));
    await page.getByRole('note').getByText('Shared with no content').waitFor();
    assert.equal(await page.locator('.page-message [role=alert]').count(), 0);
    await showTab(panel, 'Search');
    await panel.getByRole('textbox', { name: 'Phrase to trace' }).last().fill('stock');
    await seeInTab(panel, 'Not known');
    await showTab(panel, 'Compare');
    await seeInTab(panel, 'Drop a second file on this page');
  });

  it('takes a file that is chosen by keyboard', async () => {
    const choosing = page.waitForEvent('filechooser');
    await page.getByRole('button', { name: 'Choose a file…' }).last().press('Enter');
    await (await choosing).setFiles(saved('log.jsonl', stockLog()));
    await eventRow(panel, 'Count the stock.').waitFor();
  });

  it("opens the demo's run, and says that it is scripted", async () => {
    await page.getByText('Open the demo’s run (scripted)').click();
    await panel.locator('.header').getByText('Scripted').waitFor();
  });

  it('names the cause when a file cannot be read, and keeps the session that was shown', async () => {
    const cases = [
      [saved('notes.txt', 'Buy milk.'), /Cannot read notes\.txt\. It is not a recording, a HAR file/],
      [saved('empty.har', ''), 'Cannot read empty.har. It is empty.'],
      [tempDir('folder'), 'If it is a folder, choose the files in it.'],
      [VIEWER, 'it holds no session'],
    ];
    for (const [file, cause] of cases) {
      await drop(page, file);
      await page.getByRole('alert').getByText(cause).waitFor();
    }
    assert.deepEqual(await violations(page), []);
    await drop(page, saved('log.jsonl', stockLog()), cases[0][0]);
    await page.getByRole('alert').getByText(cases[0][1]).waitFor();
    await eventRow(panel, 'Count the stock.').waitFor();
  });

  it('makes a second session of a second file, to switch to and to compare', async () => {
    await drop(page, saved('trip.har', wastefulRun()));
    await eventRow(panel, 'Take the early train.').waitFor();
    await drop(page, saved('log.jsonl', stockLog()));
    await eventRow(panel, 'Count the stock.').waitFor();
    await showTab(panel, 'Compare');
    await seeInTab(panel, 'is the baseline');
    await panel.locator('.state-busy').first().waitFor({ state: 'detached' });
    assert.deepEqual(await violations(page), []);
    await page.getByRole('combobox', { name: 'Session', exact: true }).selectOption({ label: '1. trip.har' });
    await eventRow(panel, 'Take the early train.').waitFor();
  });

  it('works from a static host under a sub-path, and its policy refuses a request even to that host', async () => {
    const asked: string[] = [];
    const server = createServer((request, response) => {
      asked.push(request.url);
      response.writeHead(200, { 'content-type': 'text/html' }).end(readFileSync(VIEWER));
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const hosted = await browser.newPage();
    try {
      await hosted.goto(`http://127.0.0.1:${server.address().port}/tools/x-ray/`);
      await drop(hosted, saved('log.jsonl', stockLog()));
      await eventRow(hosted.locator('body'), 'Count the stock.').waitFor();
      for (const place of [hosted, hosted.workers()[0]]) {
        await assert.rejects(
          place.evaluate(() => fetch(`${location.origin}/more`)),
          /Failed to fetch/,
        );
      }
      assert.deepEqual(asked, ['/tools/x-ray/']);
    } finally {
      await hosted.close();
      server.close();
    }
  });
});
