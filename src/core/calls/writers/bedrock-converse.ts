import type { JsonObject } from '../../log/events.ts';
import { asObject, asObjects, asText, parseJson, without } from '../json.ts';
import { joinTexts } from '../parts.ts';
import { awsEvents } from './aws-events.ts';
import { type Draft, freshId, grow, json, objectArguments, reviseBlocks, type Written } from './draft.ts';

const NO_BILL = { usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 }, metrics: { latencyMs: 0 } };

export function writeConverse(draft: Draft): Written {
  const { original, text } = draft;
  const whole = original.find(({ output }) => output);
  const blocks = whole ? asObjects(asObject(asObject(whole.output).message).content) : gather(original);
  const content = reviseBlocks(blocks, draft, {
    isText: (block) => 'text' in block || 'citationsContent' in block,
    isCall: ({ toolUse }) => toolUse !== undefined && asObject(toolUse).type !== 'server_tool_use',
    textBlock: () => ({ text }),
    callBlock: (call) => ({
      toolUse: { toolUseId: call.id || freshId('tooluse_', 22), name: call.name, input: objectArguments(call) },
    }),
  });
  const stopReason = draft.toolCalls.length > 0 ? 'tool_use' : 'end_turn';
  const stated = whole ?? asObject(original.find(({ metadata }) => metadata)?.metadata);
  const metadata = { ...NO_BILL, ...without(stated, ['output', 'stopReason', 'p']) };
  const role = 'assistant';
  if (!draft.request.stream) return json({ output: { message: { role, content } }, stopReason, ...metadata });
  return awsEvents([
    { messageStart: { role } },
    ...content.flatMap(streamBlock),
    { messageStop: { stopReason } },
    { metadata },
  ]);
}

/** A stream's blocks, as a whole answer would have them. Its citations are left out. */
function gather(events: JsonObject[]): JsonObject[] {
  const open = new Map<unknown, JsonObject>();
  for (const event of events) {
    const { contentBlockIndex: index, start, delta } = asObject(event.contentBlockStart ?? event.contentBlockDelta);
    if (!start && !delta) continue;
    const block = open.get(index) ?? {};
    open.set(index, block);
    const { text, toolUse, toolResult, reasoningContent } = asObject(start ?? delta);
    if (text !== undefined) grow(block, { text });
    if (reasoningContent) grow((block.reasoningContent ??= {}) as JsonObject, asObject(reasoningContent));
    if (start) Object.assign(block, start);
    else if (toolUse) grow(asObject(block.toolUse), asObject(toolUse));
    else if (toolResult) block.toolResult = { ...asObject(block.toolResult), content: toolResult };
  }
  return [...open.values()].map((block): JsonObject => {
    const [use, reasoning] = [asObject(block.toolUse), asObject(block.reasoningContent)];
    if (block.toolUse) return { toolUse: { ...use, input: parseJson(asText(use.input)) ?? {} } };
    if (!block.reasoningContent || reasoning.redactedContent) return block;
    return { reasoningContent: { reasoningText: { text: '', ...reasoning } } };
  });
}

function streamBlock(block: JsonObject, contentBlockIndex: number): JsonObject[] {
  const around = (start: JsonObject | undefined, deltas: JsonObject[]): JsonObject[] => [
    ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
    ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
    { contentBlockStop: { contentBlockIndex } },
  ];
  const { input = {}, ...toolUse } = asObject(block.toolUse);
  if (block.toolUse) return around({ toolUse }, [{ toolUse: { input: JSON.stringify(input) } }]);
  const { content = [], ...toolResult } = asObject(block.toolResult);
  if (block.toolResult) return around({ toolResult }, [{ toolResult: content }]);
  // A delta holds one of the text, the signature and the redacted content.
  const reasoning = asObject(block.reasoningContent);
  const pieces = Object.entries(asObject(reasoning.reasoningText ?? reasoning));
  const deltas = pieces.map(([field, value]) => ({ reasoningContent: { [field]: value } }));
  const text = asText(block.text) || joinTexts(asObject(block.citationsContent).content);
  return around(undefined, block.reasoningContent ? deltas : [{ text }]);
}
