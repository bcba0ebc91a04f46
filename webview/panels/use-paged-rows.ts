import { useLayoutEffect, useState } from 'preact/hooks';
import type { QueryName, QueryParams, QueryResult } from '../../src/core/protocol/queries.ts';
import type { Selection } from '../../src/core/session/selection.ts';
import type { Page } from '../../src/core/views/page.ts';
import { setFocus, useFocus, useViewState } from '../bridge/index.ts';
import type { ListPlace } from '../ui/virtual-list.tsx';
import { useEarlyQuery } from './use-early-query.ts';

/** Windows start and end on multiples of this, so that most scrolling asks for nothing. */
const STEP_ROWS = 40;

type Rows = Page<{ selection: Selection }>;
type PagedQuery = { [N in QueryName]: QueryResult<N> extends Rows ? N : never }[QueryName];

/** Joins a paged query to a `VirtualList` and to the shared selection. Spread `list` into the list's props. */
export function usePagedRows<N extends PagedQuery>(name: N, params: QueryParams<N>, { early = false } = {}) {
  const { selection } = useFocus();
  const [range, setRange] = useState({ offset: 0, limit: 4 * STEP_ROWS });
  const query = useEarlyQuery(name, { ...params, ...range, selection }, early);
  const page = query.value as (QueryResult<N> & Rows) | undefined;
  const rowAt = (index: number): (QueryResult<N> & Rows)['rows'][number] | undefined => page?.rows[index - page.offset];

  // The keyboard runs ahead of the host: End picks a row that is not here yet, and a held arrow outruns the answers.
  const [cursor, setCursor] = useState<{ index: number; shared: boolean }>();
  function select(index: number): void {
    const row = rowAt(index);
    if (row) setFocus({ selection: row.selection });
    setCursor({ index, shared: row !== undefined });
  }
  useLayoutEffect(() => {
    if (cursor && !cursor.shared && rowAt(cursor.index)) select(cursor.index);
    else if (cursor?.shared && !query.busy) setCursor(undefined);
  }, [cursor, page, query.busy]);

  function onRange(first: number, count: number): void {
    const offset = Math.max(0, Math.floor(first / STEP_ROWS - 0.5) * STEP_ROWS);
    const limit = (Math.ceil(count / STEP_ROWS) + 2) * STEP_ROWS;
    if (offset !== range.offset || limit !== range.limit) setRange({ offset, limit });
  }

  // Another session or filter is another list, which starts afresh.
  const listKey = JSON.stringify(params);
  const [left, leave] = useViewState<{ listKey?: string; place?: ListPlace }>(`place of ${name}`, {});
  const place = left.listKey === listKey ? left.place : undefined;
  function onPlace(next: ListPlace | undefined): void {
    if (next ?? place) leave({ listKey, place: next });
  }

  const selected = cursor?.index ?? (selection ? page?.position : undefined);
  return { query, list: { count: page?.total ?? 0, rowAt, selected, onSelect: select, onRange, place, onPlace } };
}
