import assert from 'node:assert/strict';
import { sendJson, serveOnLoopback } from '../../../fixtures/loopback.ts';
import { describeInput, fetchInputFields, fieldsOf, inputFor } from '../../../src/runtime/langgraph/graph-input.ts';
import { Server } from '../../../src/runtime/langgraph/server.ts';

const text = { type: 'string' };
const optionalText = { anyOf: [text, { type: 'null' }], default: null };
const takes = (properties, required = Object.keys(properties)) => fieldsOf({ type: 'object', properties, required });

describe('a prompt as a graph’s input', () => {
  it('is a message where the graph has messages, and a guess where its fields are unknown', () => {
    const input = { messages: [{ type: 'human', content: 'Hi' }] };
    assert.deepEqual(inputFor('Hi', takes({ messages: { type: 'array' }, topic: text })), { input, isGuess: false });
    for (const schema of [null, 'odd', { type: 'object', additionalProperties: true }]) {
      assert.deepEqual(inputFor('Hi', fieldsOf(schema)), { input, isGuess: true });
      assert.equal(describeInput(fieldsOf(schema)), undefined);
    }
  });

  it('fills the one text field, as a TypedDict, a pydantic model or zod states it', () => {
    for (const fields of [
      takes({ topic: text, count: { type: 'integer' } }),
      takes({ joke: optionalText, topic: text }, ['topic']),
      takes({ topic: { type: ['null', 'string'] } }, []),
      takes({ topic: {} }),
    ]) {
      for (const topic of ['Tides', '42', '{braces}']) assert.deepEqual(inputFor(topic, fields), { input: { topic } });
    }
  });

  it('is still fitted when the first request for the schema breaks', async () => {
    let requests = 0;
    const site = await serveOnLoopback(async (request, response) => {
      if (++requests === 1) request.socket.destroy();
      else sendJson(response, 200, { input_schema: { properties: { topic: text } } });
    });
    try {
      const fields = await fetchInputFields(new Server({ url: site.origin, fetch }), 'g', new AbortController().signal);
      assert.deepEqual(inputFor('Tides', fields), { input: { topic: 'Tides' } });
    } finally {
      await site.close();
    }
  });

  it('is refused, with a sample, where the graph would get none of it', () => {
    for (const [prompt, fields, cause] of [
      ['Tides', takes({ topic: text, joke: text }), /takes no messages.*\{"topic": "…", "joke": "…"\}/],
      [
        'Ten',
        takes({ tags: { type: 'array' }, count: { type: 'integer' } }, ['count']),
        /\{"count": 0, "tags": \[\]\}/,
      ],
      ['{"topic": Tides}', takes({ topic: text }), /not valid JSON/],
      ['{"topik": "Tides"}', takes({ topic: text }), /no field “topik”, so nothing was run/],
    ]) {
      assert.throws(() => inputFor(prompt, fields), cause);
    }
  });
});
