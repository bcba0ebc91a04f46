import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { readableBody, splitFrames } from '../../../src/core/calls/sse.ts';
import { pngBase64, sse, usage } from '../../support/bodies.ts';
import {
  apiOf,
  awsFrame,
  awsFrames,
  awsStream,
  bedrock,
  CLAUDE,
  checkAnyChunking,
  checkNoEarlyFinish,
  readCall,
  VERTEX,
} from '../../support/more-apis.ts';
import { sessionOf, words } from '../../support/wire-sessions.ts';

const STREAM = bedrock('converse-stream');
const POINT = { cachePoint: { type: 'default' } };
const said = (...content) => ({ role: 'user', content });
const delta = (contentBlockIndex, piece) => ({ contentBlockDelta: { contentBlockIndex, delta: piece, p: 'abc' } });
const start = (contentBlockIndex, toolUse) => ({ contentBlockStart: { contentBlockIndex, start: { toolUse } } });

const EVENTS = [
  { messageStart: { role: 'assistant' } },
  delta(0, { reasoningContent: { text: 'Hm' } }),
  delta(0, { reasoningContent: { signature: 'c2ln' } }),
  delta(1, { text: 'naïve ' }),
  delta(1, { text: '日本語' }),
  start(2, { toolUseId: 'a', name: 'find' }),
  start(3, { toolUseId: 'b', name: 'now' }),
  delta(2, { toolUse: { input: '{"q":' } }),
  delta(3, { toolUse: { input: '' } }),
  delta(2, { toolUse: { input: '1}' } }),
  { messageStop: { stopReason: 'tool_use' } },
  {
    metadata: {
      serviceTier: { type: 'priority' },
      usage: {
        inputTokens: 3,
        outputTokens: 9,
        cacheReadInputTokens: 100,
        cacheReadInputTokenCount: 100,
        cacheWriteInputTokens: 50,
        cacheWriteInputTokenCount: 50,
        cacheDetails: [
          { ttl: '1h', inputTokens: 30 },
          { ttl: '5m', inputTokens: 20 },
        ],
      },
    },
  },
];
const streamed = (body) => readCall(STREAM, {}, body).answer;

describe('a Converse stream', () => {
  it('gives text, reasoning, tool calls and a bill that counts the cache once', () => {
    const answer = streamed(awsStream(EVENTS));
    assert.deepEqual(
      [answer.text, answer.reasoning, answer.finish, answer.problems],
      ['naïve 日本語', 'Hm', 'tool-calls', []],
    );
    assert.deepEqual(answer.toolCalls, [
      { id: 'a', name: 'find', arguments: { q: 1 } },
      { id: 'b', name: 'now', arguments: {} },
    ]);
    assert.deepEqual(answer.usage, usage(153, 9, { cacheRead: 100, cacheWrite: 50 }));
    assert.deepEqual([answer.cacheWriteLongTokens, answer.serviceTier], [30, 'priority']);
  });

  it('is the same in any chunking', () => checkAnyChunking(STREAM, {}, awsStream(EVENTS)));
  it('has no finish until its bill has come', () => checkNoEarlyFinish(STREAM, {}, awsFrames(EVENTS)));

  it('keeps its counts when a later report is emptier', () => {
    const later = { metadata: { usage: { inputTokens: 0, outputTokens: 0 } } };
    assert.equal(streamed(awsStream([...EVENTS, later])).usage.input, 153);
  });

  it('fails on an exception or an error after the 200, and keeps what came before', () => {
    const throttled = streamed(awsStream([...EVENTS.slice(0, 4), { throttlingException: { message: 'Slow down.' } }]));
    assert.deepEqual(
      [throttled.text, throttled.finish, throttled.error],
      ['naïve ', 'error', 'throttlingException: Slow down.'],
    );
    const error = awsFrame({ ':message-type': 'error', ':error-code': 'InternalError', ':error-message': 'Oops.' });
    assert.equal(streamed(error).error, 'InternalError: Oops.');
  });

  it('skips a frame whose checksum is wrong, and says where it is cut or lost', () => {
    const frames = awsFrames(EVENTS);
    frames[3][frames[3].length - 8] ^= 1;
    const damaged = streamed(Buffer.concat(frames));
    assert.deepEqual([damaged.text, damaged.usage.output], ['日本語', 9]);
    assert.match(damaged.problems[0], /frame .* is damaged/);
    assert.match(streamed(awsStream(EVENTS).subarray(0, -3)).problems[0], /middle of a frame/);
    assert.match(streamed(Buffer.concat([frames[0], Buffer.alloc(40, 255)])).problems[0], /rest of it/);
  });

  it('never passes for whole when any byte of it is changed', async () => {
    const whole = awsStream(EVENTS);
    const property = fc.property(fc.nat(whole.length - 1), fc.integer({ min: 1, max: 255 }), (at, mask) => {
      const bytes = Buffer.from(whole);
      bytes[at] ^= mask;
      assert.notDeepEqual(streamed(bytes).problems, []);
    });
    await fc.assert(property, { seed: 5, numRuns: 150 });
  });

  it('is shown as text, each frame at the time of its chunk', () => {
    const frames = awsFrames(EVENTS.slice(-2));
    const chunks = frames.map((frame, at) => ({ afterMs: 10 * at, base64: Buffer.from(frame).toString('base64') }));
    const shown = splitFrames(chunks);
    assert.deepEqual(shown[0], { afterMs: 0, text: 'event: messageStop\ndata: {"stopReason":"tool_use"}\n\n' });
    assert.deepEqual([shown[1].afterMs, readableBody(Buffer.concat(frames))], [10, shown[0].text + shown[1].text]);
  });
});

describe('a Converse call', () => {
  it('has its model in the path, as an id or an ARN', () => {
    const arn = 'arn:aws:bedrock:us-east-1:1:application-inference-profile/abc';
    const models = [CLAUDE, arn].map((model) => readCall(bedrock('converse', model), {}).request.model);
    assert.deepEqual([...models, apiOf(bedrock('count-tokens'), {})], [CLAUDE, arn, undefined]);
  });

  it('marks the block before each cache point, even in the message before', () => {
    const { request } = readCall(bedrock('converse'), {
      system: [{ text: 'Rules' }, { cachePoint: { type: 'default', ttl: '1h' } }, { text: 'More' }],
      toolConfig: {
        tools: [
          { toolSpec: { name: 'find', inputSchema: { json: { type: 'object' } } } },
          POINT,
          { systemTool: { name: 'nova_grounding' } },
        ],
      },
      messages: [said({ text: 'A' }, POINT, { text: 'B' }), said(POINT)],
    });
    assert.deepEqual(
      request.system.map(({ cacheMark }) => cacheMark),
      [{ ttlSeconds: 3600 }, undefined],
    );
    assert.deepEqual(
      request.tools.map(({ name, parameters, hosted, cacheMark }) => [name, parameters, hosted, cacheMark]),
      [
        ['find', { type: 'object' }, false, {}],
        ['nova_grounding', null, true, undefined],
      ],
    );
    assert.deepEqual(
      request.messages.map(({ parts }) => parts.map(({ cacheMark }) => cacheMark)),
      [[{}, {}]],
    );
  });

  it('reads media, documents, signed reasoning and results', () => {
    const blocks = [
      { image: { format: 'png', source: { bytes: pngBase64(30, 20) } } },
      { video: { format: 'mp4', source: { s3Location: { uri: 's3://b/v.mp4' } } } },
      { document: { format: 'md', name: 'notes', source: { bytes: btoa('# Notes') } } },
      { guardContent: { text: { text: 'Guarded' } } },
      { reasoningContent: { reasoningText: { text: 'Hm', signature: 'c2ln' } } },
      { reasoningContent: { redactedContent: 'c2ln' } },
      { toolResult: { toolUseId: 'a', status: 'error', content: [{ json: { n: 1 } }] } },
    ];
    const [image, video, ...rest] = readCall(STREAM, { messages: [said(...blocks)] }).request.messages[0].parts;
    assert.deepEqual(
      [image.mimeType, image.width, video.mimeType, video.sizeBytes],
      ['image/png', 30, 'video/mp4', undefined],
    );
    assert.deepEqual(rest, [
      { type: 'text', text: '# Notes' },
      { type: 'text', text: 'Guarded' },
      { type: 'reasoning', text: 'Hm', opaque: true },
      { type: 'reasoning', text: '', opaque: true },
      { type: 'tool-result', toolCallId: 'a', isError: true, content: [{ type: 'text', text: '{"n":1}' }] },
    ]);
  });

  it('tells a guardrail, a limit and a malformed answer from a stop', () => {
    const finishOf = (stopReason) => readCall(bedrock('converse'), {}, { stopReason }).answer.finish;
    const reasons = ['end_turn', 'guardrail_intervened', 'max_tokens', 'malformed_tool_use'];
    assert.deepEqual(reasons.map(finishOf), ['stop', 'filtered', 'length', 'error']);
  });

  it('has its cache misses explained', () => {
    const call = (turns, point, cacheWriteInputTokens, fields) => ({
      url: bedrock('converse'),
      request: {
        system: [{ text: words(3000) }, ...point],
        messages: [
          said({ text: 'Hi' }),
          { role: 'assistant', content: [{ text: 'Hello.' }] },
          said({ text: 'So' }),
        ].slice(0, turns),
        ...fields,
      },
      response: {
        output: { message: { content: [{ text: 'Hello.' }] } },
        stopReason: 'end_turn',
        usage: { inputTokens: 3100 - (cacheWriteInputTokens ?? 0), outputTokens: 2, cacheWriteInputTokens },
      },
    });
    const causeOf = (calls) => {
      const index = sessionOf(calls);
      return cacheBreakOf(index, index.calls[1])?.cause;
    };
    const thinking = { additionalModelRequestFields: { thinking: { type: 'enabled', budget_tokens: 1024 } } };
    assert.equal(causeOf([call(1, []), call(3, [])]), 'unmarked');
    assert.equal(causeOf([call(1, [POINT], 3080), call(3, [POINT], 3080, thinking)]), 'settings');
  });
});

describe('Claude on Bedrock and Vertex', () => {
  const request = { anthropic_version: 'bedrock-2023-05-31', messages: [{ role: 'user', content: 'Hi' }] };
  const url = bedrock('invoke-with-response-stream');
  const events = [
    {
      type: 'message_start',
      message: { usage: { input_tokens: 10, cache_read_input_tokens: 100, service_tier: 'priority' } },
    },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Héllo' } },
    {
      type: 'message_delta',
      delta: { stop_reason: 'end_turn' },
      usage: { input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 20 },
    },
  ];
  const chunks = events.map((event) => ({ chunk: { bytes: Buffer.from(JSON.stringify(event)).toString('base64') } }));

  it('is told from other models by its body', () => {
    const vertex = (name) => `${VERTEX}/anthropic/models/${name}`;
    assert.equal(
      readCall(vertex('claude-haiku-4-5%4020251001:rawPredict'), request).request.model,
      'claude-haiku-4-5@20251001',
    );
    for (const [other, body] of [
      [vertex('count-tokens:rawPredict'), request],
      [`${VERTEX}/mistralai/models/mistral-large:rawPredict`, { messages: [] }],
      [bedrock('invoke', 'anthropic.claude-v2'), { anthropic_version: 'v', prompt: 'Human: Hi' }],
      [bedrock('invoke', 'meta.llama3-8b-instruct-v1:0'), { prompt: 'Hi' }],
    ]) {
      assert.equal(apiOf(other, body), undefined, other);
    }
  });

  it('reads the events in Bedrock’s chunks as it does SSE, and no later zero wipes a count', () => {
    const { request: sent, answer } = readCall(url, request, awsStream(chunks));
    assert.deepEqual([sent.model, sent.stream, answer.text, answer.serviceTier], [CLAUDE, true, 'Héllo', 'priority']);
    assert.deepEqual(answer.usage, usage(110, 20, { cacheRead: 100 }));
    assert.deepEqual(answer, readCall(url, request, sse(events)).answer);
  });

  it('is the same in any chunking', () => checkAnyChunking(url, request, awsStream(chunks)));
  it('has no finish when it ends early', () => checkNoEarlyFinish(url, request, awsFrames(chunks)));

  it('fails on an exception in the stream, with the input that was counted', () => {
    const { answer } = readCall(
      url,
      request,
      awsStream([chunks[0], { modelStreamErrorException: { message: 'Lost.' } }]),
    );
    assert.deepEqual([answer.error, answer.usage.input], ['modelStreamErrorException: Lost.', 110]);
  });
});
