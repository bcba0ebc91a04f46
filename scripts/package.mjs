// npm run package: builds for production and makes the .vsix. With --built it takes dist/ as it is.
import { statSync } from 'node:fs';
import { run } from './lib/processes.mjs';
import { binOf, root, vsixPath } from './lib/project.mjs';
import { build, ensureNode, ensurePackages, stop } from './lib/setup.mjs';

const LIMIT_MB = 8;

const node = await ensureNode();
await ensurePackages();
if (!process.argv.includes('--built')) await build('--production');
// The editor shows no picture and follows no link that is not on the web, so the project's own README will not do.
const flags = ['--no-dependencies', '--allow-missing-repository', '--readme-path', 'docs/extension-page.md'];
const status = await run(node, [binOf('@vscode/vsce', 'vsce'), 'package', ...flags, '--out', vsixPath()], {
  cwd: root,
});
if (status !== 0) stop('The .vsix could not be made.');
const sizeMb = statSync(vsixPath()).size / 1e6;
if (sizeMb >= LIMIT_MB) stop(`The .vsix is ${sizeMb.toFixed(1)} MB and must stay under ${LIMIT_MB} MB.`);
