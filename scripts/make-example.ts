/** `npm run record-example` writes the files that the guides read: a run of the example agent, and made-up logs. */
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { replyTo } from '../fixtures/example/model.ts';
import { startScriptedModel } from '../fixtures/scripted-model/index.ts';
import { encodeRecording } from '../src/export/recording.ts';
import { importFile } from '../src/sources/files/read-file.ts';
import { ClaudeLog, prose } from '../test/support/agent-logs.ts';
import { scrubbedEnv } from '../test/support/home.ts';

const ROOT = join(import.meta.dirname, '..');
const FOLDER = join(ROOT, 'fixtures', 'example');
const AGENT = fileURLToPath(import.meta.resolve('../fixtures/example/agent.mjs'));
const TITLE = 'A trip to Lisbon';
const MONDAY_MS = Date.parse('2026-03-02T12:00:00Z');
const DAY_MS = 86_400_000;
const MINUTE_MS = 60_000;

async function recordTrip(file: string): Promise<void> {
  // A longer request takes longer, as with a real model.
  const model = await startScriptedModel((request) => ({
    ...replyTo(request),
    hold: sleep(600 + JSON.stringify(request.messages).length / 25),
  }));
  const capture = ['src/hosts/cli/main.ts', 'capture', '--out', file, '--', 'node', AGENT];
  const env = scrubbedEnv(undefined, { OPENAI_BASE_URL: model.baseUrl });
  await execa('node', capture, { cwd: ROOT, env, extendEnv: false }).finally(() => model.close());

  // A capture cannot know that its model is a script.
  const log = await importFile(file);
  const events = log.events.map((event) => (event.kind === 'session.created' ? { ...event, scripted: true } : event));
  writeFileSync(file, encodeRecording({ title: TITLE, events, readBlob: log.readBlob }));
}

/** A made-up week of Claude Code sessions. */
function writeLogs(folder: string): void {
  function session(name: string, day: number, project: string, model: string, work: (log: ClaudeLog) => void): void {
    const log = new ClaudeLog({ cwd: `/example/${project}`, model, at: MONDAY_MS + day * DAY_MS });
    work(log);
    log.save(join(folder, `${name}.jsonl`));
  }

  session('paging', 0, 'shop', 'claude-sonnet-4-5', (log) => {
    log.prompt('Add paging to the orders list').tool('Read', { file_path: 'orders.ts' }, prose(900, 'orders'));
    log.tool('Edit', { file_path: 'orders.ts' }, 'Edited.').tool('Bash', { command: 'npm test' }, prose(300, 'test'));
    log.answer('The list now shows 50 orders a page.');
  });
  session('tax', 1, 'billing', 'claude-sonnet-4-5', (log) => {
    log.prompt('Explain the tax rules').tool('Grep', { pattern: 'tax' }, prose(400, 'tax'));
    log.answer('Each country has a rate in rates.ts.');
  });
  session('checkout', 2, 'shop', 'claude-opus-4-5', (log) => {
    log.prompt('Fix the flaky checkout test').tool('Bash', { command: 'npm test -- --verbose' }, prose(7000, 'test'));
    for (const name of ['cart', 'checkout', 'payment', 'stock', 'clock'])
      log.tool('Read', { file_path: `${name}.ts` }, prose(300, name));
    log.answer('The test depends on the clock. Shall I fix it?');
    log.at += 40 * MINUTE_MS;
    log.cachedTokens = 0;
    log.prompt('Yes, please').tool('Edit', { file_path: 'checkout.test.ts' }, 'Edited.');
    log.tool('Bash', { command: 'npm test' }, 'All tests pass.').answer('The test now sets the clock itself.');
  });
  session('invoice', 4, 'billing', 'claude-sonnet-4-5', (log) => {
    log.prompt('Round the invoice totals').tool('Read', { file_path: 'invoice.ts' }, prose(1200, 'invoice'));
    log.tool('Edit', { file_path: 'invoice.ts' }, 'Edited.').answer('Totals are rounded once, at the end.');
  });
}

await recordTrip(join(FOLDER, 'trip.xray'));
rmSync(join(FOLDER, 'logs'), { recursive: true, force: true });
writeLogs(join(FOLDER, 'logs'));
