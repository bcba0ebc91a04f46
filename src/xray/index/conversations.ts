/**
 * Traffic seen only on the wire does not say which conversation a call belongs to. A request repeats its
 * conversation's messages, so the one that shares the most with it is taken to be its own. The system prompt is left
 * out of the comparison, since programs put clocks in it.
 */
import type { CallRequest, ContentPart, Message } from '../../dialects/call.ts';
import type { Json } from '../../log/events.ts';
import type { CallRecord, LaneRecord, ToolRecord } from './records.ts';

const SAMPLE_CHARS = 80;
/** Only this many of the latest conversations are compared, which bounds the work for a batch of unrelated calls. */
const OPEN_CONVERSATIONS = 200;
const SHORTEST_TASK_CHARS = 12;

interface Tail {
  call: CallRecord;
  keys: string[];
  heldId?: string;
}

/** The conversation's latest call, or else the tool call that began this new conversation, if any did. */
export type Origin = { previous: CallRecord } | { previous?: undefined; tool?: ToolRecord };

export class Conversations {
  private readonly tails = new Map<string, Tail>();
  private readonly byResponseId = new Map<string, CallRecord>();

  find(request: CallRequest): Origin {
    const { held } = request;
    const named = held?.type === 'previous-response' ? this.byResponseId.get(held.id) : undefined;
    if (named) return { previous: named };

    const keys = keysOf(request);
    const sent = new Set(keys);
    let best: Tail | undefined;
    let bestScore = 0;
    for (const tail of this.tails.values()) {
      const score = held?.type === 'conversation' && held.id === tail.heldId ? Infinity : likeness(tail, keys, sent);
      if (score > 0 && score >= bestScore) [best, bestScore] = [tail, score];
    }
    return best ? { previous: best.call } : { tool: this.findDelegation(request) };
  }

  add(call: CallRecord, request: CallRequest): void {
    this.tails.delete(call.lane);
    this.tails.set(call.lane, { call, keys: keysOf(request), heldId: request.held?.id });
    if (this.tails.size > OPEN_CONVERSATIONS) this.tails.delete(this.tails.keys().next().value ?? '');
  }

  answered(call: CallRecord): void {
    if (call.response.id) this.byResponseId.set(call.response.id, call);
  }

  /** A subagent's first message is an argument of a tool call that has no result yet. */
  private findDelegation(request: CallRequest): ToolRecord | undefined {
    const opening = request.messages.filter((message) => message.role === 'user').map((m) => textOf(m.parts));
    const names = (value: Json) =>
      typeof value === 'string' && value.length >= SHORTEST_TASK_CHARS && opening.some((text) => text.includes(value));
    return [...this.tails.values()]
      .flatMap((tail) => tail.call.tools)
      .find((tool) => !tool.carried && !tool.subLane && Object.values(tool.args ?? {}).some(names));
  }
}

export function laneName(tool: ToolRecord | undefined, lanes: Map<string, LaneRecord>): string {
  if (!tool) return `conversation ${[...lanes.values()].filter((lane) => !lane.parent).length + 1}`;
  const args = tool.args && typeof tool.args === 'object' && !Array.isArray(tool.args) ? tool.args : {};
  return typeof args.subagent_type === 'string' ? args.subagent_type : tool.name;
}

export function textOf(parts: ContentPart[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

function likeness(tail: Tail, keys: string[], sent: Set<string>): number {
  const { response, exchange } = tail.call;
  const shared = tail.keys.filter((key) => sent.has(key)).length;
  // The same request while the first is still in flight is a twin running beside it, not a retry.
  if (!exchange.end && keys.length <= tail.keys.length) return 0;
  const echoesAnswer =
    response.toolCalls.some((call) => call.id !== '' && sent.has(`call:${call.id}`)) ||
    (response.text !== '' && sent.has(`assistant:${sample(response.text)}`));
  // A preamble that every conversation opens with is not enough, unless it is all that either holds.
  const grewFromIt = shared === tail.keys.length || tail.keys.some((key) => !key.startsWith('user:') && sent.has(key));
  if (!echoesAnswer && !grewFromIt) return 0;
  return shared + (echoesAnswer ? 2 : 0);
}

function keysOf(request: CallRequest): string[] {
  return request.messages.flatMap((message) =>
    message.role === 'system' ? [] : message.parts.flatMap((part) => keyOf(message, part) ?? []),
  );
}

function keyOf(message: Message, part: ContentPart): string | undefined {
  switch (part.type) {
    case 'text':
      return part.text === '' ? undefined : `${message.role}:${sample(part.text)}`;
    case 'tool-call':
      return `call:${part.call.id || part.call.name + sample(part.argumentsText)}`;
    case 'tool-result':
      return `result:${part.toolCallId || sample(textOf(part.content))}`;
    case 'media':
      return `${message.role}:${part.fingerprint}`;
    case 'reasoning':
    case 'other':
      return undefined;
  }
}

/** Enough of a text to tell it from others, at a cost that does not grow with it. */
function sample(text: string): string {
  if (text.length <= 2 * SAMPLE_CHARS) return text;
  return `${text.length}:${text.slice(0, SAMPLE_CHARS)}${text.slice(-SAMPLE_CHARS)}`;
}
