/** How near a simulation comes to real bills that it was not shown, and how long `why` and `whatif` take. */
import assert from 'node:assert/strict';
import { globSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { whatIfOf } from '../../src/core/answers/what-if/what-if.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { importFile } from '../../src/sources/files/read-file.ts';
import { ClaudeLog, prose } from '../support/agent-logs.ts';
import { CLI_PATH } from '../support/cli.ts';
import { corpusDir } from '../support/corpus.ts';
import { tempDir } from '../support/home.ts';
import { writeGrowingHar } from './growing-har.ts';
import { measureNode } from './measure.ts';
import { median, report } from './report.ts';

const CALLS = 1000;
const ROUNDS = 3;
const LONG_SESSION_CALLS = 10;

/** Of the writes, only whether they asked for the hour stays, since a log has no other trace of that setting. */
function withoutCacheCounts(log, keepsFirst: boolean): SessionIndex {
  const index = SessionIndex.of(log);
  const models = new Set();
  for (const { response } of index.calls.filter((call) => call.response.usage)) {
    const isFirst = !models.has(response.model);
    models.add(response.model);
    response.usage = {
      ...response.usage,
      cacheWrite: 0,
      cacheRead: isFirst && keepsFirst ? response.usage.cacheRead : 0,
    };
    response.cacheWriteLongTokens &&= 1;
  }
  return index;
}

async function reportErrors(dir: string) {
  const sessions = [];
  for (const path of globSync(['claude-code/*/*.jsonl', 'codex/*/*.jsonl'], { cwd: dir }).sort()) {
    // A subagent's file is read with its session.
    if (basename(path).startsWith('agent-')) continue;
    const log = await importFile(join(dir, path));
    const { actual, runs } = whatIfOf(SessionIndex.of(log), {});
    const errorOf = (keepsFirst) =>
      100 * Math.abs(whatIfOf(withoutCacheCounts(log, keepsFirst), {}).simulated / actual - 1);
    if (actual)
      sessions.push({ name: dirname(path), calls: runs.actual.calls, warm: errorOf(true), cold: errorOf(false) });
  }
  const long = sessions.filter(({ calls }) => calls >= LONG_SESSION_CALLS);
  for (const [what, some, error] of [
    ['shown no cached count', sessions, 'cold'],
    ['the same, long sessions', long, 'cold'],
    ['shown what each model’s first call found', sessions, 'warm'],
    ['the same, long sessions', long, 'warm'],
  ] as const) {
    const [worst] = some.toSorted((a, b) => b[error] - a[error]);
    const detail = `${some.length} sessions; worst ${worst[error].toFixed(0)}% (${worst.name}, ${worst.calls} calls)`;
    report(`median error, ${what}`, median(some.map((each) => each[error])), { unit: '%', atMost: 3, detail });
  }
}

async function reportTimes(what: string, file: string, phrase: string) {
  const commands = {
    inspect: ['inspect', file],
    why: ['why', file, phrase, '--json'],
    'whatif, each fix': ['whatif', file, '--json'],
    'whatif, all changes': [
      'whatif',
      file,
      '--json',
      '--model',
      'claude-opus-4-7',
      '--cache',
      'best',
      '--drop-unused-tools',
      '--cap-results',
      '50',
      '--compact-at',
      '60000',
    ],
  };
  const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, args] of Object.entries(commands)) {
      const { durationMs, stdout } = await measureNode([CLI_PATH, ...args]);
      if (args[0] === 'whatif') assert.equal(JSON.parse(stdout).runs.simulated.calls, CALLS);
      if (args[0] === 'why') assert.equal(JSON.parse(stdout).verdict, 'present');
      times[name].push(durationMs);
    }
  }
  const { inspect, ...others } = times;
  for (const [name, durations] of Object.entries(others)) {
    const detail = `${median(durations).toFixed(0)} ms against ${median(inspect).toFixed(0)} ms`;
    report(`${name}, on ${what}`, median(durations) / median(inspect), { unit: '×', atMost: 1.5, detail });
  }
}

const logs = corpusDir('logs');
if (logs) await reportErrors(logs);
else console.log('  Skipped: the errors need the logs corpus (set AGENT_XRAY_CORPUS).');

const har = join(tempDir(), 'conversation.har');
writeGrowingHar(har, Infinity, { mostCalls: CALLS, resultWords: 50 });
await reportTimes('a HAR of 1,000 calls', har, '"page":990');

const log = new ClaudeLog().prompt('Read every page.');
for (let page = 0; page < CALLS; page++) log.tool('Read', { page }, prose(120, `page${page}`));
await reportTimes('a log of 1,000 calls', log.save(join(tempDir(), 'session.jsonl')), 'the page990 report');
