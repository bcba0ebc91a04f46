import assert from 'node:assert/strict';
import { findApi, findPoll } from '../../../src/core/calls/apis.ts';
import { answerOf, sse, URLS, usage } from '../../support/bodies.ts';

const callsOf = (answer) => answer.toolCalls.map((call) => [call.name, call.arguments]);

describe('which traffic is a model call', () => {
  for (const [url, api] of [
    ['https://api.example.test/responses', 'openai-responses'],
    ['https://x.test/openai/deployments/d/chat/completions?api-version=1#stream', 'openai-chat'],
    ['https://x.test/v1/messages?beta=true', 'anthropic-messages'],
    ['http://127.0.0.1:9/messages', 'anthropic-messages'],
    ['https://<HOST>/v1/projects/p/models/m%3AgenerateContent', 'gemini'],
    ['https://x.test/v1/messages/count_tokens', undefined],
    ['https://x.test/v1/threads/t/messages', undefined],
    ['https://x.test/v1/responses/compact', 'openai-responses'],
    ['https://x.test/v1beta/cachedContents', undefined],
    ['https://x.test/v1/models/mistral:rawPredict', undefined],
    ['https://x.test/search?q=/responses', undefined],
  ]) {
    it(`${url} is ${api ?? 'none'}`, () => assert.equal(findApi('POST', url)?.api, api));
  }

  it('takes a GET of one response as a poll, and nothing else', () => {
    assert.equal(findApi('GET', URLS.chat), undefined);
    assert.equal(findPoll('GET', `${URLS.responses}/resp_1?stream=true`).responseId, 'resp_1');
    assert.equal(findPoll('GET', `${URLS.responses}/resp_1/input_items`), undefined);
    assert.equal(findPoll('DELETE', `${URLS.responses}/resp_1`), undefined);
  });
});

describe('a Chat Completions answer', () => {
  const streamed = (...deltas) => answerOf(URLS.chat, sse(deltas.map((delta) => ({ choices: [{ index: 0, delta }] }))));
  const piece = (fields, name, args) => ({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });
  const usageOf = (reported) =>
    answerOf(URLS.chat, { usage: { prompt_tokens: 35, completion_tokens: 12, ...reported } }).usage;

  it('follows choice 0 and the last named model, and has no usage unless it is sent', () => {
    const choice = (index, content) => ({ model: index ? '' : 'm', choices: [{ index, delta: { content } }] });
    const answer = answerOf(
      URLS.chat,
      sse([{ model: '', choices: [] }, choice(0, 'a'), choice(0, 'b'), choice(1, 'x')]),
    );
    assert.deepEqual([answer.text, answer.model, answer.usage], ['ab', 'm', null]);
  });

  it('reads the answer once where a server sends both a message and a delta', () => {
    const both = (whole, piece) => ({ choices: [{ message: { content: whole }, delta: { content: piece } }] });
    const closing = { choices: [{ message: { content: 'ab' } }] };
    assert.equal(answerOf(URLS.chat, both('ab', '')).text, 'ab');
    assert.equal(answerOf(URLS.chat, sse([both('a', 'a'), both('ab', 'b'), both('ab', '')])).text, 'ab');
    assert.equal(answerOf(URLS.chat, sse([both('a', ''), both('ab', '')])).text, 'ab');
    assert.equal(answerOf(URLS.chat, sse([both('', 'a'), both('', 'b'), closing])).text, 'ab');
  });

  it('reads a stream with no blank lines between its events, and an event of several lines', () => {
    const chunks = ['a', 'b'].map((content) => ({ choices: [{ delta: { content }, finish_reason: 'stop' }] }));
    const squeezed = answerOf(URLS.chat, `${sse(chunks)}data: [DONE]\n`.replaceAll('\n\n', '\n'));
    assert.deepEqual([squeezed.text, squeezed.problems], ['ab', []]);
    assert.equal(answerOf(URLS.chat, JSON.stringify(chunks[0], null, 1).replace(/^/gm, 'data: ')).text, 'a');
  });

  it('keeps a block of reasoning out of the text', () => {
    const content = [
      { type: 'reasoning', summary: [{ type: 'summary_text', text: 'hm' }] },
      { type: 'text', text: 'a' },
    ];
    const { text, reasoning } = streamed({ content });
    assert.deepEqual([text, reasoning], ['a', 'hm']);
  });

  it("takes Perplexity's stated cost, and cache writes among the details of the prompt", () => {
    const cost = { input_tokens_cost: 0.001, request_cost: 0.005, total_cost: 0.006 };
    assert.equal(answerOf(URLS.chat, { usage: { prompt_tokens: 1, cost } }).statedUsd, 0.006);
    assert.equal(usageOf({ prompt_tokens_details: { cache_creation_input_tokens: 30 } }).cacheWrite, 30);
  });

  it('joins interleaved tool calls by index', () => {
    const answer = streamed(
      piece({ index: 0, id: 'a' }, 'ls', '{"p"'),
      piece({ index: 1, id: 'b' }, 'cat', null),
      piece({ index: 0 }, undefined, ':1}'),
    );
    assert.deepEqual(callsOf(answer), [
      ['ls', { p: 1 }],
      ['cat', {}],
    ]);
  });

  it('keeps apart calls that share an index, with or without ids', () => {
    for (const [first, second] of [
      [
        { index: 0, id: 'a' },
        { index: 0, id: 'b' },
      ],
      [{ id: '' }, { id: '' }],
    ]) {
      const answer = streamed(piece(first, 'ls', '{"p":1}'), piece(second, 'ls', '{"p":2}'));
      assert.deepEqual(callsOf(answer), [
        ['ls', { p: 1 }],
        ['ls', { p: 2 }],
      ]);
    }
  });

  it('keeps one call whose id and name come with every piece', () => {
    const answer = streamed(piece({ index: 0, id: 'a' }, 'ls', '{"p"'), piece({ index: 0, id: 'a' }, 'ls', ':1}'));
    assert.deepEqual(callsOf(answer), [['ls', { p: 1 }]]);
  });

  it('reads the legacy function_call, drops an empty one, and keeps broken arguments as text', () => {
    assert.deepEqual(callsOf(streamed({ function_call: { name: 'ls' } }, { function_call: { arguments: '{"p' } })), [
      ['ls', '{"p'],
    ]);
    assert.deepEqual(callsOf(streamed({ content: '4', function_call: { name: '', arguments: '' } })), []);
  });

  it('reads refusals, typed parts and each spelling of reasoning', () => {
    const answer = streamed(
      { reasoning_content: 'a' },
      { reasoning: 'b', reasoning_details: [{ text: 'b' }] },
      {
        content: [
          { type: 'thinking', thinking: [{ type: 'text', text: 'c' }] },
          { type: 'text', text: '<think>' },
        ],
      },
      { refusal: 'no' },
    );
    assert.deepEqual([answer.reasoning, answer.text], ['abc', '<think>no']);
  });

  it('counts thinking that only the total shows, once', () => {
    assert.deepEqual(usageOf({ total_tokens: 109 }), usage(35, 74, { reasoning: 62 }));
    const both = { total_tokens: 109, completion_tokens_details: { reasoning_tokens: 62 } };
    assert.deepEqual(usageOf(both), usage(35, 74, { reasoning: 62 }));
  });

  it('takes cache hits under any name, and never adds them up', () => {
    assert.equal(usageOf({ num_cached_tokens: 32 }).cacheRead, 32);
    assert.equal(usageOf({ prompt_cache_hit_tokens: 32, prompt_tokens_details: { cached_tokens: 32 } }).cacheRead, 32);
    const overlap = { prompt_tokens_details: { cached_tokens: 30, cache_write_tokens: 30 } };
    assert.deepEqual(usageOf(overlap), usage(35, 12, { cacheRead: 30, cacheWrite: 30 }));
  });

  it('reports an error inside a 200, and a 200 that is not JSON', () => {
    const failed = answerOf(URLS.chat, `: waiting\n\n${sse([{ error: { message: 'Limit reached' } }])}`);
    assert.deepEqual([failed.finish, failed.error], ['error', 'Limit reached']);
    assert.match(answerOf(URLS.chat, 'hello').problems[0], /not JSON: hello/);
  });
});

describe('a Responses answer', () => {
  const message = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hi' }] };
  const call = { type: 'function_call', call_id: 'c', name: 'ls', arguments: '' };
  const deltas = [
    { type: 'response.created', response: { id: 'r', model: 'm', status: 'in_progress' } },
    { type: 'response.reasoning_summary_text.delta', output_index: 0, summary_index: 0, delta: 'one' },
    { type: 'response.reasoning_summary_text.delta', output_index: 0, summary_index: 1, delta: 'two' },
    { type: 'response.output_text.delta', output_index: 1, delta: 'Hi' },
    { type: 'response.output_item.done', output_index: 1, item: message },
    { type: 'response.output_item.added', output_index: 2, item: call },
    { type: 'response.function_call_arguments.delta', output_index: 2, delta: '{"p":1}' },
  ];

  it('keeps what the deltas built when the last event has no output', () => {
    const response = { status: 'completed', output: [], usage: { input_tokens: 9, output_tokens: 2 } };
    const answer = answerOf(URLS.responses, sse([...deltas, { type: 'response.completed', response }]));
    assert.deepEqual([answer.text, answer.reasoning, answer.finish], ['Hi', 'one\n\ntwo', 'tool-calls']);
    assert.deepEqual([callsOf(answer), answer.usage, answer.problems], [[['ls', { p: 1 }]], usage(9, 2), []]);
  });

  it('keeps the text of a stream that is cut, and says that it was', () => {
    assert.match(answerOf(URLS.responses, sse(deltas)).problems[0], /ends before/);
    const answer = answerOf(URLS.responses, sse(deltas).slice(0, -9));
    assert.deepEqual([answer.text, answer.usage, answer.finish], ['Hi', null, undefined]);
    assert.match(answer.problems[0], /cut off/);
  });

  it('lists only the calls that the client runs, and notes hosted ones', () => {
    const output = [{ type: 'web_search_call' }, { type: 'mcp_call', name: 'x' }, call];
    const answer = answerOf(URLS.responses, { status: 'completed', output });
    assert.deepEqual([callsOf(answer), answer.ranHostedTools], [[['ls', {}]], true]);
  });

  it('tells queued, cut short and failed apart', () => {
    const finishOf = (body) => answerOf(URLS.responses, body).finish;
    assert.equal(finishOf({ status: 'queued', background: true, usage: null }), 'pending');
    assert.equal(finishOf({ status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } }), 'length');
    assert.equal(answerOf(URLS.responses, sse([{ type: 'error', message: 'Busy' }])).error, 'Busy');
  });
});

describe('an Anthropic answer', () => {
  const start = (counts, content = []) => ({ type: 'message_start', message: { model: 'm', content, usage: counts } });
  const end = (counts) => ({ type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: counts });

  it('adds the cache to the input, and takes running totals as totals', () => {
    const events = [
      start({ input_tokens: 10, cache_read_input_tokens: 100, output_tokens: 1 }),
      end({ input_tokens: null, cache_read_input_tokens: 100, output_tokens: 20 }),
    ];
    assert.deepEqual(answerOf(URLS.anthropic, sse(events)).usage, usage(110, 20, { cacheRead: 100 }));
  });

  it("sums its own passes, and keeps an advisor's apart", () => {
    const iterations = [
      {
        type: 'compaction',
        input_tokens: 5,
        cache_creation_input_tokens: 900,
        cache_creation: { ephemeral_1h_input_tokens: 600 },
        output_tokens: 8,
      },
      { type: 'advisor_message', model: 'big', input_tokens: 70, output_tokens: 7 },
      { type: 'message', input_tokens: 20, output_tokens: 2 },
    ];
    const answer = answerOf(URLS.anthropic, sse([start({ input_tokens: 5 }), end({ input_tokens: 20, iterations })]));
    assert.deepEqual(answer.usage, usage(925, 10, { cacheWrite: 900 }));
    assert.deepEqual([answer.advisors, answer.cacheWriteLongTokens], [[{ model: 'big', usage: usage(70, 7) }], 600]);
  });

  it("lists the client's tool calls, also one that comes with the first event, and not the server's", () => {
    const block = (index, type) => [
      { type: 'content_block_start', index, content_block: { type, name: type, input: {} } },
      { type: 'content_block_delta', index, delta: { type: 'input_json_delta', partial_json: '{"p":1}' } },
    ];
    const early = { type: 'tool_use', name: 'early', input: { q: 2 } };
    const answer = answerOf(
      URLS.anthropic,
      sse([start({}, [early]), ...block(0, 'server_tool_use'), ...block(1, 'tool_use')]),
    );
    assert.deepEqual(callsOf(answer), [
      ['early', { q: 2 }],
      ['tool_use', { p: 1 }],
    ]);
  });

  it('reads a 529, an error in mid-stream and a gateway page', () => {
    const overloaded = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
    const refused = answerOf(URLS.anthropic, overloaded, { status: 529 });
    assert.deepEqual([refused.error, refused.usage], ['Overloaded', null]);
    assert.equal(answerOf(URLS.anthropic, sse([start({ input_tokens: 1 }), overloaded])).error, 'Overloaded');
    assert.equal(answerOf(URLS.anthropic, '<h1>Bad gateway</h1>', { status: 502 }).error, '<h1>Bad gateway</h1>');
  });
});

describe('a Gemini answer', () => {
  const chunk = (parts, usageMetadata, more = {}) => ({ candidates: [{ content: { parts }, ...more }], usageMetadata });

  it('takes the last usage that has counts, with thoughts and tool prompts added', () => {
    const last = { promptTokenCount: 20, toolUsePromptTokenCount: 3, candidatesTokenCount: 5, thoughtsTokenCount: 75 };
    const chunks = [
      chunk([{ text: 'hm', thought: true }], { promptTokenCount: 169 }),
      chunk([{ text: 'Hi' }], last, { finishReason: 2 }),
      chunk([], { trafficType: 1 }),
    ];
    for (const body of [
      sse(chunks, '\r\n'),
      JSON.stringify(chunks, null, 1),
      chunks.map((c) => JSON.stringify(c)).join('\n'),
    ]) {
      const answer = answerOf(URLS.gemini, body);
      assert.deepEqual([answer.text, answer.reasoning, answer.finish], ['Hi', 'hm', 'length']);
      assert.deepEqual(answer.usage, usage(23, 80, { reasoning: 75 }));
    }
  });

  it('builds arguments that are streamed by path, touching no prototype', () => {
    const partial = (jsonPath, value) => chunk([{ functionCall: { partialArgs: [{ jsonPath, ...value }] } }]);
    const chunks = [
      chunk([{ functionCall: { name: 'go', willContinue: true } }]),
      partial('$.to[0].city', { stringValue: 'Os' }),
      partial('$.to[0].city', { stringValue: 'lo' }),
      partial('$.__proto__.days', { numberValue: 0 }),
    ];
    const [call] = answerOf(URLS.gemini, sse(chunks)).toolCalls;
    assert.equal(JSON.stringify(call.arguments), '{"to":[{"city":"Oslo"}],"__proto__":{"days":0}}');
    assert.equal({}.days, undefined);
  });

  it('reads a blocked prompt, and an error inside an array', () => {
    assert.equal(answerOf(URLS.gemini, { promptFeedback: { blockReason: 'SAFETY' } }).finish, 'filtered');
    assert.equal(
      answerOf(URLS.gemini, [{ error: { message: 'No such model' } }], { status: 404 }).error,
      'No such model',
    );
  });
});
