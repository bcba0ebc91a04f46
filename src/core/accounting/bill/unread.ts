/** Money that was seen to leave, or may have left, and that no figure holds. It is never a silent zero. */
import { pathOf } from '../../calls/define-api.ts';
import { omitsUsage } from '../../calls/openai-chat.ts';
import { isBilledPath } from '../../calls/unread-paths.ts';
import type { LogEvent } from '../../log/events.ts';
import type { CallRecord, ExchangeRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { clip, formatCount, plural } from '../../text/format.ts';
import { sumOf } from '../tokens/apportion.ts';
import { type Charge, chargeOf, chargesOf, isBilled, isTurnedAway, sumCharges, type Totals } from './cost.ts';
import { looksBilled } from './unread-bodies.ts';

const LISTED_ENDPOINTS = 3;
/** Files that were imported before notices had a mark for it. */
const SKIPPED_IN_WORDS = /^Entry \d+ was skipped\./;

/**
 * `unsupported` is a billed request of a kind that we do not read, and `unreadable` a call whose answer we could not
 * make out. `skipped` is a damaged entry of a file, and `gap` a fault in recording: neither has a known endpoint.
 */
export type UnreadReason = 'unsupported' | 'unreadable' | 'ended-early' | 'skipped' | 'gap';

export interface Unread {
  /** The host and path. */
  endpoint: string;
  count: number;
  reason: UnreadReason;
}

export interface UnreadItem extends Omit<Unread, 'count'> {
  source: ExchangeRecord | LogEvent<'notice' | 'gap'>;
}

/** Where the session `isOver`, a call with no end will never have one. */
export function unreadItemsOf(index: SessionIndex, isOver = !index.can.grow): UnreadItem[] {
  const items: UnreadItem[] = [];
  for (const source of index.exchanges.values()) {
    const reason = isBilled(source)
      ? shortfallOf(chargeOf(index, source), isOver)
      : isUnsupported(index, source) && 'unsupported';
    if (reason) items.push({ endpoint: endpointOf(source), reason, source });
  }
  for (const source of index.eventsOf('notice')) {
    const isSkipped = source.skipped === true || SKIPPED_IN_WORDS.test(source.message);
    if (isSkipped) items.push({ endpoint: '(skipped entry)', reason: 'skipped', source });
  }
  for (const source of index.eventsOf('gap')) items.push({ endpoint: '(gap)', reason: 'gap', source });
  return items;
}

export function unreadOf(index: SessionIndex, isOver?: boolean): Unread[] {
  const groups = Map.groupBy(unreadItemsOf(index, isOver), ({ reason, endpoint }) => `${reason} ${endpoint}`);
  return [...groups.values()].flatMap(([first, ...rest]) =>
    first ? { endpoint: first.endpoint, count: rest.length + 1, reason: first.reason } : [],
  );
}

function shortfallOf({ state, usage, usd, exchange, endedEarly }: Charge, isOver: boolean): UnreadReason | undefined {
  if (endedEarly || (state === 'running' && isOver && !exchange.unsent)) return 'ended-early';
  if (state !== 'done' || usage || usd !== null) return undefined;
  if (!exchange.call) return 'unsupported';
  const { finish, text, toolCalls } = exchange.call.response;
  return finish === undefined && text === '' && toolCalls.length === 0 ? 'unreadable' : undefined;
}

/** For a request that has no charge. */
export function isUnsupported(index: SessionIndex, exchange: ExchangeRecord): boolean {
  const { http, url } = exchange;
  return http !== undefined && !isTurnedAway(exchange) && (isBilledPath(url, http) || looksBilled(index, exchange));
}

function endpointOf({ url, call }: ExchangeRecord): string {
  const host = /^[a-z]+:\/\/(?:[^/?#]*@)?([^/?#]*)/i.exec(url)?.[1] ?? '';
  return clip(host + pathOf(url)) || (call?.reader.api ?? '');
}

/** The session's totals, or one branch's, which are a lower bound where anything is unread. */
export function sessionTotals(index: SessionIndex, branch?: string): Totals {
  const counts = (thing: UnreadItem['source']) => branch === undefined || index.branches.includes(thing, branch);
  const totals = sumCharges(chargesOf(index, branch));
  const hasUnread = unreadItemsOf(index).some(({ source }) => counts(source));
  return hasUnread ? { ...totals, partial: true, usd: totals.usd || null } : totals;
}

const WORDS: Record<UnreadReason, (count: number, where: string) => string> = {
  unsupported: (count, where) => `${plural(count, 'billed request')} of a kind that is not read (${where})`,
  unreadable: (count, where) => `${plural(count, 'answer')} that could not be read (${where})`,
  'ended-early': (count, where) => `the rest of ${plural(count, 'answer')} that ended early (${where})`,
  skipped: (count) => `${plural(count, 'entry', 'entries')} that had to be skipped`,
  gap: (count) => `${plural(count, 'gap')} in the recording`,
};

/** One phrase for each reason. */
export function describeUnread(unread: Unread[]): string[] {
  return [...Map.groupBy(unread, ({ reason }) => reason)].map(([reason, alike]) => {
    const listed = alike.slice(0, LISTED_ENDPOINTS).map(({ endpoint }) => shorten(endpoint));
    if (alike.length > listed.length) listed.push(`and ${formatCount(alike.length - listed.length)} more`);
    const total = sumOf(alike, ({ count }) => count);
    return WORDS[reason](total, listed.join(', '));
  });
}

/** The host and the end of the path say most. */
function shorten(endpoint: string): string {
  return endpoint.replace(/^([^/]*\/).{40,}(\/[^/]+)$/, '$1…$2');
}

type Estimator = (call: CallRecord) => number;

/** The sentences that go with a session's totals. An estimate needs the tokenizer, so it is the caller's choice. */
export function uncountedNotes(index: SessionIndex, estimateOf?: Estimator, isOver?: boolean): string[] {
  const unread = describeUnread(unreadOf(index, isOver)).map((phrase) => `Not counted: ${phrase}.`);
  return [...unread, noUsageNote(index, estimateOf), feesNote(chargesOf(index))].filter((note) => note !== undefined);
}

export function feesNote(charges: readonly Charge[]): string | undefined {
  const count = charges.filter(({ feesLeftOut }) => feesLeftOut).length;
  return count > 0 ? `${plural(count, 'call')} ran hosted tools whose fees are not counted.` : undefined;
}

/** Those that may have been billed, and are not among the unread. */
function callsWithNoUsage(index: SessionIndex): CallRecord[] {
  return index.calls.filter((call) => {
    const charge = chargeOf(index, call.exchange);
    const { usage, usd, state } = charge;
    return !usage && usd === null && state !== 'running' && !shortfallOf(charge, false);
  });
}

function noUsageNote(index: SessionIndex, estimateOf?: Estimator): string | undefined {
  const calls = callsWithNoUsage(index);
  if (calls.length === 0) return undefined;
  const tokens = estimateOf && plural(sumOf(calls, estimateOf), 'token');
  const sentences = [
    `${plural(calls.length, 'call')} reported no usage, and may still have been billed.`,
    tokens && `The input is estimated at ${tokens}, which the totals leave out.`,
    noUsageRemedy(index) ?? 'Only the provider has the real count.',
  ];
  return sentences.filter(Boolean).join(' ');
}

/** How the program can get the counts that it did not ask for. */
export function noUsageRemedy(index: SessionIndex): string | undefined {
  const calls = callsWithNoUsage(index);
  const last = calls.findLast(({ reader }) => reader.api === 'openai-chat');
  if (last && omitsUsage(index.requestOf(last))) {
    return 'For the real count, send "stream_options": {"include_usage": true} with a streamed chat completion.';
  }
  return calls.some(({ response }) => response.finish === 'pending')
    ? 'A background response has its count in the GET that finds it finished, so record that too.'
    : undefined;
}
