import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { splitTokens, writeTokenTable } from './token-table.mjs';

/** For an import in code that a plugin writes. */
export const TOKEN_TABLE = JSON.stringify(fileURLToPath(new URL('token-table.mjs', import.meta.url)));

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
export const zodInEnglish = {
  name: 'zod-in-english',
  setup(build) {
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

/** The price table's notes for people are never shown, and three bundles hold the table. */
export const pricesWithoutNotes = {
  name: 'prices-without-notes',
  setup(build) {
    build.onLoad({ filter: /genai-prices[\\/]dist[\\/]index\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(/^ +(price_comments|description): (["']).*\2,$/gm, ''),
    }));
  },
};

/** The tokenizer compiles the patterns of two other encodings. And one letter beyond ASCII doubles a script's size in memory. */
export const oneEncoding = {
  name: 'one-encoding',
  setup(build) {
    build.onLoad({ filter: /gpt-tokenizer[\\/]esm[\\/]encodingParams[\\/]constants\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8'))
        .replace(/makeRegex\([01]\)/g, 'undefined')
        .replace('[sSſ]', '[sS\\u017f]'),
    }));
  },
};

/**
 * The tokenizer puts its 200,000 tokens in a map as it loads, which takes longer than Node does to start. This one is
 * given only the tokens of single bytes and those that are no text, and finds the rest in a table made at build time.
 */
const quickTokenizer = {
  name: 'quick-tokenizer',
  setup(build) {
    const readTokens = async () => splitTokens((await import('gpt-tokenizer/bpeRanks/o200k_base')).default);
    const givenTokens = async () => `JSON.parse(${JSON.stringify(JSON.stringify((await readTokens()).given))})`;
    build.onResolve({ filter: /^o200k\.bin$/ }, ({ path }) => ({ path, namespace: 'tokens' }));
    build.onLoad({ filter: /^/, namespace: 'tokens' }, async () => {
      return { contents: writeTokenTable((await readTokens()).texts), loader: 'file' };
    });
    build.onLoad({ filter: /gpt-tokenizer[\\/]esm[\\/]encoding[\\/]o200k_base\.js$/ }, async () => {
      const contents = `
        import { readFileSync } from 'node:fs';
        import { BytePairEncodingCore } from '../BytePairEncodingCore.js';
        import { O200K_TOKEN_SPLIT_REGEX as tokenSplitRegex } from '../encodingParams/constants.js';
        import { TokenMap } from ${TOKEN_TABLE};
        import table from 'o200k.bin';
        let core;
        function load() {
          const bytePairRankDecoder = new Map(${await givenTokens()});
          const loaded = new BytePairEncodingCore({ bytePairRankDecoder, tokenSplitRegex });
          loaded.bytePairStringRankEncoder = new TokenMap(readFileSync(new URL(table, import.meta.url)).buffer);
          return loaded;
        }
        export const countTokens = (text) => (core ??= load()).countNative(text);
        export const encode = (text) => (core ??= load()).encodeNative(text);`;
      return { contents };
    });
    // A page needs the list of tokens, which the table gives back.
    build.onLoad({ filter: /gpt-tokenizer[\\/]esm[\\/]bpeRanks[\\/]o200k_base\.js$/ }, async () => ({
      contents: `
        import { readFileSync } from 'node:fs';
        import { joinTokens } from ${TOKEN_TABLE};
        import table from 'o200k.bin';
        export default joinTokens(${await givenTokens()}, readFileSync(new URL(table, import.meta.url)).buffer);`,
    }));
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
  // Its main file finds its parts in a way that a bundler cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  plugins: [vscodeByRequire, pdfJsOwnNavigator, zodInEnglish, pricesWithoutNotes, oneEncoding, quickTokenizer],
};
