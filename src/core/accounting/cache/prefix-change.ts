/** Finds where a request stops repeating the one before it, and puts that into words. */
import { clipAtWord, clipStartAtWord, withoutEscapes } from '../../text/excerpts.ts';
import { formatCount, plural } from '../../text/format.ts';
import { type Comparison, firstDifference, isAltered } from '../rows/compare.ts';
import type { Row } from '../rows/rows.ts';
import type { CacheBreak } from '../rows/views.ts';

const CLOCK = /\d{1,2}:\d{2}|\d{4}-\d{2}-\d{2}|\b1\d{9}(\d{3})?\b/;
const QUOTED_CHARS = 28;
const DROPPED_CHARS = 48;

export interface PrefixChange extends Pick<CacheBreak, 'reason' | 'difference' | 'change'> {
  row: Row;
}

/** Undefined where one request only extends the other. */
export function findPrefixChange(before: Row[], after: Row[], comparison: Comparison): PrefixChange | undefined {
  const position = after.findIndex((row, at) => row.key !== before[at]?.key);
  const [old, row] = [before[position], after[position]];
  if (!old || !row) return undefined;

  const origin = comparison.origins.get(row);
  if (row.band === 'summary') return { row, change: 'summary', reason: 'A summary replaced the earlier messages.' };
  if (origin === old && row.kind !== 'message') return describeEdit(old, row);
  const window = findWindow(before, position, origin === old, comparison);
  if (window && !origin && row.band !== 'assistant' && row.band !== 'results')
    return { row, change: 'summary', reason: `The oldest messages were replaced by ${row.label} ${quote(row)}.` };
  if (window) return { row, change: 'window', reason: window };
  if (origin === old) return describeEdit(old, row);
  if (comparison.dropped.includes(old)) {
    return {
      row,
      reason: `${nameOf(old)} was removed.`,
      change: old.label === 'reasoning' ? 'reasoning' : kindOf(old),
    };
  }
  if (!origin)
    return { row, change: kindOf(row), reason: `${nameOf(row)} was inserted before rows that were already sent.` };
  const what = row.kind === 'tool' ? 'tools' : 'rows';
  const [now, then] = [row, old].map((each) =>
    each.kind === 'message' ? `${each.label} ${quote(each)}` : `"${each.label}"`,
  );
  return { row, change: kindOf(row), reason: `The ${what} were reordered: ${now} now stands where ${then} did.` };
}

/** A window may keep the task at its head, and a note that counts what it left out. */
function findWindow(before: Row[], position: number, isEdited: boolean, comparison: Comparison): string | undefined {
  const dropped = new Set(comparison.dropped);
  const start = position + Number(isEdited);
  let end = start;
  while (before[end]?.kind === 'message' && dropped.has(before[end] as Row)) end++;
  const gone = before.slice(start, end);
  const head = before.slice(0, start).filter(({ kind }) => kind === 'message');
  const [first] = gone;
  const hasAnswer = gone.some(({ band, label }) => band === 'assistant' && label !== 'reasoning');
  const isFirstPrompt = head.length === 0 && first?.label === 'user' && before[end]?.band === 'assistant';
  const answersKept = head.filter(({ band }) => band === 'assistant').length;
  const keptAfter = [...comparison.origins.keys()].filter(
    (row) => row.kind === 'message' && !isAltered(comparison, row),
  );
  if (!first || !(hasAnswer || isFirstPrompt) || (answersKept > 1 && 2 * head.length > keptAfter.length))
    return undefined;
  const which = `${plural(gone.length, 'row')}, from ${first.label} ${quote(first)}`;
  const pinned = head.length > 0 ? ` after the first ${head.length > 1 ? formatCount(head.length) : 'one'}` : '';
  return `The oldest messages${pinned} were dropped (${which}), so all that follows them stands in a new place.`;
}

function describeEdit(old: Row, row: Row): PrefixChange {
  const difference = firstDifference(old.text, row.text);
  const { offset, common, before, after } = difference;
  const isClock = (rest: string) => CLOCK.test(common.slice(-12) + rest.slice(0, 12));
  const isTime = /^\d/.test(before) && /^\d/.test(after) && isClock(before) && isClock(after);
  const [then, now] = [old, row].map(({ text }) => quoteAround(text, offset));
  // White space alone would make two quotes that read the same.
  const what = then === now ? `the spacing differs near "${now}"` : `"${then}" became "${now}"`;
  const reason = `${nameOf(row)} changed at character ${offset}: ${what}.${isTime ? ' It looks like a timestamp.' : ''}`;
  return { row, difference, reason, change: isTime ? 'clock' : kindOf(row) };
}

/** The word at the offset is never parted, so it is cut with what follows it. */
function quoteAround(text: string, offset: number): string {
  const lead = text.slice(Math.max(0, offset - 4 * QUOTED_CHARS), offset);
  const word = /[^\s,/]{0,20}$/.exec(lead)?.[0] ?? '';
  const plain = (part: string) => withoutEscapes(part, text);
  const start = plain(lead.slice(0, lead.length - word.length));
  const rest = plain(word + text.slice(offset, offset + 4 * QUOTED_CHARS));
  const gap = /\s$/.test(start) || /^\s/.test(rest) ? ' ' : '';
  return `${clipStartAtWord(start, QUOTED_CHARS)}${gap}${clipAtWord(rest, word.length + QUOTED_CHARS)}`.trim();
}

function quote({ text }: Row): string {
  return `“${clipAtWord(withoutEscapes(text.trimStart().slice(0, 4 * DROPPED_CHARS)), DROPPED_CHARS)}”`;
}

function kindOf({ kind, band }: Row): CacheBreak['change'] {
  return kind === 'tool' ? 'tools' : band === 'results' ? 'result' : undefined;
}

function nameOf({ kind, label }: Row): string {
  if (kind === 'system') return `The system prompt (${label})`;
  return kind === 'tool' ? `The tool "${label}"` : `A message (${label})`;
}
