// What only the HTML page needs: dist/page/, from which src/runtime/page.ts makes a page, and dist/viewer/index.html.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { compileFunction } from 'node:vm';
import { brotliCompress, constants } from 'node:zlib';
import { oneEncoding, pricesWithoutNotes, TOKEN_TABLE, zodInEnglish } from './node-module.mjs';
import { root } from './project.mjs';

/** The vocabulary is a part of the page, so that the package holds it once. The worker is handed it. */
const handedTokenizer = {
  name: 'handed-tokenizer',
  setup(build) {
    build.onLoad({ filter: /gpt-tokenizer[\\/]esm[\\/]encoding[\\/]o200k_base\.js$/ }, () => ({
      contents: `
        import { BytePairEncodingCore } from '../BytePairEncodingCore.js';
        import { O200K_TOKEN_SPLIT_REGEX as tokenSplitRegex } from '../encodingParams/constants.js';
        import { splitTokens, TokenMap, writeTokenTable } from ${TOKEN_TABLE};
        let core;
        function load() {
          const { given, texts } = splitTokens(JSON.parse(new TextDecoder().decode(globalThis.pageTokens)));
          const loaded = new BytePairEncodingCore({ bytePairRankDecoder: new Map(given), tokenSplitRegex });
          loaded.bytePairStringRankEncoder = new TokenMap(writeTokenTable(texts).buffer);
          return loaded;
        }
        export const countTokens = (text) => (core ??= load()).countNative(text);
        export const encode = (text) => (core ??= load()).encodeNative(text);`,
    }));
  },
};

/** Chromium starts no module as a worker in a page that was opened from disk, so pdf.js's is made a plain script. */
export const classicPdfWorker = {
  name: 'classic-pdf-worker',
  setup(build) {
    build.onLoad({ filter: /pdf\.worker\.min\.mjs$/ }, async ({ path }) => {
      const { code } = await build.esbuild.transform(readFileSync(path), {
        format: 'iife',
        banner: '"use strict";',
        define: { 'import.meta.url': 'location.href' },
        minify: true,
      });
      return { contents: code, loader: 'text' };
    });
  },
};

/** No browser loads these files as they lie, and brotli makes them a sixth smaller than the package's own zip would. */
const writtenInBrotli = (quality) => ({
  name: 'written-in-brotli',
  setup(build) {
    build.onEnd(async ({ outputFiles = [] }) => {
      const params = { [constants.BROTLI_PARAM_QUALITY]: quality };
      for (const { path, contents } of outputFiles) {
        mkdirSync(dirname(path), { recursive: true });
        rmSync(path, { force: true });
        writeFileSync(`${path}.br`, await promisify(brotliCompress)(contents, { params }));
      }
    });
  },
});

export const pageBundles = (isProduction) => ({
  entryPoints: { loader: 'webview/page/loader.ts', worker: 'src/hosts/page/main.ts' },
  outdir: 'dist/page',
  target: 'chrome130',
  format: 'iife',
  // Code that is not minified names its files, by paths on this machine.
  minify: true,
  sourcemap: false,
  write: false,
  plugins: [zodInEnglish, pricesWithoutNotes, oneEncoding, handedTokenizer, writtenInBrotli(isProduction ? 10 : 4)],
});

/** After the rest is built. This Node may be too old to run TypeScript, so the code that makes a page is bundled first. */
export async function writeViewer(esbuild) {
  const { outputFiles } = await esbuild.build({
    absWorkingDir: root,
    stdin: { contents: "export { viewerPage } from './src/runtime/page.ts';", resolveDir: root },
    bundle: true,
    platform: 'node',
    format: 'cjs',
    logLevel: 'error',
    write: false,
  });
  const module = {};
  compileFunction(outputFiles[0].text, ['module', 'require'])(module, createRequire(import.meta.url));
  mkdirSync(join(root, 'dist', 'viewer'), { recursive: true });
  writeFileSync(join(root, 'dist', 'viewer', 'index.html'), (await module.exports.viewerPage(root)).join(''));
}
