import type { JsonObject } from '../log/events.ts';
import type { ContentPart } from './call.ts';
import { asObject, asText } from './json.ts';
import { inlineMedia, linkedMedia } from './media.ts';
import { joinTexts, otherPart } from './parts.ts';

/** One content block of Responses or Chat Completions. Their block types differ but never collide. */
export function readOpenAiBlock(block: JsonObject): ContentPart {
  const type = asText(block.type);
  // Chat nests a block's fields under the name of its type; Responses keeps them flat.
  const fields = { ...block, ...asObject(block[type]) };
  switch (type) {
    case 'text':
    case 'input_text':
    case 'output_text':
      return { type: 'text', text: asText(block.text) };
    case 'refusal':
      return { type: 'text', text: asText(block.refusal) };
    case 'thinking':
      return { type: 'reasoning', text: asText(block.thinking) || joinTexts(block.thinking), opaque: false };
    case 'reasoning':
      return { type: 'reasoning', text: asText(block.text) || joinTexts(block.summary), opaque: false };
    case 'image_url':
    case 'input_image':
    case 'computer_screenshot':
      return linkedMedia(sourceOf(fields, 'image_url'), 'image/*', asText(fields.detail));
    case 'video_url':
    case 'input_video':
      return linkedMedia(sourceOf(fields, 'video_url'), 'video/*');
    case 'audio_url':
    case 'input_audio':
      return fields.data
        ? inlineMedia(asText(fields.data), `audio/${asText(fields.format) || '*'}`)
        : linkedMedia(sourceOf(fields, type), 'audio/*');
    case 'document_url':
      return linkedMedia(sourceOf(fields, type), 'application/pdf');
    case 'file':
    case 'input_file':
      return readFile(fields);
    default:
      return typeof block.text === 'string' ? { type: 'text', text: block.text } : otherPart(type, block);
  }
}

function sourceOf(fields: JsonObject, urlField: string): string {
  return asText(fields.url) || asText(fields[urlField]) || asText(fields.file_id);
}

function readFile(fields: JsonObject): ContentPart {
  const data = asText(fields.file_data);
  const unknownType = 'application/octet-stream';
  if (data && !/^(data|https?):/.test(data)) return inlineMedia(data, unknownType);
  return linkedMedia(data || sourceOf(fields, 'file_url'), unknownType);
}
