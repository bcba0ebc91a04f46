/** What Overview asks beside the other panels' queries. */
import { chargeOf } from '../../accounting/bill/cost.ts';
import type { ChartBar } from '../../accounting/rows/views.ts';
import { windowOf } from '../../accounting/window.ts';
import { otherTrafficNotice } from '../../answers/other-traffic.ts';
import { ownCallsOf } from '../../answers/why/own-calls.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { struckTextOf } from '../../session/struck.ts';
import { formatCount, oneLine, plural } from '../../text/format.ts';
import { barOf } from '../context/chart.ts';
import { defineQuery } from '../query.ts';

const MOST_BARS = 100;
const MOST_DROPS = 30;
/** A request that falls below this share of the last has most likely been compacted. */
const DROP_SHARE = 0.7;
const LISTED_NOTICES = 3;

export interface Growth {
  /** The agent's own calls, without its subagents and side calls. */
  calls: number;
  /** In a long session each is the largest of a stretch of those, but the first, the last and sharp drops are here too. */
  bars: ChartBar[];
  largest: ChartBar;
  /** Of the largest call's model. */
  window: number | null;
  /** Where no request's text is known, nothing can be said of what was forgotten. */
  hasText: boolean;
}

function growthOf(index: SessionIndex): Growth | null {
  const asked = ownCallsOf(index).filter(({ reader }) => reader.api !== 'embeddings');
  // An estimate beside a billed count would show a change that is only the estimate's error.
  const billed = asked.filter(({ response }) => response.usage);
  const own = billed.length > 0 ? billed : asked;
  const sizeOf = (call: CallRecord | undefined) => call?.response.usage?.input ?? 0;
  const stretches = Map.groupBy(own, (_, at) => Math.floor((at * MOST_BARS) / own.length));
  const peaks = [...stretches.values()].map((calls) => calls.reduce((a, b) => (sizeOf(b) > sizeOf(a) ? b : a)));
  const drops = own.filter((call, at) => sizeOf(call) < DROP_SHARE * sizeOf(own[at - 1])).slice(0, MOST_DROPS);
  const chosen = new Set([own[0], own.at(-1), ...peaks, ...drops]);
  const shown = own.filter((call) => chosen.has(call));
  const bars = shown.map((call) => barOf(index, call));
  const [largest] = bars.toSorted((a, b) => b.tokens - a.tokens);
  const call = shown.find(({ seq }) => seq === largest?.seq);
  if (!largest || !call) return null;
  const hasText = struckTextOf(index) !== 'all' && own.some(({ seen }) => seen !== 'counts');
  return { calls: own.length, bars, largest, window: windowOf(index, call), hasText };
}

/** What a reader should know before trusting the figures: calls that failed, and what the source's reader noted. */
function remarksOn(index: SessionIndex): string[] {
  const hasFailed = ({ exchange }: CallRecord) =>
    !exchange.unsent &&
    exchange.end?.outcome !== 'aborted' &&
    ['refused', 'failed'].includes(chargeOf(index, exchange).state);
  const failed = index.calls.filter(hasFailed).length;
  // Our own agent's notices are part of its chat, and what was struck has a line under the header.
  const notices = index.hasAgentState
    ? []
    : [...index.eventsOf('gap'), ...index.eventsOf('notice').filter(({ struck }) => !struck)];
  const isFile = !index.can.grow || index.created?.agent !== undefined;
  const more = notices.length - LISTED_NOTICES;
  return [
    ...(failed > 0 ? [`${formatCount(failed)} of ${plural(index.calls.length, 'call')} failed.`] : []),
    ...[(isFile && otherTrafficNotice(index)) || []].flat(),
    ...notices.slice(0, LISTED_NOTICES).map(({ message }) => oneLine(message, 300)),
    ...(more > 0 ? [`Events has ${plural(more, 'more notice')}.`] : []),
  ];
}

export const overviewQueries = {
  'overview.remarks': defineQuery({}, remarksOn),
  'overview.growth': defineQuery({}, growthOf),
};
