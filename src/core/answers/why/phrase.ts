/** Finds a phrase as a person would recall it: in any case, across lines, and inside JSON strings. */
import { withoutColours } from '../../text/excerpts.ts';

const EXCERPT_CHARS = 70;
const READ_CHARS = 10 * EXCERPT_CHARS;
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
    const shown = (part: string) => part.replace(/\s+/g, ' ').toWellFormed();
    // Colour codes go first, so that no cut falls inside one.
    const before = withoutColours(text.slice(Math.max(0, start - READ_CHARS), start));
    const after = withoutColours(text.slice(end, end + READ_CHARS));
    return {
      before: (before.length > EXCERPT_CHARS ? '…' : '') + shown(before.slice(-EXCERPT_CHARS)),
      match: shown(found[0].slice(0, READ_CHARS)),
      after: shown(after.slice(0, EXCERPT_CHARS)) + (after.length > EXCERPT_CHARS ? '…' : ''),
    };
  };
}

/** The character itself, or as JSON may escape it. */
function spellings(character: string): string {
  const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
  const backslash = '"\\/'.includes(character) ? String.raw`\\?` : '';
  return `(?:${backslash}\\u{${character.codePointAt(0)?.toString(16)}}|${units.map((unit) => `\\\\u${unit}`).join('')})`;
}
