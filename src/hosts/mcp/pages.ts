/** Cuts an answer into pages of a few thousand tokens, whatever the size of the run and of any one thing in it. */
import { isRecord } from '../../core/log/json-scan.ts';
import { UserError } from '../../core/log/user-error.ts';
import { escapedJson } from '../../core/text/escaped-json.ts';
import { plural } from '../../core/text/format.ts';

export const PAGE_BYTES = 7000;
const ITEM_BYTES = 3000;
/** With its row's figures, a piece of text is still an item that need not be shortened. */
const PIECE_BYTES = 2000;
/** What is too large is held to each of these in turn. */
const LIMITS = [
  { chars: 1000, items: 20 },
  { chars: 300, items: 8 },
  { chars: 80, items: 3 },
  { chars: 20, items: 1 },
];
/** `<` could close a tag that a client puts around the answer, and the rest cannot be seen. */
const UNSAFE = /[<\p{Cc}\p{Cf}\u2028\u2029]/gu;

export interface Answer {
  /** Goes on the first page. */
  head?: object;
  /** These run on from page to page, in this order. */
  lists?: Record<string, readonly unknown[]>;
}

export function inertJson(value: unknown): string {
  return escapedJson(value, UNSAFE);
}

function bytesOf(value: unknown): number {
  return Buffer.byteLength(inertJson(value)) + 1;
}

/** Pages count from 1. A list is left out of a page that has none of it, unless it is empty. */
export function pageOf({ head = {}, lists = {} }: Answer, page: number): object {
  const first = shortened(head);
  const shown: Record<string, unknown[]> = {};
  let [pages, usedBytes] = [1, bytesOf(first)];
  for (const [name, items] of Object.entries(lists)) {
    if (items.length === 0 && page === 1) shown[name] = [];
    for (const whole of items) {
      const item = shortened(whole);
      const bytes = bytesOf(item);
      [pages, usedBytes] = usedBytes + bytes > PAGE_BYTES ? [pages + 1, bytes] : [pages, usedBytes + bytes];
      if (pages === page) (shown[name] ??= []).push(item);
    }
  }
  if (page > pages)
    throw new UserError('invalid', `There is no page ${page}. The answer has ${plural(pages, 'page')}.`);
  const next = page < pages && { nextPage: page + 1, next: `For more, ask again with "page": ${page + 1}.` };
  return { ...(page === 1 && first), ...shown, page, pages, ...next };
}

/** Its keys must be our own. Every figure stays as it is. */
export function shortened<Value>(value: Value): Value {
  let short = value;
  for (const limit of LIMITS) {
    if (bytesOf(short) <= ITEM_BYTES) break;
    short = within(limit, value);
  }
  return short;
}

/** A string that is cut ends in an ellipsis, and a list `things` that is cut has `thingsLeftOut` beside it. */
export function within<Value>(limit: { chars: number; items: number }, value: Value): Value {
  const cut = (part: unknown): unknown => {
    if (typeof part === 'string') return part.length > limit.chars ? `${startOf(part, limit.chars)}…` : part;
    if (Array.isArray(part)) return part.slice(0, limit.items).map(cut);
    if (!isRecord(part)) return part;
    const fields: [string, unknown][] = [];
    for (const [key, each] of Object.entries(part)) {
      if (key.endsWith('LeftOut')) continue;
      fields.push([key, cut(each)]);
      const before = Number(part[`${key}LeftOut`] ?? 0);
      const leftOut = Array.isArray(each) ? before + Math.max(0, each.length - limit.items) : 0;
      if (leftOut > 0) fields.push([`${key}LeftOut`, leftOut]);
    }
    return Object.fromEntries(fields);
  };
  return cut(value) as Value;
}

/** Joined, they are the text. There is always one. */
export function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  let at = 0;
  do {
    let piece = startOf(text.slice(at), PIECE_BYTES);
    while (bytesOf(piece) > PIECE_BYTES) piece = startOf(piece, Math.floor(piece.length * 0.8));
    pieces.push(piece);
    at += piece.length;
  } while (at < text.length);
  return pieces;
}

/** It never ends inside a surrogate pair. */
function startOf(text: string, chars: number): string {
  return text.slice(0, (text.codePointAt(chars - 1) ?? 0) > 0xffff ? chars - 1 : chars);
}
