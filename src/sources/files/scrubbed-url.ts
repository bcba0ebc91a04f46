/** LangChain's cassettes have a placeholder for the whole URL. Only a path makes a model call, so the answer names one. */
import { createBodyParser } from '../../core/calls/body-parser.ts';
import { asObject, asObjects, asText } from '../../core/calls/json.ts';
import type { JsonObject } from '../../core/log/events.ts';
import type { ImportedExchange } from './entry.ts';

const UNKNOWN_ORIGIN = 'https://scrubbed.invalid';

/** Undefined where the URL is there, or the answer is no model's. An error does not say which API gave it. */
export function guessScrubbedUrl({ request, response }: ImportedExchange): string | undefined {
  if (request.url.includes('/') || !response) return undefined;
  let path: string | undefined;
  const onObject = (object: JsonObject) => void (path ??= pathOf(request.method, object));
  const parser = createBodyParser({ onObject, onPlainText() {}, onProblem() {} }, '');
  parser.push(response.body);
  parser.end();
  return path && UNKNOWN_ORIGIN + path;
}

function pathOf(method: string, object: JsonObject): string | undefined {
  const response = asObject(object.response ?? object);
  if (response.object === 'response') {
    return method === 'POST'
      ? '/v1/responses'
      : `/v1/responses/${encodeURIComponent(asText(response.id).toWellFormed())}`;
  }
  if (asText(object.object).startsWith('chat.completion')) return '/v1/chat/completions';
  if (object.type === 'message_start' || (object.type === 'message' && 'stop_reason' in object)) return '/v1/messages';
  if (object.messageStart || (object.output && object.stopReason)) {
    return `/model/unknown/converse${object.messageStart ? '-stream' : ''}`;
  }
  if (object.object === 'response.compaction') return '/v1/responses/compact';
  if (asObject(object.interaction ?? object).object === 'interaction' && method === 'POST')
    return '/v1beta/interactions';
  if (typeof object.done === 'boolean' && object.model) return object.message ? '/api/chat' : '/api/generate';
  if (object.object === 'list' && asObjects(object.data)[0]?.embedding) return '/v1/embeddings';
  return object.candidates ? '/v1beta/models/unknown:generateContent' : undefined;
}
