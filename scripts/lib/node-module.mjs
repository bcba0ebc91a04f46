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
  plugins: [vscodeByRequire],
};
