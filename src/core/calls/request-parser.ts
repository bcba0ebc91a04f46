/**
 * Parses a series of requests. Each repeats the messages of the one before, so those whose bytes are the same are not
 * parsed again: the two results share them.
 */
import { toText } from '#bytes';
import type { Json, JsonObject } from '../log/events.ts';
import { charAt, endOfJsonValue, findMember, isRecord, sharedLength, skipSpace } from '../log/json-scan.ts';
import { Scratch } from '../log/scratch.ts';
import { parseBody } from './define-api.ts';
import { parseJson } from './json.ts';

const SHORT_BODY_BYTES = 8192;
/** Conversations take turns, so the latest request of several is kept. */
const KEPT_REQUESTS = 32;
const KEPT_BYTES = 6 << 20;
const LIST_NAMES = ['messages', 'input', 'contents'];

interface List {
  name: string;
  /** Just past its opening bracket. */
  start: number;
}

interface Parsed extends List {
  bytes: Uint8Array;
  body: JsonObject;
  items: Json[];
  /** The offset just past each item. */
  ends: number[];
}

export function createRequestParser(): typeof parseBody {
  // Stands in for the shared messages, and shows that the list which was cut is the one which was parsed.
  const marker = crypto.getRandomValues(new Uint32Array(4)).join('-');
  /** Newest first. */
  let kept: (Parsed & { scratch: Scratch })[] = [];

  function parseNewPart(bytes: Uint8Array, last: Parsed | undefined, shared: number): Parsed | undefined {
    const ends = last?.ends.filter((end) => end <= shared) ?? [];
    const list = last && ends.length > 0 ? last : findList(bytes);
    if (!list) return undefined;

    const { name, start } = list;
    const rest = ends.length > 0 ? toText(bytes.subarray(ends.at(-1))) : `,${toText(bytes.subarray(start))}`;
    const body = parseJson(`${toText(bytes.subarray(0, start))}"${marker}"${rest}`);
    const parsed = isRecord(body) ? body[name] : undefined;
    if (!isRecord(body) || !Array.isArray(parsed) || parsed[0] !== marker) return undefined;

    const items = (last?.items.slice(0, ends.length) ?? []).concat(parsed.slice(1));
    while (ends.length < items.length) ends.push(endOfNextItem(bytes, ends.at(-1) ?? start - 1));
    return { name, start, bytes, body: { ...body, [name]: items }, items, ends };
  }

  return (bytes) => {
    if (bytes.length <= SHORT_BODY_BYTES) return parseBody(bytes);
    const { nearest, shared } = findNearest(kept, bytes);
    let parsed: Parsed | undefined;
    try {
      parsed = parseNewPart(bytes, nearest, shared);
    } catch {
      // It is past a limit of the scan, and the plain parser has its own answer to that.
    }
    if (!parsed) return parseBody(bytes);
    const isContinued = nearest !== undefined && shared >= (nearest.ends.at(-2) ?? Infinity);
    let leftBytes = KEPT_BYTES - bytes.length;
    const others = kept.filter((other) => !(isContinued && other === nearest) && (leftBytes -= other.bytes.length) > 0);
    // The caller may use its bytes again, so they are copied, over those of a request that is let go.
    const scratch = kept.find((other) => !others.includes(other))?.scratch ?? new Scratch();
    kept = [{ ...parsed, bytes: scratch.copy(bytes), scratch }, ...others].slice(0, KEPT_REQUESTS);
    return parsed.body;
  };
}

function findNearest(kept: Parsed[], bytes: Uint8Array): { nearest?: Parsed; shared: number } {
  let best: ReturnType<typeof findNearest> = { shared: 0 };
  for (const other of kept) {
    // Only one that agrees where the best so far does not can be better.
    const shared = other.bytes[best.shared] === bytes[best.shared] ? sharedLength(bytes, other.bytes) : 0;
    if (shared > best.shared) best = { nearest: other, shared };
  }
  return best;
}

function findList(bytes: Uint8Array): List | undefined {
  for (const name of LIST_NAMES) {
    const at = findMember(bytes, skipSpace(bytes, 0), name);
    if (at !== undefined && charAt(bytes, at) === '[') return { name, start: at + 1 };
  }
  return undefined;
}

/** `from` is at the bracket or the comma before the item, or in the space before that. */
function endOfNextItem(bytes: Uint8Array, from: number): number {
  return endOfJsonValue(bytes, skipSpace(bytes, skipSpace(bytes, from) + 1));
}
