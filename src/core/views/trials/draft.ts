/** A recorded request with the user's changes, still in its own API. */
import { asList, asObject, asText, parseJson } from '../../calls/json.ts';
import { checkRequestEdit, parseEdit, valueAt } from '../../debug/request-body.ts';
import type { JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import { UserError } from '../../log/user-error.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { clip, plural } from '../../text/format.ts';
import { type Recorded, recordedRequest } from './recorded.ts';
import { type Row, rowsOf } from './rows.ts';
import type { TrialEdit } from './shapes.ts';
import { type Splice, spliceJson } from './splice.ts';

type Base = { text: string; body: JsonObject; rows: Row[] };

/** Providers refuse these in a request that has no tools. */
const ABOUT_TOOLS = ['tools', 'tool_choice', 'parallel_tool_calls', 'toolConfig', 'tool_config'];

/** One call at a time is being edited, and its panel asks again on every key and event. */
const requests = new Memo<SessionIndex, Recorded & { body: JsonObject }>();
const recordedBases = new Memo<Recorded, Base>();
const editedBases = new Memo<Recorded, Base>();

const refuse = (message: string) => new UserError('invalid', message);

export function versionOf({ seq, exchange }: CallRecord): string {
  return `${seq} ${exchange.body?.hash}`;
}

export function recordedOf(index: SessionIndex, call: CallRecord) {
  const read = () => {
    const recorded = recordedRequest(index, call);
    return { ...recorded, body: asObject(parseEdit(recorded.text)) };
  };
  return requests.get(index, read, versionOf(call));
}

/** What the rows and their texts are changes to: the recorded request, or the JSON that the user made of it. */
export function baseOf(index: SessionIndex, call: CallRecord, json: string | undefined) {
  const recorded = recordedOf(index, call);
  const read = (text: string, body: JsonObject) => ({ text, body, rows: rowsOf(call, body) });
  if (json === undefined) return recordedBases.get(recorded, () => read(recorded.text, recorded.body));
  return editedBases.get(recorded, () => read(json, parseRequest(json)), json);
}

export function parseRequest(text: string): JsonObject {
  const body = parseEdit(text);
  if (!isRecord(body)) throw refuse('A request must be a JSON object.');
  return body;
}

/** The text need not be a request that a provider would take. */
export function applyEdit(index: SessionIndex, call: CallRecord, edit: TrialEdit) {
  const whole = edit.json === undefined ? [] : ['JSON edited'];
  // Rows take a count of every text, which JSON that is being typed can do without.
  if (edit.json !== undefined && edit.off.length === 0 && Object.keys(edit.texts).length === 0) {
    return { text: edit.json, changes: whole, edited: [], off: [] };
  }
  const base = baseOf(index, call, edit.json);
  const byKey = new Map(base.rows.map((row) => [row.key, row]));
  const fields = new Map(base.rows.flatMap((row) => row.fields.map((field) => [field.key, { ...field, row }])));
  const unknown = edit.off.find((key) => !byKey.has(key)) ?? Object.keys(edit.texts).find((key) => !fields.has(key));
  if (unknown !== undefined) throw refuse(`The request has no row or text at "${clip(unknown, 80)}".`);

  const links = new Set(edit.off.map((key) => byKey.get(key)?.link));
  const off = base.rows.filter(({ link }) => links.has(link));
  const edited = [...fields.values()].flatMap((field) => {
    const next = edit.texts[field.key] ?? field.text;
    return next === field.text || links.has(field.row.link) ? [] : { ...field, next };
  });
  const splices = [
    ...edited.map(({ path, next }): Splice => [path, next]),
    ...off.map(({ path }): Splice => [path, undefined]),
    ...emptied(base.body, base.rows, off).map((field): Splice => [[field], undefined]),
  ];
  const changes = [
    ...whole,
    ...(edited.length > 0 ? [`${describe([...new Set(edited.map(({ row }) => row))])} edited`] : []),
    ...(off.length > 0 ? [`${describe(off)} off`] : []),
  ];
  return { text: spliceJson(base.text, splices), changes, edited, off };
}

/** As `applyEdit`, but it throws a `UserError` for a request that no provider would take. */
export function checkedEdit(index: SessionIndex, call: CallRecord, edit: TrialEdit) {
  const before = recordedOf(index, call).body;
  const { text, changes, edited, off } = applyEdit(index, call, edit);
  for (const { path, text: was, next, row } of edited) {
    const isBroken = path.at(-1) === 'arguments' && parseJson(was) !== undefined && parseJson(next) === undefined;
    if (isBroken) throw refuse(`The arguments in the row "${row.label}" are not JSON.`);
  }
  const body = checkRequestEdit(call, before, parseRequest(text));
  const choice = asObject(body.tool_choice);
  const forced = asText(asObject(choice.function ?? choice).name);
  if (off.some(({ kind, label }) => kind === 'tool' && label === forced)) {
    throw refuse(`"tool_choice" demands the tool ${clip(forced, 80)}, which is switched off.`);
  }
  return { text, body, changes };
}

/** The fields that say nothing once all their rows are off. */
function emptied(body: JsonObject, rows: Row[], off: Row[]): string[] {
  const count = (among: Row[], kind: Row['kind']) => among.filter((row) => row.kind === kind).length;
  const hasNoTools = count(off, 'tool') > 0 && count(off, 'tool') === count(rows, 'tool');
  const system = off.filter(({ path }) => path[0] === 'system').length;
  const hasNoSystem = system > 0 && system === asList(valueAt(body, ['system'])).length;
  return [...(hasNoTools ? ABOUT_TOOLS : []), ...(hasNoSystem ? ['system'] : [])];
}

function describe(rows: Row[]): string {
  const [only] = rows;
  if (!only || rows.length > 1) return plural(rows.length, 'row');
  return only.kind === 'tool' ? `tool ${clip(only.label, 40)}` : `row “${clip(only.label, 40)}”`;
}
