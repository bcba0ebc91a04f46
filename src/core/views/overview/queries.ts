/** What Overview asks beside the other panels' queries. */
import type { ChartBar } from '../../accounting/rows/views.ts';
import { windowOf } from '../../accounting/window.ts';
import { ownCallsOf } from '../../answers/why/own-calls.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { barOf } from '../context/chart.ts';
import { defineQuery } from '../query.ts';

const MOST_BARS = 100;

export interface Growth {
  /** The agent's own calls, without its subagents and side calls. */
  calls: number;
  /** In a long session each is the largest of a stretch of those, but the first and the last call are always here. */
  bars: ChartBar[];
  largest: ChartBar;
  /** Of the largest call's model. */
  window: number | null;
  /** Where no request's text is known, nothing can be said of what was forgotten. */
  hasText: boolean;
}

function growthOf(index: SessionIndex): Growth | null {
  const own = ownCallsOf(index).filter(({ reader }) => reader.api !== 'embeddings');
  const sizeOf = ({ response }: CallRecord) => response.usage?.input ?? 0;
  const stretches = Map.groupBy(own, (_, at) =>
    at === 0 || at === own.length - 1 ? -1 - at : Math.floor((at * MOST_BARS) / own.length),
  );
  const shown = [...stretches.values()].map((calls) => calls.reduce((a, b) => (sizeOf(b) > sizeOf(a) ? b : a)));
  const bars = shown.map((call) => barOf(index, call));
  const [largest] = bars.toSorted((a, b) => b.tokens - a.tokens);
  const call = shown.find(({ seq }) => seq === largest?.seq);
  if (!largest || !call) return null;
  const isBlank = index.eventsOf('notice').some(({ struck }) => struck?.noContent);
  const hasText = !isBlank && own.some(({ seen }) => seen !== 'counts');
  return { calls: own.length, bars, largest, window: windowOf(index, call), hasText };
}

export const overviewQueries = {
  'overview.growth': defineQuery({}, growthOf),
};
