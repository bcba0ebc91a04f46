/**
 * Parses a series of requests. Each repeats the messages of the one before, so those whose bytes are the same are not
 * parsed again: the two results share them.
 */
import type { Json, JsonObject } from '../log/events.ts';
import { charAt, endOfJsonValue, findMember, sharedLength, skipSpace } from '../log/json-scan.ts';
import { isObject, parseJson } from './json.ts';
import { parseBody } from './request-reader.ts';

const SHORT_BODY_BYTES = 8192;
const LIST_NAMES = ['messages', 'input', 'contents'];

interface List {
  name: string;
  /** Just past its opening bracket. */
  start: number;
}

interface Parsed extends List {
  bytes: Buffer;
  body: JsonObject;
  items: Json[];
  /** The offset just past each item. */
  ends: number[];
}

export function createRequestParser(): typeof parseBody {
  // Stands in for the shared messages, and shows that the list which was cut is the one which was parsed.
  const marker = crypto.randomUUID();
  let last: Parsed | undefined;

  function parseNewPart(bytes: Buffer): Parsed | undefined {
    const shared = last ? sharedLength(bytes, last.bytes) : 0;
    const ends = last?.ends.filter((end) => end <= shared) ?? [];
    const list = last && ends.length > 0 ? last : findList(bytes);
    if (!list) return undefined;

    const { name, start } = list;
    const rest = ends.length > 0 ? bytes.toString('utf8', ends.at(-1)) : `,${bytes.toString('utf8', start)}`;
    const body = parseJson(`${bytes.toString('utf8', 0, start)}"${marker}"${rest}`);
    const parsed = isObject(body) ? body[name] : undefined;
    if (!isObject(body) || !Array.isArray(parsed) || parsed[0] !== marker) return undefined;

    const items = (last?.items.slice(0, ends.length) ?? []).concat(parsed.slice(1));
    while (ends.length < items.length) ends.push(endOfNextItem(bytes, ends.at(-1) ?? start - 1));
    return { name, start, bytes, body: { ...body, [name]: items }, items, ends };
  }

  return (bytes) => {
    if (bytes.length <= SHORT_BODY_BYTES) return parseBody(bytes);
    try {
      last = parseNewPart(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength));
    } catch {
      // It is past a limit of the scan, and the plain parser has its own answer to that.
      last = undefined;
    }
    return last?.body ?? parseBody(bytes);
  };
}

function findList(bytes: Buffer): List | undefined {
  for (const name of LIST_NAMES) {
    const at = findMember(bytes, skipSpace(bytes, 0), name);
    if (at !== undefined && charAt(bytes, at) === '[') return { name, start: at + 1 };
  }
  return undefined;
}

/** `from` is at the bracket or the comma before the item, or in the space before that. */
function endOfNextItem(bytes: Buffer, from: number): number {
  return endOfJsonValue(bytes, skipSpace(bytes, skipSpace(bytes, from) + 1));
}
