/**
 * What is compared to tell which conversation a request belongs to. It reads only the end of the messages and samples
 * each text, so its cost does not grow with the conversation.
 */
import type { CallRequest, CallResponse, ContentPart, Message, ToolCall } from '../calls/call.ts';
import { fingerprintOf } from '../calls/media.ts';
import type { HeaderList } from '../log/events.ts';
import { headerValue } from '../log/exchange.ts';
import { isRecord } from '../log/json-scan.ts';
import { detached } from '../text/format.ts';

const SAMPLE_CHARS = 80;
const MESSAGES_BEFORE_ANSWER = 12;
/** Shorter ones, such as `call_0` and "Done.", recur in conversations that have nothing to do with each other. */
const DISTINCT_ID_CHARS = 12;
const DISTINCT_TEXT_CHARS = 40;

/** What Claude Code and Codex say of themselves in their headers. */
export interface Sender {
  session?: string;
  agent?: string;
  parentAgent?: string;
  /** The kind of subagent, which several may share. */
  role?: string;
}

export interface Outline {
  sender: Sender;
  /** The id of the conversation or the response that the provider holds. */
  heldId?: string;
  messageCount: number;
  /** Of the first and the last message. A request that has only grown has these in the same places. */
  ends: string;
  model: string;
  /** One for each part of the latest messages, in order. */
  keys: Set<string>;
  /** Those of the last assistant turn. */
  answerKeys: Set<string>;
  /**
   * Fingerprints, since an outline is kept for every conversation. `persona` is of the names of the tools and the start
   * of the system prompt, and `timeless` of the whole prompt, both less their digits, since programs put clocks there.
   */
  persona: string;
  timeless: string;
  system: string;
  hasTools: boolean;
}

export function outlineOf(request: CallRequest, headers: HeaderList): Outline {
  const { messages, system, tools, held } = request;
  const answerEnd = messages.findLastIndex(({ role }) => role === 'assistant') + 1;
  let answerStart = answerEnd;
  while (messages[answerStart - 1]?.role === 'assistant') answerStart--;
  const systemText = system.map(({ text }) => text).join('\n');
  const opening = systemText
    .slice(0, 2 * SAMPLE_CHARS)
    .replace(/\d+/g, '')
    .slice(0, SAMPLE_CHARS);
  return {
    sender: {
      session: headerValue(headers, 'x-claude-code-session-id'),
      agent: headerValue(headers, 'x-claude-code-agent-id'),
      parentAgent: headerValue(headers, 'x-claude-code-parent-agent-id'),
      role: headerValue(headers, 'x-openai-subagent'),
    },
    heldId: held?.type === 'conversation' || held?.type === 'previous-response' ? held.id : undefined,
    messageCount: messages.length,
    ends: endsOf(messages, messages.length),
    model: request.model,
    keys: keysOf(messages.slice(Math.max(0, answerStart - MESSAGES_BEFORE_ANSWER))),
    answerKeys: keysOf(messages.slice(answerStart, answerEnd)),
    persona: fingerprintOf([...tools.map(({ name }) => name).sort(), opening].join('\n')),
    timeless: fingerprintOf(systemText.replace(/\d+/g, '')),
    system: fingerprintOf(systemText),
    hasTools: tools.length > 0,
  };
}

export function endsOf(messages: Message[], count: number): string {
  return fingerprintOf([...keysOf([messages[0], messages[count - 1]].flatMap((end) => end ?? []))].join('\n'));
}

export function isSameSender(a: Sender, b: Sender): boolean {
  return a.session === b.session && a.agent === b.agent && a.role === b.role;
}

/** The keys that a later request has if it repeats this answer. */
export function keysOfAnswer({ text, toolCalls, stored = [] }: CallResponse): string[] {
  const summaries = stored.flatMap(({ parts }) => parts.flatMap(keysOfSummary));
  return [...(text.trim() === '' ? [] : [`assistant:${sample(text)}`]), ...toolCalls.flatMap(keysOfCall), ...summaries];
}

/** The provider's own summary may be all that a request has of the conversation before it. */
function keysOfSummary(part: ContentPart): string[] {
  return part.type === 'other' && part.label === 'compaction' ? [`id:${sample(JSON.stringify(part.value))}`] : [];
}

export function isDistinct(key: string): boolean {
  if (key.startsWith('id:')) return key.length >= 'id:'.length + DISTINCT_ID_CHARS;
  return key.startsWith('assistant:') && key.length >= 'assistant:'.length + DISTINCT_TEXT_CHARS;
}

export function textOf(parts: ContentPart[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

export function keysOf(messages: Message[]): Set<string> {
  const keys = new Set<string>();
  for (const { role, parts } of messages) {
    if (role === 'system') continue;
    const text = textOf(parts);
    if (text.trim() !== '') keys.add(`${role}:${sample(text)}`);
    for (const part of parts) {
      if (part.type === 'tool-call') for (const key of keysOfCall(part.call)) keys.add(key);
      for (const key of keysOfSummary(part)) keys.add(key);
      if (part.type === 'media') keys.add(`${role}:${part.fingerprint}`);
      if (part.type !== 'tool-result') continue;
      keys.add(part.toolCallId ? `id:${part.toolCallId}` : `result:${sample(textOf(part.content))}`);
    }
  }
  return keys;
}

/** Gemini gives no ids and clients invent them, so a call is also known by what it asks, in any order of keys. */
function keysOfCall({ id, name, arguments: args }: ToolCall): string[] {
  const values = (isRecord(args) ? Object.values(args) : [args]).map((value) =>
    typeof value === 'object' ? '' : sample(String(value)),
  );
  const asked = `call:${name}:${values.sort().join()}`;
  return id === '' ? [asked] : [`id:${id}`, asked];
}

/** Enough of a text to tell it from others. */
function sample(whole: string): string {
  const text = whole.trim();
  if (text.length <= 3 * SAMPLE_CHARS) return text;
  const middle = text.slice(text.length >> 1, (text.length >> 1) + SAMPLE_CHARS);
  return detached(`${text.length}:${text.slice(0, SAMPLE_CHARS)}${middle}${text.slice(-SAMPLE_CHARS)}`);
}

/** How the stock summarizers' prompts begin, in JavaScript and in Python. */
export const SUMMARIZER_OPENINGS = /^\s*(You are a conversation summarizer|<role>\s*Context Extraction Assistant)/;
