import assert from 'node:assert/strict';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { pngBase64, sse, usage } from '../../support/bodies.ts';
import { apiOf, checkAnyChunking, checkNoEarlyFinish, GOOGLE, readCall } from '../../support/more-apis.ts';
import { logOf } from '../../support/traffic.ts';
import { sessionOf, total, words } from '../../support/wire-sessions.ts';

const URL = `${GOOGLE}/interactions`;
const ASKED = { model: 'gemini-2.5-flash', input: 'Hi' };
const USAGE = {
  total_input_tokens: 50,
  total_cached_tokens: 20,
  total_tool_use_tokens: 5,
  total_output_tokens: 7,
  total_thought_tokens: 3,
};
const text = (said) => ({ type: 'text', text: said });
const CALL = { type: 'function_call', id: 'c1', name: 'find', arguments: { q: 1 } };
const THOUGHT = { type: 'thought', signature: 'c2ln', summary: [text('Hm')] };
const DONE = { id: 'i1', status: 'requires_action', usage: USAGE };
const event = (type, index, fields) => ({ event_type: type, index, ...fields });

const STEP_EVENTS = [
  { event_type: 'interaction.created', interaction: { id: 'i1', status: 'in_progress' } },
  event('step.start', 0, { step: { type: 'thought' } }),
  event('step.delta', 0, { delta: { type: 'thought_summary', content: text('Hm') } }),
  event('step.start', 1, { step: { type: 'model_output', content: [text('naïve ')] } }),
  event('step.delta', 1, { delta: text('日本語'), metadata: { total_usage: USAGE } }),
  event('step.start', 2, { step: { ...CALL, arguments: {} } }),
  event('step.delta', 2, { delta: { type: 'arguments_delta', arguments: '{"q"' } }),
  event('step.delta', 2, { delta: { type: 'arguments_delta', arguments: ':1}' } }),
  { event_type: 'interaction.status_update', status: 'requires_action' },
  { event_type: 'interaction.completed', interaction: { ...DONE, usage: { total_input_tokens: 0 } } },
];
const CONTENT_EVENTS = [
  { event_type: 'interaction.start', interaction: { id: 'i1', status: 'in_progress' } },
  event('content.start', 0, { content: { type: 'thought' } }),
  event('content.delta', 0, { delta: { type: 'thought_summary', content: text('Hm') } }),
  event('content.start', 1, { content: { type: 'text' } }),
  event('content.delta', 1, { delta: text('naïve ') }),
  event('content.delta', 1, { delta: text('日本語') }),
  event('content.start', 2, { content: { type: 'function_call', id: 'c1' } }),
  event('content.delta', 2, { delta: CALL }),
  { event_type: 'interaction.complete', interaction: DONE },
];
const OUTPUT = { type: 'model_output', content: [text('naïve 日本語')] };

describe('Gemini Interactions', () => {
  for (const [shape, body] of Object.entries({
    steps: { ...DONE, steps: [THOUGHT, OUTPUT, CALL] },
    'steps that begin with the input': {
      ...DONE,
      steps: [{ type: 'user_input', content: [text('Hi')] }, THOUGHT, OUTPUT, CALL],
    },
    outputs: { ...DONE, outputs: [THOUGHT, text('naïve 日本語'), CALL] },
    'step events': sse(STEP_EVENTS),
    'content events': sse(CONTENT_EVENTS),
  })) {
    it(`reads ${shape}, in any chunking`, async () => {
      const { answer } = readCall(URL, ASKED, body);
      assert.deepEqual(
        [answer.id, answer.text, answer.reasoning, answer.finish],
        ['i1', 'naïve 日本語', 'Hm', 'tool-calls'],
      );
      assert.deepEqual(answer.toolCalls, [{ id: 'c1', name: 'find', arguments: { q: 1 } }]);
      assert.deepEqual(answer.usage, usage(55, 10, { cacheRead: 20, reasoning: 3 }));
      await checkAnyChunking(URL, ASKED, body);
    });
  }

  it('has no finish when it ends early, and fails on an error event', () => {
    for (const events of [STEP_EVENTS, CONTENT_EVENTS])
      checkNoEarlyFinish(
        URL,
        ASKED,
        events.map((each) => sse([each])),
      );
    const failed = sse([STEP_EVENTS[0], { event_type: 'error', error: { code: 'x', message: 'Overloaded.' } }]);
    assert.equal(readCall(URL, ASKED, failed).answer.error, 'Overloaded.');
  });

  it('is not another service’s interactions', () => {
    assert.equal(apiOf('https://crm.test/v1/interactions', { customer: 7 }), undefined);
  });

  it('takes a search that Google ran for no tool call', () => {
    const steps = [{ type: 'google_search_call', id: 's', arguments: { queries: ['q'] } }, OUTPUT];
    const { answer } = readCall(URL, ASKED, { status: 'completed', steps });
    assert.deepEqual([answer.toolCalls, answer.ranHostedTools], [[], true]);
  });

  it('reads a history that is sent as steps or as turns alike', () => {
    const asked = [text('Look'), { type: 'image', mime_type: 'image/png', data: pngBase64(8, 8) }];
    const result = { type: 'function_result', call_id: 'c1', name: 'find', result: { n: 1 } };
    const partsOf = (input) => readCall(URL, { ...ASKED, input }).request.messages.map(({ parts }) => parts);
    const steps = partsOf([{ type: 'user_input', content: asked }, THOUGHT, CALL, result]);
    const turns = [
      { role: 'user', content: asked },
      { role: 'model', content: [THOUGHT, CALL] },
      { role: 'user', content: [result] },
    ];
    assert.deepEqual(steps, partsOf(turns));
    assert.deepEqual(
      steps.map((parts) => parts.map(({ type }) => type)),
      [['text', 'media'], ['reasoning', 'tool-call'], ['tool-result']],
    );
  });

  it('brings back the history of a previous interaction, without its instruction', () => {
    const result = { type: 'function_result', call_id: 'c1', result: 'Found.' };
    const next = (id) => ({
      url: URL,
      request: { ...ASKED, previous_interaction_id: id, input: [result] },
      response: { status: 'completed', usage: { total_input_tokens: 330 } },
    });
    const first = {
      url: URL,
      request: { ...ASKED, system_instruction: 'Rules', input: words(300) },
      response: { ...DONE, steps: [CALL] },
    };
    const index = sessionOf([first, next('i1'), next('unknown')]);
    const [known, unknown] = [1, 2].map((at) => rowsOf(index, index.calls[at]));
    assert.deepEqual(
      known.filter(({ kind }) => kind === 'message' || kind === 'system').map(({ label, held }) => [label, held]),
      [
        ['user', true],
        ['call: find', true],
        ['result: find', false],
      ],
    );
    assert.deepEqual(
      [index.calls[1].previous, index.tools[0].carried.text, total(known, 'tokens')],
      [index.calls[0], 'Found.', 330],
    );
    assert.ok(unknown.find(({ kind }) => kind === 'unseen').tokens > 300);
  });

  it('takes a background call’s outcome from the GET that finds it finished', () => {
    const poll = (answer) => ({
      method: 'GET',
      url: `${URL}/i1?stream=false`,
      answer: [JSON.stringify({ id: 'i1', ...answer })],
    });
    const body = { agent: 'deep-research-pro-preview-12-2025', input: 'Hi', background: true };
    const exchanges = [
      { url: URL, body, answer: ['{"id":"i1","status":"in_progress"}'] },
      poll({ status: 'in_progress', usage: { total_input_tokens: 1 } }),
      poll({ status: 'completed', usage: USAGE, steps: [OUTPUT] }),
    ];
    const after = (count) =>
      SessionIndex.of(logOf(...exchanges.slice(0, count))).calls.map(({ response }) => [
        response.finish,
        response.usage?.input,
      ]);
    assert.deepEqual([after(2), after(3)], [[['pending', undefined]], [['stop', 55]]]);

    const cut = {
      url: URL,
      body,
      answer: [sse([STEP_EVENTS[0], { ...STEP_EVENTS[4], metadata: { usage: { total_input_tokens: 1 } } }])],
    };
    assert.equal(SessionIndex.of(logOf(cut, exchanges[2])).calls[0].response.usage.input, 55);
  });
});
