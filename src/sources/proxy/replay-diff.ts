/** Compares two requests for a person: where they first part, and a diff. */
import { createTwoFilesPatch } from 'diff';
import { isRecord } from '../../core/log/json-scan.ts';

const EXCERPT_CHARS = 40;
const MAX_DIFF_CHARS = 20_000;
const MAX_CHANGED_LINES = 1000;

export interface Difference {
  steps: (string | number)[];
  recorded: unknown;
  sent: unknown;
}

/** Each place where two JSON values differ, in order. */
export function* differencesOf(
  recorded: unknown,
  sent: unknown,
  steps: Difference['steps'] = [],
): Generator<Difference> {
  if (recorded === sent) return;
  const children = pairChildren(recorded, sent);
  if (!children) yield { steps, recorded, sent };
  for (const [step, ...pair] of children ?? []) yield* differencesOf(...pair, [...steps, step]);
}

export function describeDifference({ steps, recorded, sent }: Difference): string {
  const path = steps.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  const bothText = typeof recorded === 'string' && typeof sent === 'string';
  const from = bothText ? Math.max(0, sharedPrefix(recorded, sent) - EXCERPT_CHARS / 2) : 0;
  return `${path.slice(1)}: recorded ${excerpt(recorded, from)}, sent ${excerpt(sent, from)}`;
}

function pairChildren(recorded: unknown, sent: unknown): [string | number, unknown, unknown][] | undefined {
  if (Array.isArray(recorded) && Array.isArray(sent)) {
    const length = Math.max(recorded.length, sent.length);
    return Array.from({ length }, (_, index) => [index, recorded[index], sent[index]]);
  }
  if (!isRecord(recorded) || !isRecord(sent)) return undefined;
  const own = (object: Record<string, unknown>, key: string) => (Object.hasOwn(object, key) ? object[key] : undefined);
  const keys = new Set([...Object.keys(sent), ...Object.keys(recorded)]);
  return [...keys].map((key) => [key, own(recorded, key), own(sent, key)]);
}

function excerpt(value: unknown, from: number): string {
  if (value === undefined) return 'nothing';
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const to = from + 2 * EXCERPT_CHARS;
  const shown = `${from > 0 ? '…' : ''}${text.slice(from, to)}${to < text.length ? '…' : ''}`;
  return typeof value === 'string' ? JSON.stringify(shown) : shown;
}

function sharedPrefix(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

/** How many words two texts have in common, wherever the words stand, and what share of their words that is. */
export function likenessTo(text: string): (other: string) => { shared: number; share: number } {
  const wordsOf = (source: string) => new Set(source.split(/[\s",:{}[\]]+/));
  const words = wordsOf(text);
  return (other) => {
    const otherWords = [...wordsOf(other)];
    const shared = otherWords.filter((word) => words.has(word)).length;
    return { shared, share: shared / (words.size + otherWords.length - shared) };
  };
}

export function unifiedDiff(recorded: unknown, sent: unknown): string {
  // A prompt is one JSON string, so it is broken at its own line ends.
  const layOut = (value: unknown) => `${JSON.stringify(value, null, 1).replaceAll('\\n', '\\n\n')}\n`;
  const options = { context: 3, maxEditLength: MAX_CHANGED_LINES };
  const patch = createTwoFilesPatch('recorded', 'sent', layOut(recorded), layOut(sent), undefined, undefined, options);
  if (patch === undefined) return `The requests differ in more than ${MAX_CHANGED_LINES} lines.\n`;
  const diff = patch.slice(patch.indexOf('---'));
  return diff.length > MAX_DIFF_CHARS ? `${diff.slice(0, MAX_DIFF_CHARS)}…\n` : diff;
}
