/** Matches the rows of two requests. */
import { detached } from '../../text/format.ts';
import { align, gapsOf, type Pair, singlesOf } from './align.ts';
import { askerOf } from './askers.ts';
import type { Row } from './rows.ts';
import type { CacheBreak } from './views.ts';

const CONTEXT_CHARS = 40;
const DIFFERENCE_CHARS = 60;
/** The search for a row's earlier version goes no further, which keeps two unrelated requests cheap to compare. */
const CANDIDATES = 8;
/** A text this long does not recur by chance, and a longer one says no more. */
const TELLING_CHARS = 40;
/** The engine compares two strings far faster than a loop does. */
const BLOCK_CHARS = 1024;

/** Texts that share this much are versions of one another. */
export const ALIKE = 0.5;

type Origins = Map<Row, Row>;

export interface Comparison {
  /** For each row of the later request: the same row in the earlier one, or an earlier version of it. */
  origins: Origins;
  dropped: Row[];
}

/** Overhead and unseen rows are our accounting, and not something that was sent. */
export function sentRows<Part extends Pick<Row, 'kind'>>(rows: Part[]): Part[] {
  return rows.filter(({ kind }) => kind !== 'overhead' && kind !== 'unseen');
}

export function compareRows(before: Row[], after: Row[]): Comparison {
  const origins = new Map<Row, Row>();
  const isMessage = ({ kind }: Row) => kind === 'message';
  const isNamed = (row: Row) => !isMessage(row);
  matchNamed(before.filter(isNamed), after.filter(isNamed), origins);
  matchMessages(before.filter(isMessage), after.filter(isMessage), origins);
  const matched = origins.size < before.length ? new Set(origins.values()) : undefined;
  return { origins, dropped: matched ? before.filter((row) => !matched.has(row)) : [] };
}

/** Whether a row differs from its origin. Their keys cannot say, since copies of one text are numbered within each call. */
export function isAltered({ origins }: Comparison, row: Row): boolean {
  return (origins.get(row) ?? row).textKey !== row.textKey;
}

/** Most rows are where they were, and need no search. Gives how many. */
function matchStart(before: Row[], after: Row[], origins: Origins): number {
  for (const [position, old] of before.entries()) {
    const row = after[position];
    if (row?.key !== old.key) return position;
    origins.set(row, old);
  }
  return before.length;
}

/** A schema or a stretch of the system prompt is known by its name, wherever it stands. */
function matchNamed(before: Row[], after: Row[], origins: Origins): void {
  const start = matchStart(before, after, origins);
  const open = new Set(before.slice(start));
  for (const idOf of open.size > 0 ? [({ key }: Row) => key, placeOf] : []) {
    const peers = Map.groupBy(open, idOf);
    for (const row of after.slice(start)) {
      const origin = origins.has(row) ? undefined : peers.get(idOf(row))?.shift();
      if (origin && open.delete(origin)) origins.set(row, origin);
    }
  }
}

/** A message is known by its text and its order. One that was edited is looked for only between the same neighbours. */
function matchMessages(allBefore: Row[], allAfter: Row[], origins: Origins): void {
  const start = matchStart(allBefore, allAfter, origins);
  if (start === allBefore.length) return;
  const [before, after] = [allBefore.slice(start), allAfter.slice(start)];
  const [oldIds, newIds] = [idsOf(allBefore).slice(start), idsOf(allAfter).slice(start)];
  const kept = align(oldIds, newIds, (at) => Math.min(TELLING_CHARS, before[at]?.text.length ?? 0));
  const taken = new Set<Row>();
  for (const [old, now] of [...kept, ...findMoves(oldIds, newIds, kept)]) {
    const [origin, row] = [before[old], after[now]];
    if (origin && row && taken.add(origin)) origins.set(row, origin);
  }
  for (const [position, { start: from, end }] of gapsOf(kept, [before.length, after.length]).entries()) {
    const gone = before.slice(from[0], end[0]).filter((row) => !taken.has(row));
    const come = after.slice(from[1], end[1]).filter((row) => !origins.has(row));
    if (gone.length > 0) matchEdits(gone, come, position === kept.length, origins);
  }
}

/** A result without an id is told from its twins by the call that it answers. */
function idsOf(messages: Row[]): string[] {
  const idOf = (row?: Row) => row?.key.split('#', 1)[0] ?? '';
  return messages.map((row, position) => idOf(row) + (row.toolCallId ? '' : idOf(askerOf(messages, position))));
}

/** What follows the last kept row is the newest step. A dropped "ok" that is said again there has not moved. */
function findMoves(before: string[], after: string[], kept: Pair[]): Pair[] {
  const [keptBefore, keptAfter] = [new Set(kept.map(([old]) => old)), new Set(kept.map(([, now]) => now))];
  const open = [...after.keys()].filter((now) => !keptAfter.has(now));
  const places = Map.groupBy(open, (now) => after[now]);
  const gone = [...before.keys()].filter((old) => !keptBefore.has(old));
  const found = gone.flatMap((old): Pair[] => {
    const now = places.get(before[old])?.shift();
    return now === undefined ? [] : [[old, now]];
  });
  const singles = singlesOf(before);
  const isSingle = ([old]: Pair) => singles.has(before[old] ?? '');
  if (found.length === gone.length && found.some(isSingle)) return found;
  const inside = found.filter(([, now]) => now < (kept.at(-1)?.[1] ?? after.length));
  return inside.some(isSingle) ? inside : [];
}

/** `gone` and `come` stand between the same kept rows, or where `isEnd`, after the last of them. */
function matchEdits(gone: Row[], come: Row[], isEnd: boolean, origins: Origins): void {
  // An answer went and the conversation did not grow: these are later messages, however alike they look.
  if (isEnd && come.length <= gone.length && gone.some(({ band }) => band === 'assistant')) return;
  const hasShape = gone.every((old, at) => come[at] && placeOf(old) === placeOf(come[at]));
  const isLastStep = gone.length === 1 || gone.every(({ band }) => band === 'results');
  const isInPlace = hasShape && (isEnd ? isLastStep : come.length === gone.length);

  const peers = Map.groupBy(gone.entries(), ([, old]) => placeOf(old));
  let next = 0;
  for (const row of come) {
    const open = peers.get(placeOf(row)) ?? [];
    while ((open[0]?.[0] ?? next) < next) open.shift();
    const found = isInPlace || row.toolCallId ? open[0] : likest(open.slice(0, CANDIDATES), row);
    if (found) {
      origins.set(row, found[1]);
      next = found[0] + 1;
    } else if (isEnd && row.band === 'assistant') return;
  }
}

function likest(peers: [number, Row][], row: Row): [number, Row] | undefined {
  const shares = peers.map(([, peer]) => likeness(peer.text, row.text));
  const most = Math.max(ALIKE, ...shares);
  return peers[shares.indexOf(most)];
}

function placeOf({ kind, label, toolCallId }: Row): string {
  return `${kind}\n${label}\n${toolCallId}`;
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
