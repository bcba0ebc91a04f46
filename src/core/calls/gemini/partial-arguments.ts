/** Vertex can stream a function's arguments as values addressed by JSON path, a string in several pieces. */
import type { Json, JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import { asText, MAX_JSON_DEPTH } from '../json.ts';

const PATH_STEP = /\.([^.[]+)|\[(\d+)\]|\[['"]([^\]]*)['"]\]/g;

export function addPartialArgument(args: Json, piece: JsonObject): Json {
  const steps = [...asText(piece.jsonPath).matchAll(PATH_STEP)].map(([, key, index, quoted]) =>
    index === undefined ? (key ?? quoted ?? '') : Number(index),
  );
  if (steps.length === 0 || steps.length > MAX_JSON_DEPTH) return args;
  return update(args, steps, (before) => {
    if (typeof piece.stringValue === 'string') return asText(before) + piece.stringValue;
    return piece.numberValue ?? piece.boolValue ?? ('nullValue' in piece ? null : (before ?? null));
  });
}

function update(value: Json | undefined, steps: (string | number)[], change: (before?: Json) => Json): Json {
  const [step, ...rest] = steps;
  if (step === undefined) return change(value);
  if (typeof step === 'number') {
    const list = Array.isArray(value) ? value : [];
    const position = Math.min(step, list.length);
    return list.toSpliced(position, 1, update(list[position], rest, change));
  }
  const object = isRecord(value) ? value : {};
  return { ...object, [step]: update(Object.hasOwn(object, step) ? object[step] : undefined, rest, change) };
}
