// The import rules of docs/architecture.md. Type-only imports count unless a rule says otherwise.
const rule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

/** What each folder of src/ may import besides itself. */
const MAY_IMPORT = {
  core: [],
  agent: [],
  sources: ['core'],
  export: ['core'],
  runtime: ['core', 'agent', 'sources', 'export'],
  hosts: ['core', 'agent', 'sources', 'export', 'runtime'],
};
const SHARED_WITH_PAGE = '^src/runtime/(agent-checks|daemon/(index-cache|validation)).ts$';
const inSource = (folders) => `^src/(${folders.join('|')})/`;

module.exports = {
  forbidden: [
    rule('no-cycles', 'Modules form no cycles.', {}, { circular: true }),
    rule('resolvable', 'Every import exists.', {}, { couldNotResolve: true, pathNot: '^vscode$' }),
    ...Object.entries(MAY_IMPORT).map(([folder, others]) =>
      rule(
        'imports-point-one-way',
        `src/${folder} imports only ${[folder, ...others].join(', ')}.`,
        { path: inSource([folder]) },
        { path: '^src/', pathNot: inSource([folder, ...others]) },
      ),
    ),
    rule(
      'six-folders',
      'Source lives in one of the six folders.',
      {},
      { path: '^src/', pathNot: inSource(Object.keys(MAY_IMPORT)) },
    ),
    rule(
      'no-node',
      "The core, the file readers, the page's worker with what it shares with the daemon, and the webviews run in a browser.",
      {
        path: ['^(src/core|src/sources/(files|logs)|src/hosts/page|webview)/', SHARED_WITH_PAGE],
        pathNot: '/(read-file|log-files).ts$',
      },
      { dependencyTypes: ['core'] },
    ),
    rule(
      'page-has-no-daemon',
      "Of the runtime, the page's worker takes only the dispatch of queries.",
      { path: '^src/hosts/page/' },
      { path: '^src/runtime/', pathNot: SHARED_WITH_PAGE },
    ),
    rule(
      'hosts-stand-apart',
      'What two hosts share belongs in the runtime.',
      { path: '^src/hosts/([^/]+)/' },
      { path: '^src/hosts/', pathNot: '^src/hosts/$1/' },
    ),
    rule(
      'vscode-in-its-host-only',
      'Everything else also runs without the editor.',
      { pathNot: '^src/hosts/vscode/' },
      { path: ['^vscode$', '/@types/vscode/'] },
    ),
    rule(
      'webview-takes-protocol-and-types',
      'A webview holds no truth: it gets view models from the host.',
      { path: '^webview/' },
      {
        path: '^src/',
        pathNot: '^src/core/(protocol/|text/|log/user-error)',
        dependencyTypesNot: ['type-only', 'type-import'],
      },
    ),
    rule(
      'editor-behind-host',
      'A view knows only the Host interface, and its entry file picks the implementation.',
      { path: '^webview/', pathNot: '/main.tsx$' },
      { path: '^webview/bridge/editor-host' },
    ),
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
      // Without `node`, so that `#bytes` is what a browser gets.
      conditionNames: ['import', 'require', 'default', 'types'],
      mainFields: ['module', 'main', 'types'],
    },
  },
};
