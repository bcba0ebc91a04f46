/** What a conversation's open end is filed under, and what a request looks up. A key only nominates: it proves nothing. */
import type { CallRequest, CallResponse, Message } from '../calls/call.ts';
import { asObject, asText } from '../calls/json.ts';
import { fingerprintOf } from '../calls/media.ts';
import { keysOf, type Outline, type Sender, textOf } from './outline.ts';

const ENDING_MESSAGES = 12;
/** Of a long text, only this many lines at each end are looked up. */
const EDGE_LINES = 100;

/** What a request shares with the one that continues it, and with a retry. */
export function keysOfRequest({ messages }: CallRequest, { keys, heldId, sender }: Outline): string[] {
  const isNamed = (sender.session ?? sender.agent) !== undefined;
  return [...keys, endingKey(messages), ...(heldId ? [`held:${heldId}`] : []), ...(isNamed ? [senderKey(sender)] : [])];
}

/** The ending of the request that this one's last answer was given to. It tells apart those made of common phrases. */
export function keyBeforeAnswer({ messages }: CallRequest): string {
  let end = messages.findLastIndex(({ role }) => role === 'assistant');
  while (messages[end - 1]?.role === 'assistant') end--;
  return endingKey(messages, Math.max(0, end));
}

export function senderKey({ session, agent, role }: Sender): string {
  return `sender:${JSON.stringify([session, agent, role])}`;
}

/** A summarizer's transcript quotes how its conversation opens. */
export function keysOfOpening({ messages }: CallRequest): string[] {
  return quotable(textOf(messages[0]?.parts ?? []));
}

/** A subagent quotes an argument, and a summarized conversation quotes the summary. */
export function keysOfQuotable({ text, toolCalls }: CallResponse): string[] {
  const values = toolCalls.flatMap((call) => Object.values(asObject(call.arguments)).map(asText));
  return [text, ...values].flatMap(quotable);
}

/** A quoted line may follow a label, such as "Human: ". */
export function keysOfQuotes(texts: string[]): string[] {
  return texts.flatMap((text) => {
    const lines = text.trim().split('\n');
    lines.splice(EDGE_LINES, Math.max(0, lines.length - 2 * EDGE_LINES));
    return lines.flatMap((line) => [line, line.slice(line.indexOf(':') + 1)]).flatMap(lineKey);
  });
}

function quotable(whole: string): string[] {
  const lines = whole.trim().split('\n');
  return [lines[0] ?? '', lines.at(-1) ?? ''].flatMap(lineKey);
}

function lineKey(line: string): string[] {
  return line.trim() === '' ? [] : [fingerprintOf(line.trim())];
}

function endingKey(messages: Message[], end = messages.length): string {
  return fingerprintOf([end, ...keysOf(messages.slice(Math.max(0, end - ENDING_MESSAGES), end))].join('\n'));
}
