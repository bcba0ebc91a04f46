/** Any JSON as a short line of words, for a row or a notification. */
import { asText, without } from '../../calls/json.ts';
import type { Json, JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import { clip, plural } from '../../text/format.ts';

const VALUE_CHARS = 90;
const PAIRS_CHARS = 240;
const QUESTION_KEYS = ['question', 'prompt', 'message', 'instruction', 'instructions', 'description', 'task'];

/** An interrupt's question comes first, where it has one, and then the rest. The text is empty where it says nothing. */
export function interruptInWords(value: Json): { text: string; isQuestion: boolean } {
  if (Array.isArray(value) && value.length === 1) return interruptInWords(value[0] ?? null);
  const fields = isRecord(value) ? value : {};
  const key = QUESTION_KEYS.find((name) => asText(fields[name]).trim() !== '');
  const question = clip(asText(key === undefined ? value : fields[key]), PAIRS_CHARS);
  if (question !== '') {
    const rest = key === undefined ? '' : pairsInWords(without(fields, [key]));
    return { text: `${question}${rest && ` (${rest})`}`, isQuestion: true };
  }
  if (value === null || typeof value === 'string') return { text: '', isQuestion: false };
  return { text: isRecord(value) ? pairsInWords(value) : inWords(value), isQuestion: false };
}

function inWords(value: Json): string {
  if (value === null || (typeof value === 'object' && Object.keys(value).length === 0)) return 'none';
  if (typeof value === 'string') return `“${clip(value, VALUE_CHARS)}”`;
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'number') return String(value);
  if (!Array.isArray(value)) return `(${clip(pairsInWords(value), VALUE_CHARS)})`;
  // The start of a long list says less than its length does.
  const items = value.slice(0, VALUE_CHARS).map(inWords).join(', ');
  return items.length > VALUE_CHARS ? plural(value.length, 'item') : items;
}

/** Each value is cut by itself, so that a long one cannot push a short one, such as a path, out of sight. */
export function pairsInWords(fields: JsonObject): string {
  const pairs = Object.entries(fields).map(([name, value]) => `${name}: ${inWords(value)}`);
  return clip(pairs.join('; '), PAIRS_CHARS);
}
