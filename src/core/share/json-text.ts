/** Rewrites the keys and values of a JSON text one by one, and leaves its punctuation and spacing as they are. */
import { type Span, spansOf, subtractSpans, unescaped } from './matches.ts';

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s"{}[\],:]+/g;

/**
 * `spans` are matches in the whole text, of which `rewrite` gets the part that lies in its value, line by line. A
 * number that is rewritten becomes a string.
 */
export function rewriteJsonText(text: string, spans: Span[], rewrite: (value: string, spans: Span[]) => string) {
  let first = 0;
  return text.replace(TOKEN, (token: string, at: number) => {
    const isString = token.startsWith('"');
    const value = isString ? (JSON.parse(token) as string) : token;
    const [start, end] = isString ? [at + 1, at + token.length - 1] : [at, at + token.length];
    while ((spans[first]?.end ?? Infinity) <= start) first++;
    let last = first;
    while ((spans[last]?.start ?? Infinity) < end) last++;
    const result = rewrite(value, last > first ? within(text.slice(start, end), start, spans.slice(first, last)) : []);
    return result === value ? token : JSON.stringify(result);
  });
}

/** As offsets into the value that `escaped`, which begins at `start`, stands for. */
function within(escaped: string, start: number, spans: Span[]): Span[] {
  const decoded = unescaped(escaped);
  function offsetOf(at: number): number {
    let [low, high] = [0, decoded.text.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (decoded.origin(middle) < at - start) low = middle + 1;
      else high = middle;
    }
    return low;
  }
  const inside = spans.map((span) => ({ ...span, start: offsetOf(span.start), end: offsetOf(span.end) }));
  return subtractSpans(inside, spansOf(decoded.text, /[\r\n]+/g));
}
