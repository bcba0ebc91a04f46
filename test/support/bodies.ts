/** Reads hand-made bodies as the product would. All content in these tests is invented. */
import { findApi } from '../../src/core/calls/apis.ts';

export const URLS = {
  responses: 'https://api.openai.com/v1/responses',
  chat: 'https://api.openai.com/v1/chat/completions',
  anthropic: 'https://api.anthropic.com/v1/messages',
  gemini: 'https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse',
};

export function bytesOf(body) {
  return body instanceof Uint8Array ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
}

export function sse(events, lineEnd = '\n') {
  return events.map((event) => `data: ${JSON.stringify(event)}${lineEnd}${lineEnd}`).join('');
}

/** `cuts` are the byte offsets at which the body is split into chunks. */
export function answerOf(url, body, { status = 200, headers = [], cuts = [] } = {}) {
  const bytes = bytesOf(body);
  const reader = findApi('POST', url).readResponse(status, headers);
  const edges = [0, ...cuts.toSorted((a, b) => a - b), bytes.length];
  for (let at = 1; at < edges.length; at++) reader.push(bytes.subarray(edges[at - 1], edges[at]));
  reader.end();
  return reader.read();
}

export function requestOf(url, body) {
  return findApi('POST', url).readRequest(url, bytesOf(body));
}

export function usage(input, output, details = {}) {
  return { input, cacheRead: 0, cacheWrite: 0, output, reasoning: 0, ...details };
}

/** The header of a PNG, followed by `padding` bytes that stand for its pixels. */
export function pngBase64(width, height, padding = 64) {
  const bytes = Buffer.alloc(24 + padding, 'pixels');
  bytes.write('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1');
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return bytes.toString('base64');
}
