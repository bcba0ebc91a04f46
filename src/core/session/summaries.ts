/**
 * A program's own summary is known by what happens, whatever its summarizer was told: a call is given some of a
 * conversation, and the conversation's next request has that call's answer in the place of its older messages.
 */
import type { CallRequest } from '../calls/call.ts';
import { highest, type Tail } from './continuation.ts';
import { isSameSender, textOf } from './outline.ts';
import { lastPromptOf } from './prompts.ts';
import { countQuoted, type Passage, passagesOf, quotesOf, transcriptOf } from './quotes.ts';
import type { CallRecord } from './records.ts';
import { keysOfQuotes } from './tail-keys.ts';
import type { Tails } from './tails.ts';
import { choreOf } from './wording.ts';

/** A summary that its label or tags hide from the look-up is still found among this many of the latest calls. */
const RECENT_TAILS = 6;
/** Trying a call means reading its request again, and a stock answer is in many. */
const MOST_TRIED = 8;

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
  const passages = passagesOf(requestOf(next.call));
  // What follows the last answer is the prompt, though a model may have reworded it.
  if (continued && next.outline.answerKeys.size > 0 && passages.at(-1)?.role === 'user') passages.pop();
  const named = tails.find(keysOfQuotes(passages.map(({ text }) => text)));
  let tried = 0;
  for (const candidate of new Set([...named.reverse(), ...tails.latest(RECENT_TAILS)])) {
    const summarizer = candidate.call;
    const quotes = summarizer.exchange.end ? (candidate.quotes ??= quotesOfSummary(summarizer)) : [];
    const holders = passages.filter(({ text }) => quotes.some((quote) => text.includes(quote)));
    if (holders.length === 0) continue;
    if (++tried > MOST_TRIED) break;
    const step = summarizer.previous
      ? stepBeforeOwn(known, candidate, next, holders)
      : findTranscribed(known, candidate, next, continued);
    const earlier = step ? transcriptOf(requestOf(step)) : '';
    const quote = quotes.find((each) => holders.some(({ text }) => text.includes(each)) && !earlier.includes(each));
    if (step && quote) return { summarizer, step, quote };
  }
  return undefined;
}

/** A single word is in a request by chance, unless the call that wrote it was asked for a summary. */
function quotesOfSummary({ response, wire }: CallRecord): string[] {
  const [quotes, whole] = [quotesOf(response), response.text.trim()];
  return quotes.length === 0 && whole !== '' && wire?.speaker.chore === 'summary' ? [whole] : quotes;
}

/** The summarizer was sent the conversation's own messages, so it may be an ordinary step whose answer is simply repeated. */
function stepBeforeOwn({ requestOf }: Known, summarizer: Tail, next: Tail, holders: Passage[]): CallRecord | undefined {
  const { call, outline, answer = [] } = summarizer;
  const { previous, wire } = call;
  const request = requestOf(next.call);
  if (!previous || !wire || wire.takesOver || !isSameAgent(previous, request, next)) return undefined;
  if (isOtherSpeaker(summarizer, next, holders)) return previous;
  const isOneText = outline.messageCount === 1 && !outline.heldId;
  // In the middle of a tool loop, the question follows the last results.
  const last = requestOf(call).messages.at(-1);
  const asked = lastPromptOf(requestOf(call)).text || (last?.role === 'user' ? textOf(last.parts) : '');
  if (isOneText || asked === '' || transcriptOf(request).includes(asked)) return undefined;

  const answers = holders.filter(({ role }) => role === 'assistant');
  const [first] = request.messages;
  if (answers.length === 0) return previous;
  // An answer that stands where it was given is no summary, though a window or a cut may have taken its question.
  if (first?.role !== 'assistant' && request.messages.length >= outline.messageCount + 2) return undefined;
  const keys = [...next.outline.keys];
  const place = keys.findIndex((key) => answer.includes(key));
  const isBeforeEarlier = place >= 0 && keys.slice(place + 1).some((key) => outline.answerKeys.has(key));
  const isLabelled = place < 0 && first?.role === 'assistant' && answers[0]?.text === textOf(first.parts);
  return isBeforeEarlier || isLabelled || choreOf(asked) === 'summary' ? previous : undefined;
}

/** It had a prompt of its own, and the conversation has gone back to the agent's. */
function isOtherSpeaker({ call: { wire, previous }, isAside }: Tail, next: Tail, holders: Passage[]): boolean {
  const [before, own, after] = [previous?.wire?.speaker, wire?.speaker, next.call.wire?.speaker];
  if (!own || wire?.summary || own.prompt === before?.prompt || own.prompt === after?.prompt) return false;
  if (own.isAgent && own.tools !== '') return false;
  return isAside === true || before?.opening === after?.opening || holders.some(({ role }) => role === 'system');
}

/** The conversation that the summarizer was given as a transcript. */
function findTranscribed(
  known: Known,
  summarizer: Tail,
  next: Tail,
  continued: Tail | undefined,
): CallRecord | undefined {
  const { tails, requestOf } = known;
  const isAgent = summarizer.call.wire?.speaker.isAgent;
  if (isAgent && continued && summarizer.outline.messageCount > 1) return undefined;
  const transcript = transcriptOf(requestOf(summarizer.call));
  const isSummarizer = summarizer.call.wire?.speaker.chore === 'summary';
  if (continued && continued !== summarizer) {
    // An agent's other conversations may open as this one does.
    return isSummarizer || countQuoted(transcript, continued.call, requestOf) > (isAgent ? 1 : 0)
      ? continued.call
      : undefined;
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

/** Its tools may be chosen for each call. Its system prompt may have gone with the history, or have the summary put in it. */
function isSameAgent({ wire }: CallRecord, request: CallRequest, next: Tail): boolean {
  const [before, now] = [wire?.speaker, next.call.wire?.speaker];
  if (!before || !now) return false;
  if (before.tools !== now.tools)
    return before.tools !== '' && now.tools !== '' && before.opening !== '' && before.prompt === now.prompt;
  if (now.tools !== '' && now.opening === '') return true;
  const holdsOpening = ({ text }: { text: string }) => text.replace(/\d+/g, '').includes(before.opening);
  return before.opening === now.opening || wire?.summary !== undefined || request.system.some(holdsOpening);
}
