/**
 * A provider's prompt cache, by its documented rules. It keeps prefixes: each that ends at a mark, or on models that
 * need none, every prefix of every request. A request is compared with its own conversation's last and with the
 * latest few others, and takes over the prefixes that it shares with them, so the work does not grow with the run.
 */
import { cacheUsedAt } from '../../accounting/cache/cache-rules.ts';
import type { CallRecord } from '../../session/records.ts';
import { sharedStart } from './parts.ts';
import { headCount, type Mark, type Request, sharedCount, sumTokens } from './request.ts';

const RECENT_REQUESTS = 32;
/** Further back than any provider looks. */
const KEPT_PREFIXES = 24;

/** The first `count` parts of a request, at the size at which they were stored. */
interface Prefix {
  count: number;
  tokens: number;
  /** The provider stores it only once it has begun to answer. */
  readyAt: number;
  usedAt: number;
  lifeMs: number;
}

interface Stored {
  request: Request;
  prefixes: Prefix[];
}

export interface CacheUse {
  read: number;
  written: number;
  /** The part of `written` that is kept for the longer lifetime. */
  writtenLong: number;
}

export const NO_USE: CacheUse = { read: 0, written: 0, writtenLong: 0 };

export class SimulatedCache {
  private readonly byCall = new Map<CallRecord, Stored>();
  private recent: Stored[] = [];

  /** `warmTokens` of its start were in the cache before the run began. */
  send(request: Request, marks: Mark[], warmTokens = 0): CacheUse {
    const { rules, parts, call } = request;
    const usedAt = cacheUsedAt(call);
    const wanted = rules.matchesAnyPrefix
      ? [{ count: parts.length, isLong: marks.some(({ isLong }) => isLong) }]
      : marks;
    const readyAt = call.at + (call.firstTokenMs ?? call.durationMs ?? 0);
    const ends = wanted
      .map(({ count, isLong }) => ({
        count,
        isLong,
        tokens: sizeOf(request, count),
        readyAt,
        usedAt,
        lifeMs: lifeOf(request, isLong),
      }))
      .filter(({ tokens }) => tokens >= rules.minimumTokens);

    const held = this.heldOf(request);
    const isFound = ({ count }: Prefix) =>
      ends.some((end) => count <= end.count && end.count - count <= rules.lookBackBlocks);
    const hit = held.usable.filter(isFound).reduce<Prefix | undefined>(longer, undefined);
    if (hit) hit.usedAt = usedAt;
    this.keep(request, [...(rules.matchesAnyPrefix ? (hit ? [hit] : []) : held.all), ...ends]);

    const reach = (some: typeof ends) =>
      Math.max(0, ...some.map(({ count, tokens }) => (count === hit?.count ? hit.tokens : tokens)));
    const found = Math.min(Math.max(hit?.tokens ?? 0, warmTokens), reach(ends), sizeOf(request, parts.length));
    if (rules.matchesAnyPrefix) {
      const read = found < rules.minimumTokens ? 0 : found - (found % (rules.exactStepTokens ?? 1));
      return { ...NO_USE, read: Math.max(read, warmTokens) };
    }
    const writtenLong = Math.max(0, reach(ends.filter(({ isLong }) => isLong)) - found);
    return { read: found, written: Math.min(reach(ends), sizeOf(request, parts.length)) - found, writtenLong };
  }

  /** The live prefixes that this request begins with. */
  private heldOf(request: Request): { all: Prefix[]; usable: Prefix[] } {
    const { at } = request.call;
    const own = request.previous && this.byCall.get(request.previous);
    const all = new Set<Prefix>();
    const usable = new Set<Prefix>();
    for (const stored of new Set([...(own ? [own] : []), ...this.recent])) {
      if (stored.request.model !== request.model) continue;
      const live = stored.prefixes.filter(({ usedAt, lifeMs }) => at - usedAt <= lifeMs);
      for (const prefix of live.length > 0 ? sharedPrefixes(request, stored.request, live) : []) {
        all.add(prefix);
        if (stored === own || prefix.readyAt <= at) usable.add(prefix);
      }
    }
    return { all: [...all], usable: [...usable] };
  }

  private keep(request: Request, prefixes: Prefix[]): void {
    const stored = { request, prefixes: prefixes.sort((a, b) => a.usedAt - b.usedAt).slice(-KEPT_PREFIXES) };
    const own = request.previous && this.byCall.get(request.previous);
    this.byCall.set(request.call, stored);
    // A request that this one extends has nothing left to give that this one has not.
    const shared = own ? sharedCount(own.request.parts, request.parts) : 0;
    const isExtended = own?.prefixes.every(({ count }) => count <= shared);
    this.recent = [...this.recent.filter((each) => each !== own || !isExtended).slice(1 - RECENT_REQUESTS), stored];
  }
}

function sharedPrefixes(request: Request, earlier: Request, prefixes: Prefix[]): Prefix[] {
  const { rules, parts } = request;
  const isAlike = request.settings === earlier.settings;
  const shared = sharedCount(parts, earlier.parts);
  // Where there are marks, a setting counts as the start of the messages.
  if (!rules.matchesAnyPrefix) {
    const most = isAlike ? shared : Math.min(shared, headCount(request));
    return prefixes.filter(({ count }) => count <= most);
  }
  if (!isAlike) return [];
  const [part, other] = [parts[shared], earlier.parts[shared]];
  const within = part && other ? sharedStart(part, other) * (request.tokens[shared] ?? 0) : 0;
  const tokens = sumTokens(earlier.tokens, shared) + within;
  return prefixes.map((prefix) => (prefix.count <= shared ? prefix : { ...prefix, count: shared, tokens }));
}

function sizeOf({ tokens, unplaced }: Request, count: number): number {
  return sumTokens(tokens, count) + (count === tokens.length ? unplaced : 0);
}

/** Where the provider gives a range, an entry is taken to last as long as it may. */
function lifeOf({ rules }: Request, isLong: boolean): number {
  const { choice, ttlSeconds, longestSeconds = ttlSeconds } = rules;
  if (choice && isLong) return 1000 * choice.longSeconds;
  return 1000 * (rules.matchesAnyPrefix ? longestSeconds : (choice?.usualSeconds ?? ttlSeconds));
}

function longer(a: Prefix | undefined, b: Prefix): Prefix {
  return a && (a.count > b.count || (a.count === b.count && a.tokens >= b.tokens)) ? a : b;
}
