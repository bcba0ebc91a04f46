import { useMemo, useRef, useState } from 'preact/hooks';
import type { LedgerRow, LedgerTotals } from '../../../src/core/views/ledger/queries.ts';
import { Cell, Facts, Icon, listed, Loaded, Marks, type RowLook, useSize, VirtualList } from '../../ui/index.ts';
import { Mark } from '../events/event-row.tsx';
import type { PanelProps } from '../props.ts';
import { usePagedRows } from '../use-paged-rows.ts';
import { type Column, FIGURES, figuresOf, fitColumns } from './columns.ts';
import { GroupTitle } from './group-title.tsx';

export function LedgerTable(props: PanelProps & { totals: LedgerTotals; decimals: number }) {
  const { sessionId, live, totals, decimals } = props;
  const { query, list } = usePagedRows('ledger.rows', { sessionId }, { live });
  const frame = useRef<HTMLDivElement>(null);
  const { width } = useSize(frame);
  const shown = useMemo(() => fitColumns(totals, decimals, width), [totals, decimals, width]);
  const dropped = FIGURES.filter(({ id }) => !shown.some((column) => column.id === id));

  // A row opens to the figures that have no column.
  const [opened, setOpened] = useState<number>();
  const row = opened === undefined || dropped.length === 0 ? undefined : list.rowAt(opened);
  const open = row && { index: opened ?? 0, content: <Facts facts={factsOf(row, dropped, decimals)} /> };
  const toggle = (index: number) => setOpened(index === opened || dropped.length === 0 ? undefined : index);

  const columns = [
    { title: 'Turn and call', class: 'list-main' },
    ...shown.map(({ id, title, hint }) => ({ title, hint, class: `number ledger-${id}` })),
  ];
  const lookOf = (each: LedgerRow) => ledgerLook(each, shown, decimals);
  const widths = Object.fromEntries(shown.map((column) => [`--${column.id}`, `${column.width}px`]));
  return (
    <div ref={frame} class="pane" style={widths}>
      <Loaded query={query}>
        {() => (
          <VirtualList label="Ledger" class="ledger" {...list} {...{ columns, lookOf, open }} onActivate={toggle} />
        )}
      </Loaded>
      {dropped.length > 0 && (
        <p class="ledger-dropped muted">
          Open a row for{' '}
          {dropped.length > 3 ? `${dropped.length} more figures` : listed(dropped.map(({ title }) => title))}.
        </p>
      )}
    </div>
  );
}

function factsOf(row: LedgerRow, dropped: (typeof FIGURES)[number][], decimals: number): [string, string][] {
  const figures = figuresOf(row, decimals);
  const facts = dropped.map(({ id, title }): [string, string] => [title, figures[id]]);
  if (row.type === 'charge' && row.model) facts.push(['Model', row.model]);
  if (row.type === 'charge' && row.laneLabel) facts.push(['Lane', row.laneLabel]);
  return facts;
}

function ledgerLook(row: LedgerRow, shown: Column[], decimals: number): RowLook {
  const figures = figuresOf(row, decimals);
  const cells = (
    <>
      {row.type === 'group' ? (
        <GroupTitle heading={row} />
      ) : (
        <Cell
          class="list-main ledger-call"
          title={[row.mark?.text, row.laneLabel, row.model].filter(Boolean).join(' · ')}
        >
          <span class="kind-text ledger-label">{row.label}</span>
          {row.state === 'running' && <Icon name="loading" label="Running" spin />}
          <Marks marks={row.marks} tight />
          <Mark mark={row.mark} />
          {row.laneLabel ? (
            <span class="clip spacer kind-text" data-kind="subagent">
              {row.laneLabel}
            </span>
          ) : (
            <span class="clip spacer muted">{row.model}</span>
          )}
        </Cell>
      )}
      {shown.map(({ id }) => (
        <Cell key={id} class={`number ledger-${id}${/^(0%?|–)$/.test(figures[id]) ? ' muted' : ''}`}>
          {figures[id]}
        </Cell>
      ))}
    </>
  );
  return { cells, attributes: row.type === 'group' ? { 'data-group': '' } : { 'data-kind': 'model' } };
}
