/**
 * The run with its history summarized at another size. Each conversation is made whole again, without the summaries
 * and windows that it really had, and is cut wherever a request would pass the size.
 */
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { CallRecord } from '../../session/records.ts';
import {
  headOf,
  isSamePlace,
  isSummary,
  messagesOf,
  partsOf,
  type SeenSummary,
  sizeOf,
  stepsOf,
  without,
} from './history.ts';
import { madeUpPart } from './parts.ts';
import { inputOf, type Item, type Request, withParts } from './request.ts';

/** For a run that never wrote a summary: a tenth of the size, within these bounds. */
const SUMMARY_TOKENS = { share: 0.1, least: 100, most: 4000 };
const INSTRUCTION_TOKENS = 50;

export interface Compacted {
  requests: Request[];
  summaries: number;
  summaryTokens: number;
  /** The run's own last summary, which the simulated ones are like. */
  like?: SeenSummary;
}

export function compactAt(requests: Request[], mostTokens: number): Compacted {
  const steps = stepsOf(requests);
  const seen = steps.flatMap(({ summary }) => summary ?? []);
  const like = seen.at(-1);
  const { share, least, most } = SUMMARY_TOKENS;
  const usual = like
    ? sumOf(seen, ({ tokens }) => tokens) / seen.length
    : Math.min(most, Math.max(least, mostTokens * share));
  const summaryTokens = Math.round(usual);

  const contexts = new Map<CallRecord, { head: Item[]; history: Item[]; isAsSent: boolean }>();
  const result: Request[] = [];
  for (const { request, before, added, edited, forgets } of steps) {
    const earlier = before && contexts.get(before.call);
    const head = headAfter(earlier?.head ?? [], request);
    const history = [...without(earlier?.history ?? [], edited), ...added];
    const wasAsSent = (earlier?.isAsSent ?? true) && !forgets;
    const size = wasAsSent ? inputOf(request) : sizeOf(head) + sizeOf(history) + request.unplaced + request.closing;
    const [from, to] = [like?.pinnedCount ?? 0, history.length - (like?.keptCount ?? added.length)];
    const replaced = earlier && size > mostTokens && !request.billed ? history.slice(from, Math.max(0, to)) : [];
    // Where the prompt alone is near the size, there is nothing to gain.
    const summarizes = sizeOf(replaced) > 2 * summaryTokens;
    if (summarizes) {
      const summarizer =
        (like?.summarizer?.isInPlace ?? request.call.reader.isAgentLog)
          ? askedInPlace(request, [...head, ...history.slice(0, to)])
          : askedApart(request, sizeOf(replaced), like);
      const output = Math.max(summaryTokens, like?.summarizer?.request.output ?? 0);
      result.push({ ...summarizer, role: 'summarizer', unplaced: 0, output, billed: undefined });
      history.splice(from, replaced.length, { part: madeUpPart('message', 'summary'), tokens: summaryTokens });
    }
    const isAsSent = wasAsSent && !summarizes;
    contexts.set(request.call, { head, history, isAsSent });
    result.push(isAsSent || request.billed ? request : withItems(request, [...head, ...history]));
  }
  return { requests: result, summaries: result.length - steps.length, summaryTokens, like };
}

/** Each part that we saw keeps the size that it came in with. A summary that the program put in the prompt is left out. */
function headAfter(earlier: Item[], request: Request): Item[] {
  const own = headOf(request);
  if (earlier.length > 0 && own.some(isSummary)) return earlier;
  return own.map(({ part, tokens }, at) => {
    const known = part.kind === 'unseen' ? undefined : earlier[at];
    return { part, tokens: known && isSamePlace(part, known.part) ? known.tokens : tokens };
  });
}

/** A summarizer that is sent the messages as one text gets as much less of it as a change has taken from them. */
export function withShorterTranscripts(requests: Request[], changed: Request[]): Request[] {
  const now = new Map(changed.map((request) => [request.call, request]));
  const ratios = new Map<CallRecord, number>();
  for (const { before, summary } of requests.some(({ role }) => role === 'summarizer') ? stepsOf(requests) : []) {
    const after = before && now.get(before.call);
    if (!after || !summary?.summarizer || summary.summarizer.isInPlace) continue;
    ratios.set(summary.summarizer.request.call, sizeOf(messagesOf(after)) / sizeOf(messagesOf(before)));
  }
  return changed.map((request) => {
    const ratio = ratios.get(request.call);
    if (!ratio) return request;
    return {
      ...request,
      tokens: request.tokens.map((size, at) => (request.parts[at]?.band === 'user' ? size * ratio : size)),
    };
  });
}

/** As a coding agent does it: at the end of the conversation, which is cached. */
function askedInPlace(request: Request, items: Item[]): Request {
  return withItems(request, [...items, { part: madeUpPart('message', 'user'), tokens: INSTRUCTION_TOKENS }]);
}

/** As frameworks do it: the messages go as one new text, to the model that the run had for that. */
function askedApart(request: Request, replacedTokens: number, like: SeenSummary | undefined): Request {
  const own = like?.summarizer?.request;
  const tokens = own ? (inputOf(own) * replacedTokens) / like.replacedTokens : replacedTokens + INSTRUCTION_TOKENS;
  const base = { ...(own ?? { ...request, marks: [] }), call: request.call, previous: undefined, closing: 0 };
  return withItems(base, [{ part: madeUpPart('message', 'user'), tokens }]);
}

function withItems(request: Request, items: Item[]): Request {
  return withParts(
    request,
    partsOf(items),
    items.map(({ tokens }) => tokens),
  );
}
