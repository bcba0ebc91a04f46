/** Both versions of what a person changed in the debugger. */
import { LRUCache } from 'lru-cache';
import { toText } from '#bytes';
import type { CallRequest, CallResponse, ContentPart } from '../../calls/call.ts';
import type { BlobRef } from '../../log/events.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { rawRequest } from './request-text.ts';

/** `before` is the program's request or the provider's answer, and `after` is what went on in its place. */
export interface Versions {
  before: string;
  after: string;
}

export interface CallEdits {
  request?: Versions;
  answer?: Versions;
}

interface BothRequests {
  /** As the program made it, and as it went out. They are the same where it was not edited. */
  own: CallRequest;
  sent: CallRequest;
  ownText: string;
  sentText: string;
}

/** Neighbouring calls are compared, so a few are enough. */
const recent = new Memo<SessionIndex, LRUCache<string, BothRequests>>();

export function requestsOf(index: SessionIndex, call: CallRecord): BothRequests {
  const { url, body, requestEdit } = call.exchange;
  const [kept, key] = [recent.get(index, () => new LRUCache({ max: 4 })), `${call.seq} ${body?.hash}`];
  const known = kept.get(key);
  if (known) return known;
  // Both are read alike, without what the provider holds.
  const read = (blob?: BlobRef) => call.reader.readRequest(url, blob ? index.readBlob(blob.hash) : new Uint8Array());
  const sent = read(body);
  const own = requestEdit ? read(requestEdit.original) : sent;
  const both = { own, sent, ownText: promptText(own), sentText: promptText(sent) };
  kept.set(key, both);
  return both;
}

/** Laid out for a diff, with real line breaks. */
export function editsOf(index: SessionIndex, call: CallRecord): CallEdits {
  const { requestEdit, answerEdit } = call.exchange;
  return {
    ...(requestEdit && { request: requestVersions(index, call) }),
    ...(answerEdit && { answer: { before: answerText(answerEdit.original), after: answerText(call.response) } }),
  };
}

/** The body of an edited request, as the program sent it. */
export function originalRequest(index: SessionIndex, { exchange }: CallRecord): string {
  const original = exchange.requestEdit?.original;
  return original ? toText(index.readBlob(original.hash)) : '';
}

function requestVersions(index: SessionIndex, call: CallRecord): Versions {
  const { own, sent, ownText, sentText } = requestsOf(index, call);
  const settingsOf = ({ model, held, settings }: CallRequest) =>
    section('settings', JSON.stringify({ model, held, ...settings }, null, 2));
  const [before, after] = [settingsOf(own) + ownText, settingsOf(sent) + sentText];
  if (before !== after) return { before, after };
  // The edit is of something that no row shows, such as a cache breakpoint.
  return {
    before: rawRequest(index, call, true, call.exchange.requestEdit?.original),
    after: rawRequest(index, call, true),
  };
}

function section(heading: string, text: string): string {
  return `── ${heading} ──\n${text}\n\n`;
}

/** What the model reads, in the order in which a cache matches it. */
function promptText({ tools, system, messages }: CallRequest): string {
  return [
    ...tools.map(({ name, description, parameters }) =>
      section(`tool · ${name}`, `${description}\n${JSON.stringify(parameters, null, 2)}`),
    ),
    ...system.map(({ text }) => section('system', text)),
    ...messages.map(({ role, parts }) => section(role, parts.map(partText).join('\n'))),
  ].join('');
}

function partText(part: ContentPart): string {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return part.text;
    case 'tool-call':
      return `${part.call.name} ${part.argumentsText}`;
    case 'tool-result':
      return part.content.map(partText).join('\n');
    case 'media':
      return `(${part.mimeType} ${part.fingerprint})`;
    case 'other':
      return JSON.stringify(part.value);
  }
}

export function answerText({ text, toolCalls, error }: CallResponse): string {
  return [
    error ? section('error', error) : '',
    text ? section('text', text) : '',
    ...toolCalls.map(({ name, arguments: args }) =>
      section(`calls ${name}`, typeof args === 'string' ? args : JSON.stringify(args, null, 2)),
    ),
  ].join('');
}
