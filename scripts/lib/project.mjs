import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = resolve(fileURLToPath(new URL('../..', import.meta.url)));

export function readJson(...path) {
  return JSON.parse(readFileSync(resolve(root, ...path), 'utf8'));
}

/** The script behind a package's command. Running it with Node needs no shell and no .cmd shim. */
export function binOf(packageName, command = packageName) {
  const { bin } = readJson('node_modules', packageName, 'package.json');
  return join(root, 'node_modules', packageName, typeof bin === 'string' ? bin : bin[command]);
}

/** The arguments for Node that run these test files, and write a JSON report to `report`. */
export function mochaArgs(files, report) {
  const reporter = ['--reporter', './scripts/lib/reporter.mjs', '--reporter-option', `output=${report}`];
  return [binOf('mocha'), '--exit', '--forbid-only', ...reporter, ...files];
}

/** The files under `dir` with this ending whose path holds any of `filters`, relative to the root. */
export function listFiles(dir, ending, filters = []) {
  if (!existsSync(join(root, dir))) return [];
  const withSlashes = (path) => path.replaceAll('\\', '/');
  return readdirSync(join(root, dir), { recursive: true, encoding: 'utf8' })
    .map((name) => withSlashes(join(dir, name)))
    .filter((file) => file.endsWith(ending))
    .filter((file) => filters.length === 0 || filters.some((filter) => file.includes(withSlashes(filter))))
    .sort((a, b) => (a < b ? -1 : 1));
}

export function vsixPath() {
  const { name, version } = readJson('package.json');
  return join(root, `${name}-${version}.vsix`);
}

/** The files and folders that .vscodeignore lets into the .vsix. */
function shippedPaths() {
  return readFileSync(join(root, '.vscodeignore'), 'utf8').match(/(?<=^!)[^*\n]+/gm);
}

/** Puts a built extension into an editor's extensions folder, as installing its .vsix would. */
export function stageExtension(extensionsDir, from = root) {
  const { publisher, name, version } = readJson(from, 'package.json');
  const id = `${publisher}.${name}`;
  mkdirSync(extensionsDir, { recursive: true });
  // Without its index the editor scans the folder again.
  const stale = readdirSync(extensionsDir).filter((entry) => entry.startsWith(`${id}-`) || entry === 'extensions.json');
  for (const entry of stale) rmSync(join(extensionsDir, entry), { recursive: true });
  for (const path of ['package.json', ...shippedPaths()].filter((path) => existsSync(join(from, path)))) {
    cpSync(join(from, path), join(extensionsDir, `${id}-${version}`, path), { recursive: true });
  }
}
