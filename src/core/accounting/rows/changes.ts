import type { JsonObject } from '../../log/events.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { compareRows, firstDifference, isAltered, sentRows } from './compare.ts';
import type { Layout } from './layout.ts';
import { layoutOf } from './layouts.ts';
import { previewOf, requestForDiff } from './request-text.ts';
import { type Row, rowsOf } from './rows.ts';
import type { ChangesView, RowChange } from './views.ts';

const LISTED_CHANGES = 300;
const SETTING_CHARS = 400;

/** What a call's request has that the previous one in its conversation had not, and the reverse. */
export function changesOf(index: SessionIndex, call: CallRecord, withText: boolean): ChangesView {
  const { previous } = call;
  const before = previous ? sentRows(rowsOf(index, previous)) : [];
  const after = sentRows(rowsOf(index, call));
  const comparison = compareRows(before, after);
  const { origins, dropped } = comparison;
  const added = after.filter((row) => !origins.has(row));
  const altered = after.filter((row) => isAltered(comparison, row));

  const changed = [
    ...altered.map((row) => ({ change: 'altered' as const, row })),
    ...dropped.map((row) => ({ change: 'dropped' as const, row })),
    ...added.map((row) => ({ change: 'added' as const, row })),
  ];
  const places = new Map(before.map((row, position) => [row, position]));
  const order = after.flatMap((row) => places.get(origins.get(row) ?? row) ?? []);
  const settings = previous ? changedSettings(layoutOf(index, previous), layoutOf(index, call)) : [];
  return {
    seq: call.seq,
    number: call.number,
    previous: previous ? { seq: previous.seq, number: previous.number } : null,
    changes: changed.slice(0, LISTED_CHANGES).map(({ change, row }) => describe(change, row, origins.get(row))),
    counts: {
      added: added.length,
      dropped: dropped.length,
      altered: altered.length,
      kept: origins.size - altered.length,
    },
    reordered: order.some((place, position) => place < (order[position - 1] ?? 0)),
    settings,
    ...(withText && {
      text: { before: previous ? requestForDiff(index, previous) : '', after: requestForDiff(index, call) },
    }),
  };
}

export function changedSettings(before: Layout, after: Layout): ChangesView['settings'] {
  const asJson = ({ model, settings }: Layout) => {
    const fields: JsonObject = { model, ...settings };
    return new Map(Object.entries(fields).map(([name, value]) => [name, value === null ? '' : JSON.stringify(value)]));
  };
  const [old, now] = [asJson(before), asJson(after)];
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((name) => (old.get(name) ?? '') !== (now.get(name) ?? ''))
    .map((name) => ({
      name,
      before: old.get(name)?.slice(0, SETTING_CHARS) ?? '',
      after: now.get(name)?.slice(0, SETTING_CHARS) ?? '',
    }));
}

function describe(change: RowChange['change'], row: Row, origin: Row | undefined): RowChange {
  const { key, kind, band, label, tokens } = row;
  return {
    change,
    key,
    kind,
    band,
    label,
    preview: previewOf(row),
    tokensBefore: change === 'dropped' ? tokens : (origin?.tokens ?? 0),
    tokensAfter: change === 'dropped' ? 0 : tokens,
    ...(origin && { difference: firstDifference(origin.text, row.text) }),
  };
}
