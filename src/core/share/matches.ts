/**
 * Finds where patterns match a text, as it stands or under layers of escapes, colour codes, percent-encoding, entities
 * and base64. A match in a decoded form is given as the stretch of the original that it came from.
 */
import { fromBase64, isUtf8, toText } from '#bytes';
import { decodeBody } from '../log/compression.ts';
import type { StruckKind } from '../log/events.ts';
import { percentDecoded } from '../text/file-links.ts';

export interface Rule {
  kind: StruckKind;
  /** Global. With the flag `d`, only its first group counts as the match. */
  pattern: RegExp;
  /** Has the last word on each match. */
  accepts?: (text: string) => boolean;
}

export interface Span {
  start: number;
  end: number;
  /** What matched, in the decoded text in which it did. */
  match?: { kind: StruckKind; source: string; start: number; end: number };
}

const MAX_LAYERS = 4;
const ESCAPE = /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|["'\\/bfnrt])/g;
/** A terminal's codes, as they are or as a program's source spells them. */
const COLOUR = new RegExp(String.raw`(?:\x1b|\\{1,8}(?:u001[bB]|x1[bB]|033|e))(?:\[[\d;:?]{0,40}[a-zA-Z]|\(B)`, 'g');
const MAX_UNPACKED_BYTES = 16 << 20;
const PERCENT = /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi;
const FORM = new RegExp(`${PERCENT.source}|\\+`, 'gi');
const ENTITY = /&(?:#\d{1,6}|#x[\da-f]{1,5}|amp|lt|gt|quot|apos);/gi;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
/** Mail and PEM wrap it in lines. On megabytes of it, `{60,}` would overflow the stack where `*` does not. */
export const BASE64_RUN =
  /[\w+/-]{60}[\w+/-]*(?:\r?\n[\w+/-]{60}[\w+/-]*)*(?:\r?\n[\w+/-]+(?==|\s*$|\r?\n))?={0,2}|[\w+/-]{10}[\w+/-]*={0,2}/g;
/** Chance seldom makes this much text of other bytes. */
const READABLE = /[\t\n\r -~\xa0-\ufffc]{16}[\t\n\r -~\xa0-\ufffc]*/g;

export interface Decoded {
  text: string;
  /** Where the character at an offset of `text` began in the original. */
  origin(offset: number): number;
  /** Where a stretch that ends at an offset ended, if that is not where the next character began. */
  ending?(offset: number): number;
}

function decode(text: string, code: RegExp, read: (code: string) => string): Decoded {
  const [ends, shifts] = [[0], [0]];
  let shift = 0;
  const decoded = text.replace(code, (found: string, at: number) => {
    const plain = read(found);
    shift += found.length - plain.length;
    ends.push(at + found.length - shift);
    shifts.push(shift);
    return plain;
  });
  function origin(offset: number): number {
    let [low, high] = [0, ends.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((ends[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return offset + (shifts[low] ?? 0);
  }
  return { text: decoded, origin };
}

export function unescaped(text: string): Decoded {
  return decode(text, ESCAPE, (code) =>
    code.length > 2
      ? String.fromCharCode(Number.parseInt(code.slice(2), 16))
      : (CONTROLS[code.charAt(1)] ?? code.charAt(1)),
  );
}

function readEntity(code: string): string {
  const name = code.slice(1, -1).toLowerCase();
  return ENTITIES[name] ?? String.fromCodePoint(Number(name.replace('#x', '0x').replace('#', '')));
}

/** A colour may begin between two words, or within one. */
function withoutColours(text: string): Decoded[] {
  const joined = decode(text, COLOUR, () => '');
  return [{ ...joined, ending: (offset) => joined.origin(offset - 1) + 1 }, decode(text, COLOUR, () => ' ')];
}

function decodingsOf(text: string): Decoded[] {
  const readUrl = (code: string) => (code === '+' ? ' ' : percentDecoded(code));
  const all = [
    text.includes('\\') && unescaped(text),
    text.includes('%') && decode(text, PERCENT, readUrl),
    /=[^\s=+]{0,200}\+/.test(text) && decode(text, FORM, readUrl),
    text.includes('&') && decode(text, ENTITY, readEntity),
  ];
  return all.flatMap((each) => (each && each.text !== text ? each : []));
}

export function isText(bytes: Uint8Array): boolean {
  return isUtf8(bytes) && !bytes.some((byte) => byte < 7);
}

/** The stretches of bytes that read as text. */
export function readableIn(bytes: Uint8Array): string {
  return isText(bytes) ? toText(bytes) : (toText(bytes).match(READABLE)?.join('\n') ?? '');
}

/** The run may begin with letters that are no part of the base64, so each alignment is tried. */
function readingsOf(run: string): string[] {
  const readings = [0, 1, 2, 3].map((skipped) => fromBase64(run.slice(skipped)));
  // How gzip, zstd and zlib begin.
  const packedAt = run.search(/H4sI|KLUv[/_]|^e[AFJN]/);
  try {
    if (packedAt >= 0) readings.push(decodeBody(fromBase64(run.slice(packedAt)), 'deflate', MAX_UNPACKED_BYTES));
  } catch {
    // One so large is a file, and is searched or counted as that.
  }
  return readings.map(readableIn).filter(Boolean);
}

/** In order, and joined where they overlap or touch. */
export function findSpans(text: string, rules: readonly Rule[], layers = MAX_LAYERS): Span[] {
  const spans: Span[] = [];
  const colours = spansOf(text, COLOUR);
  for (const { kind, pattern, accepts } of rules) {
    let next = 0;
    for (const found of text.matchAll(pattern)) {
      const [start, end] = found.indices?.[1] ?? [found.index, found.index + found[0].length];
      while ((colours[next]?.end ?? Infinity) <= start) next++;
      // The `31m` of a colour is no part of the address that follows it.
      const isInColour = kind !== 'text' && (colours[next]?.start ?? Infinity) < start;
      if (end === start || isInColour || accepts?.(text.slice(start, end)) === false) continue;
      spans.push({ start, end, match: { kind, source: text, start, end } });
    }
  }
  if (layers === 0 || rules.length === 0) return joinSpans(spans);
  for (const decoded of colours.length > 0 ? withoutColours(text) : decodingsOf(text)) {
    for (const { start, end, match } of findSpans(decoded.text, rules, layers - 1)) {
      spans.push({ start: decoded.origin(start), end: decoded.ending?.(end) ?? decoded.origin(end), match });
    }
  }
  for (const { 0: run, index } of text.matchAll(BASE64_RUN)) {
    if (!/[A-Z]/.test(run)) continue;
    for (const { match } of readingsOf(run).flatMap((reading) => findSpans(reading, rules, layers - 1))) {
      spans.push({ start: index, end: index + run.length, match });
    }
  }
  return joinSpans(spans);
}

export function joinSpans(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = joined.at(-1);
    if (last && span.start <= last.end) last.end = Math.max(last.end, span.end);
    else joined.push({ ...span });
  }
  return joined;
}

/** What is left of `spans` outside `gaps`. Both are in order. */
export function subtractSpans(spans: Span[], gaps: Span[]): Span[] {
  const left: Span[] = [];
  let first = 0;
  for (const span of spans) {
    let { start } = span;
    while ((gaps[first]?.end ?? Infinity) <= start) first++;
    for (let at = first, gap = gaps[at]; gap && gap.start < span.end; gap = gaps[++at]) {
      if (gap.start > start) left.push({ ...span, start, end: gap.start });
      start = gap.end;
    }
    if (start < span.end) left.push({ ...span, start });
  }
  return left;
}

export function spansOf(text: string, pattern: RegExp): Span[] {
  return Array.from(text.matchAll(pattern), ({ 0: found, index }) => ({ start: index, end: index + found.length }));
}
