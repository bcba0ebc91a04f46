/**
 * Lines up two lists of ids, keeping their order. The longest common subsequence alone is misled by a conversation,
 * where every other message may be the same "ok". So the ids that stand once in each list are lined up first.
 */
import { diffArrays } from 'diff';
import { sumOf } from '../tokens/apportion.ts';

/** Lists that differ in more places than this have no common order worth the search. */
const MOST_EDITS = 400;

/** A position in the earlier list, and one in the later. */
export type Pair = [before: number, after: number];

/** The pairs rise in both lists. `weightAt` says how unlikely an earlier item is to recur by chance. */
export function align(before: string[], after: string[], weightAt: (position: number) => number): Pair[] {
  const [inBefore, inAfter] = [singlesOf(before), singlesOf(after)];
  const isSingle = (id: string) => inBefore.has(id) && inAfter.has(id);
  const singles = before.filter(isSingle);
  const anchors = commonOrder(singles, after.filter(isSingle)).map(([at]): Pair => {
    const id = singles[at] ?? '';
    return [inBefore.get(id) ?? 0, inAfter.get(id) ?? 0];
  });

  const slid = overlap(before, after);
  const weigh = (pairs: Pair[]) => sumOf(pairs, ([old]) => (isSingle(before[old] ?? '') ? weightAt(old) : 0));
  if (slid.length > 0 && weigh(slid) >= weigh(anchors)) return slid;

  return gapsOf(anchors, [before.length, after.length]).flatMap(({ start, end }, position) => {
    const between = commonOrder(before.slice(start[0], end[0]), after.slice(start[1], end[1]));
    const pairs = between.map(([old, now]): Pair => [start[0] + old, start[1] + now]);
    return position < anchors.length ? [...pairs, end] : pairs;
  });
}

/** What lies before each pair, and then what lies after the last. A gap may be empty. */
export function gapsOf(pairs: Pair[], lengths: Pair): { start: Pair; end: Pair }[] {
  return [...pairs, lengths].map((end, position) => {
    const [old, now] = pairs[position - 1] ?? [-1, -1];
    return { start: [old + 1, now + 1], end };
  });
}

/** The ids that stand once, with their positions. */
export function singlesOf(ids: string[]): Map<string, number> {
  const positions = new Map(ids.map((id, position) => [id, position]));
  for (const [position, id] of ids.entries()) if (positions.get(id) !== position) positions.delete(id);
  return positions;
}

/** The longest end of `before` with which `after` begins: what a sliding window keeps. */
function overlap(before: string[], after: string[]): Pair[] {
  for (let size = Math.min(before.length, after.length); size > 0; size--) {
    const start = before.length - size;
    if (before[start] !== after[0] || before.at(-1) !== after[size - 1]) continue;
    const kept = before.slice(start);
    if (kept.every((id, at) => id === after[at])) return kept.map((_, at) => [start + at, at]);
  }
  return [];
}

function commonOrder(before: string[], after: string[]): Pair[] {
  if (before.length === 0 || after.length === 0) return [];
  const maxEditLength = Math.abs(before.length - after.length) + MOST_EDITS;
  const pairs: Pair[] = [];
  let [old, now] = [0, 0];
  for (const { added, removed, count } of diffArrays(before, after, { maxEditLength }) ?? []) {
    if (!added && !removed) for (let step = 0; step < count; step++) pairs.push([old + step, now + step]);
    if (!added) old += count;
    if (!removed) now += count;
  }
  return pairs;
}
