import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { BrowserFrame } from '../../src/protocol/browser.ts';
import { BrowserRig, click, SPOTS, servePages } from '../support/browser-rig.ts';
import { median, report } from './report.ts';

const ROUNDS = 40;
const CLICKS = 20;

async function timed<Result>(times: number[], work: () => Promise<Result>): Promise<Result> {
  const startedAt = performance.now();
  const result = await work();
  times.push(performance.now() - startedAt);
  return result;
}

const pages = await servePages();
const rig = new BrowserRig();
try {
  await rig.ok('browser_open', { url: pages.origin });
  const { binary = '', name = '' } = rig.place ?? {};
  const variables = [...(rig.browser.shellCommand ?? '').matchAll(/(AGENT_BROWSER_\w+)=(\S+)/g)];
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

  let seen: { version?: string; frame?: BrowserFrame } = {};
  async function watch(): Promise<boolean> {
    const { version, frame = seen.frame } = await rig.browser.watch({ version: seen.version, frameId: seen.frame?.id });
    const isSame = version === seen.version;
    seen = { version, frame };
    return !isSame;
  }
  const latencies: number[] = [];
  for (let round = 0; round < CLICKS; round++) {
    while ((await watch()) || !seen.frame);
    const before = seen.frame.jpeg;
    await timed(latencies, async () => {
      await rig.browser.input(click(SPOTS.count));
      while (seen.frame?.jpeg === before) await watch();
    });
  }
  report('Click to a changed frame at the daemon, median', median(latencies), {
    unit: ' ms',
    atMost: 250,
    detail: 'at 8 frames a second',
  });
} finally {
  await Promise.all([rig.browser.dispose(), pages.close()]);
}
