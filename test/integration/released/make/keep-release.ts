/** Given a commit, builds it and has it write its folder of test/fixtures/released. */
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { installDir } from '../../../../src/runtime/paths.ts';
import { COMMAND_RUNS, runCommand } from '../command-runs.ts';
import { fieldsOf, sha256, shortened } from '../compare.ts';
import { DAEMON_USES, digestLog, useDaemon } from '../daemon-uses.ts';
import { askKernel, askSession } from './questions.ts';
import { makeSessions } from './sessions.ts';
import { Release } from '../releases.ts';
import { sourceFiles, surfaceOf } from '../surface.ts';
import { tempDir } from '../../../support/home.ts';

/** What is used of a release. Each is found by its name, since files move between releases. */
const EXPORTS = [
  'actions',
  'sessionQueries',
  'commands',
  'startDaemon',
  'startDevServer',
  'installGraphProject',
  'runCli',
];
/** Of these sessions one answer of each sort is kept, and of the others only a summary. Any with a new field is kept. */
const DETAILED = ['chat', 'capture', 'server'];
const SUMMARY = /^(session\.status|transcript\.page|timeline\.rows|ledger\.(rows|totals)|context\.call)$/;
const RECORDED = ['chat', 'short', 'capture', 'server'];

async function build(commit: string) {
  const root = tempDir('release');
  await execa({ cwd: installDir() })`git archive ${commit}`.pipe`tar -x -C ${root}`;
  symlinkSync(join(installDir(), 'node_modules'), join(root, 'node_modules'), 'junction');
  await execa({ cwd: root })`${process.execPath} esbuild.mjs`;
  const files = [...sourceFiles(join(root, 'src')), ...sourceFiles(join(root, 'test', 'support'))];
  const code = { root };
  for (const name of EXPORTS) {
    const declares = new RegExp(`^export (const|(async )?function) ${name}\\b`, 'm');
    const file = files.find((each) => declares.test(readFileSync(each, 'utf8')));
    assert.ok(file, `${commit} exports no ${name}.`);
    code[name] = (await import(pathToFileURL(file).href))[name];
  }
  return code;
}

/** One entry to a line, so that a search shows the whole of it. */
function write(file: string, value: object): void {
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  const lines = Object.entries(value).map(
    ([key, each]) => (open === '[' ? '' : `${JSON.stringify(key)}: `) + JSON.stringify(each),
  );
  mkdirSync(dirname(release.path(file)), { recursive: true });
  writeFileSync(release.path(file), `${open}\n${lines.join(',\n')}\n${close}\n`);
}

/** Takes this machine's paths out of it: where the plugin came from, and what is left in free pages. */
function keepStore(file: string): void {
  const database = new DatabaseSync(file);
  database.exec(
    `UPDATE documents SET value = json_set(value, '$.source', '/plugins/tides') WHERE key = 'plugin/tides'; VACUUM`,
  );
  database.close();
  const bytes = readFileSync(file);
  assert.ok(!bytes.includes(dirname(code.root)), 'The store holds a temporary path.');
  writeFileSync(release.path('store.sqlite.gz'), gzipSync(bytes, { level: 9 }));
}

/** Gives the fields of an answer that `known` lacks, and adds them to it. */
function newFields(known: Set<string>, { name, result }): string[] {
  const fields = fieldsOf(result, name).filter((field) => !known.has(field));
  for (const field of fields) known.add(field);
  return fields;
}

async function keepAnswers(client, surface, sessions) {
  const logs = {};
  const [known, answered] = [new Set<string>(), new Set<string>()];
  write('answers/kernel.json', shortened(await askKernel(client)));
  for (const [session, sessionId] of Object.entries(sessions)) {
    logs[session] = await digestLog(client, sessionId);
    const asked = new Set<string>();
    const answers = (await askSession(client, surface, sessionId, sessions.short)).filter((answer) => {
      const sort = `${answer.name} ${answer.about}`;
      const isFirst = !asked.has(sort);
      asked.add(sort);
      answered.add(answer.name);
      return (
        newFields(known, answer).length > 0 || (isFirst && (DETAILED.includes(session) || SUMMARY.test(answer.name)))
      );
    });
    write(`answers/${session}.json`, shortened(answers.map(({ name, params, result }) => ({ name, params, result }))));
  }

  mkdirSync(release.path('recordings'));
  const paths = {};
  for (const name of RECORDED) {
    const path = (paths[`recordings/${name}.xray`] = release.path('recordings', `${name}.xray`));
    await client.act('session.export', { sessionId: sessions[name], format: 'recording', path });
  }
  for (const name of readdirSync(join(code.root, 'fixtures', 'demo'), { recursive: true, encoding: 'utf8' })) {
    if (name.endsWith('.xray')) paths[`demo/${name.replaceAll('\\', '/')}`] = join(code.root, 'fixtures', 'demo', name);
  }

  // A recording is held to its totals, and to the fields that no stored session has shown.
  const recordings = {};
  const opened = [];
  for (const [file, path] of Object.entries(paths)) {
    recordings[file] = sha256(readFileSync(path));
    const { sessionId } = await client.act('session.import', { path });
    logs[file] = await digestLog(client, sessionId);
    for (const answer of await askSession(client, surface, sessionId, sessions.short)) {
      const { name, params, result } = answer;
      const fields = newFields(known, answer);
      answered.add(name);
      if (name === 'ledger.totals') opened.push({ file, name, params, result: shortened(result) });
      else if (fields.length > 0) opened.push({ file, name, params, fields });
    }
  }
  write('answers/recordings.json', opened);
  const unasked = Object.keys(surface).filter((key) => key.startsWith('query ') && !answered.has(key.slice(6)));
  assert.deepEqual(unasked, [], 'Add these to make/questions.ts.');
  write('contents.json', { sessions, logs, recordings });
}

assert.ok(process.argv[2], 'Usage: node test/integration/released/make/keep-release.ts COMMIT');
const { stdout: commit } = await execa({ cwd: installDir() })`git rev-parse --short=7 ${process.argv[2]}`;
const release = new Release(commit);
assert.ok(!existsSync(release.path()), `${release.path()} is there already, and a release is kept only once.`);
const code = await build(commit);
const surface = surfaceOf(code.root, code);
write('surface.json', surface);

const made = tempDir('home');
const sessions = await makeSessions(code, made);
keepStore(join(made, 'store.sqlite'));

const daemon = await code.startDaemon({ home: release.home(), env: {}, fetch, name: 'editor' });
await keepAnswers(daemon.client('user'), surface, sessions);
await daemon.dispose();

const seen = {};
for (const title of Object.keys(DAEMON_USES)) seen[title] = await useDaemon(code.startDaemon, release, title);
const untaken = Object.keys(code.actions).filter((name) => !(name in seen['takes every action']));
assert.deepEqual(untaken, [], 'Add these to takeActions.');
write('uses.json', seen);

const printed = {};
for (const title of Object.keys(COMMAND_RUNS)) printed[title] = await runCommand(code.runCli, release, title);
write('commands.json', printed);
console.log(`Kept ${commit} in ${release.path()}.`);
