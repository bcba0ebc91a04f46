/** What a span in OpenTelemetry's GenAI conventions says about a model call. */
import { toBytes, toText } from '#bytes';
import { asCount, asList, asObjects, asText } from '../../core/calls/json.ts';
import type { NeutralCall } from '../../core/calls/neutral.ts';
import type { HeaderList, JsonObject } from '../../core/log/events.ts';
import { Redactor } from '../http/redaction.ts';
import { readOutput, readPrompt, structured } from './genai-content.ts';
import type { Span, SpanEvent } from './spans.ts';

/** A `step` is an agent's or a tool's work. Model spans inside it are calls of their own. */
export type SpanRole = 'completion' | 'embeddings' | 'step' | 'other';

const COMPLETIONS = /^(?:chat|generate_content|text_completion|completion|responses?)$/;
const STEPS = /agent|tool|workflow/;
/** The events whose fields stand in for the span's own attributes. */
const DETAIL_EVENTS = /^gen_ai\.(?:client\.inference\.operation\.details|content\.(?:prompt|completion))$/;
/** A provider's refusal may quote the key, and a span has no header from which to learn it. */
const KEY_IN_ERROR = /\b(?:(?:sk|xai|pplx)-|gsk_|hf_|AIza|Bearer )[\w.~+/*-]{8,}/g;
const MAX_ERROR_CHARS = 2000;

export function roleOf({ attributes }: Span): SpanRole {
  const operation = asText(attributes['gen_ai.operation.name'] ?? attributes['llm.request.type']);
  const foreignKind = asText(attributes['openinference.span.kind'] ?? attributes['traceloop.span.kind']).toLowerCase();
  if (operation.startsWith('embed') || foreignKind === 'embedding') return 'embeddings';
  if (COMPLETIONS.test(operation)) return 'completion';
  if (STEPS.test(operation + foreignKind) || 'gen_ai.tool.name' in attributes) return 'step';
  const isBilled = usageOf(attributes, 'completion') !== undefined;
  const isOlderForm = operation === '' && 'gen_ai.request.model' in attributes;
  return isBilled || isOlderForm || foreignKind === 'llm' ? 'completion' : 'other';
}

/** False for a model span in another convention, such as OpenInference's. */
export function isGenAi({ attributes }: Span): boolean {
  return Object.keys(attributes).some((key) => /^gen_ai\.(?:operation|request|response|usage)\./.test(key));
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

  const redactor = new Redactor();
  redactor.learn(Object.entries({ ...span.resource, ...attributes }).flatMap(asHeaders));
  const call: NeutralCall = {
    id: span.key,
    // Under this name an embedding stays out of conversations, as one seen on the wire does.
    api: roleOf(span) === 'embeddings' ? 'embeddings' : 'otlp',
    at: span.at ?? now,
    endedAt: span.at !== undefined && (span.endedAt ?? 0) >= span.at ? span.endedAt : undefined,
    request: { model: text('gen_ai.request.model', 'gen_ai.response.model'), ...readPrompt(attributes, events) },
    answer: {
      ...said,
      id: text('gen_ai.response.id'),
      model: text('gen_ai.response.model'),
      serviceTier: text('openai.response.service_tier', 'gen_ai.openai.response.service_tier'),
      finish: finishOf(asText(asList(reasons)[0] ?? reasons) || finishReason),
      error: errorOf(span, redactor),
      // Instrumentations write 0 for a model whose price they do not know.
      statedUsd: cost > 0 && Number.isFinite(cost) ? cost : undefined,
      usage: usageOf(attributes, roleOf(span)),
    },
  };
  return JSON.parse(toText(redactor.wholeBody(toBytes(JSON.stringify(call)), []))) as NeutralCall;
}

function usageOf(attributes: JsonObject, role: SpanRole): NeutralCall['answer']['usage'] {
  const count = (...names: string[]) => asCount(...names.map((name) => attributes[`gen_ai.usage.${name}`]));
  const input = count('input_tokens', 'prompt_tokens');
  const output = count('output_tokens', 'completion_tokens') ?? (role === 'embeddings' ? 0 : undefined);
  if (input === undefined || output === undefined) return undefined;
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
  // Some pass on a provider's counts that leave these out. That shows only where the part is larger than the whole.
  const whole = (stated: number, part: number) => (part > stated ? stated + part : stated);
  return {
    input: whole(input, (cacheRead ?? 0) + cacheWrite),
    output: whole(output, thought),
    cacheRead,
    cacheWrite,
    reasoning: thought,
  };
}

function finishOf(reason: string): NeutralCall['answer']['finish'] {
  if (/length|max_(?:output_)?tokens/i.test(reason)) return 'length';
  return /filter|safety|refusal/i.test(reason) ? 'filtered' : 'stop';
}

function errorOf({ error, attributes, events }: Span, redactor: Redactor): string | undefined {
  const type = asText(attributes['error.type']);
  if (error === undefined && type === '') return undefined;
  const thrown = events.findLast(({ name }) => name === 'exception')?.fields['exception.message'];
  const message = error || asText(thrown) || type || 'The span reports an error.';
  return redactor.text(message.replace(KEY_IN_ERROR, 'REDACTED')).slice(0, MAX_ERROR_CHARS);
}

/** Pydantic AI's earlier releases put the events in an attribute. */
function listedEvents(attributes: JsonObject): SpanEvent[] {
  return asObjects(structured(attributes.events)).map((fields) => ({ name: asText(fields['event.name']), fields }));
}

/** A recorded header, such as `http.request.header.authorization`, is a list of values. */
function asHeaders([name, value]: [string, JsonObject[string]]): HeaderList {
  const texts = [value].flat().filter((item) => typeof item === 'string');
  return texts.flatMap((text): HeaderList => (text.length <= MAX_ERROR_CHARS ? [[name, text]] : []));
}
