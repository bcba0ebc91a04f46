import assert from 'node:assert/strict';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { splitFrames } from '../../../src/core/calls/sse.ts';
import { bytesOf, pngBase64, usage } from '../../support/bodies.ts';
import { apiOf, checkAnyChunking, checkNoEarlyFinish, jsonLines, OLLAMA, readCall } from '../../support/more-apis.ts';
import { sessionOf, system, user } from '../../support/wire-sessions.ts';

const CHAT = `${OLLAMA}/chat`;
const ASKED = { model: 'qwen3:8b', messages: [user('Hi')] };
const CALL = { function: { name: 'find', arguments: { q: 1 } } };
const line = (message, rest = {}) => ({
  model: 'qwen3:8b',
  message: { role: 'assistant', ...message },
  done: false,
  ...rest,
});
const LINES = [
  line({ thinking: 'Hm' }),
  line({ content: 'naïve "{' }),
  line({ tool_calls: [CALL] }),
  line({}, { done: true, done_reason: 'stop', prompt_eval_count: 30, eval_count: 7 }),
];

describe('native Ollama', () => {
  it('is told from a web app’s own route, and from loading a model', () => {
    assert.equal(apiOf(CHAT, ASKED).api, 'ollama-chat');
    for (const body of [
      { messages: [user('Hi')] },
      { id: 'chat-1', ...ASKED },
      { model: 'gpt-5', messages: [{ role: 'user', parts: [{ type: 'text', text: 'Hi' }] }] },
      { model: 'qwen3:8b', messages: [], keep_alive: 0 },
      undefined,
    ]) {
      assert.deepEqual([apiOf(CHAT, body), apiOf(`${OLLAMA}/generate`, body)], [undefined, undefined]);
    }
  });

  it('reads a stream of lines, with the cache unknown unless the server counts it', () => {
    const { request, answer } = readCall(CHAT, ASKED, jsonLines(LINES));
    assert.deepEqual(
      [request.stream, answer.text, answer.reasoning, answer.finish],
      [true, 'naïve "{', 'Hm', 'tool-calls'],
    );
    assert.deepEqual([answer.usage, answer.cacheUnstated], [usage(30, 7), true]);
    const cached = readCall(CHAT, ASKED, { ...LINES[3], prompt_eval_cached_count: 25 }).answer;
    assert.deepEqual([cached.usage.cacheRead, cached.cacheUnstated], [25, false]);
  });

  it('is the same in any chunking', () => checkAnyChunking(CHAT, ASKED, jsonLines(LINES)));
  it('has no finish when it ends early', () =>
    checkNoEarlyFinish(
      CHAT,
      ASKED,
      LINES.map((each) => jsonLines([each])),
    ));

  it('is read, and shown, a line at a time', () => {
    const reader = apiOf(CHAT, ASKED).readResponse(200, []);
    reader.push(bytesOf(jsonLines(LINES.slice(0, 1))));
    assert.deepEqual([reader.hasOutput, reader.read().reasoning], [true, 'Hm']);
    assert.equal(splitFrames([{ afterMs: 0, text: jsonLines(LINES) }]).length, LINES.length);
  });

  it('fails on an error line, and has no usage where no count is given', () => {
    const failed = readCall(CHAT, ASKED, jsonLines([LINES[1], { error: 'out of memory' }])).answer;
    assert.deepEqual([failed.finish, failed.error], ['error', 'out of memory']);
    const bare = readCall(CHAT, ASKED, line({}, { done: true, done_reason: 'length' })).answer;
    assert.deepEqual([bare.finish, bare.usage], ['length', null]);
  });

  it('follows a tool loop whose calls have no ids', () => {
    const first = [system('Be brief.'), { ...user('Look'), images: [pngBase64(8, 8)] }];
    const replayed = { role: 'assistant', thinking: 'Hm', content: 'naïve "{', tool_calls: [CALL] };
    const second = [...first, replayed, { role: 'tool', tool_name: 'find', content: 'Found.' }];
    const tools = [{ type: 'function', function: { name: 'find' } }];
    const index = sessionOf(
      [first, second].map((messages) => ({
        url: CHAT,
        request: { ...ASKED, tools, messages },
        response: jsonLines(LINES),
      })),
    );
    assert.deepEqual([index.calls[1].previous, index.tools[0].carried.text], [index.calls[0], 'Found.']);
    assert.deepEqual(
      rowsOf(index, index.calls[1]).flatMap(({ kind, label }) => (kind === 'message' ? label : [])),
      ['user', 'user: image', 'reasoning', 'assistant', 'call: find', 'result: find'],
    );
  });

  it('shows the context that a bare prompt sends back as unseen', () => {
    const request = { model: 'llama3', system: 'Be brief.', prompt: 'And?', context: [1, 2, 3] };
    const response = { response: 'So.', done: true, prompt_eval_count: 500, eval_count: 2 };
    const index = sessionOf([{ url: `${OLLAMA}/generate`, request, response }]);
    const rows = rowsOf(index, index.calls[0]);
    assert.deepEqual(
      rows.slice(0, 3).map(({ kind }) => kind),
      ['system', 'unseen', 'message'],
    );
    assert.ok(rows[1].tokens > 450);
  });
});
