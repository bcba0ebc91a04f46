/** Pieces of a request that every API's reader builds in the same way. */
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import type { CacheMark, ContentPart, Message, SystemBlock, ToolCall, ToolSchema } from './call.ts';
import { asObjects, asText, parseJson, without } from './json.ts';
import { fingerprintOf } from './media.ts';

type Part<Type> = Extract<ContentPart, { type: Type }>;

export const MARK_FIELDS = ['cache_control', 'prompt_cache_breakpoint'];
const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600 };
const SEALED_FIELD = /^encrypted_|^(thought_?)?signature$/i;
const BASE64_START = /^(data:[^,]{0,100},)?[A-Za-z0-9+/_-]{512}/;

/** Reads a lifetime such as `5m` or `24h`. */
export function readTtlSeconds(value: Json | undefined): number | undefined {
  const [, amount, unit = ''] = /^(\d{1,6})([smh])$/.exec(asText(value)) ?? [];
  return amount ? Number(amount) * (SECONDS[unit] ?? 1) : undefined;
}

/** Carries over the cache breakpoint that `source` sets, if it sets one. */
export function marked<T extends object>(value: T, source: JsonObject): T & { cacheMark?: CacheMark } {
  const mark = source.cache_control ?? source.prompt_cache_breakpoint;
  if (!isRecord(mark)) return value;
  const ttlSeconds = readTtlSeconds(mark.ttl);
  return { ...value, cacheMark: ttlSeconds ? { ttlSeconds } : {} };
}

/** Content is a bare string or a list of typed blocks, in all but Gemini. */
export function readContent(content: Json | undefined, readBlock: (block: JsonObject) => ContentPart): ContentPart[] {
  if (content === undefined || content === null || content === '') return [];
  return (Array.isArray(content) ? content : [content]).map((block) => {
    if (isRecord(block)) return marked(readBlock(block), block);
    return { type: 'text', text: typeof block === 'string' ? block : JSON.stringify(block) };
  });
}

export function argumentsText(value: Json | undefined): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function toolCall(id: Json | undefined, name: Json | undefined, args: Json | undefined): ToolCall {
  const call = { id: asText(id), name: asText(name) };
  if (typeof args !== 'string') return { ...call, arguments: args ?? {} };
  const parsed = args.trim() === '' ? null : parseJson(args);
  return { ...call, arguments: parsed === undefined ? args : (parsed ?? {}) };
}

export function toolCallPart(id: Json | undefined, name: Json | undefined, args: Json | undefined): Part<'tool-call'> {
  return { type: 'tool-call', call: toolCall(id, name, args), argumentsText: argumentsText(args) };
}

/** A block with no neutral form. Ciphertext and base64 in it are replaced by a short note. */
export function otherPart(label: string, block: JsonObject): Part<'other'> {
  let opaque = false;
  const scrub = (value: Json, field: string): Json => {
    if (Array.isArray(value)) return value.map((item) => scrub(item, field));
    if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, scrub(item, key)]));
    if (typeof value !== 'string' || !(SEALED_FIELD.test(field) || BASE64_START.test(value))) return value;
    opaque = true;
    return `(opaque ${fingerprintOf(value)})`;
  };
  const value = scrub(without(block, MARK_FIELDS), '');
  return { type: 'other', label: label || 'unknown', value, opaque };
}

/** `definition` holds the name and schema; it is `tool` itself unless the API nests it. */
export function toolSchema(tool: JsonObject, definition: JsonObject, hosted: boolean): ToolSchema {
  const schema: ToolSchema = {
    name: asText(definition.name) || asText(definition.server_label) || asText(tool.type) || 'unnamed',
    description: asText(definition.description),
    parameters: definition.parameters ?? definition.input_schema ?? null,
    hosted,
    raw: tool,
  };
  if (tool.defer_loading === true) schema.deferred = true;
  return marked(schema, tool);
}

/** Splits off the system messages that open a conversation. Later ones stay where they are. */
export function splitSystem(all: Message[]): { system: SystemBlock[]; messages: Message[] } {
  const isPrompt = (message: Message) =>
    message.role === 'system' && message.parts.every(({ type }) => type === 'text');
  const firstOther = all.findIndex((message) => !isPrompt(message));
  const count = firstOther < 0 ? all.length : firstOther;
  return { system: all.slice(0, count).flatMap(({ parts }) => systemBlocks(parts)), messages: all.slice(count) };
}

export function systemBlocks(parts: ContentPart[]): SystemBlock[] {
  return parts
    .filter((part) => part.type === 'text')
    .map(({ text, cacheMark }, position) => ({
      text,
      ...(cacheMark && { cacheMark }),
      ...(position > 0 && { continues: true }),
    }));
}

export function readRole(role: Json | undefined): Message['role'] {
  if (role === 'system' || role === 'developer') return 'system';
  if (role === 'assistant' || role === 'model') return 'assistant';
  return role === 'tool' || role === 'function' ? 'tool' : 'user';
}

export function joinTexts(blocks: Json | undefined, separator = ''): string {
  return asObjects(blocks)
    .map((block) => asText(block.text))
    .join(separator);
}
