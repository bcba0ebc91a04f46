// Usage: node esbuild.mjs [--production] [--watch] [node] [webview]
//
// The extension, the CLI, the MCP server, the debug adapter and their threads are one ES module build with code splitting. They share chunks, so
// the package holds each library once, and what the source loads with `await import()` is not even parsed until then.
// The two .cjs files that the editor and npm start are small launchers for those modules.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { inspectBundle } from './scripts/lib/inspect-bundle.mjs';
import { nodeModule } from './scripts/lib/node-module.mjs';
import { classicPdfWorker, pageBundles, writeViewer } from './scripts/lib/page-bundles.mjs';
import { root } from './scripts/lib/project.mjs';
import { ensurePackages } from './scripts/lib/setup.mjs';

if (!existsSync(join(root, 'node_modules', 'esbuild'))) await ensurePackages();
const esbuild = await import('esbuild');

const { values: flags, positionals: parts } = parseArgs({
  options: { production: { type: 'boolean', default: false }, watch: { type: 'boolean', default: false } },
  allowPositionals: true,
});

/** Chunk names hold a hash, so old ones would pile up and end up in the package. */
const removeStaleFiles = {
  name: 'remove-stale-files',
  setup(build) {
    const outdir = join(root, build.initialOptions.outdir);
    build.initialOptions.metafile = true;
    build.onEnd(({ metafile, errors }) => {
      if (errors.length > 0 || !existsSync(outdir)) return;
      const written = new Set(Object.keys(metafile.outputs).map((file) => resolve(root, file)));
      const present = readdirSync(outdir).map((name) => join(outdir, name));
      for (const file of present) if (!written.has(file)) rmSync(file, { recursive: true, force: true });
    });
  },
};

/** Every view imports it through webview/ui/index.ts, and with KaTeX it is most of a bundle. */
const markdownOnlyIfUsed = {
  name: 'markdown-only-if-used',
  setup(build) {
    build.onResolve({ filter: /^\.\/markdown\.tsx$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path),
      sideEffects: false,
    }));
  },
};

const builds = {
  node: [
    {
      ...nodeModule,
      entryPoints: {
        extension: 'src/hosts/vscode/main.ts',
        cli: 'src/hosts/cli/main.ts',
        mcp: 'src/hosts/mcp/main.ts',
        dap: 'src/hosts/debug/main.ts',
        runner: 'src/runtime/debug/runner.ts',
        'daemon-thread': 'src/hosts/vscode/daemon/daemon-thread.ts',
        'proxy-thread': 'src/hosts/vscode/terminal/proxy-thread.ts',
        'query-thread': 'src/runtime/daemon/query-thread.ts',
        'spend-thread': 'src/runtime/logs/spend-thread.ts',
        'store-thread': 'src/runtime/capture/store-thread.ts',
      },
      outdir: 'dist/node',
      outExtension: { '.js': '.mjs' },
      splitting: true,
      plugins: [...nodeModule.plugins, removeStaleFiles],
    },
    {
      entryPoints: {
        extension: 'scripts/launchers/extension.mjs',
        cli: 'scripts/launchers/cli.mjs',
        // It runs in the watched program's Node, which may be older than ours.
        preload: 'src/sources/proxy/transparent/preload.ts',
      },
      outdir: 'dist',
      outExtension: { '.js': '.cjs' },
      platform: 'node',
      target: 'node18',
      format: 'cjs',
      external: ['./node/*'],
      minify: false,
      sourcemap: false,
    },
    inspectBundle,
  ],
  webview: [
    {
      entryPoints: {
        chat: 'webview/chat/main.tsx',
        xray: 'webview/page/main.tsx',
        pdf: 'webview/panels/files/pdf/main.ts',
        browser: 'webview/browser/main.tsx',
        spend: 'webview/spend/main.tsx',
      },
      outdir: 'dist/webview',
      target: 'chrome130',
      format: 'iife',
      loader: { '.ttf': 'file', '.woff': 'file', '.woff2': 'file' },
      // tsconfig.json does not reach a file that a plugin has resolved.
      jsx: 'automatic',
      jsxImportSource: 'preact',
      // A page holds this code, which would otherwise name its files by paths on this machine.
      minify: true,
      plugins: [markdownOnlyIfUsed, classicPdfWorker, removeStaleFiles],
    },
    pageBundles(flags.production),
  ],
};

async function run(options) {
  const build = await esbuild.context({
    absWorkingDir: root,
    bundle: true,
    minify: flags.production,
    sourcemap: !flags.production,
    sourcesContent: false,
    logLevel: flags.watch ? 'info' : 'warning',
    ...options,
  });
  if (flags.watch) return build.watch();
  // esbuild has already printed the errors.
  await build.rebuild().catch(() => (process.exitCode = 1));
  await build.dispose();
}

const unknown = parts.find((part) => !Object.hasOwn(builds, part));
if (unknown) {
  console.error(`There is no part called "${unknown}". The parts are ${Object.keys(builds).join(' and ')}.`);
  process.exit(2);
}
const chosen = parts.length > 0 ? parts : Object.keys(builds);
await Promise.all(chosen.flatMap((part) => builds[part]).map(run));
if (chosen.includes('webview') && !flags.watch && !process.exitCode) await writeViewer(esbuild);
