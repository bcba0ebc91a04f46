/** What every writer starts from, and the steps that they share. */
import { toBytes } from '#bytes';
import type { Json, JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import { UserError } from '../../log/user-error.ts';
import type { CallRequest, ToolCall } from '../call.ts';
import { asText } from '../json.ts';

export interface Draft {
  url: string;
  request: CallRequest;
  text: string;
  toolCalls: ToolCall[];
  /** The JSON objects of the provider's own answer. There are none for an answer that is written by hand. */
  original: JsonObject[];
  /** The text is still the provider's, so its blocks stay as they are, with their citations. */
  keepsText: boolean;
}

export interface Written {
  contentType: string;
  body: Uint8Array;
}

export function json(value: Json): Written {
  return { contentType: 'application/json', body: toBytes(JSON.stringify(value)) };
}

/** `nameField` is the field of each event that is also its name. A string is sent as it is. */
export function sse(events: (JsonObject | string)[], nameField?: string): Written {
  const frames = events.map((event) => {
    if (typeof event === 'string') return `data: ${event}\n\n`;
    return `${nameField ? `event: ${asText(event[nameField])}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
  });
  return { contentType: 'text/event-stream; charset=utf-8', body: toBytes(frames.join('')) };
}

export function freshId(prefix: string, length = 24): string {
  return prefix + crypto.randomUUID().replaceAll('-', '').slice(-length);
}

export const nowSeconds = (): number => Math.floor(Date.now() / 1000);

/** For an API whose arguments are JSON, and not text that may hold anything. */
export function objectArguments(call: ToolCall): JsonObject {
  if (isRecord(call.arguments)) return call.arguments;
  throw new UserError('invalid', `The arguments of ${call.name} must be a JSON object.`);
}

/** A text stands for arguments that are not JSON, as it does when they are read. */
export function textArguments(call: ToolCall): string {
  return typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments);
}

interface BlockForm {
  isText(block: JsonObject): boolean;
  isCall(block: JsonObject): boolean;
  /** `replaced` is the provider's last block of text. */
  textBlock(replaced: JsonObject | undefined): JsonObject;
  callBlock(call: ToolCall): JsonObject;
}

/** Puts the text and the tool calls where the provider's were. Every other block, such as its reasoning, stays in place. */
export function reviseBlocks(blocks: JsonObject[], draft: Draft, form: BlockForm): JsonObject[] {
  const calls = draft.toolCalls.map((call) => form.callBlock(call));
  const lastText = blocks.findLast((block) => form.isText(block));
  const texts = draft.text && !draft.keepsText ? [form.textBlock(lastText)] : [];
  const revised = blocks.flatMap((block): JsonObject[] => {
    if (form.isCall(block)) return [...(lastText ? [] : texts.splice(0)), ...calls.splice(0, 1)];
    if (draft.keepsText || !form.isText(block)) return [block];
    return block === lastText ? texts.splice(0) : [];
  });
  return [...revised, ...texts, ...calls];
}

/** Adds each text of a delta to the field of the same name. */
export function grow(block: JsonObject, delta: JsonObject): void {
  for (const [field, piece] of Object.entries(delta)) {
    if (field !== 'type' && typeof piece === 'string') block[field] = asText(block[field]) + piece;
  }
}
