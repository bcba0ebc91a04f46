/** A call in brief: a bar of the chart, or the gauge. */
import { chargeOf } from '../../accounting/bill/cost.ts';
import { marksOf, shownStateOf } from '../../accounting/bill/marks.ts';
import { cacheBreakOf } from '../../accounting/cache/cache-break.ts';
import { modelOf } from '../../accounting/prices/prices.ts';
import { layoutOf, piecesOf } from '../../accounting/rows/layouts.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import type { CallHeading, ChartBar, ChartView, GaugeView } from '../../accounting/rows/views.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { windowOf } from '../../accounting/window.ts';
import { callsOnBranch } from '../../session/lanes.ts';
import { Memo } from '../../session/memo.ts';
import { SUMMARIZER_OPENINGS } from '../../session/outline.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { sideCallOf } from '../../session/side-calls.ts';

type BarBody = Pick<ChartBar, 'bands' | 'compaction' | 'cacheCause'>;

/** A chart is asked for again on every event, and all but its last bars are the same each time. */
const bodies = new Memo<CallRecord, BarBody>();

export function headingOf(index: SessionIndex, call: CallRecord): CallHeading {
  const { seq, number, lane, turn, response, exchange } = call;
  const { usage } = response;
  const state = shownStateOf(chargeOf(index, exchange));
  return {
    seq,
    number,
    lane,
    laneName: index.lanes.get(lane)?.name ?? lane,
    laneDepth: index.lanes.get(lane)?.depth ?? 0,
    turn,
    state: state === 'refused' ? 'failed' : state,
    ...(state === 'failed' && exchange.end?.outcome === 'aborted' && !response.error && { stopped: true }),
    marks: marksOf(exchange),
    tokens: usage?.input ?? layoutOf(index, call).estimate,
    cached: usage ? Math.min(usage.cacheRead, usage.input) : 0,
    ...(response.cacheUnstated && { cacheUnstated: true }),
    estimated: !usage,
  };
}

/** With neither `offset` nor `around`, the last page. */
export function chartOf(
  index: SessionIndex,
  page: { offset?: number; limit: number; lane?: string; around?: number },
): ChartView {
  const { limit, lane, around } = page;
  const inLane = callsOnBranch(index).filter((call) => lane === undefined || call.lane === lane);
  // Embeddings fill no context window, so they are drawn only where there is nothing else.
  const prompts = inLane.filter((call) => call.reader.api !== 'embeddings');
  const calls = prompts.length > 0 ? prompts : inLane;
  const lastOffset = Math.max(0, calls.length - limit);
  const centreSeq = around === undefined ? Infinity : (index.callAt(around)?.seq ?? around);
  const centre = calls.findLastIndex((call) => call.seq <= centreSeq);
  const offset = page.offset ?? Math.min(lastOffset, Math.max(0, centre - Math.floor(limit / 2)));
  return { total: calls.length, offset, bars: calls.slice(offset, offset + limit).map((call) => barOf(index, call)) };
}

export function barOf(index: SessionIndex, call: CallRecord): ChartBar {
  return { ...headingOf(index, call), ...bodyOf(index, call) };
}

/** The request that fills the window of the conversation itself: neither a subagent's nor a side call's. */
export function gaugeOf(index: SessionIndex): GaugeView | null {
  const isOwn = (call: CallRecord) => !index.lanes.get(call.lane)?.parent && !sideCallOf(index, call);
  const call = index.calls.findLast((candidate) => isOwn(candidate) && index.branches.includes(candidate));
  if (!call) return null;
  const { bands } = bodyOf(index, call);
  return { ...headingOf(index, call), model: modelOf(index, call), window: windowOf(index, call), bands };
}

function bodyOf(index: SessionIndex, call: CallRecord): BarBody {
  const body = bodies.get(call, () => makeBody(index, call), call.response.usage ?? call.exchange.body);
  // Only a later call may show that this one wrote a summary.
  return sideCallOf(index, call) === 'summary' ? { ...body, compaction: 'summarizer' } : body;
}

function makeBody(index: SessionIndex, call: CallRecord): BarBody {
  const bands = [...Map.groupBy(rowsOf(index, call), ({ band }) => band)]
    .map(([band, rows]) => ({
      band,
      tokens: sumOf(rows, (row) => row.tokens),
      cached: sumOf(rows, (row) => row.cached),
    }))
    .filter(({ tokens }) => tokens > 0);
  const miss = cacheBreakOf(index, call);
  return { bands, compaction: compactionOf(index, call), cacheCause: miss?.lostTokens ? miss.cause : undefined };
}

/** A request that is merely smaller than the last is no compaction: it has to carry a new summary. */
function compactionOf(index: SessionIndex, call: CallRecord): ChartBar['compaction'] {
  const pieces = piecesOf(index, call);
  const opening = pieces.find(({ kind }) => kind === 'message')?.text ?? '';
  if (call.reader.api === 'embeddings') return undefined;
  if (call.reader.compacts || SUMMARIZER_OPENINGS.test(opening)) return 'summarizer';
  if (call.wire?.summary !== undefined) return 'compacted';
  const summary = pieces.findLast(({ band }) => band === 'summary');
  return summary && !(call.previous && piecesOf(index, call.previous).some(({ key }) => key === summary.key))
    ? 'compacted'
    : undefined;
}
