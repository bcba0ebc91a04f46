/** Lenient access to JSON that someone else wrote: a value of the wrong type reads as an empty one. */
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';

/** Far above any real schema, and far below what overflows the stack in `JSON.stringify`. */
export const MAX_JSON_DEPTH = 200;

type Field = Json | undefined;

export function asObject(value: Field): JsonObject {
  return isRecord(value) ? value : {};
}

export function asList(value: Field): Json[] {
  return Array.isArray(value) ? value : [];
}

/** The objects in a list. A lone object counts as a list of one, as some APIs allow. */
export function asObjects(value: Field): JsonObject[] {
  return isRecord(value) ? [value] : asList(value).filter((item) => isRecord(item));
}

export function asText(value: Field): string {
  return typeof value === 'string' ? value : '';
}

/** The first of the values that is a count. Protobuf's JSON may write one as a string. */
export function asCount(...values: Field[]): number | undefined {
  for (const value of values) {
    const count = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
    if (typeof count === 'number' && count >= 0 && count < 2 ** 40) return Math.round(count);
  }
  return undefined;
}

export function without(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** The same text for any order of keys, since models do not keep to one. */
export function sortedJson(json: Json): string {
  return JSON.stringify(json, (_, value: unknown) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}

/** Undefined where the text is not JSON, or is nested too deeply to be handled safely. */
export function parseJson(text: string): Json | undefined {
  try {
    const value = JSON.parse(text) as Json;
    return isDeeperThan(value, MAX_JSON_DEPTH) ? undefined : value;
  } catch {
    return undefined;
  }
}

export function isDeeperThan(value: Field, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (depth === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isDeeperThan(item, depth - 1));
  for (const key in value) {
    if (isDeeperThan(value[key], depth - 1)) return true;
  }
  return false;
}
