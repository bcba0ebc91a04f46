/** A call's request and answer as trees of variables. Each is worked out when it is asked for, so it shows every edit. */
import { chargeOf } from '../../core/accounting/bill/cost.ts';
import { layoutOf } from '../../core/accounting/rows/layouts.ts';
import { sumOf } from '../../core/accounting/tokens/apportion.ts';
import { answerJson } from '../../core/debug/answer-edit.ts';
import { type BodyPart, type JsonPath, parseEdit, partsOf, valueAt, withValue } from '../../core/debug/request-body.ts';
import type { Json, Side } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { CallRecord } from '../../core/session/records.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { clip, formatCount, formatUsd, plural } from '../../core/text/format.ts';
import { bodyOf } from '../../runtime/debug/draft.ts';
import type { PausedCall } from './paused-call.ts';

/** An editor's box for a value has one line, and would drop a real line break. */
const LINE_BREAK = '↵';
/** The fields that hold what a message says, in any API. */
const TEXT_FIELDS = ['content', 'parts', 'text', 'output'];
const LABEL_CHARS = 60;

export interface Variable {
  name: string;
  value: string;
  /** Shown after the name, and no part of it. */
  note?: string;
  children?: () => Variable[];
  /** Throws a `UserError`. Absent where it cannot be set. */
  set?: (text: string) => void;
}

export interface Frame {
  index: SessionIndex;
  call: CallRecord;
  /** Absent for a call that has gone on. */
  paused?: PausedCall | undefined;
}

export function sideOf({ index, call, paused }: Frame, side: Side): Json {
  return paused?.draft[side] ?? (side === 'request' ? bodyOf(index, call.exchange.body) : answerJson(call.response));
}

export function scopesOf(frame: Frame): { name: string; children: () => Variable[] }[] {
  const request = { name: 'Request', children: () => requestVariables(frame) };
  const answer = { name: 'Answer', children: () => answerVariables(frame) };
  const { draft } = frame.paused ?? {};
  // An editor opens the first scope.
  if (draft?.side === 'answer') return [answer, request];
  return frame.call.exchange.end || draft?.editedAnswer ? [request, answer] : [request];
}

function requestVariables(frame: Frame): Variable[] {
  const { index, call, paused } = frame;
  const body = bodyOf(index, call.exchange.body);
  const parts = partsOf(call, body);
  const list = (name: string, noun: string, kind: BodyPart['kind']): Variable => {
    const listed = parts.filter((part) => part.kind === kind);
    const value = listed.length > 0 ? `${plural(listed.length, noun)}, ${tokensOf(listed)}` : 'none';
    return { name, value, ...(listed.length > 0 && { children: () => partVariables(frame, kind) }) };
  };
  const settings = Object.keys(body).filter((key) => key !== 'model' && !parts.some(({ path }) => path[0] === key));
  const system = parts.filter(({ kind }) => kind === 'system');
  const billed = call.response.usage?.input;
  const total =
    billed === undefined
      ? `~${formatCount(layoutOf(index, call).estimate)} estimated`
      : `${formatCount(billed)} billed`;
  return [
    'model' in body
      ? jsonVariable(frame, 'request', body, ['model'])
      : { name: 'model', value: index.requestOf(call).model },
    {
      name: 'settings',
      value: settings.join(', ') || 'none',
      children: () => fieldsOf(frame, 'request', [], settings),
    },
    system[0] && system.length === 1
      ? { ...jsonVariable(frame, 'request', body, system[0].path), name: 'system' }
      : list('system', 'block', 'system'),
    list('tools', 'tool', 'tool'),
    list('messages', 'message', 'message'),
    { name: 'tokens', value: `${total}; the system prompt has ${tokensOf(system)}` },
    ...(paused?.draft.side === 'request' ? controlsOf(paused) : []),
  ];
}

function partVariables(frame: Frame, kind: BodyPart['kind']): Variable[] {
  const body = bodyOf(frame.index, frame.call.exchange.body);
  const parts = partsOf(frame.call, body).filter((part) => part.kind === kind);
  return parts.map((part, at) => ({
    ...jsonVariable(frame, 'request', body, part.path),
    name: `${at + 1} ${clip(part.label, LABEL_CHARS)}`,
    note: tokensOf([part]),
  }));
}

function fieldsOf(frame: Frame, side: Side, path: JsonPath, keys: JsonPath): Variable[] {
  const root = sideOf(frame, side);
  return keys.map((key) => jsonVariable(frame, side, root, [...path, key]));
}

function controlsOf(paused: PausedCall): Variable[] {
  const { draft } = paused;
  const byHand: Variable = {
    name: 'answer by hand',
    value: shown(typeof draft.answer.text === 'string' ? draft.answer.text : ''),
    set: (text) => paused.change('answer', (answer) => withValue(answer, ['text'], text.replaceAll(LINE_BREAK, '\n'))),
  };
  if (draft.lock) return [{ name: 'read-only', value: draft.lock }, byHand];
  const toggle = (name: string, isOn: boolean, turn: (isOn: boolean) => void): Variable => ({
    name,
    value: String(isOn),
    set(text) {
      if (!/^(true|false)$/i.test(text.trim())) throw new UserError('invalid', 'Write true or false.');
      turn(text.trim().toLowerCase() === 'true');
    },
  });
  const earlier = toggle('keep earlier edits', !draft.endsKept, (isOn) => (draft.endsKept = !isOn));
  return [
    toggle('keep edits', draft.isKept, (isOn) => (draft.isKept = isOn)),
    ...(draft.keptFrom.length > 0 ? [earlier] : []),
    byHand,
  ];
}

function answerVariables(frame: Frame): Variable[] {
  const { index, call } = frame;
  const { reasoning, usage, error, finish } = call.response;
  const facts = {
    reasoning: shown(reasoning),
    error: error ?? call.exchange.end?.error,
    finish,
    tokens: usage && `${formatCount(usage.input)} in, ${formatCount(usage.output)} out`,
    cost: call.exchange.end && formatUsd(chargeOf(index, call.exchange).usd),
  };
  return [
    ...fieldsOf(frame, 'answer', [], ['text', 'toolCalls']),
    ...Object.entries(facts).flatMap(([name, value]) => (value ? { name, value } : [])),
  ];
}

/** A message that is one text shows that text, and is set by it. */
function jsonVariable(frame: Frame, side: Side, root: Json, path: JsonPath): Variable {
  const value = valueAt(root, path) ?? null;
  const target = (side === 'request' ? onlyText(value, path) : undefined) ?? path;
  const current = valueAt(root, target) ?? null;
  const keys = JSON.isRawJSON(value)
    ? []
    : Array.isArray(value)
      ? [...value.keys()]
      : isRecord(value)
        ? Object.keys(value)
        : [];

  function set(text: string): void {
    const edited =
      typeof current !== 'string'
        ? parseEdit(text)
        : current.includes(LINE_BREAK)
          ? text
          : text.replaceAll(LINE_BREAK, '\n');
    frame.paused?.change(side, (json) => withValue(json, target, edited));
  }
  return {
    name: String(path.at(-1)),
    value: typeof current === 'string' ? shown(current) : JSON.stringify(current),
    ...(keys.length > 0 && { children: () => fieldsOf(frame, side, path, keys) }),
    ...(frame.paused && { set }),
  };
}

function onlyText(value: Json | undefined, path: JsonPath): JsonPath | undefined {
  if (typeof value === 'string') return path;
  const keys = Array.isArray(value)
    ? [...value.keys()]
    : isRecord(value)
      ? TEXT_FIELDS.filter((key) => value[key])
      : [];
  const [key] = keys;
  const isOfText = typeof key !== 'number' || isRecord(valueAt(value, [key]));
  return keys.length === 1 && key !== undefined && isOfText
    ? onlyText(valueAt(value, [key]), [...path, key])
    : undefined;
}

function shown(text: string): string {
  return text.includes(LINE_BREAK) ? text : text.replaceAll('\n', LINE_BREAK);
}

function tokensOf(parts: BodyPart[]): string {
  const tokens = sumOf(parts, ({ estimatedTokens }) => estimatedTokens);
  return `${tokens > 0 ? '~' : ''}${plural(tokens, 'token')}`;
}
