/** Some programs send the whole conversation as one text, which opens as it did and now has the last answer in it. */
import type { CallRequest } from '../calls/call.ts';
import type { Tail } from './continuation.ts';
import { textOf } from './outline.ts';
import { quotesOf } from './quotes.ts';
import type { CallRecord } from './records.ts';

export const OPENING_CHARS = 40;

/** A text has `grown` if it repeats the last one up to its closing words. Then it has no summary, which is slow to look for. */
export function retelling(
  { call, outline }: Tail,
  next: Tail,
  requestOf: (call: CallRecord) => CallRequest,
): 'grown' | 'changed' | undefined {
  const [before, now] = [call.wire?.speaker, next.call.wire?.speaker];
  if (!before || before.prompt !== now?.prompt || before.tools !== now.tools || before.chore || now.chore)
    return undefined;
  if (outline.messageCount !== 1 || outline.heldId || next.outline.messageCount !== 1) return undefined;
  const onlyText = (of: CallRecord) => textOf(requestOf(of).messages[0]?.parts ?? []);
  const text = onlyText(next.call);
  const quotes = quotesOf(call.response).filter((quote) => text.includes(quote));
  if (quotes.length === 0) return undefined;

  const earlier = onlyText(call);
  const kept = earlier.slice(0, -Math.min(OPENING_CHARS, 1 + earlier.length / 10));
  if (text.startsWith(kept) && quotes.some((quote) => text.includes(quote, kept.length))) return 'grown';
  const isRetold = text.includes(earlier.slice(0, OPENING_CHARS)) && quotes.some((quote) => !earlier.includes(quote));
  return isRetold ? 'changed' : undefined;
}
