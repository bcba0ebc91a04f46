import { useState } from 'preact/hooks';
import type { LifetimeRow, LifetimeSort } from '../../../src/core/views/costs/queries.ts';
import { useQuery, useViewState } from '../../bridge/index.ts';
import {
  Badge,
  Cell,
  formatCost,
  formatCount,
  formatShare,
  Icon,
  LinkButton,
  type ListColumn,
  Loaded,
  plural,
  type RowLook,
  TextBlock,
  VirtualList,
} from '../../ui/index.ts';
import { BANDS } from '../context/bands.ts';
import { showInContext } from '../findings/show-in-context.ts';
import { usePagedRows } from '../use-paged-rows.ts';

const USD_PLACES = 5;
const SHOWN_CHARS = 4000;

const COLUMNS: { id: LifetimeSort; title: string; hint: string }[] = [
  { id: 'label', title: 'Row', hint: 'A stretch of the system prompt, a schema, or a part of a message' },
  { id: 'size', title: 'Size', hint: 'Its tokens in one call: an estimate, scaled to the bill' },
  { id: 'sent', title: 'Sent', hint: 'The calls that carried it' },
  { id: 'tokens', title: 'Tokens', hint: 'In all of those calls' },
  { id: 'cached', title: 'Cached', hint: 'The share of those tokens that was read from the cache' },
  { id: 'usd', title: 'Cost', hint: 'So far, at the cached or fresh rate that each call paid' },
];

export function CostTable({ sessionId }: { sessionId: string }) {
  const [order, setOrder] = useViewState<{ sort: LifetimeSort; descending: boolean }>('costs.order', {
    sort: 'usd',
    descending: true,
  });
  const { query, list } = usePagedRows('lifetime.rows', { sessionId, ...order });
  const [openKey, setOpenKey] = useState<string>();
  const current = list.selected === undefined ? undefined : list.rowAt(list.selected);
  const opened = current?.key === openKey ? current : undefined;

  const columns = COLUMNS.map(({ id, title, hint }): ListColumn => {
    const isSorted = id === order.sort;
    const direction = order.descending ? 'descending' : 'ascending';
    const arrow = isSorted && <Icon name={order.descending ? 'arrow-small-down' : 'arrow-small-up'} />;
    const button = (
      <button
        type="button"
        title={hint}
        onClick={() => setOrder({ sort: id, descending: isSorted ? !order.descending : id !== 'label' })}
      >
        {id !== 'label' && arrow}
        {title}
        {id === 'label' && arrow}
      </button>
    );
    return {
      title: button,
      class: id === 'label' ? 'list-main' : `number costs-${id}`,
      sort: isSorted ? direction : undefined,
    };
  });
  return (
    <Loaded query={query}>
      {() => (
        <VirtualList
          label="Lifetime cost of each row"
          class="costs-rows"
          {...list}
          {...{ columns, lookOf }}
          onActivate={(index) => setOpenKey(list.rowAt(index) === opened ? undefined : list.rowAt(index)?.key)}
          open={
            opened && {
              index: list.selected ?? 0,
              content: <Detail key={opened.key} sessionId={sessionId} row={opened} />,
            }
          }
        />
      )}
    </Loaded>
  );
}

function lookOf(row: LifetimeRow): RowLook {
  const cells = (
    <>
      <Cell class="list-main">
        <span class="swatch" />
        <span class="costs-name clip">{row.label}</span>
        {row.versions > 1 && (
          <Badge title="Its text changed as the run went on.">{plural(row.versions, 'version')}</Badge>
        )}
        <span class="clip muted">{row.preview}</span>
      </Cell>
      <Cell class="number costs-size muted">{formatCount(row.sizeTokens)}</Cell>
      <Cell class="number costs-sent">{formatCount(row.sent)}×</Cell>
      <Cell class="number costs-tokens">{formatCount(row.tokens)}</Cell>
      <Cell class="number costs-cached muted">{formatShare(row.cacheShare)}</Cell>
      <Cell class="number costs-usd">{row.usd === null ? '–' : formatCost(row, USD_PLACES)}</Cell>
    </>
  );
  return { cells, attributes: { 'data-kind': BANDS[row.band].kind } };
}

function Detail({ sessionId, row }: { sessionId: string; row: LifetimeRow }) {
  const { firstCall, lastCall, selection, key, label, versions, asker } = row;
  const query = useQuery('context.row', { sessionId, seq: selection.seq, key, limit: SHOWN_CHARS });
  return (
    <Loaded query={query}>
      {({ text, totalChars }) => (
        <>
          <p class="costs-detail muted">
            {asker && `The result of ${asker}. `}
            {versions > 1 && `This is the latest of ${plural(versions, 'version')}. `}
            {firstCall === lastCall
              ? `Sent in call ${firstCall}.`
              : `First sent in call ${firstCall}, last in call ${lastCall}.`}{' '}
            <LinkButton onClick={() => showInContext(selection)}>Show it in Context</LinkButton>
          </p>
          <TextBlock plain label={label}>
            {text}
            {text.length < totalChars && '…'}
          </TextBlock>
        </>
      )}
    </Loaded>
  );
}
