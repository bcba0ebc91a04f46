/** How an answer is kept, and how today's is held to it: it may have more fields, but none fewer and none changed. */
import { createHash } from 'node:crypto';

const LONGEST_TEXT = 100;

export const sha256 = (bytes: string | Uint8Array) => createHash('sha256').update(bytes).digest('hex');

/** That there is no such thing is an answer too. */
export function answerOf(client, name: string, params: object) {
  return client.query(name, params).catch((error) => {
    if (error.code !== 'not-found') throw error;
    return { refused: error.code };
  });
}

/** As JSON carries it, with each long text cut to its start and a hash of the whole. */
export function shortened(value: unknown) {
  const shorten = (_key, each) => {
    if (typeof each === 'number' && !Number.isInteger(each)) return Number(each.toPrecision(9));
    const isLong = typeof each === 'string' && each.length > LONGEST_TEXT;
    return isLong ? `${each.slice(0, 50).toWellFormed()}… #${sha256(each).slice(0, 8)}` : each;
  };
  return JSON.parse(JSON.stringify(value, shorten));
}

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** Every field with its type, such as `rows[].label: string`. */
export function fieldsOf(value: unknown, path = ''): string[] {
  const type = typeOf(value);
  if (type === 'array') return [...new Set(value.flatMap((item) => fieldsOf(item, `${path}[]`)))];
  if (type === 'object') return Object.entries(value).flatMap(([key, each]) => fieldsOf(each, `${path}.${key}`));
  return type === 'undefined' ? [] : [`${path}: ${type}`];
}

export function differences(released: unknown, today: unknown, path: string): string[] {
  const type = typeOf(released);
  const show = (value) => JSON.stringify(value)?.slice(0, 200) ?? 'gone';
  if (type !== typeOf(today) || (type !== 'array' && type !== 'object')) {
    return released === today ? [] : [`${path} was ${show(released)} and is ${show(today)}`];
  }
  if (type === 'array' && released.length !== today.length) {
    return [`${path} had ${released.length} items and has ${today.length}`];
  }
  return Object.entries(released).flatMap(([key, each]) =>
    differences(each, today[key], type === 'array' ? `${path}[${key}]` : `${path}.${key}`),
  );
}
