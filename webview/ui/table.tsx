import './table.css';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon.tsx';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** Aligns it right, and sorts it largest first. */
  numeric?: boolean;
  /** Makes it sortable. */
  sortBy?: (row: Row) => number | string;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  keyOf: (row: Row) => string | number;
}

/** For up to a few hundred rows; longer lists are a `VirtualList`. An action belongs in a cell, as a `LinkButton`. */
export function Table<Row>({ label, columns, rows, keyOf }: TableProps<Row>) {
  const [sort, setSort] = useState<{ title: string; descending: boolean }>();
  const sortBy = columns.find(({ title }) => title === sort?.title)?.sortBy;
  const sorted = sortBy ? rows.toSorted((a, b) => compare(sortBy(a), sortBy(b)) * (sort?.descending ? -1 : 1)) : rows;

  function heading({ title, numeric = false, sortBy: isSortable }: Column<Row>) {
    const descending = sort?.title === title ? sort.descending : undefined;
    const order = descending === undefined ? undefined : descending ? 'descending' : 'ascending';
    return (
      <th key={title} scope="col" class={numeric ? 'number' : undefined} aria-sort={order}>
        {isSortable ? (
          <button type="button" onClick={() => setSort({ title, descending: order ? !descending : numeric })}>
            {title}
            {order && <Icon name={descending ? 'arrow-small-down' : 'arrow-small-up'} />}
          </button>
        ) : (
          title
        )}
      </th>
    );
  }

  return (
    <table class="table" aria-label={label}>
      <thead>
        <tr>{columns.map(heading)}</tr>
      </thead>
      <tbody>
        {sorted.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ title, numeric, cell }) => (
              <td key={title} class={numeric ? 'number' : undefined}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function compare(a: number | string, b: number | string): number {
  return typeof a === 'number' && typeof b === 'number' ? a - b : String(a).localeCompare(String(b));
}
