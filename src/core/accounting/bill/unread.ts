/** Money that was seen to leave, or may have left, and that no figure holds. It is never a silent zero. */
import { pathOf } from '../../calls/define-api.ts';
import { asObject } from '../../calls/json.ts';
import { isBilledPath } from '../../calls/unread-paths.ts';
import type { LogEvent } from '../../log/events.ts';
import type { CallRecord, ExchangeRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { clip, formatCount, plural } from '../../text/format.ts';
import { sumOf } from '../tokens/apportion.ts';
import { type Charge, chargeOf, chargesOf, isBilled, isTurnedAway, sumCharges, type Totals } from './cost.ts';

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
    const reason = isBilled(source) ? shortfallOf(chargeOf(index, source), isOver) : unsupported(source);
    if (reason) items.push({ endpoint: endpointOf(source), reason, source });
  }
  for (const source of index.eventsOf('notice')) {
    const isSkipped = ('skipped' in source && Boolean(source.skipped)) || SKIPPED_IN_WORDS.test(source.message);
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
  if (endedEarly || (state === 'running' && isOver)) return 'ended-early';
  if (state !== 'done' || usage || usd !== null) return undefined;
  if (!exchange.call) return 'unsupported';
  return exchange.call.response.finish === undefined ? 'unreadable' : undefined;
}

function unsupported(exchange: ExchangeRecord): UnreadReason | undefined {
  const { http, url } = exchange;
  return http && isBilledPath(url, http) && !isTurnedAway(exchange) ? 'unsupported' : undefined;
}

function endpointOf({ url, call }: ExchangeRecord): string {
  const host = /^[a-z]+:\/\/(?:[^/?#]*@)?([^/?#]*)/i.exec(url)?.[1] ?? '';
  return clip(host + pathOf(url)) || (call?.reader.api ?? '');
}

/** The whole session's totals, which are a lower bound where anything is unread. */
export function sessionTotals(index: SessionIndex, charges = chargesOf(index)): Totals {
  const totals = sumCharges(charges);
  if (unreadItemsOf(index).length === 0) return totals;
  return { ...totals, partial: true, usd: totals.usd || null };
}

const WORDS: Record<UnreadReason, (count: number, where: string) => string> = {
  unsupported: (count, where) => `${plural(count, 'billed request')} of a kind that is not read (${where})`,
  unreadable: (count, where) => `${plural(count, 'answer')} that could not be read (${where})`,
  'ended-early': (count, where) => `the rest of ${plural(count, 'answer')} that ended early (${where})`,
  skipped: (count) => `${plural(count, 'entry', 'entries')} of the file that had to be skipped`,
  gap: (count) => `${plural(count, 'gap')} in the recording`,
};

/** One phrase for each reason. */
export function describeUnread(unread: Unread[]): string[] {
  return [...Map.groupBy(unread, ({ reason }) => reason)].map(([reason, alike]) => {
    const listed = alike.slice(0, LISTED_ENDPOINTS).map(({ endpoint }) => endpoint);
    if (alike.length > listed.length) listed.push(`and ${formatCount(alike.length - listed.length)} more`);
    const total = sumOf(alike, ({ count }) => count);
    return WORDS[reason](total, listed.join(', '));
  });
}

type Estimator = (call: CallRecord) => number;

/** The sentences that go with a session's totals. An estimate needs the tokenizer, so it is the caller's choice. */
export function uncountedNotes(index: SessionIndex, estimateOf?: Estimator, isOver?: boolean): string[] {
  const unread = describeUnread(unreadOf(index, isOver)).map((phrase) => `Not counted: ${phrase}.`);
  const unreported = noUsageNote(index, estimateOf);
  return unreported ? [...unread, unreported] : unread;
}

export function noUsageNote(index: SessionIndex, estimateOf?: Estimator): string | undefined {
  const calls = index.calls.filter((call) => {
    const charge = chargeOf(index, call.exchange);
    return !charge.usage && charge.state !== 'refused' && charge.state !== 'running' && !shortfallOf(charge, false);
  });
  if (calls.length === 0) return undefined;
  const tokens = estimateOf && plural(sumOf(calls, estimateOf), 'token');
  const estimate = tokens ? ` Estimated input: about ${tokens}, which the totals leave out.` : '';
  return `${plural(calls.length, 'call')} reported no usage, and may still have been billed.${estimate} ${remedyFor(index, calls)}`;
}

function remedyFor(index: SessionIndex, calls: CallRecord[]): string {
  const last = calls.findLast(({ reader }) => reader.api === 'openai-chat');
  const request = last && index.requestOf(last);
  if (request?.stream && asObject(request.settings.stream_options).include_usage !== true) {
    return 'For the real count, send "stream_options": {"include_usage": true} with a streamed chat completion.';
  }
  return calls.some(({ response }) => response.finish === 'pending')
    ? 'A background response has its count in the GET that finds it finished, so record that too.'
    : 'The real count is only in the provider’s own records.';
}
