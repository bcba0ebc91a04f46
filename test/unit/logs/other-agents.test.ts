import assert from 'node:assert/strict';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { whyOf } from '../../../src/core/answers/why/why.ts';
import { CodexLog, GeminiLog, PiLog } from '../../support/agent-logs.ts';
import { indexOf, inputsOf, lastSent, noticesOf, promptsOf } from './read.ts';

describe("Codex's log", () => {
  it('counts a call where the total moves, and not where a count or its record is repeated', () => {
    const log = new CodexLog({ base_instructions: { text: 'You are Codex.' } })
      .prompt('Go.')
      .tool('shell', { cmd: 'ls' }, 'a.txt', 9000);
    log.event(log.records.at(-1).payload).event({ type: 'token_count', info: null });
    const index = indexOf(
      log.add({ type: 'token_usage_record', payload: { usage: log.total } }).answer('Done.', 9040).text,
    );
    assert.deepEqual([inputsOf(index), noticesOf(index)], [[9000, 9040], []]);
    assert.deepEqual(
      rowsOf(index, index.calls[1]).map(({ label }) => label),
      ['tool schemas', 'instructions', 'user', 'call: shell', 'result: shell'],
    );
  });

  it('works a call out from the totals where the log has nothing else', () => {
    const log = new CodexLog().prompt('Go.').answer('A', 9000).prompt('On.').answer('B', 9020);
    assert.deepEqual(inputsOf(indexOf(log.text.replace(/,"last_token_usage":\{[^}]*\}/g, ''))), [9000, 9020]);
  });

  it("does not give an aborted answer the next call's count", () => {
    const log = new CodexLog()
      .prompt('Go.')
      .item({ type: 'function_call', name: 'shell', arguments: '{}', call_id: 'c' });
    const index = indexOf(log.event({ type: 'turn_aborted' }).prompt('Stop.').answer('Stopped.', 9000).text);
    assert.deepEqual(
      index.calls.map(({ response }) => response.toolCalls),
      [[]],
    );
    assert.deepEqual(
      index.turnsOn().map(({ end }) => end.outcome),
      ['cancelled', 'done'],
    );
    assert.match(noticesOf(index).join(), /no usage for 1 answer/);
  });

  it('makes a branch where turns were rolled back', () => {
    const log = new CodexLog().prompt('One.').answer('1', 9000).prompt('Two.').answer('2', 9010);
    const index = indexOf(
      log.event({ type: 'thread_rolled_back', num_turns: 1 }).prompt('Three.').answer('3', 9011).text,
    );
    assert.deepEqual(
      [promptsOf(index), lastSent(index)],
      [
        ['One.', 'Three.'],
        ['One.', '1', 'Three.'],
      ],
    );
  });

  it('bills a compaction whose usage is only in a record', () => {
    const usage = { input_tokens: 9500, output_tokens: 300 };
    const log = new CodexLog()
      .prompt('One.')
      .answer('1', 9000)
      .add({ type: 'token_usage_record', payload: { response_id: 'r', usage } });
    const index = indexOf(
      log.add({ type: 'compacted', payload: { message: 'We began.', compaction_response_id: 'r' } }).text,
    );
    assert.deepEqual(
      [inputsOf(index), index.calls[1].exchange.purpose, noticesOf(index)],
      [[9000, 9500], 'summary', []],
    );
  });

  it("names an MCP tool's result by its server, and takes another agent's message as input", () => {
    const log = new CodexLog()
      .prompt('# Context from my IDE setup:\na.ts\n## My request for Codex:\nLook.')
      .tool('search', {}, 'found', 9000);
    log.records.at(-3).payload.namespace = 'mcp__shop';
    log.item({
      type: 'agent_message',
      author: '/root/scan',
      recipient: '/root',
      content: [{ type: 'input_text', text: 'All well.' }],
    });
    const index = indexOf(log.answer('Done.', 9040).text);
    assert.deepEqual(
      rowsOf(index, index.calls[1])
        .slice(-2)
        .map(({ label }) => label),
      ['result: mcp__shop__search', 'message from /root/scan'],
    );
    assert.deepEqual([promptsOf(index), index.calls[1].response.text], [['Look.'], 'Done.']);
  });

  it('knows only the user’s messages to be left beside an encrypted summary that no call has followed', () => {
    const message = (text) => ({ type: 'message', role: 'user', content: [{ type: 'input_text', text }] });
    const history = [message('Paint the hull.'), { type: 'compaction', encrypted_content: 'gAAAA' }];
    const log = new CodexLog()
      .add({ type: 'response_item', payload: message('# AGENTS.md instructions for /boat\n\nUse tar.') })
      .prompt('Paint the hull.')
      .answer('It is red now.', 9000)
      .add({ type: 'compacted', payload: { message: '', replacement_history: history } });
    const verdicts = ['Use tar', 'Paint the hull', 'red now'].map((phrase) => whyOf(indexOf(log.text), phrase));
    assert.deepEqual(
      verdicts.map(({ verdict, cause }) => cause ?? verdict),
      ['unseen', 'present', 'unseen'],
    );
  });

  it('gives an encrypted summary what the bill has beside the unseen part', () => {
    const history = [{ type: 'compaction', encrypted_content: 'gAAAA' }];
    const log = new CodexLog()
      .prompt('One.')
      .answer('1', 9000)
      .add({ type: 'compacted', payload: { message: '', replacement_history: history } });
    const index = indexOf(log.prompt('Two.').answer('2', 12_000).text);
    const [before, after] = index.calls.map((call) => rowsOf(index, call));
    assert.deepEqual(
      [after[0].tokens, after[1].band, index.eventsOf('context.compacted')[0].sealed],
      [before[0].tokens, 'summary', true],
    );
    assert.ok(after[1].tokens > 2900);
  });
});

describe("Gemini CLI's log", () => {
  const result = [{ functionResponse: { id: 't', name: 'ls', response: { output: 'a.txt' } } }];

  it('takes the last copy of a message, and a result once', () => {
    const log = new GeminiLog().prompt('Go.').answer('', 9000, { id: 'm' });
    log
      .answer('', 9000, { id: 'm', toolCalls: [{ id: 't', name: 'ls', args: {}, result }] })
      .add({ id: 'r', type: 'user', content: result });
    const index = indexOf(log.answer('Done.', 9030).text);
    assert.deepEqual(
      [inputsOf(index), lastSent(index), promptsOf(index)],
      [[9000, 9030], ['Go.', '{}', 'a.txt'], ['Go.']],
    );
  });

  it('shows compression as a compaction', () => {
    const summary = '<state_snapshot>We began.</state_snapshot>';
    const messages = [
      { id: 's', type: 'user', content: summary },
      { id: 'k', type: 'gemini', content: 'Got it.' },
    ];
    const index = indexOf(
      new GeminiLog().prompt('Go.').answer('A', 9000).add({ $set: { messages } }).prompt('On.').answer('B', 9020).text,
    );
    assert.deepEqual([lastSent(index), index.eventsOf('context.compacted').length], [[summary, 'Got it.', 'On.'], 1]);
    assert.deepEqual(promptsOf(index), ['Go.', 'On.']);
  });
});

describe("pi's log", () => {
  it('puts a cache miss down to a change of thinking level', () => {
    const log = new PiLog()
      .prompt('One.')
      .answer('1', 9000)
      .entry({ type: 'thinking_level_change', thinkingLevel: 'high' });
    const index = indexOf(log.prompt('Two.').answer('2', 9010).text);
    assert.match(cacheBreakOf(index, index.calls[1]).reason, /thinking changed from unset to "high"/);
  });

  it('sends the summary and then what a compaction kept, and bills the summary where its usage is there', () => {
    const log = new PiLog().prompt('One.').answer('1', 900).prompt('Two.');
    const firstKeptEntryId = log.parentId;
    log.answer('2', 910).entry({
      type: 'compaction',
      summary: 'We counted.',
      firstKeptEntryId,
      usage: { input: 700, output: 9, cacheWrite: 0 },
    });
    const index = indexOf(log.prompt('Three.').answer('3', 920).text);
    assert.deepEqual(
      [lastSent(index), inputsOf(index)],
      [
        ['We counted.', 'Two.', '2', 'Three.'],
        [900, 910, 700, 920],
      ],
    );
    assert.deepEqual([index.calls[2].exchange.purpose, noticesOf(index)], ['summary', []]);
  });
});

describe('JSON Lines of another kind', () => {
  it('is refused as such, and not as invalid JSON', () => {
    assert.throws(
      () => indexOf('{"sessionId":"a","display":"hello"}\n{"sessionId":"a","display":"again"}\n'),
      /It is not a recording, .*a coding agent's log/,
    );
  });
});
