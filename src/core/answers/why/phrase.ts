/** Finds a phrase as a person would recall it: in any case, across lines, and inside JSON strings. */

const EXCERPT_CHARS = 70;
/** White space, plain or escaped, and the line number that a file tool puts at the start of a line. */
const GAP = String.raw`(?:\s|\\[nrt])+(?:\d+(?:\t|\\t|→)\s*)?`;

export interface Excerpt {
  before: string;
  match: string;
  after: string;
}

export type Finder = (text: string) => Excerpt | undefined;

export function finderOf(phrase: string): Finder {
  const words = phrase.trim().split(/\s+/);
  const pattern = new RegExp(words.map((word) => word.replace(/[^A-Za-z0-9]/gu, spellings)).join(GAP), 'iu');
  return (text) => {
    const found = pattern.exec(text);
    if (!found) return undefined;
    const [start, end] = [found.index, found.index + found[0].length];
    const shown = (from: number, to: number) => text.slice(Math.max(0, from), to).replace(/\s+/g, ' ').toWellFormed();
    return {
      before: (start > EXCERPT_CHARS ? '…' : '') + shown(start - EXCERPT_CHARS, start),
      match: shown(start, Math.min(end, start + 10 * EXCERPT_CHARS)),
      after: shown(end, end + EXCERPT_CHARS) + (end + EXCERPT_CHARS < text.length ? '…' : ''),
    };
  };
}

/** The character itself, or as JSON may escape it. */
function spellings(character: string): string {
  const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
  const backslash = '"\\/'.includes(character) ? String.raw`\\?` : '';
  return `(?:${backslash}\\u{${character.codePointAt(0)?.toString(16)}}|${units.map((unit) => `\\\\u${unit}`).join('')})`;
}
