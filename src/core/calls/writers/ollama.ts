import { toBytes } from '#bytes';
import type { JsonObject } from '../../log/events.ts';
import { UserError } from '../../log/user-error.ts';
import { pathOf } from '../define-api.ts';
import { asObject, asText, without } from '../json.ts';
import { type Draft, freshId, json, objectArguments, type Written } from './draft.ts';

export function writeOllama({ url, request, original, text, toolCalls }: Draft): Written {
  const isBare = pathOf(url).endsWith('/generate');
  if (isBare && toolCalls.length > 0) throw new UserError('invalid', 'An answer of /api/generate has no tool calls.');
  const thinking = original.map((line) => asText(asObject(line.message ?? line).thinking)).join('');
  const tool_calls = toolCalls.map((call, index) => ({
    id: call.id || freshId('call_', 8),
    function: { index, name: call.name, arguments: objectArguments(call) },
  }));
  const saying = (content: string, more: JsonObject = {}): JsonObject =>
    isBare ? { response: content, ...more } : { message: { role: 'assistant', content, ...more } };
  const said = saying(text, { ...(thinking && { thinking }), ...(tool_calls.length > 0 && { tool_calls }) });

  const stated = original.findLast(({ done }) => done) ?? { prompt_eval_count: 0, eval_count: 0 };
  const head = { model: stated.model ?? request.model, created_at: stated.created_at ?? new Date().toISOString() };
  const last = { ...head, ...without(stated, ['thinking', 'logprobs']), done: true, done_reason: 'stop' };
  if (!request.stream) return json({ ...last, ...said });
  const lines = [
    { ...head, ...said, done: false },
    { ...last, ...saying('') },
  ];
  return {
    contentType: 'application/x-ndjson',
    body: toBytes(lines.map((line) => `${JSON.stringify(line)}\n`).join('')),
  };
}
