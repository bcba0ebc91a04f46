/** Recorded text, cut down for a sentence: on one line, ending at a word, and without JSON's escapes. */
import type { Json } from '../log/events.ts';
import { detached, oneLine, plural } from './format.ts';

const CALL_CHARS = 100;
/** Below this, a value says nothing. */
const LEAST_VALUE_CHARS = 24;
const JSON_START = /^\s*(?:\{\s*"|\[\s*[{["]|")/;
const ESCAPE = /\\(?:u([0-9a-fA-F]{4})|(["\\/])|[bfnrt])/g;
/** As a terminal gets them, or as JSON escapes them. */
// oxlint-disable-next-line no-control-regex -- these begin with the escape character
const COLOUR = /(?:\u001b|\\u001[bB])\[[\d;?]{0,40}[A-Za-z]/g;
/** A path, a URL or a list has no spaces, but it has joints. */
const JOINT = /[/\\,;:&?|_\-。、，]/;

/** At most `maxChars` long. A cut falls between words where there are any, and is marked by an ellipsis. */
export function clipAtWord(text: string, maxChars: number): string {
  const line = oneLine(withoutColours(text), Infinity);
  if (line.length <= maxChars) return line;
  const end = lastBreak(line.slice(0, maxChars));
  return detached(`${line.slice(0, end).replace(/[\s\p{Cs}]+$/u, '')}…`);
}

/** As `clipAtWord`, but it keeps the end. */
export function clipStartAtWord(text: string, maxChars: number): string {
  const line = oneLine(withoutColours(text), Infinity);
  if (line.length <= maxChars) return line;
  const tail = line.slice(-maxChars);
  const start = tail.length - lastBreak(tail.split('').reverse().join(''));
  return detached(`…${tail.slice(start).replace(/^[\s\p{Cs}]+/u, '')}`);
}

/** Where to cut a text whose last character is one too many. A break in its first third would keep too little. */
function lastBreak(text: string): number {
  const breaks = [text.lastIndexOf(' '), text.split('').findLastIndex((char) => JOINT.test(char))];
  return breaks.find((at) => at >= text.length / 3) ?? text.length - 1;
}

export function withoutColours(text: string): string {
  return text.replace(COLOUR, '');
}

/** Other text keeps its backslashes, as a Windows path must. `whole` is what the text is a part of. */
export function withoutEscapes(text: string, whole = text): string {
  if (!JSON_START.test(whole)) return text;
  return text.replace(ESCAPE, (_, code?: string, char?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (char ?? ' '),
  );
}

/** `read_file(path: "src/a.ts")`. Each value is cut by itself, so that a long one cannot hide a short one. */
export function toolCallInWords(name: string, args: Json, maxChars = CALL_CHARS): string {
  const isNamed = typeof args === 'object' && args !== null && !Array.isArray(args);
  const pairs: [string, Json][] = isNamed
    ? Object.entries(args).map(([key, value]) => [`${clipAtWord(key, LEAST_VALUE_CHARS)}: `, value])
    : [['', args]];
  if (args === null || args === '') pairs.length = 0;

  const sizes = pairs.slice(0, maxChars).map(([key, value]) => key.length + valueInWords(value, maxChars).length);
  const shareChars = fairShare(sizes, maxChars);
  const shown: string[] = [];
  for (const [key, value] of pairs) {
    const isFull = shown.join(', ').length > maxChars;
    // The first argument is most often the one that matters.
    const leastChars = shown.length === 0 ? maxChars / 2 : 0;
    const valueChars = Math.max(LEAST_VALUE_CHARS, Math.floor(leastChars), shareChars - key.length);
    shown.push(isFull ? '…' : key + valueInWords(value, valueChars));
    if (isFull) break;
  }
  return `${clipAtWord(name, CALL_CHARS)}(${shown.join(', ')})`;
}

/** What each of the long ones may take, once the short ones have had all that they need. */
function fairShare(sizes: number[], total: number): number {
  let left = total;
  for (const [position, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - position));
    if (size > share) return share;
    left -= size;
  }
  return total;
}

function valueInWords(value: Json, maxChars: number, depth = 0): string {
  if (typeof value === 'string') {
    // A path is told by its end.
    const isPath = /[/\\]/.test(value) && !/\s|:\/\//.test(value);
    const clip = isPath ? clipStartAtWord : clipAtWord;
    return `"${clip(withoutEscapes(value), maxChars)}"`;
  }
  if (typeof value !== 'object' || value === null) return String(value);
  const isList = Array.isArray(value);
  const entries = Object.entries(value);
  if (depth > 1 || entries.length > maxChars) return isList ? `[${plural(entries.length, 'item')}]` : '{…}';
  const items = entries.map(([key, each]) => (isList ? '' : `${key}: `) + valueInWords(each, maxChars, depth + 1));
  const inner = clipAtWord(items.join(', '), maxChars);
  return isList ? `[${inner}]` : `{${inner}}`;
}
