import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { QueryName, QueryParams, QueryResult } from '../../src/core/protocol/queries.ts';
import type { Selection } from '../../src/core/session/selection.ts';
import type { Page } from '../../src/core/views/page.ts';
import { setFocus, useFocus, useViewState } from '../bridge/index.ts';
import { type ListPlace, OVERSCAN_ROWS } from '../ui/virtual-list.tsx';
import { useEarlyQuery } from './use-early-query.ts';

/** Windows start and end on multiples of this, so that most scrolling asks for nothing. */
const STEP_ROWS = 40;

type Rows = Page<{ selection: Selection }>;
type PagedQuery = { [N in QueryName]: QueryResult<N> extends Rows ? N : never }[QueryName];

/**
 * Joins a paged query to a `VirtualList` and to the shared selection. Spread `list` into the list's props.
 * `rowsInView` needs `follows`, which draws the caller again at each row that scrolls by.
 */
export function usePagedRows<N extends PagedQuery>(
  name: N,
  params: QueryParams<N>,
  { early = false, live = false, follows = false } = {},
) {
  const { selection, selectedAt, jump } = useFocus();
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

  const [drawn, setDrawn] = useState({ first: 0, count: 0 });
  function rowsInView() {
    // Near the top, fewer rows are drawn above the edge and more below it.
    const [from, to] = [drawn.first && drawn.first + OVERSCAN_ROWS, drawn.first + drawn.count - OVERSCAN_ROWS];
    return Array.from({ length: Math.max(0, to - from) }, (_, at) => rowAt(from + at) ?? []).flat();
  }

  function onRange(first: number, count: number): void {
    if (follows) setDrawn({ first, count });
    const offset = Math.max(0, Math.floor(first / STEP_ROWS - 0.5) * STEP_ROWS);
    const limit = (Math.ceil(count / STEP_ROWS) + 2) * STEP_ROWS;
    if (offset !== range.offset || limit !== range.limit) setRange({ offset, limit });
  }

  // Another session or filter is another list, which starts afresh. So does one that a jump came to while it was hidden.
  const listKey = JSON.stringify([params, selectedAt, jump?.id]);
  const [left, leave] = useViewState<{ listKey?: string; place?: ListPlace }>(`place of ${name}`, {});
  const place = left.listKey === listKey ? left.place : undefined;
  function onPlace(next: ListPlace | undefined): void {
    if (next ?? place) leave({ listKey, place: next });
  }

  // A list goes to its selection when that changes, so one that is picked again elsewhere is let go for a moment.
  const isLetGo = usePickedAgain() && !cursor;
  const selected = cursor?.index ?? (selection && !isLetGo ? page?.position : undefined);
  const list = { count: page?.total ?? 0, rowAt, selected, onSelect: select, onRange, place, onPlace };
  return { query, list: { ...list, live: live && !isLetGo }, rowsInView };
}

/** True for one render, when what was selected already is selected again. */
function usePickedAgain(): boolean {
  const focus = useFocus();
  const last = useRef(focus);
  const [, redraw] = useState({});
  const { selection, selectedAt, jump } = last.current;
  // The time of a view's own pick is filled in a moment later.
  const isNew = focus.jump?.id !== jump?.id || (selectedAt !== undefined && focus.selectedAt !== selectedAt);
  const isAgain = isNew && selection !== null && JSON.stringify(focus.selection) === JSON.stringify(selection);
  useLayoutEffect(() => {
    last.current = focus;
    if (isAgain) redraw({});
  }, [focus]);
  return isAgain;
}
