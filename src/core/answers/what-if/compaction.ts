/**
 * The run with its history summarized at another size. Each conversation is first made whole again, without the
 * summaries and windows that it really had, and is then cut wherever a request would pass the size.
 */
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { CallRecord } from '../../session/records.ts';
import { madeUpPart, type Part } from './parts.ts';
import { headCount, inputOf, type Request, sharedCount, withParts } from './request.ts';

/** For a run that never wrote a summary: a tenth of the size, within these bounds. */
const SUMMARY_TOKENS = { share: 0.1, least: 100, most: 4000 };
const INSTRUCTION_TOKENS = 50;

interface Item {
  part: Part;
  tokens: number;
}

/** How the agent summarizes. */
export interface Habit {
  /** False where the run has no summary to go by. */
  isSeen: boolean;
  summaryTokens: number;
  /** The latest messages that it keeps as they are. By default, those of the last step. */
  keptCount?: number;
  /** Its last summarizer's call, and that call's input for each token that was replaced. */
  summarizer?: { request: Request; inputRatio: number };
}

export interface Compacted {
  requests: Request[];
  habit: Habit;
  summaries: number;
}

export function compactAt(requests: Request[], mostTokens: number): Compacted {
  const steps = new Map(requests.filter(({ role }) => role === 'step').map((request) => [request.call, request]));
  const habit = habitOf(requests, steps, mostTokens);
  const histories = new Map<CallRecord, Item[]>();
  const result: Request[] = [];
  for (const request of steps.values()) {
    const before = request.previous && steps.get(request.previous);
    const head = itemsOf(request).slice(0, headCount(request));
    const { kept, added } = goOn(request, before, (before && histories.get(before.call)) ?? []);
    let history = [...kept, ...added];
    const cut = Math.max(0, habit.keptCount === undefined ? kept.length : history.length - habit.keptCount);
    const size = sizeOf(head) + sizeOf(history) + request.unplaced + request.closing;
    const replaced = history.slice(0, cut);
    // Where the prompt alone is near the size, there is nothing to gain.
    if (size > mostTokens && sizeOf(replaced) > 2 * habit.summaryTokens && !request.billed) {
      result.push(summarizerOf(request, head, replaced, habit));
      history = [{ part: madeUpPart('message', 'summary'), tokens: habit.summaryTokens }, ...history.slice(cut)];
    }
    histories.set(request.call, history);
    result.push(request.billed ? request : withItems(request, [...head, ...history]));
  }
  return { requests: result, habit, summaries: result.length - steps.size };
}

/** The simulated history, less what the program itself edited out, and what this step added. */
function goOn(request: Request, before: Request | undefined, history: Item[]): { kept: Item[]; added: Item[] } {
  if (!before) return { kept: [], added: messagesOf(request) };
  const { added, dropped, forgets } = differenceOf(before, request);
  const gone = new Set(forgets ? [] : dropped.map(({ part }) => part));
  const isSummary = ({ part }: Item) => part.band === 'summary';
  return {
    kept: gone.size > 0 ? history.filter(({ part }) => !gone.has(part)) : history,
    added: added.filter((item) => !isSummary(item)),
  };
}

/** A request `forgets` where it has a new summary or lacks an earlier answer. Anything less is an edit. */
function differenceOf(before: Request, request: Request) {
  const same = sharedCount(before.parts, request.parts);
  const [old, now] = [messagesOf(before, same), messagesOf(request, same)];
  const without = (items: Item[], others: Item[]) => {
    const parts = new Set(others.map(({ part }) => part));
    return items.filter(({ part }) => !parts.has(part));
  };
  const [added, dropped] = [without(now, old), without(old, now)];
  const summary = added.find(({ part }) => part.band === 'summary');
  const ids = new Set(added.map(({ part }) => part.toolCallId).filter(Boolean));
  const isAnswer = ({ part }: Item) =>
    part.band === 'assistant' && part.label !== 'reasoning' && !ids.has(part.toolCallId);
  return { added, dropped, summary, forgets: summary !== undefined || dropped.some(isAnswer) };
}

function habitOf(requests: Request[], steps: Map<CallRecord, Request>, mostTokens: number): Habit {
  const seen = [...steps.values()].flatMap((request) => {
    const before = request.previous && steps.get(request.previous);
    const { summary, dropped } = before ? differenceOf(before, request) : {};
    return before && summary && dropped ? { request, before, summary, dropped } : [];
  });
  const last = seen.at(-1);
  if (!last) {
    const { share, least, most } = SUMMARY_TOKENS;
    return { isSeen: false, summaryTokens: Math.min(most, Math.max(least, Math.round(mostTokens * share))) };
  }
  const request = requests.findLast(
    ({ role, call }) => role === 'summarizer' && call.seq > last.before.call.seq && call.seq < last.request.call.seq,
  );
  return {
    isSeen: true,
    summaryTokens: Math.round(sumOf(seen, ({ summary }) => summary.tokens) / seen.length),
    keptCount: messagesOf(last.request).length - 1,
    summarizer: request && { request, inputRatio: inputOf(request) / Math.max(1, sizeOf(last.dropped)) },
  };
}

/** A coding agent asks at the end of the conversation, which is cached. Others send it again as one new text. */
function summarizerOf(request: Request, head: Item[], replaced: Item[], habit: Habit): Request {
  const { request: like, inputRatio = 1 } = habit.summarizer ?? {};
  const isInPlace = like?.call.seen === 'wire' ? like.parts[1] === request.parts[1] : request.call.reader.isAgentLog;
  const question = (tokens: number) => ({ part: madeUpPart('message', 'user'), tokens });
  const items = isInPlace
    ? [...head, ...replaced, question(INSTRUCTION_TOKENS)]
    : [question(like ? sizeOf(replaced) * inputRatio : sizeOf(replaced) + INSTRUCTION_TOKENS)];
  const base = isInPlace
    ? request
    : { ...(like ?? { ...request, marks: [] }), call: request.call, previous: undefined };
  const output = Math.max(habit.summaryTokens, like?.output ?? 0);
  return { ...withItems(base, items), role: 'summarizer', unplaced: 0, output, billed: undefined };
}

function itemsOf({ parts, tokens }: Request, from = 0): Item[] {
  return parts.slice(from).map((part, at) => ({ part, tokens: tokens[from + at] ?? 0 }));
}

function messagesOf(request: Request, from = 0): Item[] {
  return itemsOf(request, Math.max(from, headCount(request)));
}

function withItems(request: Request, items: Item[]): Request {
  return withParts(
    request,
    items.map(({ part }) => part),
    items.map(({ tokens }) => tokens),
  );
}

function sizeOf(items: Item[]): number {
  return sumOf(items, ({ tokens }) => tokens);
}
