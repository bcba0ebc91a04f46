import type { JsonObject } from '../../log/events.ts';
import type { CallRequest, Message, ToolSchema } from '../call.ts';
import { asObject, asObjects, asText, without } from '../json.ts';
import { readingOnce, splitSystem, toolSchema } from '../parts.ts';
import type { RequestFields } from '../request-reader.ts';
import { readItem } from './items.ts';

const OWN_FIELDS = ['model', 'stream', 'instructions', 'input', 'tools', 'previous_response_id', 'conversation'];

const readItemOnce = readingOnce(readItem);

export function readResponsesRequest(body: JsonObject): RequestFields {
  const held = readHeld(body);
  const instructions = readItems(body.instructions, 'system');
  const input = readItems(body.input, 'user');
  // After stored history, a system message is a later one and not the opening prompt.
  const continues = held?.type === 'previous-response' || held?.type === 'conversation';
  const { system, messages } = splitSystem(continues ? instructions : [...instructions, ...input]);
  const instructionBlocks = splitSystem(instructions).system.length;
  return {
    model: asText(body.model),
    stream: body.stream === true,
    system: system.map((block, position) => (position < instructionBlocks ? { ...block, thisCallOnly: true } : block)),
    tools: asObjects(body.tools).flatMap(readTool),
    messages: continues ? [...messages, ...input] : messages,
    ...(held && { held }),
    settings: without(body, OWN_FIELDS),
  };
}

function readItems(items: JsonObject[string] | undefined, role: Message['role']): Message[] {
  if (typeof items !== 'string') return asObjects(items).map(readItemOnce);
  return items ? [{ role, parts: [{ type: 'text', text: items }] }] : [];
}

function readTool(tool: JsonObject): ToolSchema[] {
  if (tool.type === 'namespace') return asObjects(tool.tools).flatMap(readTool);
  return [toolSchema(tool, tool, tool.type !== 'function' && tool.type !== 'custom')];
}

function readHeld(body: JsonObject): CallRequest['held'] {
  const previous = asText(body.previous_response_id);
  if (previous) return { type: 'previous-response', id: previous };
  const conversation = asText(body.conversation) || asText(asObject(body.conversation).id);
  if (conversation) return { type: 'conversation', id: conversation };
  const prompt = asText(asObject(body.prompt).id);
  return prompt ? { type: 'prompt', id: prompt } : undefined;
}
