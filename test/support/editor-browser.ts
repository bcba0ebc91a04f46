import { type Browser, chromium } from 'playwright-core';
import { findChromium } from '../../scripts/lib/locations.mjs';
import { scrubbedEnv } from './home.ts';

/** Headless Chromium that can reach nothing but loopback. */
export function launchChromium(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('Chromium is not installed: `npm test` sets it up.');
  return chromium.launch({
    executablePath,
    env: scrubbedEnv(),
    args: [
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
