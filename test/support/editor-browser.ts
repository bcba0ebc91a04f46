import { type Browser, chromium } from 'playwright-core';
import { findChromium, findHeadlessShell } from '../../scripts/lib/locations.mjs';
import { scrubbedEnv } from './home.ts';

/** For a page that lives a minute or two: fewer processes, fewer collections and no costly compiler. */
const LEAN = [
  '--in-process-gpu',
  // The last list of features wins, so this one repeats Playwright's.
  '--enable-features=CDPScreenshotNewSurface,NetworkServiceInProcess2',
  '--js-flags=--no-turbofan --min-semi-space-size=32 --initial-old-space-size=400',
];

/** Headless Chromium that can reach nothing but loopback. A `stock` one is as a user has it, for taking times. */
export function launchChromium({ stock = false } = {}): Promise<Browser> {
  const executablePath = (!stock && findHeadlessShell()) || findChromium();
  if (!executablePath) throw new Error('Chromium is not installed: `npm test` sets it up.');
  return chromium.launch({
    executablePath,
    env: scrubbedEnv(),
    args: [
      ...(stock ? [] : LEAN),
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-gpu',
      '--disable-quic',
      '--disable-sync',
      '--no-first-run',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
    ],
  });
}
