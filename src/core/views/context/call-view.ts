import { cacheBreakOf } from '../../accounting/cache/cache-break.ts';
import { modelOf, priceOf } from '../../accounting/prices/call-price.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import { previewOf } from '../../accounting/rows/request-text.ts';
import { type Row, rowsOf } from '../../accounting/rows/rows.ts';
import type { CallView, RowGroup, RowKind, RowView } from '../../accounting/rows/views.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { windowOf } from '../../accounting/window.ts';
import { callsOnBranch } from '../../session/lanes.ts';
import { type CallRecord, unseenNoteOf } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { headingOf } from './chart.ts';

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
    error: response.error ?? exchange.end?.error,
    usage: response.usage,
    estimate: layout.estimate,
    window: windowOf(index, call),
    usd: priceOf(index, call)?.usd ?? null,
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
