/** Where a request's cache breakpoints are: as it was sent, as is usual, and at their best. */
import { type CacheRules, marksLastBlock } from '../../accounting/cache/cache-rules.ts';
import type { Layout } from '../../accounting/rows/layout.ts';
import type { Row } from '../../accounting/rows/rows.ts';
import { asObject } from '../../calls/json.ts';
import { readTtlSeconds } from '../../calls/parts.ts';
import type { CallRecord } from '../../session/records.ts';
import type { Part } from './parts.ts';
import { headCount, type Mark, type Request, sharedCount } from './request.ts';

/** `sent` are the rows that become its parts, after the one for its unseen head. */
export function seenMarks(call: CallRecord, layout: Layout, sent: Row[], rules: CacheRules): Mark[] | undefined {
  const isLong = (seconds = 0) => seconds >= (rules.choice?.longSeconds ?? Infinity);
  const ttlOf = (name: string) => readTtlSeconds(asObject(layout.settings[name]).ttl);
  const ttls = layout.slots.filter(({ cacheMark }) => cacheMark).map(({ cacheMark }) => cacheMark?.ttlSeconds);
  const marks = [...sent.keys()]
    .filter((at) => sent[at]?.marked)
    .map((at, nth) => ({ count: at + 2, isLong: isLong(ttls[nth] ?? ttlOf('prompt_cache_options')) }));
  if (marksLastBlock(layout)) marks.push({ count: sent.length + 1, isLong: isLong(ttlOf('cache_control')) });
  return marks.length > 0 || call.seen === 'wire' ? marks : undefined;
}

/** With those that the provider adds. `isLong` is for a request whose own marks are not known. */
export function sentMarks(request: Request, isLong: boolean): Mark[] {
  const { rules, parts, marks } = request;
  const last = { count: parts.length, isLong: isLong || rules.ttlSeconds === rules.choice?.longSeconds };
  if (!rules.needsMarks) return [...(marks ?? []), last];
  return marks ?? [{ ...last, count: headCount(request) }, last];
}

/** Requests on one model that open with the same prompt and tools are one agent's. Its cache is no use to another. */
export function agentsOf(requests: Request[]): Request[][] {
  const numbers = new Map<Part, number>();
  const numberOf = (part: Part) => numbers.get(part) ?? numbers.set(part, numbers.size).size - 1;
  const agents = new Map<CallRecord, string>();
  const groups = Map.groupBy(requests, (request) => {
    const { call, previous, model, parts } = request;
    const agent = (previous && agents.get(previous)) ?? parts.slice(0, headCount(request)).map(numberOf).join();
    agents.set(call, agent);
    return `${model} ${agent}`;
  });
  return [...groups.values()];
}

/**
 * For one agent's requests: how many parts of each are worth a mark. That is what it shares with the requests before
 * and after it, so nothing is written that is never read. The last step of a growing conversation is marked like the
 * others, since a program cannot know that it is the last.
 */
export function bestMarks(requests: Request[]): number[][] {
  const counts = requests.map(() => new Set<number>());
  const places = new Map<CallRecord, number>();
  for (const [at, request] of requests.entries()) {
    const own = request.previous && places.get(request.previous);
    for (const other of new Set([own ?? at - 1, at - 1])) {
      const earlier = requests[other];
      if (!earlier) continue;
      const shared = sharedCount(request.parts, earlier.parts);
      counts[at]?.add(shared);
      counts[other]?.add(shared);
      if (other === own && shared === earlier.parts.length) counts[at]?.add(request.parts.length);
    }
    places.set(request.call, at);
  }
  return requests.map((request, at) => {
    const wanted = [...(counts[at] ?? [])];
    return [Math.min(headCount(request), Math.max(0, ...wanted)), ...wanted];
  });
}
