/**
 * Finds which stretches of new bytes exist already. All comparing and searching is `Buffer`'s, which is native, so
 * unchanged bytes cost about as much as copying them.
 */

/** Bytes that may be copied from. */
export interface Source {
  /** What a piece calls it. */
  id: number;
  bytes: Buffer;
  /** The part in which to look for matches, which may then reach beyond it. */
  searchFrom?: number;
  searchTo?: number;
}

/** `length` bytes of the target at `at`, which a source has at `offset`. */
export interface Match {
  at: number;
  source: number;
  offset: number;
  length: number;
}

const PROBE_BYTES = 32;
/** Shorter repeats are left to the compressor. */
const MIN_MATCH_BYTES = 128;
const MAX_SHIFT_BYTES = 2048;
/** Bounds the time spent on bytes that match nothing. */
const SEARCH_BUDGET_BYTES = 48 << 20;
const SEARCH_OVERHEAD_BYTES = 1024;

/** The longest length up to `limit` whose every stretch is equal, found by galloping. */
function equalLength(limit: number, isEqual: (from: number, to: number) => boolean): number {
  let length = 0;
  let step = 64;
  while (length + step <= limit && isEqual(length, length + step)) {
    length += step;
    step *= 2;
  }
  for (step /= 2; step >= 1; step /= 2) {
    if (length + step <= limit && isEqual(length, length + step)) length += step;
  }
  return length;
}

function equalAfter(a: Buffer, aStart: number, b: Buffer, bStart: number, limit: number): number {
  if (a[aStart] !== b[bStart]) return 0;
  const isEqual = (from: number, to: number) =>
    a.compare(b, bStart + from, bStart + to, aStart + from, aStart + to) === 0;
  return equalLength(Math.min(limit, a.length - aStart, b.length - bStart), isEqual);
}

function equalBefore(a: Buffer, aEnd: number, b: Buffer, bEnd: number, limit: number): number {
  if (a[aEnd - 1] !== b[bEnd - 1]) return 0;
  const isEqual = (from: number, to: number) => a.compare(b, bEnd - to, bEnd - from, aEnd - to, aEnd - from) === 0;
  return equalLength(Math.min(limit, aEnd, bEnd), isEqual);
}

/** How many bytes two buffers share at their start, and how many of the others at their end. */
export function commonEnds(a: Buffer, b: Buffer): { prefix: number; suffix: number } {
  const shorter = Math.min(a.length, b.length);
  const prefix = equalAfter(a, 0, b, 0, shorter);
  return { prefix, suffix: equalBefore(a, a.length, b, b.length, shorter - prefix) };
}

/** A quick guess at how many bytes of `base` the target repeats. */
export function estimateShared(target: Buffer, base: Buffer): number {
  const { prefix, suffix } = commonEnds(target, base);
  // An edit near the start, such as a time in the prompt, only shifts what lies between the ends.
  const probeAt = prefix + Math.floor((base.length - suffix - prefix) * 0.75);
  const probe = base.subarray(probeAt, Math.min(probeAt + MIN_MATCH_BYTES, base.length - suffix));
  const nearby = target.subarray(Math.max(0, probeAt - MAX_SHIFT_BYTES), probeAt + MAX_SHIFT_BYTES);
  return probe.length === MIN_MATCH_BYTES && nearby.includes(probe) ? base.length : prefix + suffix;
}

/** Matches within `target[start, end)`, in order and without overlap. */
export function findMatches(target: Buffer, start: number, end: number, sources: Source[]): Match[] {
  const windows = sources.map((source) => ({
    source,
    bytes: source.bytes.subarray(source.searchFrom, source.searchTo),
  }));
  const matches: Match[] = [];
  let budget = SEARCH_BUDGET_BYTES;
  let matchedTo = start;

  function longestAt(position: number): Match | undefined {
    const probe = target.subarray(position, position + PROBE_BYTES);
    let best: Match | undefined;
    for (const { source, bytes } of windows) {
      const index = bytes.indexOf(probe);
      budget -= SEARCH_OVERHEAD_BYTES + (index < 0 ? bytes.length : index);
      if (index < 0) continue;
      const found = index + (source.searchFrom ?? 0);
      const before = equalBefore(target, position, source.bytes, found, position - matchedTo);
      const length = before + equalAfter(target, position, source.bytes, found, end - position);
      if (length < Math.max(MIN_MATCH_BYTES, best?.length ?? 0)) continue;
      best = { at: position - before, source: source.id, offset: found - before, length };
    }
    return best;
  }

  let position = start + PROBE_BYTES;
  while (position + PROBE_BYTES <= end && budget > 0 && windows.length > 0) {
    const match = longestAt(position);
    if (match) {
      matches.push(match);
      matchedTo = match.at + match.length;
      position = matchedTo;
    }
    // Probes thin out along new bytes; one that lands inside a repeat still finds its start.
    position += Math.max(MIN_MATCH_BYTES, (position - matchedTo) >> 1);
  }
  return matches;
}
