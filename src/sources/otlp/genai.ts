/** What a span in OpenTelemetry's GenAI conventions, or in OpenLLMetry's earlier form of them, says about a model call. */
import { asCount, asList, asObjects, asText } from '../../core/calls/json.ts';
import type { NeutralCall } from '../../core/calls/neutral.ts';
import type { JsonObject } from '../../core/log/events.ts';
import { structured } from './attributes.ts';
import { readOutput, readPrompt } from './genai-content.ts';
import { errorOf, withoutKeys } from './span-keys.ts';
import type { Span, SpanEvent } from './spans.ts';

/** A `step` is an agent's or a tool's work. Model spans inside it are calls of their own. */
export type SpanRole = 'completion' | 'embeddings' | 'step' | 'other';

const COMPLETIONS = /^(?:chat|generate_content|text_completion|completion|responses?)$/;
const OF_A_CALL = /^gen_ai\.(?:system$|prompt|completion|response|input|output|usage)/;
const STEPS = /agent|tool|workflow/;
/** The events whose fields stand in for the span's own attributes. */
const DETAIL_EVENTS = /^gen_ai\.(?:client\.inference\.operation\.details|content\.(?:prompt|completion))$/;

export function roleOf({ attributes }: Span): SpanRole {
  const operation = asText(attributes['gen_ai.operation.name'] ?? attributes['llm.request.type']);
  if (operation.startsWith('embed')) return 'embeddings';
  if (COMPLETIONS.test(operation)) return 'completion';
  if (STEPS.test(operation + asText(attributes['traceloop.span.kind'])) || 'gen_ai.tool.name' in attributes)
    return 'step';
  const isBilled = usageOf(attributes, 'completion') !== undefined;
  // A collector may stamp the model's name on every span of an agent, so that alone makes no call.
  const isOlderForm =
    operation === '' &&
    'gen_ai.request.model' in attributes &&
    Object.keys(attributes).some((name) => OF_A_CALL.test(name));
  return isBilled || isOlderForm ? 'completion' : 'other';
}

export function hasUsage(span: Span): boolean {
  return usageOf(span.attributes, roleOf(span)) !== undefined;
}

/** `now` dates a span that has no time. */
export function readCall(span: Span, now: number): NeutralCall {
  const events = [...span.events, ...listedEvents(span.attributes)];
  const details = events.flatMap(({ name, fields }) => (DETAIL_EVENTS.test(name) ? Object.entries(fields) : []));
  const attributes = { ...Object.fromEntries(details), ...span.attributes };
  const text = (...keys: string[]) => keys.map((key) => asText(attributes[key])).find(Boolean);
  const { finishReason, ...said } = readOutput(attributes, events);
  const reasons = structured(attributes['gen_ai.response.finish_reasons']);
  const cost = Number(attributes['gen_ai.usage.cost'] ?? attributes['gen_ai.cost.total_cost']);

  const call: NeutralCall = {
    id: span.key,
    // Under this name an embedding stays out of conversations, as one seen on the wire does.
    api: roleOf(span) === 'embeddings' ? 'embeddings' : 'otlp',
    ...timesOf(span, now),
    ...(attributes['agent_xray.replayed'] === true && { replayed: true }),
    request: { model: text('gen_ai.request.model', 'gen_ai.response.model'), ...readPrompt(attributes, events) },
    answer: {
      ...said,
      id: text('gen_ai.response.id'),
      model: text('gen_ai.response.model'),
      serviceTier: text('openai.response.service_tier', 'gen_ai.openai.response.service_tier'),
      finish: finishOf(asText(asList(reasons)[0] ?? reasons) || finishReason),
      error: errorOf(span),
      // Instrumentations write 0 for a model whose price they do not know.
      statedUsd: cost > 0 && Number.isFinite(cost) ? cost : undefined,
      usage: usageOf(attributes, roleOf(span)),
    },
  };
  return withoutKeys(call, { ...span, attributes });
}

export function timesOf({ at, endedAt, attributes }: Span, now: number): { at: number; endedAt?: number } {
  if (at === undefined) return { at: now };
  const isTimed = endedAt !== undefined && endedAt >= at && attributes['agent_xray.untimed'] !== true;
  return { at: Math.floor(at), endedAt: isTimed ? Math.floor(endedAt) : undefined };
}

function usageOf(attributes: JsonObject, role: SpanRole): NeutralCall['answer']['usage'] {
  const count = (...names: string[]) => asCount(...names.map((name) => attributes[`gen_ai.usage.${name}`]));
  const input = count('input_tokens', 'prompt_tokens');
  const output = count('output_tokens', 'completion_tokens') ?? (role === 'embeddings' ? 0 : undefined);
  if (input === undefined || output === undefined) return claudeCodeUsage(attributes);
  const cached = (...kinds: string[]) =>
    kinds.flatMap((kind) => [
      `${kind}.input_tokens`,
      `${kind}_input_tokens`,
      `${kind}_tokens`,
      `details.${kind}_tokens`,
    ]);
  const cacheRead = count(...cached('cache_read', 'cached'), 'input_tokens.cached');
  const cacheWrite = count(...cached('cache_write', 'cache_creation')) ?? 0;
  const reasoning = count('reasoning.output_tokens', 'reasoning_tokens', 'details.reasoning_tokens');
  const thought = reasoning ?? asCount(attributes['llm.usage.reasoning_tokens']) ?? 0;
  // Some pass on a provider's counts that leave these out. That shows in the total, or in a part that is too large.
  const total = count('total_tokens') ?? asCount(attributes['llm.usage.total_tokens']);
  const whole = (stated: number, part: number) =>
    part > stated || total === input + output + part ? stated + part : stated;
  const allInput = whole(input, (cacheRead ?? 0) + cacheWrite);
  // No call takes no tokens. Instrumentations write zeros for a stream that ended without its counts.
  if (allInput + output === 0) return undefined;
  return {
    input: allInput,
    output: whole(output, thought),
    cacheRead,
    cacheWrite,
    reasoning: thought,
  };
}

/** Its own spans have the counts with no prefix, and leave the cache out of the input. */
function claudeCodeUsage(attributes: JsonObject): NeutralCall['answer']['usage'] {
  const [input, output, cacheRead = 0, cacheWrite = 0] = ['input', 'output', 'cache_read', 'cache_creation'].map(
    (name) => asCount(attributes[`${name}_tokens`]),
  );
  if (attributes['span.type'] !== 'llm_request' || input === undefined || output === undefined) return undefined;
  return { input: input + cacheRead + cacheWrite, output, cacheRead, cacheWrite };
}

function finishOf(reason: string): NeutralCall['answer']['finish'] {
  if (/length|max_(?:output_)?tokens/i.test(reason)) return 'length';
  return /filter|safety|refusal/i.test(reason) ? 'filtered' : 'stop';
}

/** Pydantic AI's earlier releases put the events in an attribute. */
function listedEvents(attributes: JsonObject): SpanEvent[] {
  return asObjects(structured(attributes.events)).map((fields) => ({ name: asText(fields['event.name']), fields }));
}
