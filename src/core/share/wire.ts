/** Rewrites the JSON of a model's API, so that its readers find the same structure and the same counts in it. */
import { asObject, asObjects, asText } from '../calls/json.ts';
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { type Piece, piecesOfAnswer, rewritePieces } from './pieces.ts';
import type { Rewriter } from './rewriter.ts';
import {
  API_WORDS,
  COMMON_FIELD,
  MODEL_HOLDERS,
  plainKey,
  type Role,
  roleOf,
  SCHEMA_TYPE,
  SCHEMA_WORDS,
  TOOL_HOLDERS,
  WORD,
} from './wire-words.ts';

const MAX_MODEL_CHARS = 256;

interface Field {
  /** As `plainKey` gives it. */
  key: string;
  holder: JsonObject;
  /** The key of its holder. */
  within: string;
}

export function mapFields(object: JsonObject, map: (key: string, value: Json) => [string, Json]): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => map(key, value)));
}

export class WireRewriter {
  private readonly rewriter: Rewriter;
  /** Requests that were parsed in a series share their messages, so each is rewritten once. */
  private readonly messages = new WeakMap<JsonObject, Json>();
  private readonly settled = new WeakMap<JsonObject, Map<string, string>>();

  constructor(rewriter: Rewriter) {
    this.rewriter = rewriter;
  }

  /** Each group is one text in pieces. They are rewritten together, ahead of the objects that hold them. */
  settle(groups: Piece[][]): void {
    for (const [{ holder, key }, text] of rewritePieces(groups, this.rewriter)) {
      this.settled.set(holder, (this.settled.get(holder) ?? new Map<string, string>()).set(key, text));
    }
  }

  object(holder: JsonObject, within = ''): JsonObject {
    const { rewriter } = this;
    this.settleAnswer([holder]);
    const settled = this.settled.get(holder);
    return mapFields(holder, (key, value) => {
      // They spell the answer again, token by token.
      if (/^(?:top_?)?logprobs(?:_?result)?$/i.test(key) && typeof value === 'object') return ['logprobs', null];
      const role = roleOf(key, value);
      const name = role ? rewriter.keep(key) : rewriter.text(key);
      const field = { key: plainKey(key), holder, within };
      if (!role) return [name, settled?.get(key) ?? this.unknown(key, value)];
      return [name, settled?.get(key) ?? this.value(value, roleIn(role, value, field), field)];
    });
  }

  /** A pattern may name the field with its value. */
  private unknown(key: string, value: Json): Json {
    if (value === null || (typeof value === 'boolean' && !this.rewriter.pen.blanks)) return value;
    const pair = this.rewriter.data({ [key]: value });
    return isRecord(pair) ? (Object.values(pair)[0] ?? null) : null;
  }

  /** A client may send an answer back in the pieces in which it was streamed. */
  private settleAnswer(messages: JsonObject[]): void {
    const pieces = piecesOfAnswer(messages);
    if (pieces.length > 1 && !pieces.some(({ holder }) => this.settled.has(holder))) this.settle([pieces]);
  }

  private value(value: Json, role: Role, field: Field): Json {
    const { rewriter } = this;
    if (role === 'data') return rewriter.data(value);
    if (role === 'usage') return this.usage(value);
    if (role === 'schema') return this.schema(value);
    if (Array.isArray(value)) return this.list(value, role, field);
    if (isRecord(value)) return this.object(value, field.key);
    // A reader may tell a number from a string.
    if (typeof value === 'number' && role === 'text') return rewriter.data(value) === value ? value : 1;
    if (typeof value === 'number') return this.usage(value);
    return typeof value === 'string' ? this.string(value, role, field) : value;
  }

  private list(items: Json[], role: Role, field: Field): Json {
    if (items.length > 0 && items.every((item) => typeof item === 'number')) return this.rewriter.numbers(items);
    return items.map((item, at) => {
      if (!isRecord(item)) return this.value(item, role, field);
      const known = this.messages.get(item);
      if (known) return known;
      if (isModels(item) && !isModels(items[at - 1])) {
        let end = at;
        while (isModels(items[end])) end++;
        this.settleAnswer(asObjects(items.slice(at, end)));
      }
      const result = this.object(item, field.key);
      this.messages.set(item, result);
      return result;
    });
  }

  private string(text: string, role: Role, { key }: Field): string {
    const { rewriter } = this;
    if (role === 'word' && WORD.test(text)) {
      if (!COMMON_FIELD.test(key)) return rewriter.keep(text);
      const isOwn = text
        .replace(/_20\d{6}$/, '')
        .split(/[_.-]/)
        .every((word) => API_WORDS.has(word.toLowerCase()));
      if (isOwn) return rewriter.keep(text);
      // A reader goes by how a type that it does not know begins and ends.
      return rewriter.pen.blanks
        ? text.replace(/[a-z\d]+/gi, (word) => (API_WORDS.has(word) ? word : rewriter.id(word)))
        : rewriter.label(text);
    }
    if (role === 'model' && text.length <= MAX_MODEL_CHARS) return rewriter.keep(text, 'model');
    if (role === 'id') return rewriter.id(text);
    if (role === 'name') return rewriter.label(text);
    if (role === 'sealed') return rewriter.sealed(text);
    if (role === 'file') return rewriter.file(text);
    return key === 'jsonpath'
      ? text.replace(/[^$.[\]'"\d][^.[\]'"]*/g, (step) => rewriter.text(step))
      : rewriter.text(text);
  }

  private usage(value: Json, key = ''): Json {
    const { rewriter } = this;
    const word = (text: string) => (WORD.test(text) ? rewriter.keep(text) : rewriter.text(text));
    if (Array.isArray(value)) return value.map((item) => this.usage(item));
    if (isRecord(value)) return mapFields(value, (name, field) => [word(name), this.usage(field, name)]);
    if (typeof value === 'number') rewriter.keep(`${value}`);
    if (typeof value !== 'string') return value;
    return key === 'model' ? rewriter.keep(value, 'model') : word(value);
  }

  private schema(schema: Json): Json {
    const { rewriter } = this;
    if (Array.isArray(schema)) return schema.map((item) => this.schema(item));
    if (typeof schema === 'string' && SCHEMA_TYPE.test(schema)) return rewriter.keep(schema);
    if (!isRecord(schema)) return typeof schema === 'boolean' ? schema : rewriter.data(schema);
    return mapFields(schema, (key, value) => {
      if (!SCHEMA_WORDS.has(key)) return [rewriter.text(key), rewriter.data(value)];
      rewriter.keep(key);
      if (/^(?:properties|\$defs|definitions)$/.test(key) && isRecord(value)) {
        return [key, mapFields(value, (name, field) => [rewriter.text(name), this.schema(field)])];
      }
      if (key === 'default') return [key, rewriter.data(value)];
      const isNames = (key === 'required' || key === 'enum') && Array.isArray(value);
      return [key, isNames ? value.map((name) => rewriter.data(name)) : this.schema(value)];
    });
  }
}

function isModels(item: Json | undefined): boolean {
  return asObject(item).role === 'model';
}

/** Some names mean one thing in one place, and another elsewhere. */
function roleIn(role: Role, value: Json, { key, holder, within }: Field): Role {
  const type = asText(holder.type);
  const isBlocks = Array.isArray(value) && value.every((item) => isRecord(item) && typeof item.type === 'string');
  if (role === 'model') return MODEL_HOLDERS.has(within) ? role : 'text';
  switch (key) {
    case 'name': {
      // A hosted tool's name decides its fee.
      if (type === 'server_tool_use') return 'word';
      const isTool = TOOL_HOLDERS.has(within) || /tool|function|_call$/.test(type + asText(holder.role));
      return isTool ? role : 'text';
    }
    case 'input':
      return within === '' ? role : 'data';
    case 'response':
      return within === 'functionresponse' ? 'data' : role;
    case 'content':
    case 'output':
      // A tool may answer with any JSON.
      return (holder.role === 'tool' || /^tool$|_output$/.test(type)) && !isBlocks && !type.includes('computer')
        ? 'data'
        : role;
    case 'result':
      return isBlocks || (isRecord(value) && Array.isArray(value.items)) ? role : 'data';
    case 'metadata':
      // It is the caller's own, except as a stream's event that has the bill.
      return within === '' && (holder.event_type || Object.keys(holder).length === 1) ? role : 'data';
    case 'detail':
      return /^(?:low|high|auto|original)$/.test(asText(value)) ? 'word' : role;
    case 'data':
      if (/redacted|encrypted/.test(type)) return 'sealed';
      return type === 'text' ? 'text' : isRecord(value) ? 'data' : role;
    case 'filedata':
    case 'embedding':
      return typeof value === 'string' ? 'file' : role;
    default:
      return role;
  }
}
