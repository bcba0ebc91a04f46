import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import { BrowserRig, browserEnv, SPOTS, servePages } from '../support/browser-rig.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { tempDir } from '../support/home.ts';
import { median, report } from './report.ts';

const ROUNDS = 40;
const CLICKS = 20;

async function timed<Result>(times: number[], work: () => Promise<Result>): Promise<Result> {
  const startedAt = performance.now();
  const result = await work();
  times.push(performance.now() - startedAt);
  return result;
}

/** Runs in the panel: from the press of the button until a different frame has been decoded. */
function timeNextClick(screen: HTMLElement): void {
  const image = screen.querySelector('img') as HTMLImageElement;
  const before = image.src;
  delete screen.dataset.ms;
  const onPress = ({ timeStamp }: Event) =>
    image.addEventListener('load', function onLoad() {
      if (image.src === before) return;
      image.removeEventListener('load', onLoad);
      screen.dataset.ms = String(performance.now() - timeStamp);
    });
  screen.addEventListener('pointerdown', onPress, { once: true });
}

async function clickToFrame(url: string): Promise<void> {
  const editor = await startEditor({ env: { ...browserEnv(), AGENT_XRAY_HOME: tempDir('home') }, stock: true });
  try {
    await (await ChatView.open(editor)).newSession();
    await editor.runCommand('Open Browser Panel');
    const panel = await editor.webview('browser');
    await panel.locator('[data-mode="none"]').waitFor();
    await panel.getByRole('textbox', { name: 'Address' }).fill(url);
    await editor.page.keyboard.press('Enter');
    await panel.getByRole('heading', { name: 'Sign up' }).waitFor();
    const screen = panel.locator('.screen');
    const scale = ((await screen.boundingBox())?.width ?? 0) / 1280;
    const latencies: number[] = [];
    for (let round = 0; round < CLICKS; round++) {
      // A frame of the last click must not be taken for this one's.
      await pause(600);
      await screen.evaluate(timeNextClick);
      await screen.click({ position: { x: SPOTS.count.x * scale, y: SPOTS.count.y * scale } });
      latencies.push(Number(await panel.locator('.screen[data-ms]').getAttribute('data-ms')));
    }
    report('Click to a changed frame in the editor, median', median(latencies), { unit: ' ms', atMost: 250 });
    await panel.getByRole('button', { name: 'Close the browser' }).click();
    await panel.locator('.viewport:not([data-mode="live"])').waitFor();
    await panel.getByRole('img', { name: 'Loading' }).waitFor({ state: 'hidden' });
  } finally {
    await editor.dispose();
  }
}

const pages = await servePages();
const rig = new BrowserRig();
try {
  await rig.ok('browser_open', { url: pages.origin });
  const { binary = '', name = '', folder = '' } = rig.place ?? {};
  const variables = [...readFileSync(join(folder, 'browser.sh'), 'utf8').matchAll(/(AGENT_BROWSER_\w+)=(\S+)/g)];
  const env = { ...rig.setup.env, ...Object.fromEntries(variables.map(([, key, value]) => [key, value])) };
  const cases = [
    { words: ['snapshot'], call: () => rig.call('browser_snapshot', {}) },
    { words: ['get', 'text', 'body'], call: () => rig.call('browser_read', { what: 'text' }) },
    { words: ['click', '#count'], call: () => rig.call('browser_act', { action: 'click', target: '#count' }) },
  ];
  const stills: number[] = [];
  for (const { words, call } of cases) {
    const [direct, ours]: number[][] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      await timed(direct, () => promisify(execFile)(binary, ['--session', name, '--json', ...words], { env }));
      const { still, isError, text } = await timed(ours, call);
      if (isError) throw new Error(text);
      await timed(stills, () => still);
    }
    const detail = `${median(ours).toFixed(1)} ms against ${median(direct).toFixed(1)} ms`;
    report(`Tool call against the native binary: ${words.join(' ')}`, median(ours) / median(direct), {
      unit: '×',
      atMost: 1.5,
      detail,
    });
  }
  report('The still that follows, while the model is called', median(stills), { unit: ' ms' });

  await rig.browser.close();
  await clickToFrame(pages.origin);
} finally {
  await Promise.all([rig.browser.dispose(), pages.close()]);
}
