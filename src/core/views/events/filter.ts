/**
 * Keeps the list of rows that pass a filter, so that a query behind a live run looks only at what is new. A search reads
 * whole answers and results, which in a long session would stall the host: each query reads a slice, and says so.
 */
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { laneLabel } from '../../session/lanes.ts';
import { Memo } from '../../session/memo.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { markWords } from '../../text/marks.ts';
import { type Entry, entriesOf } from './entries.ts';
import { contentOf, isOpen, kindOf, summaryOf } from './rows.ts';
import { ROW_KINDS } from './views.ts';

const SLICE_CHARS = 2_000_000;
/** Reading a row at all takes about as long as searching this many characters. */
const ROW_COST_CHARS = 1500;
/** Several windows may watch one session, each with a filter of its own. */
const KEPT_FILTERS = 4;

export const filterParams = {
  /** With none, every kind but `graph`. */
  kinds: z.array(z.enum(ROW_KINDS)).default([]),
  text: z.string().max(1000).default(''),
  lane: z.string().optional(),
};

type Filter = z.output<z.ZodObject<typeof filterParams>>;

interface Scan {
  matches: Entry[];
  /** Rows that may still change, and are looked at again. */
  open: Set<Entry>;
  scanned: number;
}

const scans = new Memo<object, LRUCache<string, Scan>>();

export function filterEntries(index: SessionIndex, filter: Filter): { matches: Entry[]; unsearched: number } {
  const { all } = entriesOf(index);
  const scan = scanFor(index, filter);
  const phrase = filter.text.trim().toLowerCase();
  let leftChars = SLICE_CHARS;

  const passes = (entry: Entry) => {
    const kind = kindOf(entry);
    if (filter.kinds.length > 0 ? !filter.kinds.includes(kind) : kind === 'graph') return false;
    if (filter.lane !== undefined && entry.lane !== filter.lane) return false;
    if (phrase === '') return true;
    const text = searchText(index, entry);
    leftChars -= text.length + ROW_COST_CHARS;
    return text.toLowerCase().includes(phrase);
  };

  for (const entry of scan.open) {
    const at = lowerBound(scan.matches, entry);
    scan.matches.splice(at, Number(scan.matches[at] === entry), ...(passes(entry) ? [entry] : []));
    if (!isOpen(index, entry)) scan.open.delete(entry);
  }
  leftChars = SLICE_CHARS;
  for (let entry = all[scan.scanned]; entry && leftChars > 0; entry = all[++scan.scanned]) {
    if (passes(entry)) scan.matches.push(entry);
    if (isOpen(index, entry)) scan.open.add(entry);
  }
  return { matches: scan.matches, unsearched: all.length - scan.scanned };
}

/** The position of an entry among the matches, or -1. */
export function positionIn(matches: Entry[], entry: Entry | undefined): number {
  const at = entry ? lowerBound(matches, entry) : -1;
  return matches[at] === entry ? at : -1;
}

/** The matches, and one more entry in its place among them. */
export function withEntry(matches: Entry[], entry: Entry): Entry[] {
  return matches.toSpliced(lowerBound(matches, entry), 0, entry);
}

function scanFor(index: SessionIndex, { kinds, text, lane }: Filter): Scan {
  // An edit makes the entries anew, and a pause changes the row of a call that has ended.
  const pauses = index.eventsOf('debug.paused').length + index.eventsOf('debug.resumed').length;
  const kept = scans.get(entriesOf(index), () => new LRUCache({ max: KEPT_FILTERS }), pauses);
  const key = JSON.stringify([kinds, text, lane]);
  const scan = kept.get(key) ?? { matches: [], open: new Set(), scanned: 0 };
  kept.set(key, scan);
  return scan;
}

function searchText(index: SessionIndex, entry: Entry): string {
  const { label, prompt, text, mark, marks } = summaryOf(index, entry);
  const { facts, sections } = contentOf(index, entry);
  const words = facts.map(([, value]) => (typeof value === 'string' ? value : ''));
  return [
    label,
    prompt,
    text,
    mark?.text,
    markWords(marks),
    laneLabel(index, entry.lane),
    ...words,
    ...sections.map((s) => s.text),
  ].join('\n');
}

function lowerBound(entries: Entry[], { position }: Entry): number {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((entries[middle]?.position ?? Infinity) < position) low = middle + 1;
    else high = middle;
  }
  return low;
}
