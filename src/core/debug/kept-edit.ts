/**
 * Makes a person's edit of one request again in a later one, which the program has built without it. This is a merge
 * of three versions: the request as it was, as it was edited, and the later one. Where both changed a thing, the edit wins.
 */
import { diffArrays } from 'diff';
import { MARK_FIELDS } from '../calls/parts.ts';
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';

/** Texts that differ in more words than this are not merged, and the edited one is taken whole. */
const MAX_CHANGES = 2000;

type Field = Json | undefined;

/** `isWhole` is false where something that the edit changed is no longer in the request. */
export function repeatEdit(before: JsonObject, edited: JsonObject, later: JsonObject) {
  let isWhole = true;

  function merge(was: Field, mine: Field, theirs: Field): Field {
    if (isEqual(was, mine)) return theirs;
    if (isEqual(was, theirs)) return mine;
    if (typeof was === 'string' && typeof mine === 'string' && typeof theirs === 'string') {
      if (mine.startsWith(was)) return theirs + mine.slice(was.length);
      const mergeWord: typeof merge = (old, my, their) => (my === old ? their : my);
      const merged = mergeLists(wordsOf(was), wordsOf(mine), wordsOf(theirs), mergeWord);
      return (merged as string[] | undefined)?.join('') ?? mine;
    }
    if (Array.isArray(was) && Array.isArray(mine) && Array.isArray(theirs))
      return mergeLists(was, mine, theirs, merge) ?? mine;
    // The blocks were there to carry a cache mark, which has moved on.
    if (typeof theirs === 'string' && Array.isArray(mine)) return JSON.parse(JSON.stringify(mine, plainly)) as Json;
    if (!isRecord(was) || !isRecord(mine) || !isRecord(theirs)) return mine;
    const own = (object: JsonObject, key: string) => (Object.hasOwn(object, key) ? object[key] : undefined);
    const keys = new Set([...Object.keys(theirs), ...Object.keys(mine)]);
    const fields = [...keys].map((key) => [key, merge(own(was, key), own(mine, key), own(theirs, key))]);
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as JsonObject;
  }

  function mergeLists(was: Json[], mine: Json[], theirs: Json[], mergeItem: typeof merge): Json[] | undefined {
    const inMine = align(was, mine, true);
    // A message that slid out of the window is not the one that now stands in its place.
    const inTheirs = align(was, theirs, !was.some((item) => isRecord(item) && ('role' in item || 'name' in item)));
    if (!inMine || !inTheirs) return undefined;
    // One slot for each of their items, after one for the start. What the person added follows the item before it.
    const slots: Json[][] = [[], ...theirs.map((item) => [item])];
    let [slot, taken] = [0, 0];
    for (const [at, item] of was.entries()) {
      const [my, their] = [inMine.get(at), inTheirs.get(at)];
      if (my !== undefined) slots[slot]?.push(...mine.slice(taken, my));
      if (my !== undefined) taken = my + 1;
      if (their === undefined) {
        if (my !== undefined && !isEqual(item, mine[my])) isWhole = false;
        continue;
      }
      const merged = my === undefined ? undefined : mergeItem(item, mine[my], theirs[their]);
      slot = their + 1;
      slots[slot] = merged === undefined ? [] : [merged];
    }
    slots[slot]?.push(...mine.slice(taken));
    return slots.flat();
  }

  const body = merge(before, edited, later) as JsonObject;
  return { body, isWhole };
}

/** Where each item of `from` stands in `to`. With `pairsChanged`, one that was replaced stands where its successor does. */
function align(from: Json[], to: Json[], pairsChanged: boolean): Map<number, number> | undefined {
  const runs = diffArrays(from.map(identityOf), to.map(identityOf), { maxEditLength: MAX_CHANGES });
  if (!runs) return undefined;
  const places = new Map<number, number>();
  let [left, right] = [0, 0];
  for (const [at, { added, removed, count }] of runs.entries()) {
    const replaced = removed && pairsChanged && runs[at + 1]?.added ? Math.min(count, runs[at + 1]?.count ?? 0) : 0;
    for (let step = 0; step < (added || removed ? replaced : count); step++) places.set(left + step, right + step);
    if (!added) left += count;
    if (!removed) right += count;
  }
  return places;
}

/** A system prompt stays itself while its clock ticks, a tool while its schema changes, and a message while cache marks move. */
function identityOf(item: Json): string {
  if (!isRecord(item)) return JSON.stringify(item);
  if (item.role === 'system' || item.role === 'developer') return item.role;
  const { name } = isRecord(item.function) ? item.function : item;
  if (typeof name === 'string' && !('role' in item || 'id' in item || 'call_id' in item)) return `tool ${name}`;
  return JSON.stringify(item, plainly);
}

/** Leaves cache marks out, and writes content that is one block of text as that text. */
function plainly(key: string, value: Field): Field {
  const [only, other] = key === 'content' && Array.isArray(value) ? value : [];
  if (isRecord(only) && only.type === 'text' && other === undefined) return only.text;
  return MARK_FIELDS.includes(key) ? undefined : value;
}

function wordsOf(text: string): string[] {
  return text.match(/\s+|\S+/g) ?? [];
}

function isEqual(a: Field, b: Field): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}
