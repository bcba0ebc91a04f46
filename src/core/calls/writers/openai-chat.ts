import type { JsonObject } from '../../log/events.ts';
import { UserError } from '../../log/user-error.ts';
import { laterReport } from '../billing.ts';
import { asCount, asList, asObject, asObjects, asText, without } from '../json.ts';
import { omitsUsage } from '../openai-chat.ts';
import { type Draft, freshId, json, nowSeconds, sse, textArguments, type Written } from './draft.ts';

const NO_USAGE = { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 };

const isFirst = ({ index }: JsonObject) => (asCount(index) ?? 0) === 0;

export function writeChat(draft: Draft): Written {
  const { request, original, text } = draft;
  const choices = original.flatMap((chunk) => asObjects(chunk.choices));
  const pieces = choices.filter(isFirst).map(({ delta, message }) => ({ ...asObject(message), ...asObject(delta) }));
  const { usage, ...stated } = original.reduce<JsonObject>(laterReport, {});
  const head = {
    ...without(stated, ['choices', 'error', 'obfuscation']),
    id: asText(stated.id) || freshId('chatcmpl-'),
    created: asCount(stated.created) ?? nowSeconds(),
    model: asText(stated.model) || request.model,
  };
  const { finish_reason, ...calls } = writeCalls(draft, pieces);
  // Mistral's reasoning is a part of the content.
  const thoughts = pieces.flatMap((piece) => asObjects(piece.content)).filter(({ type }) => type === 'thinking');
  const said = text === '' && finish_reason !== 'stop' ? null : text;
  const content = thoughts.length > 0 ? [...thoughts, { type: 'text', text }] : said;
  const message = { role: 'assistant', content, refusal: null, ...reasoningOf(pieces) };
  // With `n` above 1, the other choices stay the provider's.
  const others = choices.filter((choice) => !isFirst(choice) && choice[request.stream ? 'delta' : 'message']);
  const billed = usage ?? (original.length === 0 && !omitsUsage(request) && NO_USAGE);

  if (!request.stream) {
    const first = { index: 0, message: { ...message, ...calls }, logprobs: null, finish_reason };
    return json({ ...head, object: 'chat.completion', choices: [first, ...others], ...(billed && { usage: billed }) });
  }
  const chunk = (...inside: JsonObject[]) => ({ ...head, object: 'chat.completion.chunk', choices: inside });
  const delta = (fields: JsonObject) => chunk({ index: 0, delta: fields, logprobs: null, finish_reason: null });
  const last = chunk({ index: 0, delta: {}, logprobs: null, finish_reason });
  // A client that did not ask for usage may not expect a chunk without choices.
  const ending = !billed
    ? [last]
    : omitsUsage(request)
      ? [{ ...last, usage: billed }]
      : [last, { ...chunk(), usage: billed }];
  return sse([
    delta(message),
    ...asObjects(calls.tool_calls).map((call, index) => delta({ tool_calls: [{ index, ...call }] })),
    ...(calls.function_call ? [delta(calls)] : []),
    ...others.map((choice) => chunk(choice)),
    ...ending,
    '[DONE]',
  ]);
}

function writeCalls({ request, toolCalls }: Draft, pieces: JsonObject[]): JsonObject & { finish_reason: string } {
  const [first, second] = toolCalls;
  if (!first) return { finish_reason: 'stop' };
  if (request.tools.some(({ raw }) => asObject(raw).name && !asObject(raw).type)) {
    if (second) throw new UserError('invalid', 'A request with "functions" takes one tool call in an answer.');
    return { finish_reason: 'function_call', function_call: { name: first.name, arguments: textArguments(first) } };
  }
  // Gemini signs the first call of an answer, and wants that signature back there.
  const signed = pieces.flatMap((piece) => asObjects(piece.tool_calls)).find((call) => call.extra_content);
  const tool_calls = toolCalls.map((call) => ({
    // Mistral takes an id of nine letters and digits, and no other.
    id: call.id || (/stral|xtral/i.test(request.model) ? freshId('', 9) : freshId('call_')),
    type: 'function',
    function: { name: call.name, arguments: textArguments(call) },
    ...(call === first && signed && { extra_content: signed.extra_content ?? null }),
  }));
  return { finish_reason: 'tool_calls', tool_calls };
}

/** DeepSeek, Kimi and OpenRouter refuse a tool's result unless the reasoning comes back with its call. */
function reasoningOf(pieces: JsonObject[]): JsonObject {
  const kept: JsonObject = {};
  for (const field of ['reasoning_content', 'reasoning', 'reasoning_details', 'thinking_blocks', 'extra_content']) {
    const values = pieces.flatMap((piece) =>
      piece[field] === undefined || piece[field] === null ? [] : [piece[field]],
    );
    const last = values.at(-1);
    if (typeof last === 'string') kept[field] = values.map(asText).join('');
    else if (last) kept[field] = Array.isArray(last) ? values.flatMap(asList) : last;
  }
  return kept;
}
