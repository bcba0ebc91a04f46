/** A request's rows as a trial offers them: which go off together, and which texts in them can be edited. */
import type { Message } from '../../calls/call.ts';
import { asObject } from '../../calls/json.ts';
import { type JsonPath, partsOf, readBody, valueAt, withValue } from '../../debug/request-body.ts';
import type { Json, JsonObject } from '../../log/events.ts';
import type { CallRecord } from '../../session/records.ts';
import { oneLine } from '../../text/format.ts';
import { callsByResult } from './pairs.ts';
import type { TrialField, TrialRow } from './views.ts';

export interface Row extends TrialRow {
  path: JsonPath;
  fields: (TrialField & { path: JsonPath })[];
}

const PREVIEW_CHARS = 120;
/** The strings under these keys are words for the model. Others are ids, types, signatures and bytes. */
const WORDS = ['text', 'content', 'arguments', 'input', 'output', 'description', 'refusal'];
/** An object under one of these is a tool's own data, whatever its keys. */
const DATA = ['input', 'args', 'arguments', 'response', 'json'];

export function rowsOf(call: CallRecord, body: JsonObject): Row[] {
  const parts = partsOf(call, body);
  const messages = parts.map(({ kind, path }) =>
    kind === 'message' ? readBody(call, asObject(withValue({}, path, valueAt(body, path)))).messages : [],
  );
  const links = linksOf(messages, call.reader.api === 'openai-responses');
  const keys = parts.map(({ path }) => keyOf(path));
  return parts.map((part, at) => {
    const fields = textsIn(valueAt(body, part.path), [], false).map(([inner, text]) => {
      const path = [...part.path, ...inner];
      return { key: keyOf(path), path, label: inner.join('.') || 'text', text };
    });
    const preview = oneLine(fields.find(({ text }) => text.trim() !== '')?.text ?? '', PREVIEW_CHARS);
    const types = new Set(messages[at]?.flatMap((message) => message.parts.map(({ type }) => type)));
    const label = types.size === 1 && types.has('reasoning') ? 'reasoning' : part.label;
    return { ...part, label, key: keyOf(part.path), link: keys[links[at] ?? at] ?? '', preview, fields };
  });
}

/** A JSON pointer, such as `/messages/2/content`. */
function keyOf(path: JsonPath): string {
  return path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

function textsIn(value: Json | undefined, path: JsonPath, isData: boolean): [JsonPath, string][] {
  const key = path.at(-1);
  if (typeof value === 'string') return isData || key === undefined || WORDS.includes(`${key}`) ? [[path, value]] : [];
  if (Array.isArray(value)) return value.flatMap((item, at) => textsIn(item, [...path, at], isData));
  return Object.entries(asObject(value)).flatMap(([name, item]) => {
    // A schema's properties may have any name.
    const holdsData = isData || (DATA.includes(`${key}`) && !path.includes('properties'));
    return name === 'rawJSON' ? [] : textsIn(item, [...path, name], holdsData);
  });
}

/** For each row, the position of the first row that a provider would miss without it, or it without them. */
function linksOf(rows: Message[][], bindsReasoning: boolean): number[] {
  const firsts = rows.map((_, at) => at);
  const firstOf = (at: number): number => (firsts[at] === at ? at : (firsts[at] = firstOf(firsts[at] ?? at)));
  const join = (one: number, other: number) => {
    const [a, b] = [firstOf(one), firstOf(other)];
    firsts[Math.max(a, b)] = Math.min(a, b);
  };

  const rowOf = new Map(
    rows.flatMap((row, at) => row.flatMap(({ parts }) => parts.map((part) => [part, at] as const))),
  );
  for (const [result, call] of callsByResult(rows.flat())) join(rowOf.get(result) ?? 0, rowOf.get(call) ?? 0);

  // Responses refuses a reasoning item without the items that it led to, and those without it.
  let reasoning: number | undefined;
  for (const [at, [message]] of bindsReasoning ? rows.entries() : []) {
    if (message?.role !== 'assistant') reasoning = undefined;
    else if (reasoning !== undefined) join(reasoning, at);
    else if (message.parts[0]?.type === 'reasoning') reasoning = at;
  }
  return rows.map((_, at) => firstOf(at));
}
