import assert from 'node:assert/strict';
import OpenAI from 'openai';
import { eventually } from '../support/eventually.ts';
import { MODEL, type ModelServer, SERVERS, startModelServer } from './support/model-server.ts';
import { PLAIN_ANSWER } from './support/templates.ts';

const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const tools = [{ type: 'function' as const, function: { name: 'get_weather', description: 'Weather.', parameters } }];

for (const kind of SERVERS) {
  describe(`${kind}, as the other tests use it`, () => {
    let server: ModelServer;
    let client: OpenAI;

    before(async () => {
      server = await startModelServer(kind, {
        cues: [
          { prompt: 'Count', endless: true },
          { call: 'get_weather', args: { city: 'Paris' } },
        ],
      });
      client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: 'none', maxRetries: 0 });
    });
    after(() => server?.stop());

    it('calls a tool, answers its result in text, and states its counts', async () => {
      const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: 'user', content: 'Is it raining?' }];
      const first = await client.chat.completions.create({ model: MODEL, messages, tools });
      const [call] = first.choices[0].message.tool_calls ?? [];
      assert.ok(call?.type === 'function', JSON.stringify(first));
      assert.deepEqual([call.function.name, JSON.parse(call.function.arguments)], ['get_weather', { city: 'Paris' }]);

      messages.push(first.choices[0].message, { role: 'tool', tool_call_id: call.id, content: 'Sunny.' });
      const second = await client.chat.completions.create({ model: MODEL, messages, tools });
      assert.equal(second.choices[0].message.content, PLAIN_ANSWER);
      assert.deepEqual(
        server.calls().map(({ inputTokens, outputTokens }) => [inputTokens, outputTokens]),
        [first, second].map(({ usage }) => [usage.prompt_tokens, usage.completion_tokens]),
      );
    });

    it('streams until it is stopped', async () => {
      const messages = [{ role: 'user' as const, content: 'Count.' }];
      let chunks = 0;
      for await (const _ of await client.chat.completions.create({ model: MODEL, messages, tools, stream: true })) {
        if (++chunks === 100) break;
      }
      assert.equal(chunks, 100, server.calls().at(-1).response.slice(-1000));
      await eventually(() => assert.ok(server.calls().at(-1).isOver));
    });
  });
}
