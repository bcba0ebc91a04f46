import { z } from 'zod';
import { hasTimes } from '../../answers/time/clock.ts';
import { type Frame, splitFrames } from '../../calls/sse.ts';
import { headerValue } from '../../log/exchange.ts';
import { UserError } from '../../log/user-error.ts';
import { laneLabels } from '../../session/lanes.ts';
import type { ExchangeRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { pageOf, pageParams } from '../page.ts';
import { defineQuery } from '../query.ts';
import { type Entry, entriesOf } from './entries.ts';
import { filterEntries, filterParams, positionIn, withEntry } from './filter.ts';
import { contentOf, kindOf, rowOf } from './rows.ts';
import { timeView } from './time.ts';
import { tracksOf } from './tracks.ts';
import { type EventDetail, type EventRow, ROW_KINDS } from './views.ts';
import { barOf } from './waterfall.ts';

const SHOWN_TEXT_CHARS = 20_000;
/** JSON is drawn as a folded tree, so much more of it fits. */
const SHOWN_JSON_CHARS = 400_000;
const SHOWN_FRAME_CHARS = 8000;

const rowId = { id: z.string() };
const rowsParams = { ...pageParams, ...filterParams, revealed: pageParams.selection, bars: z.boolean().default(false) };

function entryOf(index: SessionIndex, id: string): Entry {
  const entry = entriesOf(index).byId(id);
  if (!entry) throw new UserError('not-found', 'This session has no such event.');
  return entry;
}

function exchangeOf(index: SessionIndex, id: string): ExchangeRecord {
  const entry = entryOf(index, id);
  if (entry.type !== 'exchange') throw new UserError('invalid', 'Only an HTTP exchange has frames.');
  return entry.exchange;
}

function detailOf(index: SessionIndex, entry: Entry): EventDetail {
  const { facts, sections } = contentOf(index, entry);
  const call = entry.type === 'exchange' ? entry.exchange.call : entry.type === 'tool' ? entry.tool.call : undefined;
  return {
    facts,
    sections: sections.map(({ title, format, text }) => {
      const fits = text.length <= (format === 'json' ? SHOWN_JSON_CHARS : SHOWN_TEXT_CHARS);
      const shown = fits ? { format, text } : { format: 'text' as const, text: text.slice(0, SHOWN_TEXT_CHARS) };
      return { title, ...shown, totalChars: text.length };
    }),
    hasFrames: entry.type === 'exchange',
    callSeq: call?.seq,
  };
}

function framesOf({ chunks, http }: ExchangeRecord): Frame[] {
  return splitFrames(chunks, headerValue(http?.responseHeaders ?? [], 'content-encoding'));
}

export const eventsQueries = {
  /**
   * While rows are `unsearched`, these are those found so far: ask again for more. `hiddenKind` is that of a selection
   * which the filter hides, and `revealedKind` that of the `revealed` row, if it is listed only for being that.
   */
  'timeline.rows': defineQuery(rowsParams, (index, params) => {
    const { matches, unsearched } = filterEntries(index, params);
    const entries = entriesOf(index);
    const [selected, revealed] = [params.selection, params.revealed].map((each) =>
      each ? entries.find(each) : undefined,
    );
    const extra = revealed && positionIn(matches, revealed) < 0 ? revealed : undefined;
    const listed = extra ? withEntry(matches, extra) : matches;
    const isTimed = hasTimes(index);
    const toRow = (entry: Entry): EventRow => ({
      ...rowOf(index, entry),
      bar: params.bars && isTimed ? barOf(index, entry) : undefined,
      isRevealed: entry === extra || undefined,
    });
    const page = pageOf(listed, params, toRow, positionIn(listed, selected));
    const hiddenKind = selected && page.position === undefined && unsearched === 0 ? kindOf(selected) : undefined;
    return { ...page, unsearched, hiddenKind, revealedKind: extra && kindOf(extra), hasTimes: isTimed };
  }),

  'timeline.kinds': defineQuery({}, (index) => {
    const byKind = Map.groupBy(entriesOf(index).all, kindOf);
    return ROW_KINDS.map((kind) => ({ kind, count: byKind.get(kind)?.length ?? 0 })).filter(({ count }) => count > 0);
  }),

  /** Null where the source kept no times. */
  'timeline.time': defineQuery({}, timeView),

  /** The whole session lane by lane, or null as above. */
  'timeline.tracks': defineQuery({}, tracksOf),

  'timeline.lanes': defineQuery({}, (index) => [...laneLabels(index)].map(([id, label]) => ({ id, label }))),

  'timeline.detail': defineQuery(rowId, (index, { id }) => detailOf(index, entryOf(index, id))),

  /** All of one of the detail's sections. */
  'timeline.section': defineQuery({ ...rowId, section: z.int().nonnegative() }, (index, { id, section }) => {
    return contentOf(index, entryOf(index, id)).sections[section]?.text ?? '';
  }),

  'timeline.frames': defineQuery({ ...rowId, ...pageParams }, (index, params) => {
    const exchange = exchangeOf(index, params.id);
    const page = pageOf(framesOf(exchange), params, ({ afterMs, text }) => ({
      afterMs: exchange.untimed ? undefined : afterMs,
      text: text.slice(0, SHOWN_FRAME_CHARS),
      totalChars: text.length,
    }));
    return { ...page, status: exchange.http?.status, running: !exchange.end };
  }),

  /** The response's whole body, as its frames join up. */
  'timeline.body': defineQuery(rowId, (index, { id }) =>
    framesOf(exchangeOf(index, id))
      .map((frame) => frame.text)
      .join(''),
  ),

  /** The stored events behind a row. One rebuilt from the wire gives the event that revealed it. */
  'timeline.events': defineQuery({ ...rowId, ...pageParams }, (index, params) => {
    const { seq, seqs } = entryOf(index, params.id);
    return pageOf(seqs.length > 0 ? seqs : [seq], params, (each) => index.events[each - 1]);
  }),
};
