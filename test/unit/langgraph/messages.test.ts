import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { LANGCHAIN } from '../../../src/core/calls/langchain.ts';
import { TurnIndex } from '../../../src/core/session/turn-index.ts';
import { dueAnswers, gateEntries } from '../../../src/runtime/langgraph/interrupts.ts';
import { Server } from '../../../src/runtime/langgraph/server.ts';
import { checkAllowed } from '../../../src/runtime/langgraph/server-session.ts';
import { WireTap } from '../../../src/sources/langgraph/wire-tap.ts';

function answerOf(frames) {
  const reader = LANGCHAIN.readResponse();
  for (const frame of frames) reader.push(Buffer.from(`data: ${JSON.stringify(frame)}\n\n`));
  reader.end();
  return reader.read();
}

describe('calls rebuilt from LangChain messages', () => {
  const usage = (input, output, cached = 0) => ({
    input_tokens: input,
    output_tokens: output,
    input_token_details: { cache_read: cached },
  });

  it('counts usage once when the whole message follows its chunks', () => {
    const chunks = [
      { chunk: { content: 'Hi', usage_metadata: usage(1000, 0, 800) } },
      { chunk: { usage_metadata: usage(0, 10) } },
    ];
    const expected = { input: 1000, cacheRead: 800, cacheWrite: 0, output: 10, reasoning: 0 };
    assert.deepEqual(answerOf(chunks).usage, expected);
    const whole = answerOf([...chunks, { message: { content: 'Hi', usage_metadata: usage(1000, 10, 800) } }]);
    assert.deepEqual([whole.text, whole.usage], ['Hi', expected]);
  });

  it('keeps a tool call split across chunks', () => {
    const piece = (fields) => ({ chunk: { tool_call_chunks: [{ index: 0, ...fields }] } });
    const { toolCalls } = answerOf([piece({ id: 'c', name: 'ls', args: '{"pa' }), piece({ args: 'th":"/"}' })]);
    assert.deepEqual(toolCalls, [{ id: 'c', name: 'ls', arguments: { path: '/' } }]);
  });

  it('reads any JSON in a message’s fields', async () => {
    const fields = ['type', 'content', 'tool_calls', 'tool_call_chunks', 'usage_metadata', 'additional_kwargs'];
    const message = fc.record(
      Object.fromEntries(fields.map((name) => [name, fc.oneof(fc.constant('ai'), fc.jsonValue())])),
    );
    const holds = (messages) => {
      assert.deepEqual(LANGCHAIN.readRequest('', Buffer.from(JSON.stringify({ messages }))).problems, []);
      assert.deepEqual(answerOf([...messages.map((chunk) => ({ chunk })), { message: {} }]).problems, []);
    };
    await fc.assert(fc.property(fc.array(message, { maxLength: 4 }), holds), { seed: 8 });
  });
});

describe('interrupts in Python’s spelling', () => {
  it('answers only once each call is decided, and in their order', () => {
    const asked = ['a', 'b'].map((id) => ({ id, name: 'send', args: { to: id } }));
    const value = {
      action_requests: asked.map(({ name, args }) => ({ name, args })),
      review_configs: [{ action_name: 'send', allowed_decisions: ['approve', 'edit'] }],
    };
    const tasks = [{ id: 't', result: null, interrupts: [{ id: 'i', value }] }];
    const index = new TurnIndex();
    index.apply({ kind: 'turn.started', turn: 'one', seq: 1 });
    const turn = index.lastTurn;
    const opened = gateEntries(
      turn,
      { tasks, next: ['hook'], values: { messages: [{ type: 'ai', tool_calls: asked }] } },
      new Map(),
      true,
    );
    for (const [at, event] of opened.entries()) index.apply({ ...event, seq: 2 + at });
    assert.deepEqual(
      opened.map(({ gate }) => gate.toolCallId),
      ['a', 'b'],
    );
    assert.throws(() => checkAllowed(opened[0].gate, { type: 'reject' }), /takes only approve or edit/);

    index.apply({ kind: 'gate.decided', gateId: opened[1].gateId, decision: { type: 'edit', args: { to: 'c' } } });
    assert.deepEqual(dueAnswers(turn, new Set()).resume, {});
    index.apply({ kind: 'gate.decided', gateId: opened[0].gateId, decision: { type: 'approve' } });
    const { resume, gateIds } = dueAnswers(turn, new Set());
    const decisions = [{ type: 'approve' }, { type: 'edit', edited_action: { name: 'send', args: { to: 'c' } } }];
    assert.deepEqual(resume, { i: { decisions } });
    assert.deepEqual(dueAnswers(turn, new Set(gateIds)).resume, {});
  });
});

describe('joining the wire to messages', () => {
  function held(tap, body, status, content = '') {
    const exchange = tap.observe({
      method: 'POST',
      url: 'http://m.example/v1/chat/completions',
      headers: [],
      body: Buffer.from(body),
    });
    exchange.response(status, []);
    exchange.chunk(
      Buffer.from(
        JSON.stringify({ id: `id-${body}`, choices: [{ index: 0, message: { content }, finish_reason: 'stop' }] }),
      ),
    );
    exchange.end('complete');
    return exchange;
  }

  it('takes refused attempts with their answer, and guesses at nothing', () => {
    const tap = new WireTap();
    held(tap, 'before anyone watched', 200);
    const stop = tap.watch();
    const [refused, other, one, two] = [
      held(tap, '1', 429),
      held(tap, '3', 429),
      held(tap, '1', 200, 'Yes, a'),
      held(tap, '2', 200, 'Yes, b'),
    ];
    assert.deepEqual(tap.takeAnswer({ ids: ['lc_run--1', ''], text: 'Yes' }), []);
    const positions = (taken) => taken.map((exchange) => [refused, other, one, two].indexOf(exchange));
    assert.deepEqual(positions(tap.takeAnswer({ ids: ['lc_run--1'], text: 'Yes, a' })), [0, 2]);
    assert.deepEqual(positions(stop()), [1, 3]);
  });
});

describe('a server’s key', () => {
  it('does not follow a redirect, and is not quoted back', async () => {
    const key = 'lsv2-a-key-0123456789';
    const answering = (status) =>
      new Server({
        url: 'http://graphs.example',
        key,
        async fetch(_, init) {
          assert.equal(init.redirect, 'manual');
          return new Response(`Bad ${key}`, { status, headers: { location: 'http://elsewhere.example' } });
        },
      });
    await assert.rejects(answering(307).graphs(), /redirects, which is not followed/);
    await assert.rejects(
      answering(500).graphs(),
      ({ message }) => /HTTP 500: Bad/.test(message) && !message.includes(key),
    );
  });
});
