import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';

/** Only `require('vscode')` is safe everywhere: an `import` of it hangs the host in a module that was itself required. */
const vscodeByRequire = {
  name: 'vscode-by-require',
  setup(build) {
    build.onResolve({ filter: /^vscode$/ }, ({ namespace }) =>
      namespace === 'host' ? { path: 'vscode', external: true } : { path: 'vscode', namespace: 'host' },
    );
    build.onLoad({ filter: /^/, namespace: 'host' }, () => ({ contents: "module.exports = require('vscode')" }));
  },
};

/**
 * The extension host makes `navigator` a getter that gives nothing and logs an error. pdf.js assigns to it as it loads,
 * which throws. Other extensions share that global, so pdf.js gets one of its own instead.
 */
const pdfJsOwnNavigator = {
  name: 'pdfjs-own-navigator',
  setup(build) {
    build.onLoad({ filter: /pdfjs-dist[\\/]legacy[\\/]build[\\/]pdf(\.worker)?\.mjs$/ }, async ({ path }) => {
      const source = (await readFile(path, 'utf8')).replaceAll('globalThis.navigator', 'ownNavigator');
      const own = "let ownNavigator = { language: 'en-US', platform: '', userAgent: '' }, navigator = ownNavigator;";
      return { contents: own + source };
    });
  },
};

/** zod's `z` holds its messages in some fifty languages, which are most of its code. Only English is ever used. */
const zodInEnglish = {
  name: 'zod-in-english',
  setup(build) {
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

/**
 * The tokenizer reads its 200,000 tokens as it loads, although most threads never count any. This one reads them when
 * first asked, and from JSON, which is quicker than the same list as code.
 */
const lazyTokenizer = {
  name: 'lazy-tokenizer',
  setup(build) {
    build.onLoad({ filter: /gpt-tokenizer[\\/]esm[\\/]encoding[\\/]o200k_base\.js$/ }, async ({ path }) => {
      const { default: ranks } = await import(new URL('../bpeRanks/o200k_base.js', pathToFileURL(path)).href);
      const contents = `
        import { GptEncoding } from '../GptEncoding.js';
        const readRanks = () => JSON.parse(${JSON.stringify(JSON.stringify(ranks))});
        let encoding;
        const ready = () => (encoding ??= GptEncoding.getEncodingApi('o200k_base', readRanks));
        export const countTokens = (text, options) => ready().countTokens(text, options);
        export const encode = (text, options) => ready().encode(text, options);`;
      return { contents };
    });
  },
};

/** esbuild options for an ES module that runs in Node or in the extension host. */
export const nodeModule = {
  platform: 'node',
  target: 'node22',
  format: 'esm',
  // LangChain serialises objects by class name.
  keepNames: true,
  // Bundled CommonJS packages still require Node's own modules.
  banner: {
    js: "import { createRequire as __requireFrom } from 'node:module'; const require = __requireFrom(import.meta.url);",
  },
  plugins: [vscodeByRequire, pdfJsOwnNavigator, zodInEnglish, lazyTokenizer],
};
