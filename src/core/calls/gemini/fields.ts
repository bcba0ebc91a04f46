import type { Json, JsonObject } from '../../log/events.ts';
import { asObject } from '../json.ts';

/** Protobuf's JSON takes a field in camelCase or snake_case. Only one level is renamed: deeper keys may be the user's. */
export function camelFields(value: Json | undefined): JsonObject {
  const camel = (key: string) => key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(asObject(value)).map(([key, field]) => [camel(key), field]));
}
