/** A request's JSON as a person edits it, whatever its API: its parts, and what an edit must leave standing. */
import { type ParseErrorCode, printParseErrorCode, visit } from 'jsonc-parser';
import { toBytes } from '#bytes';
import { layOut } from '../accounting/rows/layout.ts';
import { PieceTable } from '../accounting/rows/pieces.ts';
import { sumOf } from '../accounting/tokens/apportion.ts';
import { chooseFraming } from '../accounting/tokens/choose-framing.ts';
import type { CallRequest } from '../calls/call.ts';
import { asList, asObject, isDeeperThan, MAX_JSON_DEPTH, parseJson } from '../calls/json.ts';
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { UserError } from '../log/user-error.ts';
import type { CallRecord } from '../session/records.ts';

export type JsonPath = (string | number)[];

/** A block of the system prompt, a tool's schema or a message. */
export interface BodyPart {
  kind: 'system' | 'tool' | 'message';
  path: JsonPath;
  label: string;
  estimatedTokens: number;
}

type Call = Pick<CallRecord, 'reader'> & { exchange: { url: string } };

const SYSTEM_FIELDS = ['system', 'instructions', 'systemInstruction', 'system_instruction'];
const MESSAGE_FIELDS = ['messages', 'input', 'contents', 'prompt'];
/** Gemini lists its functions inside one tool. */
const FUNCTION_FIELDS = ['functionDeclarations', 'function_declarations'];

declare global {
  interface JSON {
    rawJSON(text: string): Json;
    isRawJSON(value: unknown): boolean;
  }
}

/** A whole number too large for JavaScript, such as a seed, keeps its digits. Throws a `UserError` that names the line. */
export function parseEdit(text: string): Json {
  const keepDigits = (_: string, value: unknown, context?: { source?: string }) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source ? JSON.rawJSON(context.source) : value;
  if (parseJson(text) !== undefined) return JSON.parse(text, keepDigits) as Json;

  // `JSON.parse` does not always say where the fault is.
  let depth = 0;
  const open = () => {
    if (++depth > MAX_JSON_DEPTH) refuse(`Its JSON is nested more than ${MAX_JSON_DEPTH} deep.`);
  };
  const close = () => --depth;
  const onError = (code: ParseErrorCode, _offset: number, _length: number, line: number) =>
    refuse(
      `It is not JSON: ${printParseErrorCode(code)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase()} in line ${line + 1}.`,
    );
  visit(
    text,
    { onObjectBegin: open, onArrayBegin: open, onObjectEnd: close, onArrayEnd: close, onError },
    { disallowComments: true },
  );
  return refuse('It is not JSON.');
}

export function valueAt(root: Json | undefined, path: JsonPath): Json | undefined {
  return path.reduce((value, key) => (typeof key === 'number' ? asList(value)[key] : asObject(value)[key]), root);
}

/** A copy that shares what did not change. An undefined `value` removes what is there. */
export function withValue(root: Json | undefined, [key, ...rest]: JsonPath, value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  const child = withValue(valueAt(root, [key]), rest, value);
  if (typeof key === 'number') return asList(root).toSpliced(key, 1, ...(child === undefined ? [] : [child]));
  const entries = Object.entries({ ...asObject(root), [key]: child });
  return Object.fromEntries(entries.filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

export function readBody({ reader, exchange }: Call, body: JsonObject): CallRequest {
  return reader.readRequest(exchange.url, toBytes(JSON.stringify(body)));
}

/** In the order of system prompt, tools and messages. */
export function partsOf(call: Call, body: JsonObject): BodyPart[] {
  const itemsAt = (path: JsonPath): JsonPath[] => {
    const value = valueAt(body, path);
    if (value === undefined || value === null) return [];
    return Array.isArray(value) ? value.map((_, at) => [...path, at]) : [path];
  };
  const tools = [...itemsAt(['tools']), ...itemsAt(['toolConfig', 'tools'])].flatMap((path) => {
    const functions = FUNCTION_FIELDS.flatMap((field) => itemsAt([...path, field]));
    return functions.length > 0 ? functions : [path];
  });
  const paths = [...SYSTEM_FIELDS, ...MESSAGE_FIELDS].flatMap((field) => itemsAt([field]));
  const framing = chooseFraming(readBody(call, body), call.exchange.url);
  const table = new PieceTable();

  let isLeading = true;
  const parts = [...paths, ...tools].map((path): BodyPart => {
    const request = readBody(call, asObject(withValue({}, path, valueAt(body, path))));
    const slots = layOut({ request, framing, table }).slots.filter(({ piece }) => piece.kind !== 'overhead');
    isLeading &&= request.messages.length === 0;
    const kind = tools.includes(path) ? 'tool' : isLeading ? 'system' : 'message';
    const label = kind === 'tool' ? (request.tools[0]?.name ?? 'tool') : labelOf(request);
    return { kind, path, label, estimatedTokens: Math.round(sumOf(slots, ({ weight }) => weight)) };
  });
  return (['system', 'tool', 'message'] as const).flatMap((kind) => parts.filter((part) => part.kind === kind));
}

function labelOf({ messages }: CallRequest): string {
  const parts = messages.flatMap((message) => message.parts);
  const asked = parts.flatMap((part) => (part.type === 'tool-call' ? part.call.name : []));
  if (asked.length > 0) return `assistant calls ${[...new Set(asked)].join(', ')}`;
  return parts.some(({ type }) => type === 'tool-result') ? 'tool result' : (messages[0]?.role ?? 'system');
}

/** Gives the edited body, or throws a `UserError` for what no provider would take. It blames the edit for nothing older. */
export function checkRequestEdit(call: Call, before: JsonObject, after: Json | undefined): JsonObject {
  if (!isRecord(after) || isDeeperThan(after, MAX_JSON_DEPTH)) refuse('A request must be a JSON object.');
  const [was, is] = [readBody(call, before), readBody(call, after)];
  if (was.model !== '' && is.model.trim() === '') refuse('A request needs the name of a model.');
  const isBroken = (body: JsonObject, field: string) => asList(body[field]).some((item) => !isRecord(item));
  const broken = [...MESSAGE_FIELDS, 'tools'].find((field) => isBroken(after, field) && !isBroken(before, field));
  if (broken) refuse(`Each entry of "${broken}" must be a JSON object.`);
  if (was.messages.length > 0 && is.messages.length === 0) refuse('A request needs at least one message.');
  const earlier = unpaired(was);
  const fault = unpaired(is).find((each) => !earlier.includes(each));
  if (fault) refuse(fault);
  return after;
}

function unpaired({ messages }: CallRequest): string[] {
  const parts = messages.flatMap((message) => message.parts);
  const calls = new Set(parts.flatMap((part) => (part.type === 'tool-call' && part.call.id ? part.call.id : [])));
  const results = new Set(parts.flatMap((part) => (part.type === 'tool-result' && part.toolCallId) || []));
  return [
    ...[...calls].filter((id) => !results.has(id)).map((id) => `The tool call ${id} has no result.`),
    ...[...results].filter((id) => !calls.has(id)).map((id) => `The tool result for ${id} has no call.`),
  ];
}

function refuse(message: string): never {
  throw new UserError('invalid', message);
}
