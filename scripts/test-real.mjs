// npm run test:real [-- FILTER…]: installs real model servers, a model and Python programs, then runs test/real on them.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './lib/processes.mjs';
import { listFiles, mochaArgs, readJson, root } from './lib/project.mjs';
import { QUIET } from './lib/real-parts.mjs';
import { ensureRealParts } from './lib/real-setup.mjs';
import { build, ensureNode, ensurePackages, setUpEditor, stop } from './lib/setup.mjs';
import { Tally } from './lib/tally.mjs';
import { testEnv } from './lib/test-env.mjs';

const REPORT = 'test-results/real.json';

const filters = process.argv.slice(2);
const files = listFiles('test/real', '.test.ts', filters);
if (files.length === 0) stop(`No test file in test/real matches "${filters.join(' ')}".`);
if (process.platform === 'win32') stop('The real tests need Linux or macOS. On Windows, run them in WSL.');

const editorProblem = await setUpEditor();
if (editorProblem) stop(editorProblem);
const node = await ensureNode();
await ensurePackages();
await ensureRealParts();
await build('--production');

mkdirSync(join(root, 'test-results'), { recursive: true });
rmSync(join(root, REPORT), { force: true });
const args = [...mochaArgs(files, REPORT), '--forbid-pending'];
const status = await run(node, args, { cwd: root, env: { ...testEnv(node), ...QUIET } });

const tally = new Tally();
tally.addSuite('real', status, existsSync(join(root, REPORT)) ? readJson(REPORT) : undefined);
console.log(`\n${tally.toString()}`);
process.exitCode = tally.failed.length > 0 ? 1 : 0;
