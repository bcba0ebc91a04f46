import type { JsonObject } from '../../log/events.ts';
import type { ContentPart, Message } from '../call.ts';
import { asObject, asObjects, asText, without } from '../json.ts';
import { readOpenAiBlock } from '../openai-content.ts';
import { marked, readContent, readingOnce, readRole, splitSystem, toolCallPart, toolSchema } from '../parts.ts';
import type { RequestFields } from '../request-reader.ts';

const readMessageOnce = readingOnce(readMessage);

export function readChatRequest(body: JsonObject, path: string): RequestFields {
  const tools = asObjects(body.tools).map((tool) => {
    const definition = tool.function ?? tool.custom;
    return toolSchema(tool, asObject(definition ?? tool), definition === undefined);
  });
  const legacyTools = asObjects(body.functions).map((tool) => toolSchema(tool, tool, false));
  return {
    model: asText(body.model) || (/\/deployments\/([^/]+)/.exec(path)?.[1] ?? ''),
    stream: body.stream === true,
    ...splitSystem(asObjects(body.messages).map(readMessageOnce)),
    tools: [...tools, ...legacyTools],
    settings: without(body, ['model', 'stream', 'messages', 'tools', 'functions']),
  };
}

function readMessage(message: JsonObject): Message {
  const role = readRole(message.role);
  const name = asText(message.name);
  const content = readContent(message.content, readOpenAiBlock);
  if (role === 'tool') {
    const cacheMark = content.findLast((part) => part.cacheMark)?.cacheMark;
    const toolCallId = asText(message.tool_call_id);
    const result: ContentPart = { type: 'tool-result', toolCallId, content, ...(name && { name }) };
    return { role, parts: [marked(cacheMark ? { ...result, cacheMark } : result, message)] };
  }

  const parts = [...readReasoning(message), ...content, ...readContent(message.refusal, readOpenAiBlock)];
  for (const call of asObjects(message.tool_calls)) {
    const target = asObject(call.function ?? call.custom);
    parts.push(toolCallPart(call.id, target.name, target.arguments ?? target.input));
  }
  const legacyCall = asObject(message.function_call);
  if (legacyCall.name) parts.push(toolCallPart('', legacyCall.name, legacyCall.arguments));
  const last = parts.pop();
  if (last) parts.push(marked(last, message));
  return { role, parts, ...(name && { name }) };
}

function readReasoning(message: JsonObject): ContentPart[] {
  const details = asObjects(message.reasoning_details);
  const detailText = details.map((detail) => asText(detail.text) || asText(detail.summary)).join('');
  const text = asText(message.reasoning_content) || asText(message.reasoning) || detailText;
  const opaque = details.some((detail) => Boolean(detail.data ?? detail.signature));
  return text || opaque ? [{ type: 'reasoning', text, opaque }] : [];
}
