/** Matches the rows of two requests. */
import { detached } from '../../text/format.ts';
import type { Row } from './rows.ts';
import type { CacheBreak } from './views.ts';

const CONTEXT_CHARS = 40;
const DIFFERENCE_CHARS = 60;
/** The search for a row's earlier version goes no further, which keeps two unrelated requests cheap to compare. */
const CANDIDATES = 8;
/** The engine compares two strings far faster than a loop does. */
const BLOCK_CHARS = 1024;

export interface Comparison {
  /** For each row of the later request: the same row in the earlier one, or an earlier version of it. */
  origins: Map<Row, Row>;
  dropped: Row[];
}

/** Overhead and unseen rows are our accounting, and not something that was sent. */
export function sentRows<Part extends Pick<Row, 'kind'>>(rows: Part[]): Part[] {
  return rows.filter(({ kind }) => kind !== 'overhead' && kind !== 'unseen');
}

export function compareRows(before: Row[], after: Row[]): Comparison {
  const origins = new Map<Row, Row>();
  const unmatched = new Map<string, Row>();
  // Most rows are where they were, and need no search.
  for (const [position, row] of before.entries()) {
    const inPlace = after[position];
    if (inPlace?.key === row.key) origins.set(inPlace, row);
    else unmatched.set(row.key, row);
  }
  for (const row of unmatched.size > 0 ? after : []) {
    const same = unmatched.get(row.key);
    if (same) origins.set(row, same);
    unmatched.delete(row.key);
  }

  const placeOf = (row: Row) => `${row.kind}\n${row.label}\n${row.toolCallId}`;
  const candidates = Map.groupBy(unmatched.values(), placeOf);
  for (const [position, row] of unmatched.size > 0 ? after.entries() : []) {
    const peers = origins.has(row) ? [] : (candidates.get(placeOf(row)) ?? []);
    // A schema, a section or a tool's result is known by its name; other messages by their place or their words.
    const isNamed = row.kind !== 'message' || Boolean(row.toolCallId);
    const found = peers
      .slice(0, CANDIDATES)
      .findIndex((peer) => isNamed || peer === before[position] || likeness(peer.text, row.text) >= 0.5);
    const [origin] = found < 0 ? [] : peers.splice(found, 1);
    if (!origin) continue;
    origins.set(row, origin);
    unmatched.delete(origin.key);
  }
  return { origins, dropped: [...unmatched.values()] };
}

/** The share of `after` that it has in common with `before` at its start and its end. */
export function likeness(before: string, after: string): number {
  const start = commonStart(before, after);
  const limit = Math.min(before.length, after.length) - start;
  let end = 0;
  while (end < limit && before.charCodeAt(before.length - 1 - end) === after.charCodeAt(after.length - 1 - end)) end++;
  return after.length === 0 ? 0 : (start + end) / after.length;
}

export function firstDifference(before: string, after: string): NonNullable<CacheBreak['difference']> {
  const offset = commonStart(before, after);
  const excerpt = (text: string, start: number, end: number) =>
    detached(text.slice(Math.max(0, start), end).toWellFormed());
  return {
    offset,
    common: excerpt(after, offset - CONTEXT_CHARS, offset),
    before: excerpt(before, offset, offset + DIFFERENCE_CHARS),
    after: excerpt(after, offset, offset + DIFFERENCE_CHARS),
  };
}

function commonStart(a: string, b: string): number {
  let length = 0;
  const blockOf = (text: string) => text.slice(length, length + BLOCK_CHARS);
  while (length + BLOCK_CHARS < a.length && blockOf(a) === blockOf(b)) length += BLOCK_CHARS;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  const splitsPair = length < a.length && (a.codePointAt(length - 1) ?? 0) > 0xffff;
  return splitsPair ? length - 1 : length;
}
