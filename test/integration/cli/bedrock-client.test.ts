import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import {
  BedrockRuntimeClient,
  ConverseStreamCommand,
  InvokeModelWithResponseStreamCommand,
} from '@aws-sdk/client-bedrock-runtime';
import { pngBase64 } from '../../support/bodies.ts';
import { awsFrames, CLAUDE, readCall } from '../../support/more-apis.ts';

/** Has AWS's own client make the request and read `events`, with no socket, and reads the same bytes. */
async function exchange(command, events) {
  const frames = awsFrames(events);
  let sent;
  const client = new BedrockRuntimeClient({
    region: 'us-east-1',
    defaultsMode: 'standard',
    credentials: { accessKeyId: 'invented', secretAccessKey: 'invented' },
    requestHandler: {
      handle: async (request) => {
        sent = request;
        return { response: { statusCode: 200, headers: {}, body: Readable.from(frames) } };
      },
    },
  });
  const heard = [];
  const output = await client.send(command);
  try {
    for await (const event of output.stream ?? output.body) heard.push(event);
  } catch (error) {
    heard.push(error);
  }
  const body = JSON.parse(await new Response(sent.body).text());
  return { heard, ...readCall(`https://${sent.hostname}${sent.path}`, body, Buffer.concat(frames)) };
}

describe('what the Bedrock client sends and hears', () => {
  it('is read alike for Converse, with an ARN, a picture, a cache point and an exception', async () => {
    const modelId = `arn:aws:bedrock:us-east-1:1:inference-profile/${CLAUDE}`;
    const image = { format: 'png', source: { bytes: Buffer.from(pngBase64(30, 20), 'base64') } };
    const messages = [{ role: 'user', content: [{ image }, { cachePoint: { type: 'default', ttl: '1h' } }] }];
    const { heard, request, answer } = await exchange(new ConverseStreamCommand({ modelId, messages }), [
      { contentBlockDelta: { contentBlockIndex: 0, delta: { text: 'Héllo' } } },
      { throttlingException: { message: 'Slow down.' } },
    ]);
    const [{ width, cacheMark }] = request.messages[0].parts;
    assert.deepEqual([request.model, request.stream, width, cacheMark], [modelId, true, 30, { ttlSeconds: 3600 }]);
    assert.deepEqual([heard[0].contentBlockDelta.delta.text, heard[1].name], ['Héllo', 'ThrottlingException']);
    assert.deepEqual([answer.text, answer.error], ['Héllo', `throttlingException: ${heard[1].message}`]);
  });

  it('is read alike for Claude through InvokeModel', async () => {
    const body = JSON.stringify({
      anthropic_version: 'bedrock-2023-05-31',
      messages: [{ role: 'user', content: 'Hi' }],
    });
    const event = JSON.stringify({
      type: 'content_block_delta',
      index: 0,
      delta: { type: 'text_delta', text: 'Héllo' },
    });
    const { heard, request, answer } = await exchange(
      new InvokeModelWithResponseStreamCommand({ modelId: CLAUDE, body }),
      [{ chunk: { bytes: Buffer.from(event).toString('base64') } }],
    );
    assert.equal(Buffer.from(heard[0].chunk.bytes).toString(), event);
    assert.deepEqual([request.api, request.model, answer.text], ['anthropic-messages', CLAUDE, 'Héllo']);
  });
});
