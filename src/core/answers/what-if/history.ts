/** What became of a conversation's messages from one request to the next. */
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { CallRecord } from '../../session/records.ts';
import { madeUpPart, type Part } from './parts.ts';
import { headCount, inputOf, type Item, itemsOf, type Request, sharedCount, sumTokens } from './request.ts';

export interface Step {
  request: Request;
  before?: Request;
  /** Its new messages, without a summary. */
  added: Item[];
  /** Those that the program edited out or replaced. What a summary or a window took is not among them. */
  edited: Item[];
  summary?: SeenSummary;
  /** A summary or a window took earlier messages. */
  forgets?: boolean;
}

export interface SeenSummary {
  tokens: number;
  /** The messages that stayed before it and after it. */
  pinnedCount: number;
  keptCount: number;
  replacedTokens: number;
  /** The call that wrote it, where that was recorded. It is in place if it went on from the conversation's own prefix. */
  summarizer?: { request: Request; isInPlace: boolean };
}

/** Every request but those of summarizers. */
export function stepsOf(requests: Request[]): Step[] {
  const latest = new Map<CallRecord, Request | undefined>();
  let summarizer: Request | undefined;
  return requests.flatMap((request) => {
    const before = request.previous && latest.get(request.previous);
    latest.set(request.call, request.role === 'step' ? request : before);
    if (request.role === 'summarizer') {
      summarizer = request;
      return [];
    }
    if (!before) return { request, added: messagesOf(request), edited: [] };
    return stepFrom(before, request, summarizer && summarizer.call.seq > before.call.seq ? summarizer : undefined);
  });
}

function stepFrom(before: Request, request: Request, summarizer: Request | undefined): Step {
  const same = sharedCount(before.parts, request.parts);
  const [old, now] = [messagesOf(before, same), messagesOf(request, same)];
  const dropped = without(old, now);
  const fresh = without(now, old);
  const added = fresh.filter((item) => !isSummary(item));
  const summary = fresh.find(isSummary) ?? without(headOf(request), headOf(before)).find(isSummary);
  if (!summary) {
    // A window takes whole steps. An answer whose call is still there was only shortened.
    const ids = new Set(added.map(({ part }) => part.toolCallId).filter(Boolean));
    const slides = dropped.some((item) => isAnswer(item) && !ids.has(item.part.toolCallId));
    return {
      request,
      before,
      added: dropped.length > 0 ? added : asBilled(added, before, request),
      edited: slides ? [] : dropped,
      forgets: slides,
    };
  }

  const isInPlace =
    summarizer?.call.seen === 'wire' ? summarizer.parts[1] === before.parts[1] : before.call.reader.isAgentLog === true;
  const [earlier, later] = [messagesOf(before), messagesOf(request).filter((item) => !isSummary(item))];
  const known = isInPlace ? inputOf(before) : sizeOf(earlier);
  // The last step may have gone into the summary before any request but the summarizer's carried it.
  const swallowed = added.some(isAnswer) ? 0 : Math.max(before.output, (summarizer ? inputOf(summarizer) : 0) - known);
  const pinnedCount = sharedCount(partsOf(earlier), partsOf(later));
  return {
    request,
    before,
    added: swallowed > 0 ? [{ part: madeUpPart('message', 'assistant'), tokens: swallowed }, ...added] : added,
    edited: [],
    forgets: true,
    summary: {
      tokens: summary.part.kind === 'message' ? summary.tokens : (summarizer?.output ?? 0),
      pinnedCount,
      keptCount: later.length - pinnedCount,
      replacedTokens: Math.max(1, sizeOf(dropped) + swallowed),
      summarizer: summarizer && { request: summarizer, isInPlace },
    },
  };
}

/** A row's tokens are an estimate, but what a request grew by is known. */
function asBilled(added: Item[], before: Request, request: Request): Item[] {
  const placed = ({ tokens }: Request) => sumTokens(tokens, tokens.length) - (tokens[0] ?? 0);
  const isSameHead =
    headCount(before) === headCount(request) &&
    headOf(request).every((item, at) => isSamePlace(item.part, before.parts[at]));
  const ratio = (placed(request) - placed(before)) / sizeOf(added);
  return isSameHead && ratio > 0 ? added.map(({ part, tokens }) => ({ part, tokens: tokens * ratio })) : added;
}

/** The same part, or another version of it. */
export function isSamePlace(part: Part, other: Part | undefined): boolean {
  return (part.version?.of ?? part) === (other?.version?.of ?? other);
}

export function isSummary({ part }: Item): boolean {
  return part.band === 'summary';
}

function isAnswer({ part }: Item): boolean {
  return part.band === 'assistant' && part.label !== 'reasoning';
}

export function without(items: Item[], others: Item[]): Item[] {
  const parts = new Set(partsOf(others));
  return parts.size === 0 ? items : items.filter(({ part }) => !parts.has(part));
}

export function headOf(request: Request): Item[] {
  return itemsOf(request, 0, headCount(request));
}

export function messagesOf(request: Request, from = 0): Item[] {
  return itemsOf(request, Math.max(from, headCount(request)));
}

export function partsOf(items: Item[]): Part[] {
  return items.map(({ part }) => part);
}

export function sizeOf(items: Item[]): number {
  return sumOf(items, ({ tokens }) => tokens);
}
