/** The HTML page, opened from disk in a Chromium that is offline. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { installDir } from '../../src/runtime/paths.ts';
import { type CliOptions, runCli } from './cli.ts';
import { witnesses } from './editor-failures.ts';
import { PATIENCE_MS } from './eventually.ts';
import { tempDir } from './home.ts';

export const VIEWER = join(installDir(), 'dist', 'viewer', 'index.html');
export const DEMO = join(installDir(), 'fixtures', 'demo', 'review.xray');

export function saved(name: string, content: string | Uint8Array): string {
  const path = join(tempDir('file'), name);
  writeFileSync(path, content);
  return path;
}

/** Gives the page's path. */
export async function exportPage(file: string, flags: string[] = [], options?: CliOptions): Promise<string> {
  const out = join(tempDir('page'), 'run.html');
  const { code, stderr } = await runCli(['export', file, '--format', 'html', '--out', out, ...flags], options);
  assert.equal(code, 0, stderr);
  return out;
}

/** Each packed part by its name, as text. It knows only what docs/reference/page.md says. */
export function unpacked(html: string): Record<string, string> {
  const parts = html.matchAll(/<script type="application\/gzip" id="agent-xray-(\w+)">([^<]*)</g);
  return Object.fromEntries(
    [...parts].map(([, name, text]) => [name, gunzipSync(Buffer.from(text, 'base64')).toString()]),
  );
}

/** `close` fails if the page asked for anything but its own file, broke its own policy, or threw. */
export async function openPage(browser: Browser, path: string, options: BrowserContextOptions = {}) {
  const viewport = { width: 1440, height: 900 };
  const context = await browser.newContext({
    offline: true,
    viewport,
    locale: 'en-US',
    reducedMotion: 'reduce',
    ...options,
  });
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const address = pathToFileURL(path).href;
  const errors: string[] = [];
  context.on('request', (request) => {
    if (request.url() !== address && !/^(blob|data):/.test(request.url())) errors.push(`It asked for ${request.url()}`);
  });
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  const witness = { isOpen: true, collect: async () => ({ pictures: [await page.screenshot()], errors }) };
  witnesses.add(witness);
  await page.goto(address);
  return {
    page,
    panel: page.locator('body'),
    errors,
    async close(): Promise<void> {
      witnesses.delete(witness);
      await context.close();
      assert.deepEqual(errors, []);
    },
  };
}

/** As the browser itself delivers files that are dragged from the desktop. */
export async function drop(page: Page, ...files: string[]): Promise<void> {
  await page.getByRole('button', { name: 'Open a file…' }).waitFor();
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await devtools.send('Input.dispatchDragEvent', { type, x: 200, y: 300, data });
  }
  await devtools.detach();
}

/** Asks the page's worker, as its panels do. */
export function queryPage(page: Page, name: string, params: object): Promise<unknown> {
  return page.evaluate(
    async (request) => {
      const worker = await globalThis.pageWorker;
      const id = `test ${Math.random()}`;
      return new Promise((resolve) => {
        worker.addEventListener('message', ({ data }) => data.id === id && resolve(data.result ?? data.error));
        worker.postMessage({ jsonrpc: '2.0', id, method: 'query', params: request }, []);
      });
    },
    { name, params },
  );
}

/** Of any impact, in the whole page, one line for each element. */
export async function violations(page: Page): Promise<string[]> {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  // With `preload`, axe would fetch style sheets.
  const found = await page.evaluate(() => window.axe.run(document, { resultTypes: ['violations'], preload: false }));
  return found.violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, any }) => `${id}: ${html.slice(0, 160)} ${any[0]?.message ?? ''}`),
  );
}
