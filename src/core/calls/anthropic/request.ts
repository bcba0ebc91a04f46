import type { JsonObject } from '../../log/events.ts';
import type { ContentPart, Message } from '../call.ts';
import { asObject, asObjects, asText, without } from '../json.ts';
import { inlineMedia, linkedMedia } from '../media.ts';
import { otherPart, readContent, readingOnce, readRole, systemBlocks, toolCallPart, toolSchema } from '../parts.ts';
import type { RequestFields } from '../request-reader.ts';

const readMessageOnce = readingOnce(readMessage);

export function readAnthropicRequest(body: JsonObject): RequestFields {
  return {
    model: asText(body.model),
    stream: body.stream === true,
    system: systemBlocks(readContent(body.system, readBlock)),
    // A tool with no schema is one that Anthropic defines, and whose prompt we cannot see.
    tools: asObjects(body.tools).map((tool) => toolSchema(tool, tool, tool.input_schema === undefined)),
    messages: asObjects(body.messages).map(readMessageOnce),
    settings: without(body, ['model', 'stream', 'system', 'tools', 'messages']),
  };
}

function readMessage(message: JsonObject): Message {
  return { role: readRole(message.role), parts: readContent(message.content, readBlock) };
}

function readBlock(block: JsonObject): ContentPart {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: asText(block.text) };
    case 'thinking':
      return { type: 'reasoning', text: asText(block.thinking), opaque: Boolean(block.signature) };
    case 'redacted_thinking':
      return { type: 'reasoning', text: '', opaque: true };
    case 'tool_use':
      return toolCallPart(block.id, block.name, block.input);
    case 'tool_result':
      return {
        type: 'tool-result',
        toolCallId: asText(block.tool_use_id),
        content: readContent(block.content, readBlock),
        ...(block.is_error === true && { isError: true }),
      };
    case 'image':
      return readSource(block, 'image/*');
    case 'document':
      return readSource(block, 'application/pdf');
    default:
      return otherPart(asText(block.type), block);
  }
}

function readSource(block: JsonObject, usualType: string): ContentPart {
  const source = asObject(block.source);
  const mimeType = asText(source.media_type) || usualType;
  if (source.type === 'text') return { type: 'text', text: asText(source.data) };
  if (source.type === 'content') return otherPart('document', block);
  if (source.type === 'base64') return inlineMedia(asText(source.data), mimeType);
  return linkedMedia(asText(source.url) || asText(source.file_id), mimeType);
}
