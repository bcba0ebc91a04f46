import assert from 'node:assert/strict';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib';
import * as fc from 'fast-check';
import { toChunk } from '../../../src/core/log/chunks.ts';
import { URLS } from '../../support/bodies.ts';
import { awsStream, bedrock, GOOGLE, jsonLines, OLLAMA } from '../../support/more-apis.ts';
import { everythingIn, strike } from '../../support/struck.ts';
import { frame, WireLog } from '../../support/wire-log.ts';

const SECRET = 'Zq7é🦉/Vw"9Kx+Jy4';
/** No piece of the secret may stay, so its parts are looked for too. */
const PARTS = /Zq7|🦉|9Kx|Jy4/;
const TEXT = `The code is ${SECRET}, I think.`;
const ARGS = JSON.stringify({ code: SECRET, tries: 2 });
const sse = (events) => events.map(frame).join('');
const messages = [{ role: 'user', content: TEXT }];

function claude({ text, args }) {
  const block = (index, content_block, deltas) => [
    { type: 'content_block_start', index, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
  ];
  return [
    { type: 'message_start', message: { id: 'm1', model: 'claude-sonnet-4-5', usage: { input_tokens: 70 } } },
    ...block(
      0,
      { type: 'thinking' },
      text.map((thinking) => ({ type: 'thinking_delta', thinking })),
    ),
    ...block(
      1,
      { type: 'text', text: text[0] },
      text.slice(1).map((each) => ({ type: 'text_delta', text: each })),
    ),
    ...block(
      2,
      { type: 'tool_use', id: 't1', name: 'open', input: {} },
      args.map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    ),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 9 } },
  ];
}

function gemini({ text }) {
  const chunk = (part, more = {}) => ({ candidates: [{ content: { role: 'model', parts: [part] }, ...more }] });
  return [
    ...text.map((each) => chunk({ text: each, thought: true })),
    ...text.map((each) => chunk({ text: each })),
    chunk({ functionCall: { name: 'open' } }),
    ...text.map((stringValue) => chunk({ functionCall: { partialArgs: [{ jsonPath: '$.code', stringValue }] } })),
    {
      ...chunk({ text: '' }, { finishReason: 'STOP' }),
      usageMetadata: { promptTokenCount: 70, candidatesTokenCount: 9 },
    },
  ];
}
/** Google's SDKs send each piece of an answer back as a message of its own. */
const history = ({ text }) => ({ contents: text.map((each) => ({ role: 'model', parts: [{ text: each }] })) });

/** Each gives the URL, the request and the answer's body, from the pieces of `TEXT` and `ARGS`. */
const STREAMS = {
  'Chat Completions': ({ text, args }) => {
    const chunk = (delta, more = {}) => ({ model: 'gpt-4o', choices: [{ index: 0, delta, ...more }] });
    const logprobs = (token) => ({ logprobs: { content: [{ token, bytes: [...Buffer.from(token)] }] } });
    const events = [
      ...text.map((reasoning_content) => chunk({ reasoning_content })),
      ...text.map((content) => chunk({ content }, logprobs(content))),
      chunk({ tool_calls: [{ index: 0, id: 't1', function: { name: 'open' } }] }),
      ...args.map((each) => chunk({ tool_calls: [{ index: 0, function: { arguments: each } }] })),
      { ...chunk({}, { finish_reason: 'tool_calls' }), usage: { prompt_tokens: 70, completion_tokens: 9 } },
    ];
    return [URLS.chat, { model: 'gpt-4o', messages }, `${sse(events)}data: [DONE]\n\n`];
  },
  Responses: ({ text, args }) => {
    const deltas = (name, output_index, pieces) =>
      pieces.map((delta) => ({ type: `response.${name}.delta`, output_index, delta }));
    const item = { type: 'function_call', call_id: 't1', name: 'open', arguments: '' };
    const response = { model: 'gpt-5', status: 'completed', usage: { input_tokens: 70, output_tokens: 9 } };
    const events = [
      ...deltas('reasoning_summary_text', 0, text),
      ...deltas('output_text', 1, text),
      { type: 'response.output_text.done', output_index: 1, text: TEXT },
      { type: 'response.output_item.added', output_index: 2, item },
      ...deltas('function_call_arguments', 2, args),
      { type: 'response.completed', response },
    ];
    return [URLS.responses, { model: 'gpt-5', input: TEXT }, sse(events)];
  },
  Anthropic: (pieces) => [URLS.anthropic, { model: 'claude-sonnet-4-5', messages }, sse(claude(pieces))],
  'Claude on Bedrock': (pieces) => [
    bedrock('invoke-with-response-stream'),
    { anthropic_version: '1', messages },
    awsStream(
      claude(pieces).map((event) => ({ chunk: { bytes: Buffer.from(JSON.stringify(event)).toString('base64') } })),
    ),
  ],
  Gemini: (pieces) => [
    `${GOOGLE}/models/gemini-2.5-pro:streamGenerateContent?alt=sse`,
    history(pieces),
    sse(gemini(pieces)),
  ],
  'Gemini as an array': (pieces) => [
    `${GOOGLE}/models/gemini-2.5-pro:streamGenerateContent`,
    history(pieces),
    JSON.stringify(gemini(pieces), null, 2),
  ],
  Interactions: ({ text, args }) => {
    const step = (index, started, deltas) => [
      { event_type: 'step.start', index, step: started },
      ...deltas.map((delta) => ({ event_type: 'step.delta', index, delta })),
    ];
    const interaction = { status: 'completed', usage: { total_input_tokens: 70, total_output_tokens: 9 } };
    const events = [
      ...step(
        0,
        { type: 'thought' },
        text.map((each) => ({ type: 'thought_summary', content: { text: each } })),
      ),
      ...step(
        1,
        { type: 'model_output' },
        text.map((each) => ({ type: 'text', text: each })),
      ),
      ...step(
        2,
        { type: 'function_call', id: 't1', name: 'open' },
        args.map((each) => ({ type: 'arguments_delta', arguments: each })),
      ),
      { event_type: 'interaction.completed', interaction },
    ];
    return [`${GOOGLE}/interactions`, { model: 'gemini-2.5-pro', input: TEXT }, sse(events)];
  },
  Converse: ({ text, args }) => {
    const delta = (contentBlockIndex, each) => ({ contentBlockDelta: { contentBlockIndex, delta: each } });
    const document = { format: 'txt', source: { bytes: Buffer.from(TEXT).toString('base64') } };
    const events = [
      ...text.map((each) => delta(0, { reasoningContent: { text: each } })),
      ...text.map((each) => delta(1, { text: each })),
      { contentBlockStart: { contentBlockIndex: 2, start: { toolUse: { toolUseId: 't1', name: 'open' } } } },
      ...args.map((input) => delta(2, { toolUse: { input } })),
      { messageStop: { stopReason: 'tool_use' } },
      { metadata: { usage: { inputTokens: 70, outputTokens: 9 } } },
    ];
    return [bedrock('converse-stream'), { messages: [{ role: 'user', content: [{ document }] }] }, awsStream(events)];
  },
  Ollama: ({ text }) => [
    `${OLLAMA}/chat`,
    { model: 'qwen3', messages },
    jsonLines([
      ...text.map((thinking) => ({ message: { role: 'assistant', content: '', thinking } })),
      ...text.map((content) => ({ message: { role: 'assistant', content } })),
      { message: { tool_calls: [{ function: { name: 'open', arguments: JSON.parse(ARGS) } }] } },
      { done: true, prompt_eval_count: 70, eval_count: 9 },
    ]),
  ],
};

const CODECS = [
  ['identity', (bytes) => bytes],
  ['identity', (bytes) => bytes],
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['zstd', zstdCompressSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
];

const cuts = fc.array(fc.nat(), { maxLength: 12 });
function cutUp(whole, at: number[]) {
  const ends = [...new Set([...at.map((cut) => 1 + (cut % whole.length)), whole.length])].sort((a, b) => a - b);
  return ends.map((end, piece) => whole.slice(ends[piece - 1] ?? 0, end));
}

/** As Python writes JSON. */
const inAscii = (json: string) =>
  json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const streamed = (write) =>
  fc
    .tuple(cuts, cuts, cuts, fc.constantFrom(...CODECS), fc.boolean())
    .map(([inText, inArgs, inBytes, [codec, pack], isAscii]) => {
      const spelled = (body) => Buffer.from(isAscii && typeof body === 'string' ? inAscii(body) : body);
      const [url, request, answer] = write({
        text: cutUp(TEXT, inText),
        args: cutUp(isAscii ? inAscii(ARGS) : ARGS, inArgs),
      });
      const common = { exchange: 'x1', headers: [['content-encoding', codec]] };
      const log = new WireLog();
      log.add({
        kind: 'http.request',
        ...common,
        method: 'POST',
        url,
        body: log.putBlob(pack(spelled(JSON.stringify(request)))),
      });
      log.add({ kind: 'http.response', ...common, status: 200 });
      for (const [at, bytes] of cutUp(pack(spelled(answer)), inBytes).entries()) {
        log.add({ kind: 'http.chunks', exchange: 'x1', chunks: [toChunk(bytes, at)] });
      }
      return log.add({ kind: 'http.end', exchange: 'x1', outcome: 'complete' });
    });

describe('striking a stream', () => {
  for (const [api, write] of Object.entries(STREAMS)) {
    it(`finds a secret in ${api} however it is split, escaped and compressed`, async () => {
      const property = fc.property(streamed(write), (log) => {
        const result = strike(log, { redactTexts: [{ text: SECRET, kind: 'key' }] });
        assert.equal(result.source.calls[0].response.text, TEXT);
        assert.doesNotMatch(everythingIn(result.log), PARTS);
        const { text, reasoning, toolCalls, problems } = result.index.calls[0].response;
        assert.match(text, /^The code is \[struck-\w\], I think\.$/);
        assert.equal(reasoning, text);
        assert.match(toolCalls[0].arguments.code, /\[struck-\w\]/);
        assert.deepEqual([toolCalls[0].name, problems, result.warnings], ['open', [], []]);
      });
      await fc.assert(property, { seed: 18, numRuns: 40 });
    });

    it(`keeps the bill and the tool call of ${api} under any pattern, and with no content`, async () => {
      const options = fc.constantFrom(
        { noContent: true },
        ...['\\d+', 'model', '.+', '"', '[^]', '\\w+', '[{}]'].map((each) => ({ redact: [each] })),
      );
      const property = fc.property(streamed(write), options, (log, asked) => {
        const result = strike(log, asked);
        const { toolCalls, finish, problems } = result.index.calls[0].response;
        assert.deepEqual(
          [toolCalls.length, typeof toolCalls[0].arguments, finish, problems],
          [1, 'object', 'tool-calls', []],
        );
        if (asked.noContent) assert.doesNotMatch(everythingIn(result.log), /Zq7|🦉|9Kx|Jy4|code is|tries|I think/);
      });
      await fc.assert(property, { seed: 18, numRuns: 30 });
    });
  }

  it('joins the chunks of a graph’s messages, and drops the halves of arguments that LangChain repeats', () => {
    const log = new WireLog('server');
    const piece = (content, args) => ({
      chunk: { content, tool_call_chunks: [{ index: 0, name: 'open', args }], invalid_tool_calls: [{ args }] },
    });
    const chunks = [piece('Zq7é🦉/V', '{"a":"Zq7é🦉/V'), piece('w"9Kx+Jy4', 'w\\"9Kx+Jy4"}')].map((each) => ({
      afterMs: 1,
      text: frame(each),
    }));
    log.add({
      kind: 'model.called',
      exchange: 'x1',
      lane: 'main',
      given: log.blob(JSON.stringify({ messages: [{ type: 'human', content: TEXT }] })),
    });
    log
      .add({ kind: 'model.streamed', exchange: 'x1', chunks })
      .add({ kind: 'model.ended', exchange: 'x1', outcome: 'complete' });
    const result = strike(log, { redactTexts: [{ text: SECRET, kind: 'key' }] });
    assert.doesNotMatch(everythingIn(result.log), PARTS);
    assert.deepEqual(result.index.calls[0].response.toolCalls[0].arguments, { a: '[struck-a]' });
  });

  it('leaves no growing copy of an answer beside its deltas', () => {
    const said = ['Zq7', 'é🦉/Vw"9Kx', '+Jy4'];
    const response = said.map((content, at) =>
      frame({ choices: [{ delta: { content }, message: { content: said.slice(0, at + 1).join('') } }] }),
    );
    assert.doesNotMatch(
      everythingIn(strike(new WireLog().exchange({ response }), { redact: ['Zq7.+Jy4'] }).log),
      PARTS,
    );
  });

  it('joins the pieces of a stream that is no model’s', () => {
    const log = new WireLog()
      .exchange({ path: '/feed', request: {}, response: ['data: Zq7-\n\n', 'data: Jy4\n\n'] })
      .exchange({ path: '/feed', request: {}, response: [frame({ delta: 'Zq7-' }), frame({ delta: 'Jy4' })] });
    assert.doesNotMatch(everythingIn(strike(log, { redact: ['Zq7-Jy4'] }).log), PARTS);
  });

  it('searches a page whole that only begins as JSON does', () => {
    const log = new WireLog().exchange({ path: '/page', request: {}, response: ['{Zq7} Jy4'] });
    assert.doesNotMatch(everythingIn(strike(log, { redact: ['Zq7. Jy4'] }).log), PARTS);
  });

  it('keeps a stream that was cut as one that ended early', () => {
    const response = [
      frame({ choices: [{ delta: { content: 'One' } }] }),
      'data: {"choices":[{"delta":{"content":"Zq7 tw',
    ];
    for (const options of [{ noContent: true }, { redact: ['Zq7'] }]) {
      const { log, index } = strike(new WireLog().exchange({ response }), options);
      assert.equal(index.calls[0].response.endsEarly, true);
      assert.doesNotMatch(everythingIn(log), PARTS);
    }
  });
});
