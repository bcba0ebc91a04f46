// npm test [-- STEP… FILTER…]: sets up what is missing, then runs every step, also after one has failed.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { collect, run } from './lib/processes.mjs';
import { binOf, listFiles, mochaArgs, readJson, root, vsixPath } from './lib/project.mjs';
import { ensureNode, ensurePackages, setUpEditor, stop } from './lib/setup.mjs';
import { Tally } from './lib/tally.mjs';
import { testEnv } from './lib/test-env.mjs';

/** Each gives the arguments for Node, once the packages are there. */
const CHECKS = {
  format: () => [binOf('@biomejs/biome', 'biome'), 'format'],
  lint: () => [binOf('oxlint'), '--type-aware', '--deny-warnings'],
  types: () => [binOf('typescript', 'tsc')],
  boundaries: () => ['scripts/check-imports.mjs'],
  unused: () => [binOf('knip'), '--no-progress'],
  lockfile: () => ['scripts/check-lockfile.mjs'],
  build: () => ['esbuild.mjs', '--production'],
  package: () => ['scripts/package.mjs', ...(checks.includes('build') ? ['--built'] : [])],
};

/** These write what the tests run, so they go in this order, beside the other checks. */
const MAKERS = ['build', 'package'];

/** Each is a folder of test/. The slowest come first, so that quick files fill the gaps at the end. */
const SUITES = {
  e2e: { needs: 'package', usesEditor: true },
  editor: { needs: 'build', usesEditor: true },
  webview: { needs: 'build', usesEditor: true },
  integration: { needs: 'build' },
  unit: {},
};

/** Two more than the cores, since tests also wait. More would only bring an editor nearer to its time limits. */
const WORKERS = Number(process.env.AGENT_XRAY_TEST_WORKERS) || Math.min(availableParallelism() + 2, 8);

const STEPS = [...Object.keys(CHECKS), ...Object.keys(SUITES)];

/** Words that name steps choose them. Other words choose test files by path. */
function plan(words) {
  const named = words.filter((word) => STEPS.includes(word));
  const filters = words.filter((word) => !STEPS.includes(word));
  const chosen = named.length > 0 ? named : filters.length > 0 ? Object.keys(SUITES) : STEPS;
  const suites = Object.entries(SUITES)
    .filter(([name]) => chosen.includes(name))
    .map(([name, suite]) => ({ ...suite, name, files: listFiles(`test/${name}`, '.test.ts', filters) }))
    .filter(({ files }) => files.length > 0);
  if (filters.length > 0 && suites.length === 0) {
    stop(`No step or test file matches "${filters.join(' ')}". The steps are: ${STEPS.join(', ')}.`);
  }
  const checks = Object.keys(CHECKS).filter(
    (name) => chosen.includes(name) || suites.some(({ needs }) => needs === name),
  );
  return { checks, suites };
}

const { checks, suites } = plan(process.argv.slice(2));
// First, since conda-forge's code-server brings a Node that will do.
const editorProblem = suites.some(({ usesEditor }) => usesEditor) ? await setUpEditor() : undefined;
const node = await ensureNode();
await ensurePackages();

const env = testEnv(node);
// Hundreds of processes load the same bundles, and only the first need compile them.
env.NODE_COMPILE_CACHE = join(env.HOME, 'compile-cache');
if (checks.includes('package')) env.AGENT_XRAY_TEST_VSIX = vsixPath();
const tally = new Tally();

/** Steps run side by side, so each prints when it has ended, unless it is the one that `isLive`. */
async function runStep(name, args, isLive = false) {
  const startMs = Date.now();
  const options = { cwd: root, env };
  const { status, output } = isLive ? { status: await run(node, args, options) } : await collect(node, args, options);
  const seconds = ((Date.now() - startMs) / 1000).toFixed(1);
  console.log(`${output ?? ''}── ${name} ${status === 0 ? 'ok' : 'FAILED'} in ${seconds} s`);
  return status;
}

async function runChecks(names) {
  for (const name of names) tally.addCheck(name, (await runStep(name, CHECKS[name]())) === 0);
}

function obstacleTo({ name, needs, usesEditor }) {
  const isOnDesktop = name === 'editor' && process.env.AGENT_XRAY_VSCODE;
  if (usesEditor && editorProblem && !isOnDesktop) return editorProblem;
  if (needs === 'package' && !existsSync(vsixPath())) return 'There is no .vsix.';
}

async function runTests(name, files, argsFor, isLive) {
  if (files.length === 0) return;
  const report = `test-results/${name}.json`;
  rmSync(join(root, report), { force: true });
  const status = await runStep(name, argsFor(report), isLive);
  tally.addSuite(name, status, existsSync(join(root, report)) ? readJson(report) : undefined);
}

/** Mocha keeps its workers from file to file, so each loads the source once. A file's results come together. */
function runInPool(files) {
  const flags = ['--parallel', '--jobs', String(Math.min(WORKERS, files.length))];
  // Tests make much short-lived garbage, and a larger nursery is collected less often.
  flags.push('--node-option', 'min-semi-space-size=32', '--node-option', 'max-semi-space-size=64');
  if (checks.some((name) => MAKERS.includes(name)))
    flags.push('--node-option', `import=${import.meta.resolve('./lib/built-threads.mjs')}`);
  return runTests('tests', files, (report) => [...mochaArgs(files, report), ...flags], true);
}

function runInExtensionHost(files) {
  return runTests('editor', files, (report) => ['test/editor/run.ts', '--report', report, ...files]);
}

rmSync(join(root, 'test-results', 'failed'), { recursive: true, force: true });
mkdirSync(join(root, 'test-results'), { recursive: true });
// A .vsix left by an earlier run must not stand in for one that fails to build.
if (checks.includes('package')) rmSync(vsixPath(), { force: true });
await Promise.all([
  runChecks(checks.filter((name) => MAKERS.includes(name))),
  runChecks(checks.filter((name) => !MAKERS.includes(name))),
]);

const [pooled, hosted] = [[], []];
for (const suite of suites) {
  const obstacle = obstacleTo(suite);
  if (obstacle) tally.addCheck(`${suite.name}: not run. ${obstacle}`, false);
  else (suite.name === 'editor' ? hosted : pooled).push(...suite.files);
}
await Promise.all([runInPool(pooled), runInExtensionHost(hosted)]);

console.log(`\n${tally.toString()}`);
process.exitCode = tally.failed.length > 0 ? 1 : 0;
