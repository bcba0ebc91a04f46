import assert from 'node:assert/strict';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { findForgetting } from '../../../src/core/answers/findings/forgetting.ts';
import { explainRemoval } from '../../../src/core/answers/why/removal.ts';
import { whyOf } from '../../../src/core/answers/why/why.ts';
import { answerOf, sse, URLS, usage } from '../../support/bodies.ts';
import { checkAnyChunking, checkNoEarlyFinish } from '../../support/more-apis.ts';
import { ask, sessionOf, total, user, words } from '../../support/wire-sessions.ts';

const said = (id, text) => ({ id, type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] });
const reference = (id) => ({ type: 'item_reference', id });
const call = (input, output, tokens, { url = URLS.responses, id, ...fields } = {}) => ({
  url,
  request: { model: 'gpt-5.4', input, ...fields },
  response: { id, status: 'completed', output, usage: { input_tokens: tokens, output_tokens: 5 } },
});
const messagesOf = (index, at) => rowsOf(index, index.calls[at]).filter(({ kind }) => kind === 'message');

describe('the tool calls of Responses', () => {
  it('are those that the client must run', () => {
    const action = { commands: ['ls'] };
    const output = [
      { type: 'custom_tool_call', call_id: 'a', name: 'sql', input: 'SELECT 1' },
      { type: 'apply_patch_call', call_id: 'b', operation: { path: 'f' } },
      { type: 'local_shell_call', call_id: 'c', action },
      { type: 'shell_call', call_id: 'd', action, environment: { type: 'local' } },
      { type: 'computer_call', call_id: 'e', actions: [{ type: 'screenshot' }] },
      { type: 'tool_search_call', call_id: 's', execution: 'client', arguments: { query: 'mail' } },
      { type: 'tool_search_call', call_id: null, execution: 'server', arguments: {} },
      { type: 'video_read_call', call_id: 'v', execution: 'client', end_seconds: 3 },
      { type: 'clock_call', call_id: 't' },
      { type: 'shell_call', call_id: 'f', action, environment: { type: 'container_reference' } },
      { type: 'shell_call', call_id: 'g', action },
      { type: 'shell_call_output', call_id: 'g', output: [] },
    ];
    const answer = answerOf(URLS.responses, { status: 'completed', output });
    assert.deepEqual(answer.toolCalls.map(Object.values), [
      ['a', 'sql', 'SELECT 1'],
      ['b', 'apply_patch', { path: 'f' }],
      ['c', 'local_shell', action],
      ['d', 'shell', action],
      ['e', 'computer', [{ type: 'screenshot' }]],
      ['s', 'tool_search', { query: 'mail' }],
      ['v', 'video_read', { end_seconds: 3 }],
    ]);
    assert.deepEqual([answer.finish, answer.ranHostedTools], ['tool-calls', true]);
  });

  it('get their results, which a local shell names by `id`', () => {
    const asked = { type: 'local_shell_call', id: 'lsh_1', call_id: 'call_0123456789', action: { command: ['ls'] } };
    const result = { type: 'local_shell_call_output', id: asked.call_id, output: 'a.txt' };
    const index = sessionOf([call([user('List')], [asked], 9), call([user('List'), asked, result], [], 30)]);
    assert.deepEqual(
      [index.tools[0].carried.text, messagesOf(index, 1).at(-1).label],
      ['a.txt', 'result: local_shell'],
    );
  });

  it('get the tools that a client’s search found as its result', () => {
    const search = { call_id: 'call_0123456789', execution: 'client' };
    const asked = { ...search, type: 'tool_search_call', arguments: {} };
    const found = { ...search, type: 'tool_search_output', tools: [{ type: 'function', name: 'send_mail' }] };
    const index = sessionOf([call([user('Mail')], [asked], 9), call([user('Mail'), asked, found], [], 30)]);
    const { label, text } = messagesOf(index, 1).at(-1);
    assert.deepEqual([label, /send_mail/.test(text)], ['result: tool_search', true]);
  });

  it('stream as free text, and the stream keeps its counts and ends only with its last event', async () => {
    const item = { type: 'custom_tool_call', call_id: 'a', name: 'sql', input: '' };
    const events = [
      { type: 'response.created', response: { output: [item], usage: { input_tokens: 9, output_tokens: 2 } } },
      ...['SELECT ', '1'].map((delta) => ({ type: 'response.custom_tool_call_input.delta', output_index: 0, delta })),
      { type: 'response.completed', response: { usage: { input_tokens: 0, output_tokens: 0 } } },
    ];
    const answer = answerOf(URLS.responses, sse(events));
    assert.deepEqual([answer.toolCalls[0].arguments, answer.usage], ['SELECT 1', usage(9, 2)]);
    await checkAnyChunking(URLS.responses, {}, sse(events));
    checkNoEarlyFinish(
      URLS.responses,
      {},
      events.map((event) => sse([event])),
    );
  });
});

describe('an item reference', () => {
  const asked = { id: 'fc_1', type: 'function_call', call_id: 'c1', name: 'find', arguments: '{}' };
  const first = call([user('Write')], [said('msg_1', words(300)), asked], 8);
  const result = { type: 'function_call_output', call_id: 'c1', output: 'Found.' };
  const second = call([user('Write'), reference('msg_1'), { id: 'fc_1' }, result], [], 335);

  it('is the item of an earlier answer, held by the provider', () => {
    const index = sessionOf([first, second]);
    const rows = messagesOf(index, 1);
    assert.deepEqual(
      rows.map(({ label, held }) => [label, held]),
      [
        ['user', false],
        ['assistant', true],
        ['call: find', true],
        ['result: find', false],
      ],
    );
    assert.ok(rows[1].tokens > 290);
    assert.deepEqual([index.calls[1].previous, index.tools[0].carried.text], [index.calls[0], 'Found.']);
  });

  it('is unseen where no earlier answer has it, whatever comes later', () => {
    const others = Array.from({ length: 30 }, (_, at) => call([user(`Other ${at}`)], [], 9));
    const index = sessionOf([second, first, ...others]);
    const rows = rowsOf(index, index.calls[0]);
    assert.ok(rows.find(({ kind }) => kind === 'unseen').tokens > 300);
    assert.deepEqual([rows.find(({ label }) => label === 'item_reference').tokens, total(rows, 'tokens')], [0, 335]);
  });
});

describe('a compaction by the provider', () => {
  const summary = { id: 'cmp_1', type: 'compaction', encrypted_content: 'c2VhbGVk' };
  const history = [user('Write'), said('msg_1', words(300))];
  const first = call(history.slice(0, 1), history.slice(1), 8);

  it('answers nothing, and the conversation goes on from its summary', () => {
    const compact = call(history, [...history, summary], 320, { url: `${URLS.responses}/compact` });
    const index = sessionOf([first, compact, call([{ ...summary, id: undefined }, user('And?')], [], 60)]);
    assert.deepEqual(
      index.calls.map(({ previous }) => previous?.number),
      [undefined, 1, 2],
    );
    assert.deepEqual([index.calls[1].response.text, index.calls[1].response.usage], ['', usage(320, 5)]);
    assert.deepEqual(
      ask(index, 'context.chart').bars.map(({ compaction }) => compaction),
      [undefined, 'summarizer', 'compacted'],
    );
    const { type, text } = explainRemoval(index, index.calls[1], index.calls[2], messagesOf(index, 1)[1]);
    assert.deepEqual([type, /encrypted, so the model may still have it/.test(text)], ['summary', true]);
  });

  it('is not blamed for what it may still hold', () => {
    const told = [user('Never leave berth 19C.')];
    const compact = call(told, [summary], 320, { url: `${URLS.responses}/compact` });
    const index = sessionOf([compact, call([{ ...summary, id: undefined }, user('And?')], [], 60)]);
    assert.partialDeepStrictEqual(whyOf(index, 'berth 19C'), { verdict: 'lost', lostAt: 2, cause: 'unseen' });
    assert.deepEqual(findForgetting(index), []);
  });

  it('replaces the stored history before it', () => {
    const compacted = call(history, [summary, said('msg_2', 'Done.')], 320, { id: 'resp_1' });
    const index = sessionOf([compacted, call([user('And?')], [], 60, { previous_response_id: 'resp_1' })]);
    assert.deepEqual(
      messagesOf(index, 1).map(({ label }) => label),
      ['compaction', 'assistant', 'user'],
    );
  });
});
