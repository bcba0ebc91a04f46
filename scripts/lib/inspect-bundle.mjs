// dist/inspect.cjs: the command line with only the commands that read, in one script. Those end within moments, so
// finding and linking forty modules was much of their time. scripts/launchers/run-cached.mjs starts it.
import { nodeModule } from './node-module.mjs';

const readingCommands = {
  name: 'reading-commands',
  setup(build) {
    build.onLoad({ filter: /hosts[\\/]cli[\\/]commands\.ts$/ }, () => ({
      contents: `
        import { registerCheck } from './check.ts';
        import { registerInspect } from './inspect.ts';
        import { registerQuestions } from './questions.ts';
        import { registerSpend } from './spend.ts';
        export const commands = [registerInspect, registerQuestions, registerCheck, registerSpend];`,
    }));
  },
};

export const inspectBundle = {
  ...nodeModule,
  entryPoints: { inspect: 'src/hosts/cli/main.ts' },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  // The same file that the modules use, so that the package holds the tokenizer's table once.
  assetNames: 'node/[name]-[hash]',
  format: 'cjs',
  supported: { 'dynamic-import': false },
  keepNames: false,
  banner: {
    js: `'use strict';
const __url = require('node:url').pathToFileURL(__filename).href;
const __modules = require('node:path').join(__filename, '..', 'node');`,
  },
  define: { 'import.meta.url': '__url', 'import.meta.dirname': '__modules' },
  plugins: [readingCommands, ...nodeModule.plugins],
};
