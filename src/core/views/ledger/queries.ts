import { z } from 'zod';
import {
  type Charge,
  chargesOf,
  lacksUsage,
  sumCharges,
  type Totals,
  unpricedModels,
} from '../../accounting/bill/cost.ts';
import { type Group, type GroupHeading, groupByTurn, headingOf } from '../../accounting/bill/groups.ts';
import { lifetimesOf, type Tally } from '../../accounting/bill/lifetimes.ts';
import { activeMs, marksOf, runMarksOf, type ShownState, shownStateOf } from '../../accounting/bill/marks.ts';
import { sessionTotals, type Unread, uncountedNotes, unreadOf } from '../../accounting/bill/unread.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { laneLabel } from '../../session/lanes.ts';
import { durationOf } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';
import type { CallMarks, RunMarks } from '../../text/marks.ts';
import { markOf, nameOf } from '../events/exchange-rows.ts';
import type { Summary } from '../events/views.ts';
import { type Page, type PageParams, pageOf, pageParams } from '../page.ts';
import { defineQuery } from '../query.ts';

const LISTED_UNREAD = 100;

interface LedgerLine {
  selection: { seq: number };
  totals: Totals;
  /** Absent where the source kept no times. */
  firstTokenMs?: number;
  durationMs?: number;
}

export type LedgerRow = LedgerLine &
  (
    | ({ type: 'group' } & GroupHeading)
    | {
        type: 'charge';
        label: string;
        model: string;
        laneLabel?: string;
        state: ShownState;
        mark?: Summary['mark'];
        marks?: CallMarks;
        /** Of a call that ended and reported no usage. */
        estimatedInput?: number;
      }
  );

export interface LedgerTotals extends Totals {
  /** Models that reported usage and have no price. */
  unpricedModels: string[];
  /** Finished calls that may have been billed, but reported no usage. */
  unreportedCalls: number;
  refusedCalls: number;
  /** What may have been billed, and is in no figure: the first kinds of it, and the number of all. */
  unread: Unread[];
  unreadCount: number;
  /** Sentences on that, and on the calls that reported no usage. */
  notes: string[];
  /** What branches other than the current one cost. It is part of `usd`. */
  otherBranchesUsd: number;
  /** What was paid when the calls were recorded, and not by this session. It is part of `usd`. */
  recordedUsd: number;
  marks: RunMarks;
}

function ledgerTotals(index: SessionIndex): LedgerTotals {
  const charges = chargesOf(index);
  const unknown = charges.filter(({ usd, state }) => usd === null && state !== 'running');
  const unread = unreadOf(index);
  const usdOf = (test: (charge: Charge) => boolean) => sumCharges(charges.filter(test)).usd ?? 0;
  return {
    ...sessionTotals(index),
    unread: unread.slice(0, LISTED_UNREAD),
    unreadCount: sumOf(unread, ({ count }) => count),
    notes: uncountedNotes(index, (call) => layoutOf(index, call).estimate),
    unpricedModels: unpricedModels(charges).map((model) => oneLine(model)),
    unreportedCalls: unknown.filter(({ usage }) => !usage).length,
    refusedCalls: charges.filter(({ state, exchange }) => state === 'refused' && !exchange.unsent).length,
    otherBranchesUsd: usdOf(({ exchange }) => !index.branches.includes(exchange)),
    recordedUsd: usdOf(({ spent }) => !spent),
    marks: runMarksOf(charges),
  };
}

function groupRow(index: SessionIndex, group: Group<Charge>): LedgerRow {
  const heading = headingOf(index, group);
  const exchanges = group.items.map(({ exchange }) => exchange);
  const [first, last] = [exchanges[0], exchanges.at(-1)];
  const spanMs = first && last?.end && !first.untimed ? activeMs(exchanges, last.end.at) : undefined;
  const answered = group.items.find(({ exchange }) => exchange.call?.firstTokenMs !== undefined)?.exchange.call;
  const firstTokenAt = answered && answered.at + (answered.firstTokenMs ?? 0);
  return {
    type: 'group',
    ...heading,
    selection: { seq: group.seq },
    totals: sumCharges(group.items),
    firstTokenMs: firstTokenAt && (group.turn ? firstTokenAt - group.turn.at : activeMs(exchanges, firstTokenAt)),
    durationMs: group.turn ? heading.durationMs : spanMs,
  };
}

function chargeRow(index: SessionIndex, charge: Charge): LedgerRow {
  const { exchange, state } = charge;
  return {
    type: 'charge',
    selection: { seq: exchange.seq },
    label: nameOf(exchange),
    model: oneLine(charge.model),
    laneLabel: index.lanes.get(exchange.lane)?.parent && laneLabel(index, exchange.lane),
    state: shownStateOf(charge),
    mark: markOf(exchange, state),
    marks: marksOf(exchange),
    totals: sumCharges([charge]),
    estimatedInput: lacksUsage(charge) && exchange.call ? layoutOf(index, exchange.call).estimate : undefined,
    firstTokenMs: exchange.call?.firstTokenMs,
    durationMs: exchange.unsent ? undefined : durationOf(exchange),
  };
}

function ledgerRows(index: SessionIndex, params: PageParams): Page<LedgerRow> {
  const groups = groupByTurn(index, chargesOf(index), (charge) => charge.exchange);
  const lines = groups.flatMap((group) => [group, ...group.items]);
  const find = (seq?: number) => lines.findLastIndex((line) => ('items' in line ? line : line.exchange).seq === seq);
  const exact = find(params.selection?.seq);
  const position = exact < 0 && params.selection ? find(index.callAt(params.selection.seq)?.seq) : exact;
  return pageOf(lines, params, (line) => ('items' in line ? groupRow(index, line) : chargeRow(index, line)), position);
}

/** What each of a call's rows has cost over the whole session, by the row's key. */
function rowTallies(index: SessionIndex, { seq }: { seq: number }): Record<string, Tally | undefined> {
  const call = index.callAt(seq);
  const { rows } = lifetimesOf(index);
  return Object.fromEntries((call ? rowsOf(index, call) : []).map(({ key }) => [key, rows.get(key)?.all]));
}

export const ledgerQueries = {
  'ledger.rowTallies': defineQuery({ seq: z.int() }, rowTallies),
  'ledger.totals': defineQuery({}, ledgerTotals),
  'ledger.rows': defineQuery(pageParams, ledgerRows),
};
