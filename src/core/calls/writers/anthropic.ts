/** Messages, from Anthropic or through Bedrock or Vertex. */
import { toBase64, toBytes } from '#bytes';
import type { JsonObject } from '../../log/events.ts';
import { laterReport } from '../billing.ts';
import { pathOf } from '../define-api.ts';
import { asList, asObject, asObjects, asText, parseJson, without } from '../json.ts';
import { awsEvents } from './aws-events.ts';
import { type Draft, freshId, grow, json, objectArguments, reviseBlocks, sse, type Written } from './draft.ts';

export function writeAnthropic(draft: Draft): Written {
  const { request, original, text, toolCalls } = draft;
  const stated = gather(original);
  const blocks = asObjects(stated.content);
  const content = reviseBlocks(blocks, draft, {
    isText: ({ type }) => type === 'text',
    isCall: ({ type }) => type === 'tool_use',
    textBlock: () => ({ type: 'text', text }),
    callBlock: (call) => ({
      ...blocks.find(({ id }) => id === call.id),
      type: 'tool_use',
      id: call.id || freshId('toolu_'),
      name: call.name,
      input: objectArguments(call),
    }),
  });
  const stop = { stop_reason: toolCalls.length > 0 ? 'tool_use' : 'end_turn', stop_sequence: null };
  const usage = { input_tokens: 0, output_tokens: 0, ...asObject(stated.usage) };
  const head = { id: freshId('msg_'), model: request.model, ...without(stated, ['stop_details', 'error']) };
  const message = { ...head, type: 'message', role: 'assistant', content, ...stop, usage };
  if (!request.stream) return json(message);

  const events: JsonObject[] = [
    {
      type: 'message_start',
      message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } },
    },
    ...content.flatMap(streamBlock),
    { type: 'message_delta', delta: stop, usage },
    // Bedrock adds its own counts to this one.
    original.find(({ type }) => type === 'message_stop') ?? { type: 'message_stop' },
  ];
  if (!pathOf(draft.url).endsWith('/invoke-with-response-stream')) return sse(events, 'type');
  return awsEvents(events.map((event) => ({ chunk: { bytes: toBase64(toBytes(JSON.stringify(event))) } })));
}

/** The whole message, whether it came so or as a stream. */
function gather(events: JsonObject[]): JsonObject {
  let message = asObject(events[0]?.message ?? events.find((event) => event.content));
  const blocks = new Map<unknown, JsonObject>(asObjects(message.content).entries());
  for (const event of events) {
    const delta = asObject(event.delta);
    if (event.type === 'message_delta') {
      message = { ...laterReport(message, delta), usage: laterReport(asObject(message.usage), event.usage) };
    }
    if (event.type === 'content_block_start') blocks.set(event.index, { ...asObject(event.content_block) });
    const block = event.type === 'content_block_delta' && blocks.get(event.index);
    if (!block) continue;
    grow(block, delta);
    if (delta.citation) block.citations = [...asList(block.citations), delta.citation];
  }
  const content = [...blocks.values()].map(({ partial_json: input, ...block }) =>
    input ? { ...block, input: parseJson(asText(input)) ?? {} } : block,
  );
  return { ...message, content };
}

function streamBlock(block: JsonObject, index: number): JsonObject[] {
  const around = (empty: JsonObject, deltas: JsonObject[]): JsonObject[] => [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
  const deltaOf = (field: string) => ({ type: `${field}_delta`, [field]: asText(block[field]) });
  if (block.type === 'thinking') return around({ thinking: '', signature: '' }, ['thinking', 'signature'].map(deltaOf));
  if (block.input)
    return around({ input: {} }, [{ type: 'input_json_delta', partial_json: JSON.stringify(block.input) }]);
  if (block.type !== 'text') return around({}, []);
  const citations = asList(block.citations).map((citation) => ({ type: 'citations_delta', citation }));
  return around({ text: '', ...(citations.length > 0 && { citations: [] }) }, [...citations, deltaOf('text')]);
}
