/** Finds where JSON values end without building them, so that limits apply before any memory is spent. */
import { isSameBytes, toBytes, toText } from '#bytes';
import { UserError } from './user-error.ts';

export const MAX_NESTING = 256;
const MAX_ITEMS = 5_000_000;

const [QUOTE, BACKSLASH, COMMA, OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST] = [34, 92, 44, 123, 125, 91, 93];

/** The offset just past the value at `start`, or the length of `bytes` if it never ends. Checks no syntax. */
export function endOfJsonValue(bytes: Uint8Array, start: number): number {
  let depth = 0;
  let items = 0;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      at = closingQuote(bytes, at + 1);
      if (depth === 0) return Math.min(at + 1, bytes.length);
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      if (++depth > MAX_NESTING) throw nestedTooDeeply();
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      if (depth === 0) return at;
      if (--depth === 0) return at + 1;
    } else if (byte === COMMA) {
      if (depth === 0) return at;
      if (++items > MAX_ITEMS) throw new UserError('invalid', 'It holds more than the limit of 5 million values.');
    }
  }
  return bytes.length;
}

function closingQuote(bytes: Uint8Array, from: number): number {
  for (let at = bytes.indexOf(QUOTE, from); at >= 0; at = bytes.indexOf(QUOTE, at + 1)) {
    let backslashes = 0;
    while (bytes[at - 1 - backslashes] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return bytes.length;
}

export function charAt(text: Uint8Array, at: number): string {
  return String.fromCharCode(text[at] ?? 0);
}

export function skipSpace(text: Uint8Array, from: number): number {
  let at = from;
  while ((text[at] ?? Infinity) <= 32) at++;
  return at;
}

/** Where the value of `name` starts, in the object at `start`. */
export function findMember(text: Uint8Array, start: number, name: string): number | undefined {
  let at = start;
  for (let member = 0; member < 1000 && charAt(text, at) === (member === 0 ? '{' : ','); member++) {
    const keyStart = skipSpace(text, at + 1);
    const keyEnd = endOfJsonValue(text, keyStart);
    const value = skipSpace(text, skipSpace(text, keyEnd) + 1);
    if (isSameBytes(text.subarray(keyStart, keyEnd), toBytes(`"${name}"`))) return value;
    at = skipSpace(text, endOfJsonValue(text, value));
  }
  return undefined;
}

/** How many bytes two texts start with in common. */
export function sharedLength(a: Uint8Array, b: Uint8Array): number {
  let [same, limit] = [0, Math.min(a.length, b.length)];
  while (same < limit) {
    const middle = Math.ceil((same + limit) / 2);
    if (isSameBytes(a.subarray(same, middle), b.subarray(same, middle))) same = middle;
    else limit = middle - 1;
  }
  return same;
}

export function nestedTooDeeply(): UserError {
  return new UserError('invalid', `It is nested deeper than the limit of ${MAX_NESTING} levels.`);
}

/** `JSON.parse` within the limits. Its error quotes none of the input, which may hold a key. */
export function parseJsonBytes(bytes: Uint8Array): unknown {
  endOfJsonValue(bytes, 0);
  return parseScannedJson(bytes);
}

/** For bytes that `endOfJsonValue` has already passed over. */
export function parseScannedJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(toText(bytes));
  } catch {
    throw new UserError('invalid', 'It is not valid JSON, or is cut short.');
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
