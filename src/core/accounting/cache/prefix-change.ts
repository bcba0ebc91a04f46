/** Finds where a request stops repeating the one before it, and puts that into words. */
import { type Comparison, firstDifference } from '../rows/compare.ts';
import type { Row } from '../rows/rows.ts';
import type { CacheBreak } from '../rows/views.ts';

const CLOCK = /\d{1,2}:\d{2}|\d{4}-\d{2}-\d{2}|\b1\d{9}(\d{3})?\b/;
const QUOTED_CHARS = 24;

export interface PrefixChange {
  row: Row;
  reason: string;
  difference?: CacheBreak['difference'];
}

/** Undefined where one request only extends the other. */
export function findPrefixChange(before: Row[], after: Row[], comparison: Comparison): PrefixChange | undefined {
  const position = after.findIndex((row, at) => row.key !== before[at]?.key);
  const [old, row] = [before[position], after[position]];
  if (!old || !row) return undefined;

  const origin = comparison.origins.get(row);
  if (row.band === 'summary') return { row, reason: 'A summary replaced the earlier messages.' };
  if (origin === old) return describeEdit(old, row);
  if (comparison.dropped.includes(old)) return { row, reason: `${nameOf(old)} was removed.` };
  if (!origin) return { row, reason: `${nameOf(row)} was inserted before rows that were already sent.` };
  const what = row.kind === 'tool' ? 'tools' : 'rows';
  return { row, reason: `The ${what} were reordered: "${row.label}" now stands where "${old.label}" did.` };
}

function describeEdit(old: Row, row: Row): PrefixChange {
  const difference = firstDifference(old.text, row.text);
  const lead = difference.common.slice(-QUOTED_CHARS);
  const cutBefore = difference.offset > lead.length ? '…' : '';
  const quote = (rest: string) =>
    JSON.stringify(cutBefore + lead + rest.slice(0, QUOTED_CHARS) + (rest.length > QUOTED_CHARS ? '…' : ''));
  const isClock = (rest: string) => CLOCK.test(lead.slice(-12) + rest.slice(0, 12));
  const differsInDigit = /^\d/.test(difference.before) && /^\d/.test(difference.after);
  const hint =
    differsInDigit && isClock(difference.before) && isClock(difference.after) ? ' It looks like a timestamp.' : '';
  const change = `${quote(difference.before)} became ${quote(difference.after)}`;
  return { row, difference, reason: `${nameOf(row)} changed at character ${difference.offset}: ${change}.${hint}` };
}

function nameOf({ kind, label }: Row): string {
  if (kind === 'system') return `The system prompt (${label})`;
  return kind === 'tool' ? `The tool "${label}"` : `A message (${label})`;
}
