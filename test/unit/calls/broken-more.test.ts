import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { jsonFrom } from '../../support/arbitraries.ts';
import { sse } from '../../support/bodies.ts';
import { awsStream, bedrock, GOOGLE, jsonLines, OLLAMA } from '../../support/more-apis.ts';
import { sessionOf, total, user } from '../../support/wire-sessions.ts';

/** Each API's URL, what makes a request its own, its way of streaming, and its field names and words. */
const APIS = {
  Converse: [
    bedrock('converse-stream'),
    {},
    awsStream,
    `messages system content toolConfig tools toolSpec toolChoice cachePoint text image document source bytes toolUse name input
    toolResult reasoningContent output message stopReason metadata usage inputTokens contentBlockDelta delta chunk`,
    'user assistant end_turn server_tool_use md 1h',
  ],
  Ollama: [
    `${OLLAMA}/chat`,
    { model: 'm', messages: [user('Hi')] },
    jsonLines,
    'tools message content thinking tool_calls function name arguments done prompt_eval_count eval_count context error',
    'length stop',
  ],
  Interactions: [
    `${GOOGLE}/interactions`,
    { model: 'm' },
    sse,
    'input tools type content text summary result items data steps event_type step delta index interaction status usage total_input_tokens',
    'text thought image function_call function_result user_input model_output step.start step.delta completed',
  ],
  embeddings: [
    `${GOOGLE}/models/m:batchEmbedContents`,
    {},
    jsonLines,
    'input requests instances content parts text type usage prompt_tokens predictions embeddings statistics token_count',
    'text image_url',
  ],
};

describe('broken traffic of the other APIs', () => {
  for (const [name, [url, own, stream, fields, words]] of Object.entries<
    [string, object, (events: unknown[]) => unknown, string, string]
  >(APIS)) {
    it(`gives ${name} a call whose rows sum to its bill, never an exception`, async () => {
      const json = jsonFrom(fields.split(/\s+/), words.split(' '));
      const body = fc.oneof(json, fc.array(json, { maxLength: 4 }).map(stream));
      const property = fc.property(json, body, (sent, response) => {
        const index = sessionOf([{ url, request: { ...sent, ...own }, response }]);
        const [call] = index.calls;
        const { usage, problems } = call.response;
        // The readers catch what they did not foresee, and say so in these words.
        assert.doesNotMatch([...problems, ...index.requestOf(call).problems].join(), /could not be read\. /);
        const tokens = total(rowsOf(index, call), 'tokens');
        assert.ok(Number.isSafeInteger(tokens) && tokens === (usage?.input ?? tokens));
      });
      await fc.assert(property, { seed: 2, numRuns: 40 });
    });
  }
});
