// The import rules of docs/architecture.md. Type-only imports count unless a rule says otherwise.
const IO_MODULES = '^(node:)?(fs|net|tls|http|https|http2|dgram|dns|child_process|worker_threads|sqlite)(/|$)';

const rule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

module.exports = {
  forbidden: [
    rule('no-cycles', 'Modules form no cycles.', {}, { circular: true }),
    rule('resolvable', 'Every import exists.', {}, { couldNotResolve: true, pathNot: '^vscode$' }),
    rule(
      'agent-stands-alone',
      'The agent knows nothing of the X-ray.',
      { path: '^src/agent/' },
      { path: '^(src|webview)/', pathNot: '^src/agent/' },
    ),
    rule(
      'readers-do-no-io',
      'Dialects and projections are pure.',
      { path: '^src/(dialects|xray)/' },
      { path: [IO_MODULES, '^src/(store|kernel|daemon|extension|cli)/'] },
    ),
    rule(
      'vscode-in-extension-only',
      'Everything else also runs without the editor.',
      { pathNot: '^src/extension/' },
      { path: ['^vscode$', '/@types/vscode/', '^src/extension/'] },
    ),
    rule(
      'webview-takes-protocol-and-types',
      'A webview holds no truth: it gets view models from the host.',
      { path: '^webview/' },
      { path: '^src/', pathNot: '^src/protocol/', dependencyTypesNot: ['type-only', 'type-import'] },
    ),
    rule('webview-has-no-node', 'A webview is a web page.', { path: '^webview/' }, { dependencyTypes: ['core'] }),
    rule('host-has-no-webview', 'The host only sends messages to a webview.', { path: '^src/' }, { path: '^webview/' }),
    rule(
      'toolkit-behind-ui',
      'Only webview/ui names the toolkit, so that it can be replaced.',
      { pathNot: '^webview/ui/' },
      { path: '@vscode/webview-ui-toolkit' },
    ),
    rule('product-has-no-tests', 'Test code is not shipped.', { path: '^(src|webview)/' }, { path: '^test/' }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
      mainFields: ['module', 'main', 'types'],
    },
  },
};
