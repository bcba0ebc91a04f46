/**
 * A program's own summary is known by what happens, whatever its summarizer was told: a call is given some of a
 * conversation, and the conversation's next request has that call's answer in the place of its older messages.
 */
import type { CallRequest } from '../calls/call.ts';
import { highest, type Tail } from './continuation.ts';
import { endsOf, isSameSender, type Outline } from './outline.ts';
import { lastPromptOf } from './prompts.ts';
import { countQuoted, type Passage, passagesOf, quotesOf, transcriptOf } from './quotes.ts';
import type { CallRecord } from './records.ts';
import { keysOfQuotes } from './tail-keys.ts';
import type { Tails } from './tails.ts';
import { choreOf } from './wording.ts';

/** A summary that its label or tags hide from the look-up is still found among this many of the latest calls. */
const RECENT_TAILS = 6;

export interface Summarized {
  summarizer: CallRecord;
  /** The conversation's last step before the summary. */
  step: CallRecord;
  /** A stretch of the summary, as the request has it. */
  quote: string;
}

interface Known {
  tails: Tails;
  requestOf: (call: CallRecord) => CallRequest;
}

/** `continued` is the conversation that the request repeats some of, if any. */
export function findSummary(known: Known, next: Tail, continued: Tail | undefined): Summarized | undefined {
  const { tails, requestOf } = known;
  if (continued && hasOnlyGrown(continued.outline, next.outline, requestOf(next.call))) return undefined;
  const passages = passagesOf(requestOf(next.call));
  // What follows the last answer is the prompt, though a model may have reworded it.
  if (continued && next.outline.answerKeys.size > 0 && passages.at(-1)?.role === 'user') passages.pop();
  const named = tails.find(keysOfQuotes(passages.map(({ text }) => text)));
  for (const candidate of new Set([...named.reverse(), ...tails.latest(RECENT_TAILS)])) {
    const summarizer = candidate.call;
    const quotes = summarizer.exchange.end ? (candidate.quotes ??= quotesOf(summarizer.response)) : [];
    const holders = passages.filter(({ text }) => quotes.some((quote) => text.includes(quote)));
    if (holders.length === 0) continue;
    const step = summarizer.previous
      ? stepBeforeOwn(known, candidate, next, holders)
      : findTranscribed(known, candidate, next, continued);
    const earlier = step ? transcriptOf(requestOf(step)) : '';
    const quote = quotes.find((each) => holders.some(({ text }) => text.includes(each)) && !earlier.includes(each));
    if (step && quote) return { summarizer, step, quote };
  }
  return undefined;
}

function hasOnlyGrown(earlier: Outline, later: Outline, request: CallRequest): boolean {
  return (
    later.heldId !== undefined || (!earlier.heldId && earlier.ends === endsOf(request.messages, earlier.messageCount))
  );
}

/** The summarizer was sent the conversation's own messages, so it may be an ordinary step whose answer is simply repeated. */
function stepBeforeOwn({ requestOf }: Known, summarizer: Tail, next: Tail, holders: Passage[]): CallRecord | undefined {
  const { previous, response, wire } = summarizer.call;
  if (!previous || !isSameAgent(previous, requestOf(next.call), next)) return undefined;
  if (
    wire?.takesOver ||
    (summarizer.outline.messageCount === 1 && !summarizer.outline.heldId && wire?.speaker === previous.wire?.speaker)
  )
    return undefined;
  const isOther =
    wire?.speaker.prompt !== previous.wire?.speaker.prompt && wire?.speaker.prompt !== next.call.wire?.speaker.prompt;
  // An agent whose prompt changes with every call does not go back to the one before.
  const isBack =
    summarizer.isAside ||
    previous.wire?.speaker.opening === next.call.wire?.speaker.opening ||
    holders.some(({ role }) => role === 'system');
  if (isOther && !wire?.summary && (!wire?.speaker.isAgent || wire.speaker.tools === '') && isBack) return previous;
  const asked = lastPromptOf(requestOf(summarizer.call)).text;
  if (asked === '' || transcriptOf(requestOf(next.call)).includes(asked)) return undefined;
  const isRepeated = holders.some(({ role, text }) => role === 'assistant' && text.trim() === response.text.trim());
  // A sliding window also drops a question and keeps its answer, but then it keeps no earlier answer.
  const keepsEarlier = [...summarizer.outline.answerKeys].some((key) => next.outline.keys.has(key));
  return !isRepeated || keepsEarlier || choreOf(asked) === 'summary' ? previous : undefined;
}

/** The conversation that the summarizer was given as a transcript. */
function findTranscribed(
  known: Known,
  summarizer: Tail,
  next: Tail,
  continued: Tail | undefined,
): CallRecord | undefined {
  const { tails, requestOf } = known;
  if (summarizer.call.wire?.speaker.isAgent && continued) return undefined;
  const transcript = transcriptOf(requestOf(summarizer.call));
  const isSummarizer = summarizer.call.wire?.speaker.chore === 'summary';
  if (continued && continued !== summarizer) {
    return isSummarizer || countQuoted(transcript, continued.call, requestOf) > 0 ? continued.call : undefined;
  }
  // The stages of a pipeline quote each other too, but none has a conversation.
  const isOwn = ({ call, outline }: Tail) =>
    call !== summarizer.call &&
    (call.previous !== undefined || isSummarizer) &&
    isSameSender(outline.sender, next.outline.sender) &&
    isSameAgent(call, requestOf(next.call), next);
  const near = new Set([...tails.find(keysOfQuotes([transcript])), ...tails.latest(RECENT_TAILS).reverse()]);
  return highest([...near].filter(isOwn), ({ call }) => countQuoted(transcript, call, requestOf))?.call;
}

/** The summary may have been put in the system prompt, even at its start. */
function isSameAgent({ wire }: CallRecord, request: CallRequest, next: Tail): boolean {
  const [before, now] = [wire?.speaker, next.call.wire?.speaker];
  if (!before || !now || before.tools !== now.tools) return false;
  const holdsOpening = ({ text }: { text: string }) => text.replace(/\d+/g, '').includes(before.opening);
  return before.opening === now.opening || wire?.summary !== undefined || request.system.some(holdsOpening);
}
