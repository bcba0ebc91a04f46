import { build } from 'esbuild';
import type { Browser, Page } from 'playwright-core';

/** A blank page that has run the module, bundled for a browser with no polyfills. Its exports are `bundled`. */
export async function pageWith(browser: Browser, entry: string): Promise<Page> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: 'browser',
    target: 'chrome130',
    format: 'iife',
    globalName: 'bundled',
    loader: { '.ttf': 'empty', '.woff': 'empty', '.woff2': 'empty' },
    outdir: 'unwritten',
    write: false,
    logLevel: 'silent',
  });
  const page = await browser.newPage();
  for (const { path, text: content } of outputFiles) {
    await (path.endsWith('.css') ? page.addStyleTag({ content }) : page.addScriptTag({ content }));
  }
  return page;
}
