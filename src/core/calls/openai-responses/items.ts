/** Items are both the input and the output of Responses, and an output item can be sent back as it is. */
import type { JsonObject } from '../../log/events.ts';
import type { ContentPart, Message } from '../call.ts';
import { asText } from '../json.ts';
import { joinTexts, readOpenAiBlock } from '../openai-content.ts';
import { marked, otherPart, readContent, readRole, toolCallPart } from '../parts.ts';

export function readItem(item: JsonObject): Message {
  const type = asText(item.type) || (item.role ? 'message' : 'item_reference');
  if (type === 'message') return { role: readRole(item.role), parts: readContent(item.content, readOpenAiBlock) };
  if (type.endsWith('_call_output')) return { role: 'tool', parts: [marked(readResult(item), item)] };
  const role = type.endsWith('_output') ? 'tool' : readRole(item.role ?? 'assistant');
  return { role, parts: [marked(readAction(type, item), item)] };
}

export function reasoningText(item: JsonObject): string {
  return joinTexts(item.content) || joinTexts(item.summary, '\n\n');
}

function readResult(item: JsonObject): ContentPart {
  const content = readContent(item.output, readOpenAiBlock);
  const cacheMark = content.findLast((part) => part.cacheMark)?.cacheMark;
  return { type: 'tool-result', toolCallId: asText(item.call_id), content, ...(cacheMark && { cacheMark }) };
}

function readAction(type: string, item: JsonObject): ContentPart {
  switch (type) {
    case 'function_call':
      return toolCallPart(item.call_id ?? item.id, item.name, item.arguments);
    case 'custom_tool_call':
      return toolCallPart(item.call_id, item.name, item.input);
    case 'shell_call':
    case 'local_shell_call':
    case 'computer_call':
    case 'apply_patch_call':
      return toolCallPart(item.call_id, type.replace(/_call$/, ''), item.action ?? item.actions ?? item.operation);
    case 'reasoning':
      // A summary is not what the model reads: the provider swaps in the reasoning itself.
      return { type: 'reasoning', text: reasoningText(item), opaque: joinTexts(item.content) === '' };
    case 'item_reference':
    case 'web_search_call':
    case 'file_search_call': {
      const part = otherPart(type, item);
      return part.type === 'other' ? { ...part, opaque: true } : part;
    }
    default:
      return otherPart(type, item);
  }
}
