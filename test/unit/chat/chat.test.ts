import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { chatQueries } from '../../../src/core/views/chat/queries.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { applyPage } from '../../../webview/chat/mirror.ts';
import { PRICES, page, TestLog } from '../../support/chat-log.ts';
import { describeCorpus } from '../../support/corpus.ts';

function lines(index) {
  const line = (entry) => {
    const words = { prompt: entry.text, answer: entry.problem ?? entry.text, tool: `${entry.name} ${entry.state}` };
    return `${entry.parent ? '  ' : ''}${entry.kind}: ${words[entry.kind] ?? entry.message ?? ''}`.trimEnd();
  };
  return page(index).turns.flatMap(({ entries }) => entries.map(line));
}

const approval = (toolCallId) => ({ type: 'approval', toolCallId, tool: 'write_file', args: {} });
const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });

function eventfulLog() {
  const log = new TestLog().add('session.created', { source: 'live' }).turn('t1', 'Review');
  log.call({ tools: [['a', 'task', { description: 'Read it', subagent_type: 'reader' }]] }).startTool('a', 'task');
  log.add('lane.opened', { lane: 'sub', parent: 'main', name: 'reader', toolCallId: 'a' });
  log.call({ lane: 'sub', tools: [['b', 'write_file', { content: 'long', file_path: '/notes.md' }]] });
  log.add('gate.opened', { lane: 'sub', gateId: 'g', gate: approval('b') });
  log.add('gate.decided', { gateId: 'g', by: 'terminal', decision: { type: 'edit', args: { file_path: '/mine.md' } } });
  log.startTool('b', 'write_file', 'sub').endTool('b', 'write_file', 'x'.repeat(9000), 'sub');
  log.call({ lane: 'sub', words: ['Noted'] }).endTool('a', 'task', 'Noted');
  log.call({ words: ['All ', 'done'] }).end();

  const forkSeq = log.events.length + 1;
  log
    .turn('t2', 'Again')
    .call({ words: ['Half'], outcome: 'failed' })
    .end('failed');
  log.add('turn.resumed', { by: 'editor' }).call({ tools: [['c', 'write_file', {}]] });
  log.add('gate.opened', { gateId: 'h', gate: approval('c') }).end('cancelled');
  log.place = { branch: 'b1' };
  log.add('branch.created', { parent: 'b0', forkSeq, by: 'editor' });
  log
    .turn('t3', 'Otherwise', 'b1')
    .call({ words: ['Fine'] })
    .end();
  log.place = { branch: 'b1' };
  const blob = log.blob('[]');
  return log.add('context.compacted', {
    given: blob,
    summary: blob,
    replacedMessages: 4,
    keptMessages: 2,
    by: 'editor',
  });
}

describe('the transcript', () => {
  it('nests a subagent under its call, shows the current branch, and keeps what was compacted', () => {
    assert.deepEqual(lines(eventfulLog().index), [
      'prompt: Review',
      'answer:',
      'tool: task ok',
      '  answer:',
      '  tool: write_file ok',
      '  answer: Noted',
      'answer: All done',
      'prompt: Otherwise',
      'answer: Fine',
      'compaction:',
    ]);
  });

  it('shows an old branch with its failed attempt and its lapsed approval', () => {
    const log = eventfulLog().add('branch.selected', { branch: 'b0', by: 'editor' });
    assert.deepEqual(lines(log.index).slice(7), [
      'prompt: Again',
      'answer: The stream broke off.',
      'answer:',
      'tool: write_file unanswered',
    ]);
    assert.equal(page(log.index).turns[1].entries[1].text, 'Half');
  });

  it('gives a tool call its edited arguments, and cuts a long result until all is asked for', () => {
    const { index } = eventfulLog();
    const { key, summary } = page(index).turns[0].entries.find(({ name }) => name === 'write_file');
    const detail = (whole) => chatQueries['transcript.tool'].run(index, { key, whole });
    assert.equal(summary, '/mine.md');
    assert.deepEqual([detail(false).args.file_path, detail(false).editedArgs.file_path], ['/notes.md', '/mine.md']);
    assert.deepEqual(
      [detail(false).result.length, detail(false).resultChars, detail(true).result.length],
      [8000, 9000, 9000],
    );
    assert.throws(() => chatQueries['transcript.tool'].run(index, { key: 'e0', whole: false }), /no tool call/);
  });

  it('cuts a long prompt only where that is asked for, and gives the whole by its key', () => {
    const text = 'Read 📄 twice';
    const { index } = new TestLog().add('session.created', { source: 'live' }).turn('t', text);
    const promptAt = (promptChars) => page(index, { promptChars }).turns[0].entries[0];
    const whole = (key) => chatQueries['transcript.prompt'].run(index, { key }).text;
    assert.deepEqual([promptAt(7).text, promptAt(7).totalChars], ['Read 📄', 13]);
    assert.ok(promptAt(6).text.isWellFormed());
    for (const { text: sent, totalChars } of [promptAt(), promptAt(13)]) {
      assert.deepEqual([sent, totalChars], [text, undefined]);
    }
    assert.equal(whole(promptAt(7).key), text);
    assert.throws(() => whole('e99'), /no prompt/);
  });

  it('does not charge refused attempts, nor count the wait before a retry', () => {
    const log = new TestLog().add('session.created', { source: 'live' }).turn('t', 'Hi');
    log.call({ status: 429 }).call({ status: 429 }).end('failed');
    log.at += 3_600_000;
    const [{ totals, durationMs }] = page(
      log
        .add('turn.resumed')
        .call({ words: ['Hi'] })
        .end().index,
    ).turns;
    assert.deepEqual([totals.calls, totals.usd.toFixed(5), totals.spentUsd.toFixed(5)], [3, '0.00066', '0.00066']);
    assert.equal(durationMs, 1300);
  });

  it('shows a replay’s recorded cost, and no spend', () => {
    const log = new TestLog().add('session.created', { source: 'replay' }).turn('t', 'Hi');
    const [{ totals }] = page(log.call({ words: ['Hi'], replayed: true }).end().index).turns;
    assert.deepEqual([totals.usd.toFixed(5), totals.spentUsd], ['0.00066', 0]);
  });

  it('sums up a plan by its progress', () => {
    const todos = ['completed', 'in_progress', 'pending'].map((status, step) => ({ status, content: `Step ${step}` }));
    const log = new TestLog().turn('t', 'Plan').call({ tools: [['a', 'write_todos', { todos }]] });
    assert.equal(page(log.index).turns[0].entries.at(-1).summary, '1 of 3 done · Step 1');
  });

  it('pages by turn, from the end', () => {
    const log = new TestLog();
    for (let number = 0; number < 45; number++) log.turn(`t${number}`, 'Hi').end();
    const ids = (params) => page(log.index, params).turns.map(({ id }) => id);
    assert.deepEqual([ids().length, ids()[0], page(log.index).from, page(log.index).total], [20, 't25', 25, 45]);
    assert.deepEqual(ids({ from: 3, limit: 2 }), ['t3', 't4']);
    assert.equal(ids({ from: 5 }).length, 40);
  });

  it('sends only the entry that a streamed chunk changed', () => {
    const log = eventfulLog()
      .turn('t4', 'More', 'b1')
      .call({ words: ['One ', 'two'] });
    const events = log.events.slice(0, -2);
    const changes = page(SessionIndex.of({ readBlob: log.readBlob, events }), {
      since: { seq: events.length - 1, branch: 'b1' },
    });
    assert.deepEqual(
      changes.turns.flatMap(({ entries }) => entries.map(({ text }) => text)),
      ['One two'],
    );
  });

  it('ends the same for a client that asks for changes at any moments', async () => {
    const log = eventfulLog().add('branch.selected', { branch: 'b0', by: 'editor' });
    const asks = fc.array(fc.boolean(), { minLength: log.events.length, maxLength: log.events.length });
    await fc.assert(
      fc.property(asks, (when) => followLive(log, (position) => when[position])),
      { seed: 7, numRuns: 40 },
    );
  });

  describe('of traffic seen only on the wire', () => {
    it('finds turns, tool results and retries', () => {
      const asked = { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'ls', arguments: '{}' } }] };
      const second = [user('List'), asked, { role: 'tool', tool_call_id: 'a', content: 'one.md' }];
      const third = [...second, assistant('One file'), user('Thanks')];
      const log = new TestLog().call({ messages: [user('List')], tools: [['a', 'ls', {}]] });
      log.call({ messages: second, words: ['One file'] }).call({ messages: third, status: 429 });
      log.call({ messages: third, words: ['Welcome'] });
      const shown = lines(log.index).map((line) => line.replace(/(HTTP 429).*/, '$1'));
      assert.deepEqual(shown, [
        'prompt: List',
        'answer:',
        'tool: ls ok',
        'answer: One file',
        'prompt: Thanks',
        'answer: HTTP 429',
        'answer: Welcome',
      ]);
      followLive(log, () => true);
    });

    it('says so when the first request already has a history', () => {
      const log = new TestLog().call({ messages: [user('A'), assistant('B'), user('C')], words: ['D'] });
      assert.deepEqual(lines(log.index), [
        'note: This request already held 2 earlier messages.',
        'prompt: C',
        'answer: D',
      ]);
    });
  });
});

/** At each moment that it asks, a client that merges changes must hold what a new client would get. */
function followLive(log, asksAfter) {
  const index = new SessionIndex(log.readBlob, PRICES);
  let held;
  for (const [position, event] of log.events.entries()) {
    index.apply(event);
    if (!asksAfter(position) && position < log.events.length - 1) continue;
    held = applyPage(held, page(index, { from: held?.from, since: held && { seq: held.seq, branch: held.branch } }));
    const fresh = SessionIndex.of({ readBlob: log.readBlob, events: log.events.slice(0, position + 1) }, PRICES);
    assert.deepEqual(held, page(fresh, { from: held.from }));
  }
}

describeCorpus('wire', 'the transcript of real traffic', (dir) => {
  for (const name of readdirSync(dir).filter((file) => /\.(yaml|har)$/.test(file))) {
    it(`shows every answer and tool call of ${name}, live or from disk`, async () => {
      const log = await importFile(join(dir, name));
      const index = SessionIndex.of(log);
      const entries = page(index, { from: 0 }).turns.flatMap((turn) => turn.entries);
      const answers = entries.filter(({ kind }) => kind === 'answer').sort((a, b) => a.seq - b.seq);
      assert.deepEqual(
        answers.map(({ text }) => text),
        index.calls.map(({ response }) => response.text),
      );
      assert.equal(entries.filter(({ kind }) => kind === 'tool').length, index.tools.length);
      followLive(log, (position) => log.events[position].kind === 'http.end');
    });
  }
});
