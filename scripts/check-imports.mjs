// Checks the imports of src/ and webview/ in the current folder: the rules of .dependency-cruiser.cjs, and that no
// folders import each other. dependency-cruiser's own rule for that also counts a folder's parent as a neighbour.
import { spawnSync } from 'node:child_process';
import { binOf } from './lib/project.mjs';

const args = [binOf('dependency-cruiser', 'depcruise'), '--output-type', 'json', 'src', 'webview'];
const cruise = spawnSync(process.execPath, args, {
  encoding: 'utf8',
  maxBuffer: Infinity,
  stdio: ['ignore', 'pipe', 'inherit'],
});
const { modules, summary } = JSON.parse(cruise.stdout);

/** The two folders, side by side, that an import crosses between. */
function crossing(from, to) {
  const [a, b] = [from, to].map((file) => file.split('/').slice(0, -1));
  const depth = a.findIndex((name, at) => name !== b[at]);
  return depth > 0 && depth < b.length ? [a, b].map((names) => names.slice(0, depth + 1).join('/')) : undefined;
}

const imports = modules
  .flatMap(({ source, dependencies }) => dependencies.map(({ resolved }) => ({ from: source, to: resolved })))
  .map((edge) => ({ ...edge, folders: crossing(edge.from, edge.to) }))
  .filter(({ folders }) => folders);
const importsOf = Map.groupBy(imports, ({ folders }) => folders[0]);

function leadsTo(folder, goal, seen = new Set()) {
  if (folder === goal) return true;
  if (seen.has(folder)) return false;
  seen.add(folder);
  return (importsOf.get(folder) ?? []).some(({ folders }) => leadsTo(folders[1], goal, seen));
}

const breaches = [
  ...summary.violations.map(({ rule, from, to }) => `${rule.name}: ${from} imports ${to}`),
  ...imports
    .filter(({ folders }) => leadsTo(folders[1], folders[0]))
    .map(
      ({ from, to, folders }) =>
        `no-folder-cycles: ${from} imports ${to}, and ${folders[1]} leads back to ${folders[0]}`,
    ),
];
for (const breach of breaches) console.error(breach);
process.exitCode = breaches.length > 0 ? 1 : 0;
