/** The X-ray panel in the real editor: opening 100,000 events against 1,000, then scrolling and filtering as more arrive. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '../../src/runtime/store/open-store.ts';
import { rowsOf } from '../support/panel-driver.ts';
import { startEditor } from '../support/editor.ts';
import { tempDir } from '../support/home.ts';
import { longLog } from '../support/wire-log.ts';
import { median, report } from './report.ts';

const ROUNDS = 5;
const SCROLL_FRAMES = 600;

const home = tempDir('home');
const store = openStore(home);
const owner = { id: randomUUID(), pid: process.pid };

function storeSession(title, log) {
  const id = randomUUID();
  store.sessions.create({ id, title, source: 'import', scripted: true, createdAt: Date.now() });
  store.leases.acquire(id, owner);
  for (const bytes of log.blobs.values()) store.blobs.put(id, bytes);
  const [created, ...rest] = log.events.map(({ seq: _seq, ...draft }) => draft);
  store.log.append(id, owner.id, [{ ...created, origin: title }, ...rest]);
  return id;
}

const [short, long] = [longLog(1000), longLog(100_000)];
storeSession('warm-up', short);
let lastId;
// Each round has sessions of its own, which the daemon has not read before.
for (let round = 0; round < ROUNDS; round++) {
  storeSession(`short-${round}`, short);
  lastId = storeSession(`long-${round}`, long);
}

/** Playwright's own waits back off to half a second, which is more than is measured here. */
async function shown(locator) {
  const until = performance.now() + 60_000;
  while ((await locator.count()) === 0 && performance.now() < until) await sleep(10);
  await locator.waitFor({ timeout: 1000 });
}

const editor = await startEditor({ home, stock: true });
try {
  await editor.runCommand('Open X-ray Panel');
  const panel = await editor.webview('xray');

  /** Until its first rows show, and until its totals do, which need all of the log. */
  async function open(title) {
    await editor.runCommand('Open Session…');
    await editor.quickInput.getByText(title).waitFor();
    const started = performance.now();
    await editor.pick(title);
    await shown(rowsOf(panel, 'Events').filter({ hasText: title }));
    const paintMs = performance.now() - started;
    await shown(panel.locator('.header-figures'));
    const wholeMs = performance.now() - started;
    await panel.getByRole('slider').waitFor();
    return { paintMs, wholeMs };
  }

  const [shortOpens, longOpens] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    // Leaving a long session takes time of its own, so both start from the same short one.
    await open('warm-up');
    shortOpens.push(await open(`short-${round}`));
    await open('warm-up');
    longOpens.push(await open(`long-${round}`));
  }
  for (const [what, figure, atMost] of [
    ['First paint', 'paintMs', 2],
    ['Totals shown', 'wholeMs'],
  ]) {
    const [shortMs, longMs] = [shortOpens, longOpens].map((opens) => median(opens.map((each) => each[figure])));
    const detail = `${Math.round(longMs)} ms against ${Math.round(shortMs)} ms`;
    report(`${what}, 100,000 events against 1,000`, longMs / shortMs, { unit: '×', atMost, detail });
  }

  const streaming = setInterval(() => {
    store.log.append(lastId, owner.id, [{ kind: 'notice', at: long.at, level: 'info', message: 'A late sounding.' }]);
  }, 20);
  const scrolling = panel.evaluate(async (body, count) => {
    const durations = [];
    for (let last = await new Promise(requestAnimationFrame); durations.length < count; ) {
      body.querySelector('.events')?.scrollBy(0, 90);
      const now = await new Promise(requestAnimationFrame);
      durations.push(now - last);
      last = now;
    }
    return durations;
  }, SCROLL_FRAMES);
  await panel.getByRole('textbox', { name: 'Filter events' }).pressSequentially('sounding 1', { delay: 500 });
  const durations = await scrolling.finally(() => clearInterval(streaming));
  report(
    'Frames under 50 ms, scrolling and filtering as it grows',
    (100 * durations.filter((ms) => ms < 50).length) / durations.length,
    {
      unit: '%',
      atLeast: 95,
      detail: `median ${median(durations).toFixed(1)} ms`,
    },
  );
} finally {
  await editor.dispose();
  store.dispose();
}
