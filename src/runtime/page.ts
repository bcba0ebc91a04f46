/** The HTML page is put together from files that the package holds anyway. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import tokens from 'gpt-tokenizer/bpeRanks/o200k_base';
import { UserError } from '../core/log/user-error.ts';
import type { SessionIndex } from '../core/session/session-index.ts';
import { FileLog } from '../core/views/files/versions.ts';
import { htmlParts, type PageCode, pricesUsedBy } from '../export/html.ts';
import { installDir } from './paths.ts';

/** `recording` is the file of the log that `index` has read. */
export async function sessionPage(index: SessionIndex, title: string, recording: Uint8Array): Promise<string[]> {
  const hasPdf = index.project(FileLog).versions.some(({ content }) => content?.mimeType === 'application/pdf');
  const code = await readCode(installDir(), hasPdf);
  return htmlParts(code, { title, recording, prices: pricesUsedBy(index) });
}

/** @public scripts/lib/viewer.mjs writes it to dist/viewer. */
export async function viewerPage(root: string): Promise<string[]> {
  const demo = await readFile(join(root, 'fixtures', 'demo', 'review.xray'));
  return htmlParts(await readCode(root, true), { demo });
}

async function readCode(root: string, withPdf: boolean): Promise<PageCode> {
  const read = (name: string) =>
    readFile(join(root, 'dist', name)).catch((cause: unknown) => {
      throw new UserError('not-found', `The page needs dist/${name}. Make it with: npm run build`, { cause });
    });
  // A browser's tools would ask for the source map.
  const text = async (name: string) => (await read(name)).toString().replace(/\n\/[/*]# sourceMappingURL=.*\s*$/, '\n');
  const unpacked = async (name: string) => brotliDecompressSync(await read(name)).toString();
  const style = await text('webview/xray.css');
  const [link = '', font = ''] = /url\("\.\/(codicon[\w-]*\.ttf)[^)]*\)/.exec(style) ?? [];
  return {
    loader: await unpacked('page/loader.js.br'),
    panel: await text('webview/xray.js'),
    style: style.replace(link, `url(data:font/ttf;base64,${(await read(`webview/${font}`)).toString('base64')})`),
    worker: await unpacked('page/worker.js.br'),
    tokens: JSON.stringify(tokens),
    pdf: withPdf ? await text('webview/pdf.js') : undefined,
  };
}
