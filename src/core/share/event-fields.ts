/** Rewrites an event's own fields. A string whose field is not named here is content, as is any in a kind to come. */
import { type BlobRef, FIRST_BRANCH, type Json, type JsonObject, MAIN_LANE } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import type { Rewriter } from './rewriter.ts';
import { mapFields } from './wire.ts';
import { WORD } from './wire-words.ts';

type Role = 'word' | 'model' | 'label' | 'channel' | 'place' | 'id' | 'path' | 'data';

const FIELDS: Record<Role, string> = {
  word: 'kind source outcome side method purpose seen api phase rule level action type code limit mimeType contributor allowed offers by',
  model: 'model imageModel',
  label: 'tool node nodes before to agent',
  channel: 'keys',
  place: 'branch turn lane parent exchange promptId gateId gateIds resultId taskId runId checkpoint thread from',
  id: 'toolCallId id connectionId assistantId',
  path: 'path archivePath',
  data: 'args value schema',
};
const ROLES = new Map(
  Object.entries(FIELDS).flatMap(([role, names]) => names.split(' ').map((name) => [name, role as Role] as const)),
);
/** As we number things ourselves: `t3`, `x12`, `call-4`. */
const OWN_ID = /^[a-z]{0,6}-?\d{1,6}$/;

export function rewritePlace(id: string, rewriter: Rewriter): string {
  return id === MAIN_LANE || id === FIRST_BRANCH || OWN_ID.test(id) ? id : rewriter.id(id);
}

export function rewriteChannel(key: string, rewriter: Rewriter): string {
  return /^(?:messages|files|assets|sources|todos)$/.test(key) ? rewriter.keep(key) : rewriter.label(key);
}

export function rewriteFields(event: JsonObject, rewriter: Rewriter, blob: (ref: BlobRef, key: string) => BlobRef) {
  function string(text: string, role: Role | undefined): string {
    if (role === 'word' && WORD.test(text)) return rewriter.keep(text);
    if (role === 'model') return rewriter.keep(text, 'model');
    if (role === 'place') return rewritePlace(text, rewriter);
    if (role === 'label') return text === MAIN_LANE ? text : rewriter.label(text);
    if (role === 'channel') return rewriteChannel(text, rewriter);
    if (role === 'id') return rewriter.id(text);
    return role === 'path' ? rewriter.path(text) : rewriter.text(text);
  }

  function visit(value: Json, key: string, within: string): Json {
    const role = roleIn(key, within, event.kind);
    if (role === 'data' && within !== '') return rewriter.data(value);
    if (typeof value === 'string') return string(value, role);
    if (Array.isArray(value)) return value.map((item) => visit(item, key, within));
    if (!isRecord(value)) return value;
    const { hash, sizeBytes } = value;
    if (typeof hash === 'string' && typeof sizeBytes === 'number') return { ...blob({ hash, sizeBytes }, key) };
    if (key === 'policy') return mapFields(value, (tool, rule) => [rewriter.label(tool), visit(rule, 'rule', key)]);
    return mapFields(value, (name, field) => [name, visit(field, name, key)]);
  }

  return visit(event, '', '') as JsonObject;
}

function roleIn(key: string, within: string, kind: Json | undefined): Role | undefined {
  if (within === 'edges' || (within === 'tools' && key === 'name')) return 'label';
  if (key === 'agent' && kind === 'session.created') return 'word';
  return key === 'name' && kind === 'lane.opened' ? 'id' : ROLES.get(key);
}
