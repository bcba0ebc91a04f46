/** What is replaced in a text, and by what. Equal texts get equal stand-ins, and others never do. */
import { fingerprintOf } from '../calls/media.ts';
import { findSpans, type Rule, type Span, spansOf, subtractSpans } from './matches.ts';

export interface Pen {
  /** It takes all content, and not only what matches. */
  blanks: boolean;
  spans(text: string): Span[];
  /** A stand-in for prose. */
  mark(text: string): string;
  /** A stand-in that can be an id, or a part of a path or an address. */
  name(text: string): string;
}

/** A host's name has no room for the brackets. */
export const MARK = /\[struck(?:-[a-z]{1,5}|: [a-z]{4,12})\]|\bstruck-[a-z]{1,5}\b/g;

/** Numbers texts as they first come, so a stand-in says nothing of its text, as a hash would. */
export function createNumbering(): (text: string) => number {
  const numbers = new Map<string, number>();
  return (text) => {
    const key = fingerprintOf(text);
    const number = numbers.get(key) ?? numbers.size;
    numbers.set(key, number);
    return number;
  };
}

/** a to z, then aa. */
export function lettersOf(number: number): string {
  return (number >= 26 ? lettersOf(Math.floor(number / 26) - 1) : '') + String.fromCharCode(97 + (number % 26));
}

/** `taken` has the marks of an earlier striking, without their brackets. */
export function strikingPen(rules: readonly Rule[], taken?: ReadonlySet<string>): Pen {
  const numberOf = createNumbering();
  const marks: string[] = [];
  let next = 0;
  function newMark(): string {
    while (taken?.has(`struck-${lettersOf(next)}`)) next++;
    return `[struck-${lettersOf(next++)}]`;
  }
  const mark = (text: string) => (marks[numberOf(text)] ??= newMark());
  return {
    blanks: false,
    spans(text) {
      const spans = findSpans(text, rules);
      return spans.length > 0 ? subtractSpans(spans, spansOf(text, MARK)) : spans;
    },
    mark,
    name: mark,
  };
}
