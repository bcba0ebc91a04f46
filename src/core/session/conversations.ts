/**
 * Traffic seen only on the wire does not say which conversation a call belongs to. A request repeats its
 * conversation's last answer and most of what came before, so it is compared with the open ends of others.
 * A shared system prompt or opening is never enough, since unrelated runs have those too.
 */
import type { CallRequest } from '../calls/call.ts';
import { asObject, asText } from '../calls/json.ts';
import { continuationScore, hasFailed, isSameRequest, isTwin, type Tail } from './continuation.ts';
import { keysOfAnswer, type Outline, outlineOf, type Sender, textOf } from './outline.ts';
import type { CallRecord, ToolRecord } from './records.ts';
import { keyBeforeAnswer, keysOfOpening, keysOfQuotable, keysOfQuotes, keysOfRequest, senderKey } from './tail-keys.ts';
import { ANY, Tails } from './tails.ts';

/** A client that goes back repeats an earlier answer. A conversation is filed under this many of those. */
const FILED_ANSWERS = 24;
const SHORTEST_QUOTE_CHARS = 40;
/** A shorter argument is a subagent's task only if it is most of the subagent's first message. */
const LONG_TASK_CHARS = 80;

/** A conversation that goes on in `lane`, or one that begins, perhaps as a fork of `previous`. */
export type Origin =
  | { lane: string; previous?: CallRecord }
  | { lane?: undefined; previous?: CallRecord; name: string; parent?: string; tool?: ToolRecord };

export class Conversations {
  private readonly tails = new Tails();
  private readonly byResponseId = new Map<string, CallRecord>();
  /** How many messages each lane's latest request had. */
  private readonly latestInLane = new Map<string, number>();
  private readonly requestOf: (call: CallRecord) => CallRequest;
  private rootCount = 0;

  constructor(requestOf: (call: CallRecord) => CallRequest) {
    this.requestOf = requestOf;
  }

  /** `open` gives the call its lane. */
  place(call: CallRecord, open: (origin: Origin) => void): void {
    const request = this.requestOf(call);
    const outline = outlineOf(request, call.exchange.http?.headers ?? []);
    const keys = keysOfRequest(request, outline);
    if (call.exchange.purpose === 'summary') {
      const prompts = promptsOf(request);
      const near = peersAmong(this.tails.find([ANY, senderKey(outline.sender), ...keysOfQuotes(prompts)]), outline);
      const summarized = this.findQuoted(prompts.join('\n'), near) ?? near.at(-1);
      if (summarized) return open({ lane: summarized.call.lane });
    }

    const named = request.held?.type === 'previous-response' ? this.byResponseId.get(request.held.id) : undefined;
    const tail = named
      ? this.tails.get(named)
      : (this.findContinued([...keys, keyBeforeAnswer(request)], outline) ?? this.findSummarized(request, outline));
    const previous = named ?? tail?.call;
    const isFork = tail !== undefined && !named && this.isOvertaken(tail);
    open(previous && !isFork ? { lane: previous.lane, previous } : { previous, ...this.begin(request, outline) });

    const next: Tail = { call, outline, answers: isFork ? new Set() : (tail?.answers ?? new Set()) };
    // An answered request that is made again may still be continued by whoever made it first.
    if (tail && (hasFailed(tail.call) || !isSameRequest(tail.outline, outline))) this.tails.delete(tail);
    for (const key of tail?.answer ?? []) next.answers.add(key);
    this.tails.file(next, [...keys, ...keysOfOpening(request), ...[...next.answers].slice(-FILED_ANSWERS)]);
    this.latestInLane.set(call.lane, outline.messageCount);
  }

  answered(call: CallRecord): void {
    if (call.response.id) this.byResponseId.set(call.response.id, call);
    const tail = this.tails.get(call);
    if (!tail) return;
    tail.answer = keysOfAnswer(call.response);
    this.tails.file(tail, [...tail.answer, ...keysOfQuotable(call.response)]);
  }

  private findContinued(keys: string[], outline: Outline): Tail | undefined {
    const best = (tails: Tail[]) => highest(peersAmong(tails, outline), (peer) => continuationScore(peer, outline));
    // An answer that is still arriving is not filed yet.
    return best(this.tails.find(keys)) ?? best(this.tails.find([ANY]));
  }

  private isOvertaken({ call, outline }: Tail): boolean {
    return (this.latestInLane.get(call.lane) ?? 0) > outline.messageCount;
  }

  private begin(request: CallRequest, outline: Outline) {
    const { session, agent, parentAgent, role } = outline.sender;
    const tool = this.findDelegation(request, outline);
    if (tool) return { name: asText(asObject(tool.args).subagent_type) || role || tool.name, parent: tool.lane, tool };

    // Of the parent's own calls, those without tools are chores, such as naming the session.
    const isParent = ({ outline: { sender, hasTools } }: Tail) =>
      sender.session === session && sender.agent === parentAgent && !sender.role && hasTools;
    const keys = (agent ?? role) === undefined ? [] : [ANY, senderKey({ session, agent: parentAgent })];
    const parent = this.tails.find(keys).findLast(isParent);
    if (parent) return { name: role ?? 'subagent', parent: parent.call.lane };
    this.rootCount += 1;
    return { name: `conversation ${this.rootCount}` };
  }

  /** A subagent's first message is an argument of a tool call that has no result yet. The longest such one wins. */
  private findDelegation(request: CallRequest, outline: Outline): ToolRecord | undefined {
    const prompts = promptsOf(request);
    const isTask = (value: string) =>
      prompts.some(
        (text) => (value.length >= LONG_TASK_CHARS || 2 * value.length > text.length) && text.includes(value),
      );
    let best: { tool: ToolRecord; length: number } | undefined;
    for (const tail of this.tails.find([ANY, ...keysOfQuotes(prompts)])) {
      if (tail.call.tools.length === 0 || isTwin(tail.outline, outline)) continue;
      for (const tool of tail.call.tools.filter(({ carried, subLane }) => !carried && !subLane)) {
        for (const value of Object.values(asObject(tool.args)).map((each) => asText(each).trim())) {
          if (value.length > (best?.length ?? 0) && isTask(value)) best = { tool, length: value.length };
        }
      }
    }
    return best?.tool;
  }

  /** After a summary, a request may share no message with its conversation. It quotes the summarizer's answer. */
  private findSummarized(request: CallRequest, outline: Outline): Tail | undefined {
    const opening = request.messages.slice(0, 2).map(({ parts }) => textOf(parts));
    const texts = [request.system.map(({ text }) => text).join('\n'), ...opening];
    const isQuoted = ({ response }: CallRecord) => {
      const answer = response.text.trim();
      return answer.length >= SHORTEST_QUOTE_CHARS && texts.some((text) => text.includes(answer));
    };
    const isOwn = ({ call, outline: { sender, persona } }: Tail) =>
      isSameSender(sender, outline.sender) && persona === outline.persona && call.previous !== undefined;
    const summarizer = this.tails.find([ANY, ...keysOfQuotes(texts)]).findLast(({ call }) => isQuoted(call));
    if (!summarizer || isOwn(summarizer)) return summarizer;
    const prompts = promptsOf(this.requestOf(summarizer.call));
    return this.findQuoted(prompts.join('\n'), this.tails.find([ANY, ...keysOfQuotes(prompts)]).filter(isOwn));
  }

  /** The conversation of which a transcript quotes the most. */
  private findQuoted(transcript: string, tails: Tail[]): Tail | undefined {
    return highest(tails, ({ call }) => {
      const starts = this.requestOf(call).messages.map(({ parts }) => textOf(parts).trim().slice(0, LONG_TASK_CHARS));
      return starts.filter((start) => start !== '' && transcript.includes(start)).length;
    });
  }
}

function promptsOf({ messages }: CallRequest): string[] {
  const parts = messages.flatMap((message) => (message.role === 'user' ? message.parts : []));
  return parts.flatMap((part) => (part.type === 'text' ? part.text.trim() : []));
}

/** The latest of those with the highest score above zero. */
function highest(tails: Tail[], scoreOf: (tail: Tail) => number): Tail | undefined {
  let best: Tail | undefined;
  let bestScore = 0;
  for (const tail of tails) {
    const score = scoreOf(tail);
    if (score > 0 && score >= bestScore) [best, bestScore] = [tail, score];
  }
  return best;
}

function peersAmong(tails: Tail[], { sender }: Outline): Tail[] {
  return tails.filter((tail) => isSameSender(tail.outline.sender, sender));
}

function isSameSender(a: Sender, b: Sender): boolean {
  return a.session === b.session && a.agent === b.agent && a.role === b.role;
}
