// node test/editor/run.ts [--report FILE] [TEST…]: runs Mocha inside the extension host, against the current build.
// AGENT_XRAY_VSCODE chooses a desktop VS Code: its executable, or a version to download such as "stable".
import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { nodeModule } from '../../scripts/lib/node-module.mjs';
import { listFiles, root } from '../../scripts/lib/project.mjs';
import { launchEditor } from '../support/editor.ts';
import { tempDir } from '../support/home.ts';

const HOST_ENTRY = join(import.meta.dirname, 'host.cjs');
const TEST_TIMEOUT_MS = 120_000;
const RUN_TIMEOUT_MS = 360_000;

/** Not every editor's Node runs TypeScript. The output is two folders down, where `installDir` expects its code. */
async function compile(tests: string[]): Promise<string[]> {
  const outdir = join(root, '.vscode-test', 'compiled');
  await build({
    ...nodeModule,
    absWorkingDir: root,
    entryPoints: tests,
    entryNames: '[name]',
    outdir,
    bundle: true,
    packages: 'external',
    // The aliases name files that only a bundler can load.
    alias: {},
  });
  return tests.map((test) => join(outdir, `${basename(test, '.ts')}.js`));
}

async function runOnDesktop(choice: string, env: NodeJS.ProcessEnv): Promise<void> {
  await runTests({
    ...(existsSync(choice) ? { vscodeExecutablePath: choice } : { version: choice }),
    extensionDevelopmentPath: root,
    extensionTestsPath: HOST_ENTRY,
    extensionTestsEnv: { ...env, AGENT_XRAY_HOME: tempDir('home') },
    launchArgs: [
      tempDir('workspace'),
      `--user-data-dir=${tempDir('data')}`,
      `--extensions-dir=${tempDir('extensions')}`,
    ],
  });
}

async function runOnCodeServer(env: NodeJS.ProcessEnv): Promise<void> {
  const editor = await launchEditor({ env, extensionsDir: tempDir('extensions') });
  try {
    const exit = Promise.withResolvers<number>();
    setTimeout(() => exit.reject(new Error('The extension host did not finish.')), RUN_TIMEOUT_MS).unref();
    await editor.page.exposeFunction('codeAutomationExit', exit.resolve);
    const url = new URL(editor.urlOf(editor.workspace));
    const remote = (path: string) => `vscode-remote://${url.host}${encodeURI(path)}`;
    const payload = { extensionDevelopmentPath: remote(root), extensionTestsPath: remote(HOST_ENTRY) };
    url.searchParams.set('payload', JSON.stringify(Object.entries(payload)));
    await editor.page.goto(url.href, { waitUntil: 'commit' });
    if ((await exit.promise) !== 0) throw new Error(`The tests did not run:\n${editor.errors.join('\n')}`);
  } finally {
    await editor.dispose();
  }
}

const { values, positionals } = parseArgs({ options: { report: { type: 'string' } }, allowPositionals: true });
const report = resolve(values.report ?? join(tempDir(), 'report.json'));
const files = await compile(positionals.length > 0 ? positionals : listFiles('test/editor', '.test.ts'));
const env = { AGENT_XRAY_TEST_PLAN: JSON.stringify({ files, report, timeoutMs: TEST_TIMEOUT_MS }) };
const desktop = process.env.AGENT_XRAY_VSCODE;
await (desktop ? runOnDesktop(desktop, env) : runOnCodeServer(env));

const { passes, pending, failures } = JSON.parse(readFileSync(report, 'utf8'));
for (const test of passes) console.log(`  ✔ ${test.fullTitle}`);
for (const test of pending) console.log(`  - ${test.fullTitle}`);
for (const test of failures) console.log(`  ✘ ${test.fullTitle}\n${test.err.stack ?? test.err.message}\n`);
process.exitCode = failures.length > 0 ? 1 : 0;
