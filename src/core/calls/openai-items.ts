/** Items are both the input and the output of Responses, and an output item can be sent back as it is. */
import type { JsonObject } from '../log/events.ts';
import type { Billing } from './billing.ts';
import type { ContentPart, Message } from './call.ts';
import { asObject, asText, without } from './json.ts';
import { readOpenAiBlock } from './openai-content.ts';
import { joinTexts, marked, otherPart, readContent, readRole, toolCallPart } from './parts.ts';

const HOSTED_ITEM = /^(web_search|file_search|code_interpreter|image_generation|tool_search|mcp|clock|video)_/;

export function readItem(item: JsonObject): Message {
  const type = asText(item.type) || (item.role ? 'message' : 'item_reference');
  if (type === 'message') return { role: readRole(item.role), parts: readContent(item.content, readOpenAiBlock) };
  if (type.endsWith('_call_output') || (type.endsWith('_output') && item.execution === 'client'))
    return { role: 'tool', parts: [marked(readResult(item), item)] };
  const role = type.endsWith('_output') ? 'tool' : readRole(item.role ?? 'assistant');
  const parts = [marked(callIn(item) ?? readAction(type, item), item)];
  return type === 'item_reference' ? { role, parts, refersTo: asText(item.id) } : { role, parts };
}

/** A built-in tool's call has no name of its own, so it takes that of its type. */
export function callIn(item: JsonObject): ReturnType<typeof toolCallPart> | undefined {
  switch (item.type) {
    case 'function_call':
      return toolCallPart(item.call_id ?? item.id, item.name, item.arguments);
    case 'custom_tool_call':
      return toolCallPart(item.call_id, item.name, item.input);
    case 'shell_call':
    case 'local_shell_call':
    case 'computer_call':
    case 'apply_patch_call':
      return toolCallPart(item.call_id, item.type.replace(/_call$/, ''), item.action ?? item.actions ?? item.operation);
    case 'tool_search_call':
    case 'video_read_call':
    case 'video_metadata_call': {
      const args = item.arguments ?? without(item, ['type', 'id', 'call_id', 'status', 'execution']);
      return isHostedItem(item) ? undefined : toolCallPart(item.call_id, item.type.replace(/_call$/, ''), args);
    }
    default:
      return undefined;
  }
}

/** The provider ran it, and not the client. */
export function isHostedItem(item: JsonObject): boolean {
  if (item.execution === 'client') return false;
  return HOSTED_ITEM.test(asText(item.type)) || asText(asObject(item.environment).type).startsWith('container');
}

/** MCP and the search for tools cost only their tokens, as does opening a page that a search found. */
export function feeUsesOf(hosted: JsonObject[]): Billing['feeUses'] {
  const uses = { web_searches: 0, storage_searches: 0, other: 0 };
  for (const { type, action, status } of hosted) {
    if (status === 'failed' || /^(mcp|tool_search|clock)_|_output$/.test(asText(type))) continue;
    if (type === 'web_search_call') uses.web_searches += Number((asObject(action).type ?? 'search') === 'search');
    else uses[type === 'file_search_call' ? 'storage_searches' : 'other'] += 1;
  }
  return uses;
}

export function reasoningText(item: JsonObject): string {
  return joinTexts(item.content) || joinTexts(item.summary, '\n\n');
}

function readResult(item: JsonObject): ContentPart {
  const content = readContent(item.output ?? item.tools, readOpenAiBlock);
  const cacheMark = content.findLast((part) => part.cacheMark)?.cacheMark;
  return { type: 'tool-result', toolCallId: asText(item.call_id ?? item.id), content, ...(cacheMark && { cacheMark }) };
}

function readAction(type: string, item: JsonObject): ContentPart {
  switch (type) {
    case 'reasoning':
      // A summary is not what the model reads: the provider swaps in the reasoning itself.
      return { type: 'reasoning', text: reasoningText(item), opaque: joinTexts(item.content) === '' };
    case 'compaction':
    case 'compaction_summary':
      // Clients send it back with its id or without, so only its ciphertext tells it from another.
      return otherPart('compaction', { type, encrypted_content: item.encrypted_content ?? null });
    case 'item_reference':
    case 'web_search_call':
    case 'file_search_call':
      return { ...otherPart(type, item), opaque: true };
    default:
      return otherPart(type, item);
  }
}
