import assert from 'node:assert/strict';
import { toBytes, toText } from '#bytes';
import { chargeOf } from '../../../src/core/accounting/bill/cost.ts';
import { unreadOf } from '../../../src/core/accounting/bill/unread.ts';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { ClaudeLog, linesOf, prose } from '../../support/agent-logs.ts';
import { indexOf, inputsOf, lastSent, noticesOf, promptsOf } from './read.ts';

const twoTurns = () =>
  new ClaudeLog()
    .prompt('Count the stock.')
    .tool('Read', { path: 'a' }, 'ten')
    .answer('Ten.')
    .prompt('Thanks.')
    .answer('Bye.');

describe("Claude Code's log", () => {
  it('gives turns, tool calls with their results, and one call for the lines of one answer', () => {
    const index = indexOf(twoTurns().text);
    assert.deepEqual(promptsOf(index), ['Count the stock.', 'Thanks.']);
    assert.deepEqual(
      index.calls.map(({ response }) => response.text),
      ['I will use Read.', 'Ten.', 'Bye.'],
    );
    assert.ok(index.calls[0].response.usage.output > 1);
    assert.deepEqual(
      index.tools.map((tool) => [tool.name, tool.args, index.resultOf(tool)]),
      [['Read', { path: 'a' }, 'ten']],
    );
    assert.deepEqual([index.created.agent, index.created.project, noticesOf(index)], ['claude-code', '/work/shop', []]);
  });

  it('blames a miss on thinking that was turned on', () => {
    const log = new ClaudeLog().prompt(prose(3000), { thinkingMetadata: { level: 'none' } }).answer('Done.');
    log.cachedTokens = 20_000;
    const index = indexOf(log.prompt('Think harder.', { thinkingMetadata: { level: 'high' } }).answer('Yes.').text);
    assert.match(cacheBreakOf(index, index.calls[1]).reason, /The setting thinking changed from "none" to "high"/);
  });

  it('counts lines once that are written twice, or again under new ids', () => {
    const { records, text } = twoTurns();
    const replayed = records
      .filter(({ type }) => type === 'assistant')
      .map((line) => ({ ...line, uuid: `${line.uuid}-2`, requestId: 'other' }));
    const index = indexOf(text + text + linesOf(replayed));
    assert.deepEqual(inputsOf(index), inputsOf(indexOf(text)));
    assert.deepEqual([index.tools.length, index.calls[1].response.text], [1, 'Ten.']);
  });

  it('sends every result of parallel tools, though each names another line as its parent', () => {
    const log = new ClaudeLog()
      .prompt('Look.')
      .reply(['a', 'b'].map((id) => ({ type: 'tool_use', id, name: 'Read', input: { id } })));
    const [first, second] = log.records.slice(-2).map(({ uuid }) => uuid);
    Object.assign(log, { parentUuid: second }).result('b', 'of b');
    Object.assign(log, { parentUuid: first }).result('a', 'of a').answer('Both.');
    assert.deepEqual(lastSent(indexOf(log.text)).slice(-2), ['of b', 'of a']);
  });

  it('makes a branch of a rewind, and still bills what was rewound', () => {
    const log = new ClaudeLog().prompt('One.').answer('1');
    const { parentUuid } = log;
    Object.assign(log.prompt('Two.').answer('2'), { parentUuid }).prompt('Three.').answer('3');
    const index = indexOf(log.text);
    assert.deepEqual(
      [promptsOf(index), lastSent(index)],
      [
        ['One.', 'Three.'],
        ['One.', '1', 'Three.'],
      ],
    );
    assert.deepEqual([index.calls.length, index.calls[2].previous.number], [3, 1]);
  });

  it('goes on from the summary after a compaction in the middle of a turn, and says that its call is missing', () => {
    const index = indexOf(
      new ClaudeLog().prompt('Go.').tool('Read', {}, prose(900)).compact('We read a file.').answer('Done.').text,
    );
    assert.deepEqual([lastSent(index), promptsOf(index), index.branches.all.size], [['We read a file.'], ['Go.'], 1]);
    assert.deepEqual(
      index.eventsOf('context.compacted').map(({ replacedMessages }) => replacedMessages),
      [3],
    );
    assert.match(noticesOf(index).join(), /does not show the call that wrote the summary for 1 compaction/);
  });

  it('stops sending a result that was cleared', () => {
    const log = new ClaudeLog().prompt('Go.').tool('Read', {}, 'secret plan');
    const compactedToolIds = [log.records.at(-1).message.content[0].tool_use_id];
    log
      .line({ type: 'system', subtype: 'microcompact_boundary', microcompactMetadata: { compactedToolIds } })
      .answer('Done.');
    assert.equal(lastSent(indexOf(log.text)).at(-1), '[Old tool result content cleared]');
  });

  it('shows a command as it was typed, and starts no turn for what the agent adds', () => {
    const log = new ClaudeLog().prompt('<command-name>/review</command-name>\n<command-args>main</command-args>');
    log
      .prompt('Review it well.', { isMeta: true })
      .prompt('<system-reminder>Be brief.</system-reminder>')
      .answer('Fine.');
    const index = indexOf(log.prompt('<task>Mend it.</task>').prompt('[Request interrupted by user]').text);
    assert.deepEqual(promptsOf(index), ['/review main', '<task>Mend it.</task>']);
    assert.deepEqual(
      index.turnsOn().map(({ end }) => end.outcome),
      ['done', 'cancelled'],
    );
    assert.ok(rowsOf(index, index.calls[0]).some(({ label }) => label === 'system reminder'));
  });

  it('prices a write for an hour at twice the input, and does not blame a pause that it outlasts', () => {
    const log = new ClaudeLog().prompt('Go.');
    log.answer('A', { output_tokens: 0, cache_creation: { ephemeral_1h_input_tokens: log.contextTokens } });
    Object.assign(log, { at: log.at + 20 * 60_000, cachedTokens: 0 })
      .prompt('Again.')
      .answer('B');
    const index = indexOf(log.text);
    assert.equal(chargeOf(index, index.calls[0].exchange).usd.toFixed(6), ((20_001 * 6) / 1e6).toFixed(6));
    assert.equal(cacheBreakOf(index, index.calls[1]).cause, 'unexplained');
    const short = indexOf(log.text.replace('ephemeral_1h', 'ephemeral_5m'));
    assert.equal(cacheBreakOf(short, short.calls[1]).cause, 'expired');
  });

  it('loses only a damaged line, a half-written last line and an unknown record, and counts each', () => {
    const lines = twoTurns().text.trimEnd().split('\n');
    const text = [
      lines[0].slice(0, 50),
      ...lines.slice(1, -1),
      '{"type":"weather"}',
      lines.at(-1),
      '{"type":"assis',
    ].join('\n');
    const index = indexOf(text);
    assert.equal(index.calls.length, 3);
    assert.deepEqual(noticesOf(index), [
      '1 damaged line was skipped.',
      '1 half-written last line was skipped.',
      '1 record of an unknown kind was passed over (1 weather).',
    ]);
    assert.equal(unreadOf(index)[0].reason, 'skipped');
  });

  it('keeps a key that a tool printed out of the session and its title', () => {
    const key = `sk-ant-api03-${'aB3'.repeat(30)}`;
    const made = new ClaudeLog()
      .prompt(`Use ${key}`)
      .tool('Bash', { command: 'cat .env' }, `A=1\n${key}\ntask-${'a1'.repeat(20)}`)
      .answer('Done.');
    const log = importBytes(toBytes(made.text), 'session.jsonl');
    const all = [log.title, JSON.stringify(log.events), ...[...log.blobs.values()].map(toText)].join();
    assert.ok(!all.includes('aB3aB3') && all.includes(`task-${'a1'.repeat(20)}`));
    assert.equal(log.title, 'Use REDACTED');
  });
});
