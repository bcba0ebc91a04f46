import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { chargesOf } from '../../../src/core/accounting/bill/cost.ts';
import { uncountedNotes, unreadOf } from '../../../src/core/accounting/bill/unread.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { checkLimits } from '../../../src/core/answers/check/limits.ts';
import { reportTotals } from '../../../src/core/answers/inspect/report.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { chatAnswer, chatRequest, frame, user, WireLog } from '../../support/wire-log.ts';

const PRICES = { m: { input: 2, output: 10 } };
const indexOf = (exchange) => new WireLog().exchange(exchange).index(PRICES);
const reasonsOf = (exchange) => unreadOf(indexOf(exchange)).map(({ reason }) => reason);
const usdOf = (exchange) => Number(chargesOf(indexOf(exchange))[0].usd?.toFixed(9));
const messages = [user('Hello')];
const usage = { input_tokens: 1000, output_tokens: 0 };
const said = frame({ choices: [{ delta: { content: 'Once upon' }, finish_reason: 'stop' }] });
const DONE = 'data: [DONE]\n\n';

describe('a POST to a path that is in no list', () => {
  const post = (rest) => reasonsOf({ path: '/v9/new', request: {}, ...rest });

  it('is unread if its answer reports usage or a cost', () => {
    for (const response of [
      { result: { usage } },
      { usage: { inputTokens: { total: 4 } } },
      { usageMetadata: { promptTokenCount: 4 } },
      { usage: { cost: 0.01 } },
      { details: { generated_tokens: 4 } },
      { text: 'x'.repeat(200_000), usage },
      [frame({ text: 'Hi' }), frame({ usage }), DONE],
    ]) {
      assert.deepEqual(post({ response }), ['unsupported'], JSON.stringify(response).slice(0, 80));
      assert.deepEqual(post({ response, status: 400 }), []);
      assert.deepEqual(post({ response, labels: { purpose: 'tool' } }), []);
    }
  });

  it('is unread if that answer is compressed', () => {
    const content = { encoding: 'base64', text: gzipSync(JSON.stringify({ usage })).toString('base64') };
    const entries = [{ request: { method: 'POST', url: 'https://a.test/new' }, response: { status: 200, content } }];
    const index = SessionIndex.of(importBytes(Buffer.from(JSON.stringify({ log: { entries } })), 'a.har'));
    assert.equal(unreadOf(index).length, 1);
  });

  it('is unread if it sends a prompt to a model', () => {
    for (const request of [
      { model: 'm', inputs: 'Hello' },
      { messages, max_tokens: 9 },
      { inputs: 'Hello', parameters: { max_new_tokens: 9 } },
    ]) {
      assert.deepEqual(post({ request }), ['unsupported'], JSON.stringify(request));
    }
  });

  it('is free if it only stores, quotes, counts or cancels', () => {
    for (const exchange of [
      { request: { messages, user_id: 'u' } },
      { request: { batch: [{ model: 'm', messages, usage }] } },
      { request: { model: 'm', messages: [] } },
      { response: { access_token: 't', usage: { credits: 1 } } },
      { response: { content: JSON.stringify({ usage }) } },
      { path: '/v1/tokenize', request: chatRequest(), response: { usage } },
      { path: '/v1/responses/resp_1/cancel', response: { usage } },
    ]) {
      assert.deepEqual(post(exchange), [], JSON.stringify(exchange));
    }
  });
});

describe('an answer whose counts are all zero', () => {
  it('has no usage and no known cost', () => {
    const zeros = chatAnswer({ input: 0 });
    for (const response of [zeros, [said, frame({ usage: zeros.usage }), DONE]]) {
      const index = indexOf({ response });
      assert.deepEqual([index.calls[0].response.usage, reportTotals(index).unpriced], [null, 1]);
    }
  });

  it('fails the limit on cost, unless that is allowed, and has its estimate held to the others', () => {
    const log = new WireLog().exchange({ response: chatAnswer() }).exchange({ response: chatAnswer({ input: 0 }) });
    const limits = { maxCost: 1, maxInput: 999, maxCallInput: 999, minCache: 0 };
    for (const allowUnread of [false, true]) {
      const results = checkLimits(log.index(PRICES), { ...limits, allowUnread }).map(({ holds }) => holds);
      assert.deepEqual(results, [allowUnread, true, true, true]);
    }
  });
});

describe('a chat stream that stops after its finish', () => {
  const request = { ...chatRequest(), stream: true, stream_options: { include_usage: true } };

  it('ended early only if the usage that it asked for could still have come', () => {
    for (const outcome of ['complete', 'aborted', 'failed']) {
      assert.deepEqual(reasonsOf({ request, response: [said], end: { outcome } }), ['ended-early'], outcome);
      assert.deepEqual(reasonsOf({ request, response: [said, frame({ usage })], end: { outcome } }), [], outcome);
    }
    assert.deepEqual(reasonsOf({ request, response: [said, DONE] }), []);
    assert.deepEqual(reasonsOf({ request: { ...request, stream_options: {} }, response: [said] }), []);
  });
});

describe('the fees of hosted tools', () => {
  const responses = (output, rest = {}) => ({
    path: '/v1/responses',
    response: { model: 'gpt-5', status: 'completed', output, usage, ...rest },
  });
  const claude = (name, server_tool_use = {}) => ({
    path: '/v1/messages',
    response: {
      model: 'claude-sonnet-4-5',
      content: [{ type: 'server_tool_use', name }],
      stop_reason: 'end_turn',
      usage: { ...usage, server_tool_use },
    },
  });
  const web = (type) => ({ type: 'web_search_call', action: { type } });

  it('are added where they have a count and a price', () => {
    for (const [exchange, usd] of [
      [claude('web_search', { web_search_requests: 3 }), 0.033],
      [claude('web_fetch'), 0.003],
      [responses([web('search'), web('open_page'), { type: 'file_search_call' }, { type: 'mcp_call' }]), 0.01375],
    ]) {
      assert.deepEqual([usdOf(exchange), uncountedNotes(indexOf(exchange))], [usd, []]);
    }
  });

  it('are otherwise said to be left out', () => {
    const candidates = [{ finishReason: 'STOP', groundingMetadata: { webSearchQueries: ['tides'] } }];
    const grounded = {
      path: '/v1beta/models/gemini-2.5-flash:generateContent',
      response: { candidates, usageMetadata: { promptTokenCount: 9 } },
    };
    for (const exchange of [responses([{ type: 'image_generation_call' }]), claude('code_execution'), grounded]) {
      const index = indexOf(exchange);
      assert.deepEqual(uncountedNotes(index), ['1 call ran hosted tools whose fees are not counted.']);
      assert.equal(reportTotals(index).unpricedFees, 1);
      assert.match(checkLimits(index, { maxCost: 1 })[0].text, /^counted cost .* fees are not counted/);
    }
  });

  it('are in a cost that is stated in dollars', () => {
    const stating = (currency) =>
      responses([{ type: 'image_generation_call' }], { usage: { ...usage, cost: { currency, total_cost: 0.5 } } });
    assert.deepEqual([usdOf(stating('USD')), uncountedNotes(indexOf(stating('USD')))], [0.5, []]);
    assert.equal(usdOf(stating('EUR')), 0.00125);
  });
});
