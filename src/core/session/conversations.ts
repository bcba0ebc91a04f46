/**
 * Traffic seen only on the wire does not say which conversation a call belongs to. A request repeats its
 * conversation's last answer and most of what came before, so it is compared with the open ends of others.
 * A shared system prompt or opening is never enough, since unrelated runs have those too.
 */
import type { CallRequest } from '../calls/call.ts';
import { asText } from '../calls/json.ts';
import { choreBeside, handoffAskedBy, isHandoff, wasPassedOver } from './change-of-speaker.ts';
import { continuationScore, hasFailed, hasOnlyGrown, highest, isSameRequest, type Tail } from './continuation.ts';
import { OPENING_CHARS, retelling } from './one-text.ts';
import { findParent } from './delegation.ts';
import { isSameSender, keysOfAnswer, type Outline, outlineOf, textOf } from './outline.ts';
import { promptKeyOf } from './prompts.ts';
import { countQuoted, SHORTEST_QUOTE_CHARS, transcriptOf } from './quotes.ts';
import type { CallRecord, Chore, LaneRecord, WireFacts } from './records.ts';
import { findSummary, type Summarized } from './summaries.ts';
import { keyBeforeAnswer, keysOfOpening, keysOfQuotable, keysOfQuotes, keysOfRequest, senderKey } from './tail-keys.ts';
import { ANY, Tails } from './tails.ts';
import { WireLanes } from './wire-lanes.ts';

/** A client that goes back repeats an earlier answer. A conversation is filed under this many of those. */
const FILED_ANSWERS = 24;
/** What has no key to look up is looked for among this many of the latest calls. */
const RECENT_TAILS = 4;

/** The call that is being placed. */
type Next = Tail & { wire: WireFacts; request: CallRequest };

export class Conversations {
  readonly lanes: WireLanes;
  private readonly tails = new Tails();
  private readonly byResponseId = new Map<string, CallRecord>();
  /** How many messages each lane's latest request had. */
  private readonly latestInLane = new Map<string, number>();
  private readonly requestOf: (call: CallRecord) => CallRequest;

  constructor(lanes: Map<string, LaneRecord>, requestOf: (call: CallRecord) => CallRequest) {
    this.lanes = new WireLanes(lanes, requestOf);
    this.requestOf = requestOf;
  }

  /** Gives the call its lane, and the call before it. */
  place(call: CallRecord): void {
    const request = this.requestOf(call);
    const outline = outlineOf(request, call.exchange.http?.headers ?? []);
    const keys = keysOfRequest(request, outline);
    const summarized = call.exchange.purpose === 'summary' && this.findSummarized(request, outline);
    if (summarized) return this.lanes.put(call, summarized.call.lane);

    const named = request.held?.type === 'previous-response' ? this.byResponseId.get(request.held.id) : undefined;
    // The provider keeps a system prompt that was sent as a message.
    const inherited = request.system.length + request.tools.length === 0 ? named?.wire?.speaker : undefined;
    const wire: WireFacts = {
      speaker: inherited ?? this.lanes.speakers.of(request, () => this.quotesAgent(request)),
      promptKey: promptKeyOf(request),
      user: asText(request.settings.safety_identifier ?? request.settings.user),
    };
    call.wire = wire;
    const next: Next = { call, outline, answers: new Set(), wire, request };
    const recent = named || request.messages.length > 1 ? [] : peersAmong(this.tails.latest(RECENT_TAILS), outline);
    const grown = recent.find((each) => retelling(each, next, this.requestOf) === 'grown');
    const tail = named ? this.tailOf(named) : (grown ?? this.findContinued([...keys, keyBeforeAnswer(request)], next));
    wire.hasOnlyGrown = tail !== undefined && hasOnlyGrown(tail.outline, outline, request);
    // A guard may be the first to be sent a summary, but it is the agent that goes on from it.
    const mayResume = !wire.hasOnlyGrown && !grown && !this.lanes.usualChoreOf(wire.speaker);
    const summary = mayResume && findSummary({ tails: this.tails, requestOf: this.requestOf }, next, tail);
    if (summary) this.resume(next, summary);
    else if (tail) this.follow(next, tail, !named && this.isOvertaken(tail));
    else this.begin(next);

    const { answers, isAside } = next;
    const filed = [...keys, ...keysOfOpening(request), ...[...answers].slice(-FILED_ANSWERS)];
    this.tails.file({ call, outline, answers, isAside }, filed);
    this.latestInLane.set(call.lane, outline.messageCount);
  }

  answered(call: CallRecord): void {
    if (call.response.id) this.byResponseId.set(call.response.id, call);
    const tail = this.tails.get(call);
    if (!tail) return;
    tail.answer = keysOfAnswer(call.response);
    this.tails.file(tail, [...tail.answer, ...keysOfQuotable(call.response)]);
  }

  private begin(next: Next): void {
    const parent = findParent(this.tails, next.request, next.outline, this.requestOf);
    const recent = parent ? [] : peersAmong(this.tails.latest(RECENT_TAILS), next.outline);
    const latest = recent.find(({ call }) => !this.lanes.choreOf(call));
    const before =
      recent.find((tail) => this.handsOver(tail, next, tail === latest)) ??
      recent.find(
        (tail) => retelling(tail, next, this.requestOf) !== undefined || (tail === latest && this.slidPast(tail, next)),
      );
    if (before) this.follow(next, before, false);
    else this.lanes.begin(next.call, parent);
  }

  private follow(next: Next, tail: Tail, isFork: boolean): void {
    const { call, wire, outline, request } = next;
    call.previous = tail.call;
    const chore = choreBeside(tail, next, request, this.lanes.usualChoreOf(wire.speaker));
    if (chore) {
      wire.speaker.chore ??= chore;
      next.isAside = true;
      if (tail.call.wire) this.lanes.markAgent(tail.call.wire.speaker);
      return this.lanes.begin(call);
    }

    const isRepeat = isSameRequest(tail.outline, outline) && outline.heldId === tail.outline.heldId;
    if (isRepeat) next.isAside = tail.isAside;
    const passedOver = wasPassedOver(tail, next, this.requestOf);
    if (passedOver && tail.call.previous) {
      this.setAside(tail.call, passedOver, wire);
      this.goOn(next, tail.call.previous);
    } else if (isFork) {
      this.lanes.begin(call, findParent(this.tails, request, outline, this.requestOf));
    } else if (isRepeat) {
      this.lanes.put(call, tail.call.lane);
    } else if (isHandoff(tail, next)) {
      this.goOn(next, tail.call);
      wire.takesOver = true;
      this.lanes.handOver(call, tail.call, handoffAskedBy(tail.call));
    } else {
      // What was taken for a side call was the first of another agent.
      if (tail.isAside && tail.call.wire) tail.call.wire.takesOver = true;
      this.goOn(next, tail.call);
    }
    if (!isFork) next.answers = tail.answers;
    for (const key of tail.answer ?? []) next.answers.add(key);
    // An answered request that is made again may still be continued by whoever made it first.
    if (hasFailed(tail.call) || !isSameRequest(tail.outline, outline)) this.tails.delete(tail);
  }

  private goOn({ call, wire, request }: Next, previous: CallRecord): void {
    call.previous = previous;
    for (const { speaker } of [previous.wire ?? wire, wire]) this.lanes.markAgent(speaker);
    this.lanes.suggestName(previous.lane, request.messages.findLast(({ role }) => role === 'assistant')?.name);
    this.lanes.put(call, previous.lane);
  }

  private resume(next: Next, { summarizer, step, quote }: Summarized): void {
    Object.assign(next.wire, { summary: quote, promptKey: promptKeyOf(next.request, summarizer.response.text) });
    this.setAside(summarizer, 'summary', step.wire);
    this.goOn(next, step);
    for (const tail of [step, summarizer].flatMap((call) => this.tails.get(call) ?? [])) {
      for (const key of [...tail.answers, ...(tail.answer ?? [])]) next.answers.add(key);
      this.tails.delete(tail);
    }
  }

  /** Under a prompt of its own, its speaker's later calls are known at once. */
  private setAside({ wire }: CallRecord, chore: Chore, agent: WireFacts | undefined): void {
    if (!wire) return;
    wire.chore = chore;
    const { speaker } = wire;
    if (speaker.tools === '' && speaker.prompt !== agent?.speaker.prompt)
      Object.assign(speaker, { chore, isAgent: false });
  }

  /** A stored response may be named again after another call has continued it. */
  private tailOf(call: CallRecord): Tail {
    return (
      this.tails.get(call) ?? {
        call,
        outline: outlineOf(this.requestOf(call), call.exchange.http?.headers ?? []),
        answers: new Set(),
      }
    );
  }

  private findContinued(keys: string[], { outline, wire: { speaker } }: Next): Tail | undefined {
    const gaveLastAnswer = ({ call, answers, answer = [] }: Tail) =>
      !this.lanes.choreOf(call) && [...outline.answerKeys].some((key) => answers.has(key) || answer.includes(key));
    const best = (tails: Tail[]) => {
      const peers = peersAmong(tails, outline);
      // A guard's requests grow with another's answers. Those that no one gave may be a second agent's own, reworded.
      const mayBeOwn = !speaker.isAgent && !speaker.chore && !peers.some(gaveLastAnswer);
      const isSideCall = ({ call }: Tail) =>
        this.lanes.choreOf(call) !== undefined && !(mayBeOwn && call.wire?.speaker === speaker);
      return highest(peers, (peer) => continuationScore(peer, outline, isSideCall(peer)));
    };
    // An answer that is still arriving is not filed yet.
    return best(this.tails.find(keys)) ?? best(this.tails.find([ANY]));
  }

  private isOvertaken({ call, outline, isAside }: Tail): boolean {
    return !isAside && !this.lanes.choreOf(call) && (this.latestInLane.get(call.lane) ?? 0) > outline.messageCount;
  }

  /** A handoff may pass none of the history on. */
  private handsOver(tail: Tail, next: Next, isLatest: boolean): boolean {
    const target = next.wire.speaker.chore ? undefined : handoffAskedBy(tail.call)?.toLowerCase();
    if (target === undefined || !isHandoff(tail, next) || tail.call.wire?.speaker === next.wire.speaker) return false;
    const isNamed = target !== '' && next.request.system.some(({ text }) => text.toLowerCase().includes(target));
    return isNamed || (isLatest && next.wire.speaker.isAgent);
  }

  /** A window that has just shrunk to a single turn has no room for that turn beside the next prompt. */
  private slidPast({ call }: Tail, { wire, request }: Next): boolean {
    const { previous, wire: last, exchange, tools } = call;
    if (!previous || last?.speaker !== wire.speaker || last.user !== wire.user) return false;
    if (last.hasOnlyGrown || last.summary || !exchange.end || tools.length > 0 || request.messages.length !== 1)
      return false;
    const prompts = (each: CallRecord) =>
      this.requestOf(each).messages.filter(({ role, parts }) => role === 'user' && textOf(parts) !== '').length;
    return last.promptKey === '' && prompts(call) === 1 && prompts(previous) > 1;
  }

  private quotesAgent(request: CallRequest): boolean {
    const [transcript, text] = [transcriptOf(request), textOf(request.messages[0]?.parts ?? [])];
    return this.tails.latest(RECENT_TAILS).some(({ call }) => {
      if (!call.wire?.speaker.isAgent) return false;
      // A question that is asked afresh is no quotation, nor is a conversation that is sent as one text.
      const earlier = this.requestOf(call).messages.map(({ parts }) => textOf(parts));
      if (
        earlier.includes(text) ||
        (earlier.length === 1 && text.startsWith(earlier[0]?.slice(0, OPENING_CHARS) ?? ''))
      )
        return false;
      return countQuoted(transcript, call, this.requestOf, SHORTEST_QUOTE_CHARS) > 0;
    });
  }

  /** The conversation that a call is known to summarize: the one of which it quotes the most. */
  private findSummarized(request: CallRequest, outline: Outline): Tail | undefined {
    const transcript = transcriptOf(request);
    const near = peersAmong(this.tails.find([ANY, senderKey(outline.sender), ...keysOfQuotes([transcript])]), outline);
    return highest(near, ({ call }) => countQuoted(transcript, call, this.requestOf)) ?? near.at(-1);
  }
}

function peersAmong(tails: Tail[], { sender }: Outline): Tail[] {
  return tails.filter((tail) => isSameSender(tail.outline.sender, sender));
}
