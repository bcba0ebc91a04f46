/** Whether one call repeats another's words: a transcript its conversation, or a request a summary. */
import type { CallRequest, CallResponse, Message } from '../calls/call.ts';
import { asObject, asText, parseJson } from '../calls/json.ts';
import { textOf } from './outline.ts';
import type { CallRecord } from './records.ts';

const SHORTEST_ANSWER_CHARS = 10;
const SHORTEST_LINE_CHARS = 24;
const QUOTE_CHARS = 60;
/** A shorter message may stand in any text by chance. */
export const SHORTEST_QUOTE_CHARS = 16;
/** A summary stands at the start of a request, or at its end. */
const EDGE_MESSAGES = 6;
const HELD_LINKS = 20;

/** Stretches of an answer, of which a request that repeats it has at least one. Programs take a summary out of tags or JSON. */
export function quotesOf({ text, toolCalls }: CallResponse): string[] {
  const fields = text.trimStart().startsWith('{') ? parseJson(text) : text === '' ? toolCalls[0]?.arguments : undefined;
  const answer = fields === undefined ? text : Object.values(asObject(fields)).map(asText).join('\n');
  const lines = answer
    .replace(/<\/?[\w-]{1,30}>/g, '\n')
    .split('\n')
    .map((line) => line.trim());
  const long = lines.filter((line) => line.length >= SHORTEST_LINE_CHARS);
  if (long.length === 0)
    return lines.filter((line) => line.length >= SHORTEST_ANSWER_CHARS && /\s|\P{ASCII}/u.test(line)).slice(0, 3);
  return [...new Set([long[0], long[long.length >> 1], long.at(-1)])].flatMap(
    (line) => line?.slice(0, QUOTE_CHARS) ?? [],
  );
}

export interface Passage {
  role: Message['role'];
  text: string;
}

/** The system prompt, and the messages at each end. */
export function passagesOf({ system, messages }: CallRequest): Passage[] {
  const edges = messages.toSpliced(EDGE_MESSAGES, Math.max(0, messages.length - 2 * EDGE_MESSAGES));
  return [
    ...system.map(({ text }): Passage => ({ role: 'system', text })),
    ...edges.map(({ role, parts }) => ({ role, text: textOf(parts) })),
  ];
}

export function transcriptOf({ system, messages }: CallRequest): string {
  return [...system.map(({ text }) => text), ...messages.map(({ parts }) => textOf(parts))].join('\n');
}

/** How many messages of a call's conversation a transcript repeats, as they are or as JSON. */
export function countQuoted(
  transcript: string,
  last: CallRecord,
  requestOf: (call: CallRecord) => CallRequest,
  shortestChars = 1,
): number {
  const texts: string[] = [];
  // Where the provider holds the history, each request has only what it added.
  for (let call: CallRecord | undefined = last, links = 0; call && links < HELD_LINKS; links++) {
    const { messages, held } = requestOf(call);
    for (const { parts } of messages)
      texts.push(textOf(parts.flatMap((part) => (part.type === 'tool-result' ? part.content : part))));
    call = held?.id ? call.previous : undefined;
  }
  return texts.filter((text) => {
    const [start = ''] = text.trimStart().slice(0, QUOTE_CHARS).split('\n');
    const quote = start.trim();
    return (
      quote.length >= shortestChars &&
      (transcript.includes(quote) || transcript.includes(JSON.stringify(quote).slice(1, -1)))
    );
  }).length;
}
