/** The built X-ray panel on a plain page, over a real daemon. It has no editor, and so none of the editor's colours. */
import { EventEmitter } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { root } from '../../scripts/lib/project.mjs';
import type { Client } from '../../src/core/protocol/client.ts';
import { portEnds } from '../../src/core/protocol/port-connection.ts';
import { answer, serveClient, tell } from '../../src/core/protocol/rpc.ts';
import { closeDaemons, joinHome } from './daemon-rig.ts';
import { launchChromium } from './editor-browser.ts';
import { witnesses } from './editor-failures.ts';
import type { Size } from './editor-window.ts';
import { PATIENCE_MS } from './eventually.ts';
import { tempDir } from './home.ts';

const HTML = `<!DOCTYPE html>
<html lang="en" style="--vscode-font-family: sans-serif">
<meta charset="utf-8">
<link rel="stylesheet" href="xray.css">
<body data-view="xray">
<div id="root"></div>
<script>
  let state;
  const acquireVsCodeApi = () => ({ postMessage: toHost, getState: () => state, setState: (next) => (state = next) });
</script>
<script src="xray.js"></script>`;

/** Answers the page as `src/hosts/vscode/webview-page.ts` does, but runs no commands. */
async function serve(page: Page, client: Client) {
  const received = new EventEmitter();
  await page.exposeFunction('toHost', (message) => void received.emit('message', message));
  const connection = createMessageConnection(
    ...portEnds({
      // The page may have closed by the time that an answer is ready.
      post: (message) =>
        void page.evaluate((json) => postMessage(JSON.parse(json)), JSON.stringify(message)).catch(() => {}),
      onMessage(listener) {
        received.on('message', listener);
        return { dispose: () => received.off('message', listener) };
      },
    }),
  );
  answer(connection, 'view.ready', () => ({ sessionId: null, selection: null, tab: 'context' }));
  answer(connection, 'view.preferences', () => ({ theme: 'editor', tutorUsesModel: false }));
  const serving = serveClient(connection, client);
  connection.listen();
  page.once('close', () => [serving, connection].forEach((part) => part.dispose()));
  return connection;
}

export async function startPanelPage(size: Size = { width: 1400, height: 800 }) {
  const { client } = await joinHome(tempDir('home'), 'test');
  const browser = await launchChromium();
  const page = await browser.newPage({ viewport: size, locale: 'en-US' });
  page.setDefaultTimeout(PATIENCE_MS);
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  const witness = { isOpen: true, collect: async () => ({ pictures: [await page.screenshot()], errors }) };
  witnesses.add(witness);

  const connection = await serve(page, client);
  await page.route('http://localhost/**', (route) => {
    const { pathname } = new URL(route.request().url());
    if (pathname === '/') return route.fulfill({ contentType: 'text/html', body: HTML });
    return route.fulfill({ path: join(root, 'dist', 'webview', pathname) });
  });
  await page.goto('http://localhost/');
  const panel = page.locator('body');
  await panel.getByRole('button', { name: 'Open a recording' }).waitFor();

  return {
    page,
    /** Imports a file of this name and content, and gives the panel once it shows that. */
    async open(name: string, content: string | Uint8Array): Promise<Locator> {
      const path = join(tempDir('files'), name);
      writeFileSync(path, content);
      const { sessionId } = await client.act('session.import', { path });
      tell(connection, 'view.focus', { sessionId, selection: null });
      await panel.locator(`.header .badge[title$="${name}"]`).waitFor();
      return panel;
    },
    async dispose(): Promise<void> {
      witnesses.delete(witness);
      await browser.close();
      await closeDaemons();
    },
  };
}
