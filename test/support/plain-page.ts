/** A built webview on a plain page, over a real client. It has no editor, and so none of the editor's colours. */
import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { root } from '../../scripts/lib/project.mjs';
import type { Client } from '../../src/core/protocol/client.ts';
import { portEnds } from '../../src/core/protocol/port-connection.ts';
import { answer, serveClient, tell } from '../../src/core/protocol/rpc.ts';
import type { Focus } from '../../src/core/protocol/view.ts';
import { launchChromium } from './editor-browser.ts';
import { witnesses } from './editor-failures.ts';
import type { Size } from './editor-window.ts';
import { PATIENCE_MS } from './eventually.ts';

const htmlOf = (view: string) => `<!DOCTYPE html>
<html lang="en" style="--vscode-font-family: sans-serif">
<meta charset="utf-8">
<link rel="stylesheet" href="${view}.css">
<body class="vscode-reduce-motion" data-view="${view}">
<div id="root"></div>
<script>
  let state;
  const acquireVsCodeApi = () => ({ postMessage: toHost, getState: () => state, setState: (next) => (state = next) });
</script>
<script src="${view}.js"></script>`;

async function connectTo(page: Page) {
  const received = new EventEmitter();
  await page.exposeFunction('toHost', (message) => void received.emit('message', message));
  return createMessageConnection(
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
}

/** Answers the page as `src/hosts/vscode/webview-page.ts` does, but runs no commands. */
export async function startPlainPage(view: string, client: Client, size: Size = { width: 1400, height: 800 }) {
  const browser = await launchChromium();
  const page = await browser.newPage({ viewport: size, locale: 'en-US' });
  page.setDefaultTimeout(PATIENCE_MS);
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  const witness = { isOpen: true, collect: async () => ({ pictures: [await page.screenshot()], errors }) };
  witnesses.add(witness);

  const focused: Focus = { sessionId: null, selection: null, tab: 'context' };
  const connection = await connectTo(page);
  answer(connection, 'view.ready', () => focused);
  connection.onNotification('view.focus', (change: Partial<Focus>) => {
    Object.assign(focused, change);
    if (change.selection) tell(connection, 'view.focus', { selectedAt: Date.now() });
  });
  answer(connection, 'view.preferences', () => ({ theme: 'editor', tutorUsesModel: false }));
  answer(connection, 'view.command', () => null);
  const serving = serveClient(connection, client);
  connection.listen();

  await page.route('http://localhost/**', (route) => {
    const { pathname } = new URL(route.request().url());
    if (pathname === '/') return route.fulfill({ contentType: 'text/html', body: htmlOf(view) });
    return route.fulfill({ path: join(root, 'dist', 'webview', pathname) });
  });
  await page.goto('http://localhost/');

  return {
    page,
    /** The focus, as the page and `tell` have left it. */
    focused,
    /** Tells the page something, as the editor does: `view.focus` or `view.preferences`. */
    tell(method: string, params: object): void {
      if (method === 'view.focus') Object.assign(focused, params);
      tell(connection, method, params);
    },
    async dispose(): Promise<void> {
      witnesses.delete(witness);
      await browser.close();
      for (const part of [serving, connection]) part.dispose();
    },
  };
}
