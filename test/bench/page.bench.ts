/**
 * A session of 500 calls, from nothing on screen to its first paint: as a page from disk, and in the real editor.
 * Both are timed by the browser's own clock, in turns.
 */
import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { importSession } from '../../src/runtime/daemon/transfers.ts';
import { openStore } from '../../src/runtime/store/open-store.ts';
import { runCli } from '../support/cli.ts';
import { launchChromium } from '../support/editor-browser.ts';
import { startEditor } from '../support/editor.ts';
import { tempDir } from '../support/home.ts';
import { closeTab } from '../support/panel-driver.ts';
import { writeGrowingHar } from './growing-har.ts';
import { median, report } from './report.ts';

const CALLS = 500;
const ROUNDS = 5;
/** The rows of Events, then the totals, which need all of the log, then the first tab with its answer. */
const STAGES = {
  'First paint': '.events .list-body > .list-row',
  'Totals shown': '.header-figures',
  'First tab shown': '[role=tabpanel]:has(> *):not(:has(.state-busy))',
};

const home = tempDir('home');
const [har, file] = ['long.har', 'long.html'].map((name) => join(tempDir('files'), name));
writeGrowingHar(har, Infinity, { mostCalls: CALLS });
const store = openStore(home);
// Each round has a session of its own, which the daemon has not read before.
for (let round = 0; round <= ROUNDS; round++) {
  const sessionId = randomUUID();
  await importSession(store, { sessionId, path: har });
  store.sessions.rename(sessionId, `long-${round}`, true);
}
store.dispose();
await runCli(['export', har, '--format', 'html', '--out', file]);

/** Runs in every frame before its own scripts, and notes when the first frame with each stage in it is drawn. */
function watchStages(stages) {
  const times = (window.stageTimes = {});
  // A webview writes its document anew, which ends a chain of animation frames but no timer.
  const timer = setInterval(() => {
    for (const [name, selector] of Object.entries(stages)) {
      if (document.querySelector(selector)) requestAnimationFrame(() => (times[name] ??= Date.now()));
    }
    if (Object.keys(times).length === Object.keys(stages).length) clearInterval(timer);
  }, 10);
}

async function timesIn(page, startedAt) {
  for (const until = Date.now() + 60_000; Date.now() < until; await sleep(250)) {
    for (const frame of page.frames()) {
      const times = await frame.evaluate(() => window.stageTimes ?? {}).catch(() => ({}));
      const stages = Object.keys(STAGES).map((name) => times[name] - startedAt);
      if (stages.every((ms) => ms > 0)) return stages;
    }
  }
  throw new Error('The session was never shown.');
}

const editor = await startEditor({ home, stock: true });
const browser = await launchChromium({ stock: true });
try {
  await editor.page.addInitScript(watchStages, STAGES);
  await editor.page.getByRole('tab', { name: 'Agent X-ray' }).click();
  // The chat would read the session too, and slow the panel.
  await editor.page.getByRole('button', { name: 'Chat Section' }).last().click();

  /** The editor and its daemon are running, and the panel is closed. */
  async function openInEditor(title) {
    const row = editor.page.getByRole('treeitem', { name: title });
    await row.hover();
    await row.getByRole('button', { name: 'Show in X-ray Panel' }).hover();
    await sleep(500);
    await editor.page.mouse.down();
    const startedAt = Date.now();
    await editor.page.mouse.up();
    const times = await timesIn(editor.page, startedAt);
    await closeTab(editor);
    return times;
  }

  /** The browser is running, with a blank tab and no cache. */
  async function openPage() {
    const context = await browser.newContext({ viewport: editor.page.viewportSize(), offline: true });
    const page = await context.newPage();
    await page.addInitScript(watchStages, STAGES);
    await sleep(500);
    const startedAt = Date.now();
    await page.goto(pathToFileURL(file).href, { waitUntil: 'commit' });
    return timesIn(page, startedAt).finally(() => context.close());
  }

  await openInEditor(`long-${ROUNDS}`);
  const [inEditor, inPage] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    inEditor.push(await openInEditor(`long-${round}`));
    inPage.push(await openPage());
  }
  for (const [at, what] of Object.keys(STAGES).entries()) {
    const [pageMs, editorMs] = [inPage, inEditor].map((rounds) => median(rounds.map((times) => times[at])));
    report(`${what}, ${CALLS} calls, page against editor`, pageMs / editorMs, {
      unit: '×',
      atMost: at === 0 ? 1.5 : undefined,
      detail: `${pageMs} ms against ${editorMs} ms`,
    });
  }
  report(`The page of ${CALLS} calls`, statSync(file).size / 1e6, {
    unit: ' MB',
    detail: `from a HAR file of ${Math.round(statSync(har).size / 1e6)} MB`,
  });
} finally {
  await Promise.all([editor.dispose(), browser.close()]);
}
