/** Invented traffic of Bedrock, Vertex, Ollama, Interactions and embeddings. */
import assert from 'node:assert/strict';
import { EventStreamCodec } from '@smithy/eventstream-codec';
import * as fc from 'fast-check';
import { findApi } from '../../src/core/calls/apis.ts';
import { bytesOf } from './bodies.ts';

export const CLAUDE = 'us.anthropic.claude-sonnet-4-5-20250929-v1:0';
export const GOOGLE = 'https://generativelanguage.googleapis.com/v1beta';
export const VERTEX = 'https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers';
export const OLLAMA = 'http://localhost:11434/api';

export const bedrock = (action, model = CLAUDE) =>
  `https://bedrock-runtime.us-east-1.amazonaws.com/model/${encodeURIComponent(model)}/${action}`;

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

export function awsFrame(headers: Record<string, string>, payload = '') {
  const typed = Object.entries(headers).map(([name, value]) => [name, { type: 'string', value }]);
  return codec.encode({ headers: Object.fromEntries(typed), body: bytesOf(payload) });
}

/** Each event is `{ name: payload }`. */
export function awsFrames(events) {
  return events.flatMap(Object.entries).map(([name, payload]) =>
    awsFrame(
      {
        [name.endsWith('Exception') ? ':exception-type' : ':event-type']: name,
        ':content-type': 'application/json',
        ':message-type': name.endsWith('Exception') ? 'exception' : 'event',
      },
      payload,
    ),
  );
}

export const awsStream = (events) => Buffer.concat(awsFrames(events));
export const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');

export const apiOf = (url, body) => findApi('POST', url, () => body);

/** Reads both bodies of a call whose request decides who reads it. */
export function readCall(url, request, response = '', { status = 200, cuts = [] } = {}) {
  const api = apiOf(url, request);
  const bytes = bytesOf(response);
  const reader = api.readResponse(status, []);
  for (const [at, start] of [0, ...cuts].entries()) reader.push(bytes.subarray(start, cuts[at]));
  reader.end();
  return { request: api.readRequest(url, bytesOf(request)), answer: reader.read() };
}

export async function checkAnyChunking(url, request, response) {
  const answerAt = (cuts) => readCall(url, request, response, { cuts }).answer;
  const offsets = [...bytesOf(response).keys()];
  const whole = answerAt([]);
  assert.deepEqual(answerAt(offsets), whole);
  const property = fc.property(fc.subarray(offsets, { maxLength: 12 }), (cuts) =>
    assert.deepEqual(answerAt(cuts), whole),
  );
  await fc.assert(property, { seed: 3, numRuns: 40 });
}

/** `pieces` are a whole stream's events, already encoded. */
export function checkNoEarlyFinish(url, request, pieces) {
  const answerTo = (count) => readCall(url, request, Buffer.concat(pieces.slice(0, count).map(bytesOf))).answer;
  assert.notEqual(answerTo(pieces.length).finish, undefined);
  for (let count = 1; count < pieces.length; count++) {
    const { finish, problems } = answerTo(count);
    assert.deepEqual([count, finish, problems.length], [count, undefined, 1]);
  }
}
