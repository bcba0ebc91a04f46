/** In the shape with `steps`, which has replaced that with `outputs`. */
import type { JsonObject } from '../../log/events.ts';
import { laterReport } from '../billing.ts';
import { asList, asObject, asObjects, asText, without } from '../json.ts';
import { type Draft, freshId, json, objectArguments, reviseBlocks, sse, type Written } from './draft.ts';

const NO_USAGE = { total_input_tokens: 0, total_output_tokens: 0, total_tokens: 0 };

export function writeInteraction(draft: Draft): Written {
  const { request, original, text } = draft;
  const stated = original
    .map((event) => (event.event_type ? event.interaction : event))
    .reduce<JsonObject>(laterReport, {});
  const given = stated.steps ? asObjects(stated.steps) : gather(original);
  const steps = reviseBlocks(given, draft, {
    isText: ({ type }) => type === 'model_output',
    isCall: ({ type }) => type === 'function_call',
    textBlock: () => ({ type: 'model_output', content: [{ type: 'text', text }] }),
    callBlock: (call) => ({
      ...given.find(({ id }) => id === call.id),
      type: 'function_call',
      id: call.id || freshId('', 8),
      name: call.name,
      arguments: objectArguments(call),
    }),
  });
  const now = new Date().toISOString();
  const interaction = {
    id: freshId('v1_'),
    object: 'interaction',
    model: request.model,
    created: now,
    updated: now,
    usage: NO_USAGE,
    ...without(stated, ['steps', 'outputs', 'errors']),
    status: draft.toolCalls.length > 0 ? 'requires_action' : 'completed',
  };
  if (!request.stream) return json({ ...interaction, steps });
  const events = [
    { event_type: 'interaction.created', interaction: { ...without(interaction, ['usage']), status: 'in_progress' } },
    ...steps.flatMap(streamStep),
    { event_type: 'interaction.completed', interaction },
  ];
  return sse(events, 'event_type');
}

function gather(events: JsonObject[]): JsonObject[] {
  const steps = new Map<unknown, JsonObject>();
  for (const event of events) {
    if (event.event_type === 'step.start') steps.set(event.index, { ...asObject(event.step) });
    const step = event.event_type === 'step.delta' && steps.get(event.index);
    const delta = asObject(event.delta);
    if (!step) continue;
    if (delta.type === 'thought_summary') step.summary = [...asList(step.summary), delta.content ?? null];
    else if (delta.type === 'thought_signature') step.signature = asText(delta.signature) || asText(step.signature);
    else if (delta.type === step.type) Object.assign(step, delta);
    else if (step.type === 'model_output') step.content = [...asList(step.content), delta];
  }
  return [...steps.values()];
}

function streamStep(step: JsonObject, index: number): JsonObject[] {
  const around = (start: JsonObject, deltas: JsonObject[]): JsonObject[] => [
    { event_type: 'step.start', index, step: start },
    ...deltas.map((delta) => ({ event_type: 'step.delta', index, delta })),
    { event_type: 'step.stop', index },
  ];
  const { type = '', signature } = step;
  if (type === 'model_output') return around({ type }, asObjects(step.content));
  if (type === 'function_call') {
    return around({ ...step, arguments: {} }, [{ type: 'arguments_delta', arguments: JSON.stringify(step.arguments) }]);
  }
  if (type !== 'thought') return around(step, []);
  const summaries = asList(step.summary).map((content) => ({ type: 'thought_summary', content }));
  return around({ type }, [...summaries, ...(signature ? [{ type: 'thought_signature', signature }] : [])]);
}
