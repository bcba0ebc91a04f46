/** One billed request as a simulation sees it. A change makes new ones, and never alters those of the run. */
import type { CacheRules } from '../../accounting/cache/cache-rules.ts';
import type { Usage } from '../../calls/billing.ts';
import type { CallRecord } from '../../session/records.ts';
import type { Part } from './parts.ts';

/** A cache breakpoint after the first `count` parts. */
export interface Mark {
  count: number;
  isLong: boolean;
}

export interface Request {
  /** The call that it was, or for a summarizer's call that was never made, the one that it comes before. */
  call: CallRecord;
  /** The billed call before it in its conversation. */
  previous?: CallRecord;
  role: 'step' | 'summarizer';
  model: string;
  url: string;
  /** The settings that the cache matches on. */
  settings: string;
  rules: CacheRules;
  /** In the order of the prompt. The first stands for whatever a log or a server keeps from us there. */
  parts: Part[];
  tokens: Float32Array;
  /** Billed tokens that lie somewhere among the messages, and are cached with the last of them. */
  unplaced: number;
  /** Billed tokens after the last part, which no cache keeps. */
  closing: number;
  output: number;
  /** The cost that the server stated, over the one in the price table. */
  priceRatio: number;
  /** Undefined where the source does not show them. */
  marks?: Mark[];
  /** Too little of it was seen to simulate its cache, so it keeps the shares of this bill. */
  billed?: Usage;
}

export interface Item {
  part: Part;
  tokens: number;
}

export function itemsOf({ parts, tokens }: Request, from: number, to?: number): Item[] {
  return parts.slice(from, to).map((part, at) => ({ part, tokens: tokens[from + at] ?? 0 }));
}

export function inputOf({ tokens, unplaced, closing }: Request): number {
  return sumTokens(tokens, tokens.length) + unplaced + closing;
}

export function sumTokens(tokens: Float32Array, count: number): number {
  let sum = 0;
  for (let at = 0; at < count; at++) sum += tokens[at] ?? 0;
  return sum;
}

/** How many parts come before the first message. */
export function headCount({ parts }: Pick<Request, 'parts'>): number {
  const first = parts.findIndex(({ kind }) => kind === 'message');
  return first < 0 ? parts.length : first;
}

export function sharedCount(a: Part[], b: Part[]): number {
  let count = 0;
  while (count < a.length && a[count] === b[count]) count++;
  return count;
}

/** The request with other parts. A mark whose part is gone moves to the nearest one before it. */
export function withParts(request: Request, parts: Part[], tokens: ArrayLike<number>): Request {
  const moved = ({ count, isLong }: Mark): Mark => {
    if (count === request.parts.length) return { count: parts.length, isLong };
    const nearest = request.parts.slice(0, count).findLast((part) => parts.includes(part));
    return { count: nearest ? parts.indexOf(nearest) + 1 : 0, isLong };
  };
  return { ...request, parts, tokens: Float32Array.from(tokens), marks: request.marks?.map(moved) };
}

export function withoutParts(request: Request, isDropped: (part: Part, tokens: number) => boolean): Request {
  const parts: Part[] = [];
  const tokens: number[] = [];
  for (const [at, part] of request.parts.entries()) {
    const size = request.tokens[at] ?? 0;
    if (isDropped(part, size)) continue;
    parts.push(part);
    tokens.push(size);
  }
  return parts.length === request.parts.length ? request : withParts(request, parts, tokens);
}
