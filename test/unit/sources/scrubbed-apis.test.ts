import assert from 'node:assert/strict';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { bytesOf } from '../../support/bodies.ts';
import { awsStream } from '../../support/more-apis.ts';

const messages = [{ role: 'user', content: 'Hi' }];
const metadata = { usage: { inputTokens: 7, outputTokens: 1 } };
const converseStream = awsStream([{ messageStart: {} }, { messageStop: { stopReason: 'end_turn' } }, { metadata }]);

/** As Ruby's VCR writes it. */
function callIn(uri, request, response) {
  const cassette = `---
http_interactions:
- request:
    method: post
    uri: ${JSON.stringify(uri)}
    body:
      encoding: UTF-8
      string: '${JSON.stringify(request)}'
  response:
    status:
      code: 200
    body:
      encoding: ASCII-8BIT
      string: !binary |-
        ${Buffer.from(bytesOf(response)).toString('base64')}
`;
  const [call] = SessionIndex.of(importBytes(Buffer.from(cassette), 'sample.yml')).calls;
  return [call?.reader.api, call?.response.usage?.input];
}

describe('a cassette whose URLs are scrubbed', () => {
  it('is read with a placeholder in its host and a binary body', () => {
    const uri = 'https://bedrock-runtime.<AWS_REGION>.amazonaws.com/model/m/converse-stream';
    assert.deepEqual(callIn(uri, {}, converseStream), ['bedrock-converse', 7]);
  });

  it('is read by the shape of each answer where the whole URL is gone', () => {
    for (const [api, response] of [
      ['bedrock-converse', converseStream],
      ['bedrock-converse', { output: {}, stopReason: 'end_turn', ...metadata }],
      ['ollama-chat', { model: 'm', message: {}, done: true, prompt_eval_count: 7 }],
      ['gemini-interactions', { object: 'interaction', status: 'completed', usage: { total_input_tokens: 7 } }],
      ['openai-responses', { object: 'response.compaction', usage: { input_tokens: 7 } }],
      ['embeddings', { object: 'list', data: [{ embedding: [0.1] }], usage: { prompt_tokens: 7 } }],
    ]) {
      assert.deepEqual(callIn('**REDACTED**', { model: 'm', messages }, response), [api, 7]);
    }
  });
});
