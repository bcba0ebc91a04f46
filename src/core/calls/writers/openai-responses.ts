import type { JsonObject } from '../../log/events.ts';
import { UserError } from '../../log/user-error.ts';
import type { ToolCall } from '../call.ts';
import { asObject, asObjects, asText } from '../json.ts';
import { callIn, isHostedItem } from '../openai-items.ts';
import { type Draft, freshId, json, nowSeconds, reviseBlocks, sse, textArguments, type Written } from './draft.ts';

const NO_USAGE = {
  input_tokens: 0,
  input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
  output_tokens: 0,
  output_tokens_details: { reasoning_tokens: 0 },
  total_tokens: 0,
};

export function writeResponses(draft: Draft): Written {
  const { request, original, text } = draft;
  const stated = asObject(original.findLast((event) => event.response)?.response ?? original.find(({ id }) => id));
  // Some backends close a stream with an empty `output`.
  const finished = original
    .filter(({ type }) => type === 'response.output_item.done')
    .map(({ item }) => asObject(item));
  const items = asObjects(stated.output).length > 0 ? asObjects(stated.output) : finished;
  const answered = new Set(items.filter(({ type }) => type === 'shell_call_output').map((item) => item.call_id));
  const output = reviseBlocks(items, draft, {
    isText: ({ type }) => type === 'message',
    isCall: (item) => callIn(item) !== undefined && !isHostedItem(item) && !answered.has(item.call_id ?? ''),
    // An item keeps its id, which is how the provider pairs it with the reasoning before it.
    textBlock: (replaced) => ({
      id: freshId('msg_'),
      ...replaced,
      type: 'message',
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text, annotations: [], logprobs: [] }],
    }),
    callBlock: (call) => writeCall(call, items, draft),
  });
  const response = {
    id: freshId('resp_'),
    object: 'response',
    created_at: nowSeconds(),
    model: request.model,
    parallel_tool_calls: request.settings.parallel_tool_calls ?? true,
    tool_choice: request.settings.tool_choice ?? 'auto',
    tools: [],
    ...stated,
    status: 'completed',
    error: null,
    incomplete_details: null,
    output,
    usage: stated.usage ?? NO_USAGE,
  };
  if (!request.stream) return json(response);
  const begun = { ...response, status: 'in_progress', output: [], usage: null };
  const events = [
    { type: 'response.created', response: begun },
    { type: 'response.in_progress', response: begun },
    ...output.flatMap((item, output_index) => streamItem(item).map((event) => ({ ...event, output_index }))),
    { type: 'response.completed', response },
  ];
  return sse(
    events.map((event, sequence_number) => ({ ...event, sequence_number })),
    'type',
  );
}

function writeCall(call: ToolCall, items: JsonObject[], { request }: Draft): JsonObject {
  const { name } = call;
  const was = items.find((item) => callIn(item)?.call.id === call.id);
  const isSameTool = was && callIn(was)?.call.name === name;
  if (isSameTool && was.name === undefined) {
    // A built-in tool, such as the shell, has an item and a field of its own.
    const field = ['action', 'actions', 'operation', 'arguments'].find((key) => was[key]);
    return field ? { ...was, [field]: call.arguments } : { ...was, ...asObject(call.arguments) };
  }
  const tool = request.tools.find((schema) => schema.name === name);
  if (tool?.hosted) throw new UserError('invalid', `A new call of the built-in tool ${name} cannot be written.`);
  const isCustom = isSameTool ? was.type === 'custom_tool_call' : asObject(tool?.raw).type === 'custom';
  const type = isCustom ? 'custom_tool_call' : 'function_call';
  return {
    ...(isSameTool && was),
    id: (was?.type === type && asText(was.id)) || freshId(isCustom ? 'ctc_' : 'fc_'),
    type,
    status: 'completed',
    call_id: call.id || freshId('call_'),
    name,
    [isCustom ? 'input' : 'arguments']: textArguments(call),
  };
}

/** Clients build an item from its deltas, so it starts empty. */
function streamItem(item: JsonObject): JsonObject[] {
  const around = (empty: JsonObject, events: JsonObject[]): JsonObject[] => [
    { type: 'response.output_item.added', item: { ...item, ...empty } },
    ...events.map((event) => ({ ...event, item_id: item.id ?? '' })),
    { type: 'response.output_item.done', item },
  ];
  const said = (name: string, field: string, source: JsonObject, more: JsonObject = {}) => [
    { type: `response.${name}.delta`, delta: asText(source[field]), ...more },
    { type: `response.${name}.done`, [field]: asText(source[field]), ...more },
  ];
  const status = 'in_progress';
  switch (item.type) {
    case 'function_call':
      return around(
        { status, arguments: '' },
        said('function_call_arguments', 'arguments', item, { name: item.name ?? '' }),
      );
    case 'custom_tool_call':
      return around({ status, input: '' }, said('custom_tool_call_input', 'input', item));
    case 'message': {
      const events = asObjects(item.content).flatMap((part, content_index) => {
        const field = part.type === 'refusal' ? 'refusal' : 'text';
        return [
          { type: 'response.content_part.added', content_index, part: { ...part, [field]: '' } },
          ...said(asText(part.type), field, part, { content_index, logprobs: [] }),
          { type: 'response.content_part.done', content_index, part },
        ];
      });
      return around({ status, content: [] }, events);
    }
    case 'reasoning': {
      const events = asObjects(item.summary).flatMap((part, summary_index) => [
        { type: 'response.reasoning_summary_part.added', summary_index, part: { ...part, text: '' } },
        ...said('reasoning_summary_text', 'text', part, { summary_index }),
        { type: 'response.reasoning_summary_part.done', summary_index, part },
      ]);
      return around({ summary: [] }, events);
    }
    default:
      return around({}, []);
  }
}
