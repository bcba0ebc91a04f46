/**
 * A list that draws only the rows in sight. Rows have one height, and at most one is open with a detail of any height
 * under it. Every position is then a multiplication, so a list of 100,000 costs what a list of 100 does.
 */
import './virtual-list.css';
import type { ComponentChildren, HTMLAttributes } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { stepTo } from './keys.ts';
import { useSize } from './use-size.ts';

const ROW_HEIGHT = 22;
/** Drawn beyond each edge. */
export const OVERSCAN_ROWS = 8;

export interface RowLook {
  /** Each is a `Cell`. */
  cells: ComponentChildren;
  attributes?: HTMLAttributes<HTMLDivElement> & Record<`data-${string}`, unknown>;
}

/** Where a list was left. It holds only while the same row is selected. */
export interface ListPlace {
  top: number;
  selected?: number;
}

export interface ListColumn {
  title: ComponentChildren;
  /** The class of the column's cells, which sets their width. */
  class: string;
  hint?: string;
  sort?: 'ascending' | 'descending';
}

interface VirtualListProps<Row> {
  label: string;
  class?: string;
  count: number;
  /** Undefined for a row that has not arrived yet. */
  rowAt: (index: number) => Row | undefined;
  lookOf: (row: Row) => RowLook;
  /** They make a header, which stays on top. */
  columns?: ListColumn[];
  selected?: number;
  onSelect: (index: number) => void;
  /** A click, Enter or Space. */
  onActivate?: (index: number) => void;
  open?: { index: number; content: ComponentChildren };
  /** While it is set, the list keeps to its end as it grows, until the user scrolls away or selects. */
  live?: boolean;
  onRange?: (first: number, count: number) => void;
  /** Where to start. */
  place?: ListPlace;
  /** Scrolling has come to rest; with undefined, at an end that the list keeps to. */
  onPlace?: (place: ListPlace | undefined) => void;
}

export function VirtualList<Row>(props: VirtualListProps<Row>) {
  const { count, selected, open, live, columns, onSelect, onActivate, onRange, place, onPlace } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const detail = useRef<HTMLDivElement>(null);
  const keepsToEnd = useRef(false);
  const [scrollTop, setScrollTop] = useState(0);
  const height = useSize(scroller).height - (columns ? ROW_HEIGHT : 0);
  const detailHeight = useSize(detail).height;

  const topOf = (index: number) => index * ROW_HEIGHT + (open && index > open.index ? detailHeight : 0);
  const detailTop = open ? (open.index + 1) * ROW_HEIGHT : Infinity;
  const indexAt = (y: number) => Math.floor((y < detailTop ? y : Math.max(detailTop, y - detailHeight)) / ROW_HEIGHT);
  const pageRows = Math.ceil(height / ROW_HEIGHT);
  const first = Math.max(0, Math.min(indexAt(scrollTop), count - pageRows) - OVERSCAN_ROWS);
  const end = Math.min(count, first + pageRows + 2 * OVERSCAN_ROWS);

  function scrollTo(top: number): void {
    if (!scroller.current) return;
    scroller.current.scrollTop = top;
    setScrollTop(scroller.current.scrollTop);
  }

  function reveal(index: number, extent: number): void {
    const [top, now] = [topOf(index), scroller.current?.scrollTop ?? 0];
    // A row that was chosen elsewhere must not end up at the edge, where a toast would cover it.
    const isOwn = document.hasFocus() && scroller.current?.contains(document.activeElement);
    const slack = isOwn ? height : 0;
    if (top + ROW_HEIGHT <= now - slack || top >= now + height + slack) scrollTo(top - height / 3);
    else scrollTo(Math.min(top, Math.max(now, top + extent - height)));
  }

  const isMeasured = height > 0;
  useLayoutEffect(() => onRange?.(first, pageRows + 2 * OVERSCAN_ROWS), [first, pageRows]);
  useLayoutEffect(() => {
    if (selected !== undefined) keepsToEnd.current = false;
    else if (live) keepsToEnd.current = true;
    if (selected !== undefined && isMeasured) reveal(selected, ROW_HEIGHT);
  }, [selected, live, isMeasured]);
  useLayoutEffect(() => {
    if (!isMeasured || !place || place.selected !== selected) return;
    keepsToEnd.current = false;
    scrollTo(place.top);
  }, [isMeasured]);
  useLayoutEffect(() => {
    if (keepsToEnd.current) scrollTo(topOf(count));
  }, [count, height, live, selected]);
  const lastDetailHeight = useRef(detailHeight);
  useLayoutEffect(() => {
    const growth = detailHeight - lastDetailHeight.current;
    lastDetailHeight.current = detailHeight;
    if (selected === undefined || !open || open.index > selected) return;
    if (open.index === selected) return reveal(selected, ROW_HEIGHT + detailHeight);
    // A detail above the selected row loads after the list has gone there, and must not push it out of sight.
    const before = topOf(selected) - growth - (scroller.current?.scrollTop ?? 0);
    const wasInSight = before >= 0 && before < height;
    if (wasInSight && !detail.current?.contains(document.activeElement)) reveal(selected, ROW_HEIGHT);
  }, [detailHeight]);

  function handleScroll(): void {
    const top = scroller.current?.scrollTop ?? 0;
    if (top !== scrollTop) keepsToEnd.current = selected === undefined && top + height >= topOf(count) - ROW_HEIGHT;
    setScrollTop(top);
  }

  function handleKey(event: KeyboardEvent): void {
    const isOpen = open !== undefined && open.index === selected;
    if (event.key === 'Escape' && open) {
      onActivate?.(open.index);
      scroller.current?.focus();
    }
    if (event.target !== scroller.current) return;
    const axis = { back: 'ArrowUp', forward: 'ArrowDown', page: Math.max(1, pageRows - 1) };
    const next = stepTo(event, selected ?? Math.min(count, indexAt(scrollTop)) - 1, count, axis);
    if (next !== undefined) return onSelect(next);
    if (selected === undefined || !['Enter', ' ', isOpen ? 'ArrowLeft' : 'ArrowRight'].includes(event.key)) return;
    event.preventDefault();
    onActivate?.(selected);
  }

  function drawRow(index: number) {
    const row = props.rowAt(index);
    const { cells, attributes }: RowLook = row ? props.lookOf(row) : { cells: <Cell /> };
    return (
      <div
        {...attributes}
        key={index}
        id={`${id}-${index}`}
        role="row"
        class="list-row"
        aria-rowindex={index + (columns ? 2 : 1)}
        aria-selected={index === selected}
        aria-expanded={attributes?.['aria-expanded'] ?? (index === open?.index || undefined)}
        style={{ top: `${topOf(index)}px` }}
        onClick={() => {
          onSelect(index);
          onActivate?.(index);
        }}
      >
        {cells}
      </div>
    );
  }

  return (
    <div
      ref={scroller}
      class={`list ${props.class ?? ''}`}
      role="treegrid"
      tabIndex={0}
      aria-label={props.label}
      aria-rowcount={count + (columns ? 1 : 0)}
      aria-activedescendant={
        selected !== undefined && selected >= first && selected < end ? `${id}-${selected}` : undefined
      }
      onScroll={handleScroll}
      onScrollEnd={({ currentTarget }) =>
        onPlace?.(keepsToEnd.current && live ? undefined : { top: currentTarget.scrollTop, selected })
      }
      onKeyDown={handleKey}
    >
      {columns && (
        <div role="row" class="list-row list-header" aria-rowindex={1}>
          {columns.map(({ title, class: name, hint, sort }) => (
            <div key={name} role="columnheader" class={name} title={hint} aria-sort={sort}>
              {title}
            </div>
          ))}
        </div>
      )}
      <div role="rowgroup" class="list-body" style={{ height: `${topOf(count)}px` }}>
        {Array.from({ length: Math.max(0, end - first) }, (_, at) => drawRow(first + at))}
        <div ref={detail} role="row" class="list-detail" hidden={!open} style={{ top: `${open ? detailTop : 0}px` }}>
          <div role="gridcell">{open?.content}</div>
        </div>
      </div>
    </div>
  );
}

export function Cell(props: { class?: string; title?: string; children?: ComponentChildren }) {
  return (
    <div role="gridcell" class={props.class} title={props.title}>
      {props.children}
    </div>
  );
}
