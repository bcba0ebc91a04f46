import { z } from 'zod';
import { cacheReadOf, totalsOf } from '../../accounting/bill/cost.ts';
import {
  type Lifetime,
  lifetimesOf,
  type MergedLifetime,
  mergedLifetimesOf,
  sumTallies,
  type Tally,
} from '../../accounting/bill/lifetimes.ts';
import { BREAKDOWNS, breakdownOf } from '../../answers/breakdown/breakdown.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { type Page, type PageParams, pageOf, pageParams } from '../page.ts';
import { defineQuery } from '../query.ts';
import { treemapOf } from './treemap.ts';

const SORTS = ['label', 'size', 'sent', 'tokens', 'cached', 'usd'] as const;
export type LifetimeSort = (typeof SORTS)[number];

export interface LifetimeRow
  extends Tally,
    Pick<MergedLifetime, 'key' | 'band' | 'label' | 'preview' | 'sizeTokens' | 'versions'> {
  /** For a result, the tool call that it answers. */
  asker?: string;
  /** Of its tokens; null where no call of the session stated a cached count. */
  cacheShare: number | null;
  firstCall: number;
  lastCall: number;
  /** The row in the last call that carried it. */
  selection: Selection;
}

export interface LifetimeTotals {
  rows: number;
  calls: number;
  input: Tally;
  /** The part of the input that an earlier call had already carried. */
  again: Tally;
  /** The rest of the calls' bill: their output, and any fees. */
  outputUsd: number | null;
  /** Calls with no usage, whose tokens are estimates. */
  estimatedCalls: number;
}

const SORT_VALUES: Record<Exclude<LifetimeSort, 'label'>, (row: MergedLifetime) => number> = {
  size: (row) => row.sizeTokens,
  sent: ({ all }) => all.sent,
  tokens: ({ all }) => all.tokens,
  cached: ({ all }) => all.cached / Math.max(1, all.tokens),
  usd: ({ all }) => all.usd ?? 0,
};

function billedRows(index: SessionIndex): MergedLifetime[] {
  return mergedLifetimesOf(index).filter(({ all }) => all.tokens > 0);
}

function totals(index: SessionIndex): LifetimeTotals {
  const { calls } = lifetimesOf(index);
  const rows = billedRows(index);
  const input = sumTallies(rows.map(({ all }) => all));
  const { usd } = totalsOf(index, calls);
  // These stand for other content in each call, so their recurring says nothing.
  const content = rows.filter(({ kind }) => kind !== 'unseen');
  return {
    rows: rows.length,
    calls: calls.length,
    input,
    again: sumTallies(content.map(({ again }) => again)),
    outputUsd: usd === null ? null : Math.max(0, usd - (input.usd ?? 0)),
    estimatedCalls: calls.filter(({ response }) => !response.usage).length,
  };
}

function page(
  index: SessionIndex,
  params: PageParams & { sort: LifetimeSort; descending: boolean },
): Page<LifetimeRow> {
  const { sort, descending, selection } = params;
  const compare = (a: MergedLifetime, b: MergedLifetime) =>
    sort === 'label' ? a.label.localeCompare(b.label) : SORT_VALUES[sort](a) - SORT_VALUES[sort](b);
  const rows = billedRows(index).sort((a, b) => (compare(a, b) || a.all.tokens - b.all.tokens) * (descending ? -1 : 1));
  const selected = lifetimesOf(index).rows.get(selection?.row ?? '');
  const familyOf = (row?: Lifetime) => (row?.firstVersion ?? row)?.key;
  const position = rows.findIndex((row) => familyOf(row) === familyOf(selected));
  const statesCache = index.calls.some(({ response }) => cacheReadOf(response) !== undefined);
  const viewOf = (row: MergedLifetime): LifetimeRow => {
    const { key, band, label, preview, sizeTokens, versions, asker, all, first, last } = row;
    const place = { firstCall: first.number, lastCall: last.number, selection: { seq: last.seq, row: key } };
    const cacheShare = statesCache ? all.cached / all.tokens : null;
    return { key, band, label, preview, sizeTokens, versions, asker: asker?.words, ...all, cacheShare, ...place };
  };
  return pageOf(rows, params, viewOf, position);
}

const pixels = z.number().min(1).max(20_000);

export const costsQueries = {
  'cost.breakdown': defineQuery(
    { by: z.enum(BREAKDOWNS), limit: z.int().positive().max(1000).default(200) },
    (index, { by, limit }) => breakdownOf(index, by, limit),
  ),
  'lifetime.totals': defineQuery({}, totals),
  'lifetime.rows': defineQuery(
    { ...pageParams, sort: z.enum(SORTS).default('usd'), descending: z.boolean().default(true) },
    page,
  ),
  'lifetime.treemap': defineQuery({ width: pixels, height: pixels }, (index, size) =>
    treemapOf(billedRows(index), size),
  ),
};
