import type { Tally } from '../../../src/core/accounting/bill/lifetimes.ts';
import type { CallView, RowGroup, RowKind, RowView } from '../../../src/core/accounting/rows/views.ts';
import { Badge, Cell, formatCost, formatCount, formatShare, Icon, plural, type RowLook } from '../../ui/index.ts';
import { BANDS } from './bands.ts';

const GROUPS: Record<RowKind, string> = {
  system: 'System prompt',
  tool: 'Tool schemas',
  message: 'Messages',
  overhead: 'Overhead',
  unseen: 'Unseen',
};

export type Line = { key: string } & ({ type: 'group' | 'more'; group: RowGroup } | { type: 'row'; row: RowView });

export const COLUMNS = [
  { title: 'Row', class: 'list-main' },
  { title: 'Size', class: 'context-bar', hint: 'The hatched part was read from the cache.' },
  { title: 'Tokens', class: 'number context-tokens' },
  { title: 'Cached', class: 'number context-cached' },
  { title: 'Share', class: 'number context-share' },
  { title: 'Sent', class: 'number context-sent', hint: 'How many calls of the session carried the row' },
  { title: 'Paid so far', class: 'number context-cost', hint: 'What all those calls paid for it' },
];

interface RowContext {
  call: CallView;
  /** The tokens of the largest row, which fills its bar. */
  largest: number;
  folded: RowKind[];
  tallies: Record<string, Tally | undefined> | undefined;
}

export function lookOf(line: Line, { call, largest, folded, tallies }: RowContext): RowLook {
  const tally = line.type === 'row' ? tallies?.[line.key] : undefined;
  const figures = ({ tokens, cached }: RowGroup | RowView) => (
    <>
      <Cell class="context-bar">
        {line.type === 'row' && (
          <span class="size-bar" style={{ width: `${(100 * tokens) / largest}%` }}>
            <span class="swatch" data-cached="true" style={{ flexGrow: cached }} />
            <span class="swatch" style={{ flexGrow: tokens - cached }} />
          </span>
        )}
      </Cell>
      <Cell class="number context-tokens">{formatCount(tokens)}</Cell>
      <Cell class="number context-cached muted">{cached > 0 && formatCount(cached)}</Cell>
      <Cell class="number context-share muted">{formatShare(tokens / call.tokens)}</Cell>
      <Cell class="number context-sent muted">{tally && `${formatCount(tally.sent)}×`}</Cell>
      <Cell class="number context-cost muted">{tally && formatCost(tally, 5)}</Cell>
    </>
  );
  if (line.type === 'row') {
    const { row } = line;
    const cells = (
      <>
        <Cell class="list-main context-name">
          <span class="swatch" />
          <span class="context-label clip">{row.label}</span>
          {row.isNew && call.previousSeq !== undefined && !['overhead', 'unseen'].includes(row.kind) && (
            <Badge tone="good">new</Badge>
          )}
          {row.held && <Badge title="It is not in the request: the provider held it from an earlier call.">held</Badge>}
          {row.key === call.cacheBreak?.rowKey && call.cacheBreak.lostTokens > 0 && (
            <Badge tone="warning">cache ends</Badge>
          )}
          <span class="clip muted">{row.preview}</span>
        </Cell>
        {figures(row)}
      </>
    );
    return { cells, attributes: { 'data-kind': BANDS[row.band].kind, 'data-band': row.band, 'aria-level': 2 } };
  }
  const { group } = line;
  if (line.type === 'more') {
    return {
      cells: (
        <Cell class="list-main context-name link-button">
          Show more of the {plural(group.rowCount - group.rows.length, 'earlier row')}
        </Cell>
      ),
    };
  }
  const cells = (
    <>
      <Cell class="list-main">
        <Icon name={folded.includes(group.kind) ? 'chevron-right' : 'chevron-down'} />
        {GROUPS[group.kind]} <span class="muted">{formatCount(group.rowCount)}</span>
      </Cell>
      {figures(group)}
    </>
  );
  return {
    cells,
    attributes: {
      'data-group': group.kind,

      'aria-level': 1,
      'aria-expanded': !folded.includes(group.kind),
    },
  };
}
