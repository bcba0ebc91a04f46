// npm test [-- STEP… FILTER…]: sets up what is missing, then runs every step, also after one has failed.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './lib/processes.mjs';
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
  package: () => ['scripts/package.mjs'],
};

/** Each is a folder of test/. */
const SUITES = {
  unit: { args: mochaArgs },
  integration: { needs: 'build', args: mochaArgs },
  editor: {
    needs: 'build',
    usesEditor: true,
    args: (files, report) => ['test/editor/run.ts', '--report', report, ...files],
  },
  e2e: { needs: 'package', usesEditor: true, args: mochaArgs },
};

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
const tally = new Tally();

async function runStep(name, args, extraEnv) {
  console.log(`\n── ${name} ──`);
  const startMs = Date.now();
  const status = await run(node, args, { cwd: root, env: { ...env, ...extraEnv } });
  console.log(`── ${name} ${status === 0 ? 'ok' : 'FAILED'} in ${((Date.now() - startMs) / 1000).toFixed(1)} s`);
  return status;
}

async function runSuite({ name, needs, usesEditor, files, args }) {
  const isOnDesktop = name === 'editor' && process.env.AGENT_XRAY_VSCODE;
  if (usesEditor && editorProblem && !isOnDesktop) return tally.addCheck(`${name}: not run. ${editorProblem}`, false);
  if (needs === 'package' && !existsSync(vsixPath()))
    return tally.addCheck(`${name}: not run, for want of a .vsix`, false);
  const report = `test-results/${name}.json`;
  rmSync(join(root, report), { force: true });
  const status = await runStep(name, args(files, report), needs === 'package' && { AGENT_XRAY_TEST_VSIX: vsixPath() });
  tally.addSuite(name, status, existsSync(join(root, report)) ? readJson(report) : undefined);
}

rmSync(join(root, 'test-results', 'failed'), { recursive: true, force: true });
mkdirSync(join(root, 'test-results'), { recursive: true });
// A .vsix left by an earlier run must not stand in for one that fails to build.
if (checks.includes('package')) rmSync(vsixPath(), { force: true });
for (const name of checks) tally.addCheck(name, (await runStep(name, CHECKS[name]())) === 0);
for (const suite of suites) await runSuite(suite);

console.log(`\n${tally.toString()}`);
process.exitCode = tally.failed.length > 0 ? 1 : 0;
