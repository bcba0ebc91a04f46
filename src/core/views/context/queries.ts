import { z } from 'zod';
import { errorOf } from '../../accounting/bill/marks.ts';
import { cacheBreakOf } from '../../accounting/cache/cache-break.ts';
import { modelOf, priceOf } from '../../accounting/prices/prices.ts';
import { changesOf } from '../../accounting/rows/changes.ts';
import { editsOf } from '../../accounting/rows/edits.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import { pageOf, previewOf, rawRequest, rowText } from '../../accounting/rows/request-text.ts';
import { type Row, rowsOf } from '../../accounting/rows/rows.ts';
import type { CallView, RowGroup, RowKind, RowView } from '../../accounting/rows/views.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { windowOf } from '../../accounting/window.ts';
import { UserError } from '../../log/user-error.ts';
import { callsOnBranch } from '../../session/lanes.ts';
import { type CallRecord, unseenNoteOf } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { defineQuery } from '../query.ts';
import { chartOf, gaugeOf, headingOf } from './chart.ts';

const whole = z.number().int().nonnegative();
const upTo = (most: number, usual: number) => whole.min(1).max(most).default(usual);
const range = { offset: whole.default(0), limit: upTo(64_000_000, 20_000) };

/** `seq` is any event of the call, or a later one; without it, the latest call that has a context, if any has. */
function findCall(index: SessionIndex, seq: number | undefined): CallRecord | undefined {
  if (seq !== undefined) return index.callAt(seq);
  const isOnBranch = (call: CallRecord) => index.branches.includes(call);
  return (
    index.calls.findLast((call) => call.reader.api !== 'embeddings' && isOnBranch(call)) ??
    index.calls.findLast(isOnBranch)
  );
}

function requireCall(index: SessionIndex, seq: number | undefined): CallRecord {
  const call = findCall(index, seq);
  if (!call) throw new UserError('not-found', 'There is no model call at that point of the session.');
  return call;
}

export const contextQueries = {
  'context.chart': defineQuery(
    { offset: whole.optional(), limit: upTo(2000, 120), lane: z.string().optional(), around: whole.optional() },
    chartOf,
  ),
  'context.call': defineQuery({ seq: whole.optional(), rowLimit: upTo(100_000, 400) }, (index, { seq, rowLimit }) => {
    const call = findCall(index, seq);
    return call ? callViewOf(index, call, rowLimit) : null;
  }),
  'context.row': defineQuery({ seq: whole, key: z.string(), ...range }, (index, { seq, key, offset, limit }) => {
    const row = rowsOf(index, requireCall(index, seq)).find((candidate) => candidate.key === key);
    if (!row) throw new UserError('not-found', 'That call does not carry this row.');
    return pageOf(rowText(row), offset, limit);
  }),
  'context.raw': defineQuery({ seq: whole, pretty: z.boolean().default(true), ...range }, (index, params) =>
    pageOf(rawRequest(index, requireCall(index, params.seq), params.pretty), params.offset, params.limit),
  ),
  /** Both versions of what was edited in the debugger, laid out for a diff. */
  'context.edits': defineQuery({ seq: whole }, (index, { seq }) => editsOf(index, requireCall(index, seq))),
  'context.gauge': defineQuery({}, gaugeOf),
  'context.changes': defineQuery({ seq: whole.optional(), withText: z.boolean().default(false) }, (index, params) =>
    changesOf(index, requireCall(index, params.seq), params.withText),
  ),
};

const GROUP_ORDER: RowKind[] = ['system', 'tool', 'message', 'overhead', 'unseen'];

/** A group longer than `rowLimit` lists its last rows, which are the new ones. */
export function callViewOf(index: SessionIndex, call: CallRecord, rowLimit: number): CallView {
  const { response, exchange, previous } = call;
  const layout = layoutOf(index, call);
  const calls = callsOnBranch(index, index.branches.includes(call) ? undefined : call.branch);
  const position = calls.indexOf(call);
  return {
    ...headingOf(index, call),
    api: call.reader.api,
    seen: call.seen,
    rebuilt: call.seen !== 'wire' || undefined,
    unseenNote: unseenNoteOf(call),
    model: modelOf(index, call),
    status: exchange.http?.status,
    error: errorOf(exchange),
    usage: response.usage,
    estimate: layout.estimate,
    window: windowOf(index, call),
    usd: exchange.unsent ? 0 : (priceOf(index, call)?.usd ?? null),
    position,
    total: calls.length,
    earlierSeq: calls[position - 1]?.seq,
    laterSeq: calls[position + 1]?.seq,
    previousSeq: previous?.seq,
    groups: groupsOf(rowsOf(index, call), previous && rowsOf(index, previous), rowLimit),
    cacheBreak: cacheBreakOf(index, call),
    problems: [...layout.problems, ...response.problems],
  };
}

function groupsOf(all: Row[], earlier: Row[] | undefined, rowLimit: number): RowGroup[] {
  const earlierKeys = new Set(earlier?.map(({ key }) => key));
  const viewOf = (row: Row): RowView => {
    const { key, kind, band, label, tokens, cached, usd, held } = row;
    return { key, kind, band, label, preview: previewOf(row), tokens, cached, usd, held, isNew: !earlierKeys.has(key) };
  };
  const byKind = Map.groupBy(all, ({ kind }) => kind);
  return GROUP_ORDER.flatMap((kind) => {
    const rows = byKind.get(kind);
    if (!rows) return [];
    return {
      kind,
      tokens: sumOf(rows, (row) => row.tokens),
      cached: sumOf(rows, (row) => row.cached),
      usd: rows.some((row) => row.usd === null) ? null : sumOf(rows, (row) => row.usd ?? 0),
      rowCount: rows.length,
      rows: rows.slice(-rowLimit).map(viewOf),
    };
  });
}
