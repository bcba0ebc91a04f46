import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { findRefusal } from '../../../fixtures/scripted-model/rules.ts';
import { viewOf } from '../../../fixtures/scripted-model/view.ts';
import { writeCall } from '../../../src/core/calls/neutral.ts';
import { bodyOf, DebuggedRun } from '../../support/debugged-run.ts';
import { inEveryApi } from '../../support/dialects.ts';
import { bedrock } from '../../support/more-apis.ts';
import { SEEDED } from '../../support/traffic.ts';
import { ferryCall, ferryRequest, lastCall, TARGETS } from '../../support/trial-calls.ts';
import { asks, chatAnswer, user, WireLog } from '../../support/wire-log.ts';

const { chat, responses, anthropic } = TARGETS;
const ferry = (fields = {}) => lastCall([ferryCall(fields)]);
const refusalOf = ({ api }, body) => findRefusal({ view: viewOf(api, body), body, headers: {} });
const responsesCall = (body, output = [], id = 'resp_last') => ({
  url: 'https://models.test/v1/responses',
  body: { model: 'gpt-5', ...body },
  answer: [JSON.stringify({ object: 'response', id, status: 'completed', output })],
});

describe("a trial's request", () => {
  it('is the recorded text, but for what the user changed', () => {
    const body = '{ "model": "m", "temperature": 1.0, "messages": [{"role": "user", "content": "caf\\u00e9"}] }';
    const call = lastCall([{ body }]);
    assert.equal(call.request(chat).body, body);
    const edited = call.request(chat, { model: 'other', edit: { texts: { '/messages/0/content': 'tea' } } });
    assert.equal(edited.body, body.replace('"m"', '"other"').replace('caf\\u00e9', 'tea'));
    assert.deepEqual(edited.changes, ['row “user” edited']);
  });

  it("keeps the call's model on its own server, and takes the connection's on another", () => {
    const elsewhere = { ...anthropic, baseUrl: 'https://other.test' };
    assert.equal(ferry().sent(anthropic).model, 'claude-sonnet-4-5');
    assert.equal(ferry().sent(elsewhere).model, 'usual');
    assert.equal(ferry().sent(elsewhere, { json: JSON.stringify({ ...ferryRequest, model: 'typed' }) }).model, 'typed');
  });

  it('loses a result with its tool call, and the call with its result', () => {
    for (const key of ['/messages/1', '/messages/2']) {
      assert.deepEqual(ferry().sent(anthropic, { off: [key] }).messages, ferryRequest.messages.toSpliced(1, 2));
    }
  });

  it('loses parallel calls together, and the reasoning that led to them', () => {
    const results = ['a', 'b'].map((id) => ({ role: 'tool', tool_call_id: id, content: id }));
    const messages = [user('Go'), asks(['a', 'f', {}], ['b', 'f', {}]), ...results, user('On')];
    const parallel = lastCall([{ body: { model: 'm', messages } }]);
    assert.deepEqual(parallel.sent(chat, { off: ['/messages/3'] }).messages, [user('Go'), user('On')]);

    const step = (id) => [
      { type: 'reasoning', id: `rs_${id}`, summary: [], encrypted_content: 'sealed' },
      { type: 'function_call', id: `fc_${id}`, call_id: id, name: 'f', arguments: '{}' },
      { type: 'function_call_output', call_id: id, output: 'done' },
    ];
    const reasoned = lastCall([responsesCall({ input: [user('Go'), ...step('a'), ...step('b')] })]);
    assert.equal(reasoned.query('trial.draft').rows[1].label, 'reasoning');
    assert.deepEqual(reasoned.sent(responses, { off: ['/input/3'] }).input, [user('Go'), ...step('b')]);
  });

  it('drops the settings that need tools with the last tool, and will not force one that is off', () => {
    const call = ferry({ body: { ...ferryRequest, tool_choice: { type: 'tool', name: 'weather' } } });
    const bare = call.sent(anthropic, { off: ['/tools/0', '/tools/1', '/system/0'] });
    assert.deepEqual(Object.keys(bare), ['model', 'max_tokens', 'messages']);
    assert.throws(() => call.sent(anthropic, { off: ['/tools/1'] }), /demands the tool weather/);
  });

  it("offers a row's words for editing, and not its ids or types", () => {
    const fields = (key) =>
      ferry()
        .query('trial.row', { key })
        .map(({ label, text }) => [label, text]);
    assert.deepEqual(fields('/messages/1'), [['content.0.input.to', 'Skye']]);
    assert.deepEqual(fields('/messages/4'), [['content.0.content', 'Gale force 8 until noon']]);
    assert.deepEqual(fields('/tools/0'), [['description', 'Lists the departures on a route.']]);
  });

  it('is refused with the cause where no provider would take it', () => {
    const refuses = (edit, cause, call = ferry()) => assert.throws(() => call.sent(anthropic, edit), cause);
    refuses({ json: '{\n"model": }' }, /not JSON: value expected in line 2/);
    refuses({ json: '[]' }, /must be a JSON object/);
    refuses({ json: `{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}` }, /JSON/);
    refuses(
      { json: JSON.stringify({ ...ferryRequest, messages: ferryRequest.messages.slice(0, 2) }) },
      /toolu_1 has no/,
    );
    refuses({ off: ['/messages/0', '/messages/1', '/messages/3'] }, /at least one message/);
    refuses({ off: ['/messages/9'] }, /no row or text at "\/messages\/9"/);
    const messages = [user('Go'), asks(['a', 'f', {}]), { role: 'tool', tool_call_id: 'a', content: 'x' }];
    const texts = { '/messages/1/tool_calls/0/function/arguments': '{"open' };
    refuses({ texts }, /arguments in the row "assistant calls f"/, lastCall([{ body: { model: 'm', messages } }]));
    assert.match(ferry().query('trial.draft', { json: '{' }).fault, /not JSON/);
  });

  it('carries the flags that change its meaning, and no other recorded header', () => {
    const headers = [
      ['anthropic-beta', 'context-1m-2025-08-07, oauth-2025-04-20, two words'],
      ['anthropic-version', '2023-06-01'],
      ['host', 'elsewhere.test'],
      ['x-api-key', 'theirs'],
    ];
    assert.deepEqual(ferry({ headers }).request(anthropic).headers, [
      ['anthropic-version', '2023-06-01'],
      ['anthropic-beta', 'context-1m-2025-08-07'],
    ]);
    assert.deepEqual(ferry({ headers }).request(chat).headers, []);
  });

  it("moves a Bedrock call's model and versions to where Anthropic takes them", () => {
    const { model: _, ...rest } = ferryRequest;
    const body = { ...rest, anthropic_version: 'bedrock-2023-05-31', anthropic_beta: ['some-beta'] };
    const request = ferry({ url: bedrock('invoke'), body }).request(anthropic);
    assert.deepEqual(JSON.parse(request.body), { ...rest, model: 'usual' });
    assert.deepEqual(request.headers, [['anthropic-beta', 'some-beta']]);
  });

  it("starts from what the debugger sent, and is compared with the provider's answer", () => {
    const log = new WireLog().exchange({ response: chatAnswer() });
    const edit = (side, body) =>
      log.add({ kind: 'debug.edited', exchange: 'x1', side, headers: [], body: log.blob(JSON.stringify(body)) });
    edit('request', { model: 'm', messages: [user('Changed')] });
    edit('answer', chatAnswer({ message: { role: 'assistant', content: 'Written' } }));
    const call = lastCall(log.index());
    assert.equal(log.index().calls[0].response.text, 'Written');
    assert.deepEqual(call.sent(chat).messages, [user('Changed')]);
    assert.equal(call.query('trial.original').original.text, 'Hi');
  });

  it('has an original that was not sent, where the debugger holds the call', () => {
    const run = new DebuggedRun();
    run.call(bodyOf([user('Hi')])).pause('request');
    assert.equal(lastCall(run.index()).query('trial.original').original.state, 'unsent');
  });

  it("asks for a stream's usage only on the user's word", () => {
    const call = lastCall([{ body: { model: 'm', stream: true, messages: [user('Hi')] } }]);
    assert.deepEqual([call.request(chat).omitsUsage, call.sent(chat).stream_options], [true, undefined]);
    assert.deepEqual(call.sent(chat, { askForUsage: true }).stream_options, { include_usage: true });
  });
});

describe('a call whose request is not all in its body', () => {
  const said = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Lisbon.' }] };
  const first = responsesCall(
    { input: 'A city?' },
    [
      { type: 'reasoning', id: 'rs' },
      { ...said, id: 'msg' },
    ],
    'one',
  );
  const obstacleOf = (...calls) => lastCall(calls).query('trial.draft').obstacle;

  it('has the history that the session saw written out', () => {
    const expected = { model: 'gpt-5', input: [user('A city?'), said, user('Another?')] };
    const chained = lastCall([first, responsesCall({ previous_response_id: 'one', input: 'Another?' })]);
    assert.deepEqual(chained.sent(responses), expected);
    assert.match(chained.request(responses).notes[0], /written out/);
    const input = [user('A city?'), { type: 'item_reference', id: 'rs' }, { id: 'msg' }, user('Another?')];
    assert.deepEqual(lastCall([first, responsesCall({ input })]).sent(responses), expected);
  });

  it('says why it cannot be tried where the session never saw the rest', () => {
    const later = responsesCall({ previous_response_id: 'unknown', input: 'Hi' }, [], 'two');
    assert.match(obstacleOf(first, later), /earlier part of its conversation, which this session never saw/);
    assert.match(obstacleOf(later, responsesCall({ previous_response_id: 'two', input: 'Hi' })), /never saw/);
    assert.match(obstacleOf(responsesCall({ conversation: 'conv_1', input: 'Hi' })), /never saw/);
    assert.match(obstacleOf(responsesCall({ prompt: { id: 'pmpt_1' }, input: 'Hi' })), /holds its prompt/);
    assert.match(obstacleOf(responsesCall({ input: [{ type: 'item_reference', id: 'x' }] })), /an item that/);
    assert.match(obstacleOf({ body: undefined }), /does not hold the body/);
    assert.match(
      obstacleOf({ url: 'https://models.test/v1/embeddings', body: { model: 'e', input: 'a' } }),
      /embeddings/,
    );
    assert.throws(() => lastCall([later]).sent(responses), /never saw/);
  });

  it("says so for a span and for a coding agent's log", () => {
    for (const [api, messages, cause] of [
      ['otlp', undefined, /Only its counts were kept in/],
      ['claude-code', [{ role: 'user', parts: [{ type: 'text', text: 'Hi' }] }], /rebuilt from/],
    ]) {
      const log = new WireLog();
      writeCall(log, { id: 'a', api, at: log.at, request: { model: 'm', messages }, answer: {} });
      assert.match(lastCall(log.index()).query('trial.draft').obstacle, cause);
    }
  });
});

describe('a translated trial', () => {
  inEveryApi('has the same words, tools and results in each API that a connection speaks', (program) => {
    program
      .talk({ system: 'Be brief.', tools: ['look'] })
      .tell('Find it')
      .use('look', 'Under the mat', { at: 'door' })
      .answer('Found.');
    const call = lastCall(program.wire.index());
    const { api, obstacle } = call.query('trial.draft');
    if (obstacle) return assert.deepEqual([api, /cannot be written out/.test(obstacle)], ['gemini-interactions', true]);
    for (const to of Object.values(TARGETS)) {
      const { body, translatedFrom } = call.request(to);
      const { system, tools, messages } = viewOf(to.api, JSON.parse(body));
      assert.equal(translatedFrom, api === to.api ? undefined : api);
      assert.deepEqual([system, tools.length, messages.length, messages[0].text], ['Be brief.', 1, 3, 'Find it']);
      assert.deepEqual(messages[1].toolCalls, [{ id: messages[2].toolCallId, name: 'look', args: { at: 'door' } }]);
      assert.match(messages[2].text, /Under the mat/);
    }
    assert.equal(call.sent(chat, { off: [call.query('trial.draft').rows.at(-1).key] }).messages.at(-1).role, 'user');
  });

  it('keeps the shared settings, and names what it leaves out', () => {
    const body = { ...ferryRequest, temperature: 0, top_k: 5, tool_choice: { type: 'any' } };
    const request = ferry({ body }).request(chat);
    const { max_tokens, temperature, tool_choice, top_k } = JSON.parse(request.body);
    assert.deepEqual([max_tokens, temperature, tool_choice, top_k], [1000, 0, 'required', undefined]);
    assert.deepEqual(request.notes, [
      'It is translated from Anthropic Messages to Chat Completions. Left out: cache marks, top_k.',
    ]);
    assert.equal(JSON.parse(ferry().request(chat, { model: 'gpt-5' }).body).max_completion_tokens, 1000);
  });

  it('is refused while a row with a picture is on', () => {
    const picture = { type: 'image', source: { type: 'url', url: 'https://pictures.test/a.png' } };
    const call = ferry({ body: { ...ferryRequest, messages: [user([picture]), user('And now?')] } });
    assert.throws(() => call.sent(chat), /image\/\* cannot be translated.*Switch its row off/);
    assert.deepEqual(call.sent(chat, { off: ['/messages/0'] }).messages.at(-1), user('And now?'));
  });

  it('passes the rules of a provider, whichever rows are off', async () => {
    const call = ferry();
    const keys = call.query('trial.draft').rows.flatMap(({ key }) => (key === '/messages/0' ? [] : key));
    const check = fc.property(fc.subarray(keys), fc.constantFrom(chat, responses, anthropic), (off, to) => {
      assert.equal(refusalOf(to, call.sent(to, { off })), undefined);
    });
    await fc.assert(check, { ...SEEDED, numRuns: 60 });
  });
});

describe("a trial's estimate", () => {
  const prices = { m: { input: 2, output: 10 } };
  const body = { model: 'm', max_tokens: 500, messages: [user('word '.repeat(300)), user('word '.repeat(100))] };
  const answer = [JSON.stringify(chatAnswer({ input: 1000, cached: 900, output: 50 }))];
  const estimateOf = (order, exchange = {}) =>
    lastCall([{ body, answer, ...exchange }], prices).request(chat, order).estimate;
  const near = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-12, `${actual} is not ${expected}`);

  it("is the original's bill for each send, with no cache discount", () => {
    const { inputTokens, outputTokens, usd, usdAtLimit } = estimateOf({ times: 3 });
    assert.deepEqual([inputTokens, outputTokens], [1000, 50]);
    near(usd, 3 * 0.0025);
    near(usdAtLimit, 3 * 0.007);
  });

  it('falls by the share of a row that is off', () => {
    const { inputTokens } = estimateOf({ edit: { off: ['/messages/0'] } });
    assert.ok(inputTokens > 240 && inputTokens < 280, `${inputTokens}`);
  });

  it('is unknown for a model with no price, and has no output where the original had none', () => {
    const { usd, usdAtLimit } = estimateOf({ model: 'home-made' });
    assert.deepEqual([usd, usdAtLimit], [null, undefined]);
    const failed = estimateOf({}, { status: 429, answer: ['{}'] });
    assert.equal(failed.outputTokens, null);
    near(failed.usd, failed.inputTokens * 2e-6);
  });
});
