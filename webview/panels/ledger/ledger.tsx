import './ledger.css';
import { runNotes } from '../../../src/core/text/marks.ts';
import { API_PRICES } from '../../../src/core/text/spend.ts';
import type { LedgerRow, LedgerTotals } from '../../../src/core/views/ledger/queries.ts';
import { canRun, runCommand, useQuery } from '../../bridge/index.ts';
import { SidecarLine } from '../../tutor/sidecar-line.tsx';
import {
  Badge,
  Cell,
  Empty,
  formatCost,
  formatCount,
  formatDuration,
  formatShare,
  formatUsd,
  Icon,
  IconButton,
  LinkButton,
  Loaded,
  Marks,
  Note,
  plural,
  type RowLook,
  Stats,
  VirtualList,
} from '../../ui/index.ts';
import type { PanelProps } from '../props.ts';
import { usePagedRows } from '../use-paged-rows.ts';
import { GroupTitle } from './group-title.tsx';

const FIGURES = [
  { id: 'cost', title: 'Cost', hint: 'In US dollars' },
  { id: 'in', title: 'In', hint: 'Input tokens, cached ones included. ~ marks an estimate' },
  { id: 'cached', title: 'Cached', hint: 'Input tokens read from the cache' },
  { id: 'share', title: 'Hit', hint: 'The share of the input that was read from the cache' },
  { id: 'out', title: 'Out', hint: 'Output tokens, reasoning included' },
  { id: 'reasoning', title: 'Reasoning', hint: 'Output tokens spent on reasoning' },
  { id: 'first', title: '1st token', hint: 'Time to the first token' },
  { id: 'time', title: 'Time', hint: 'Duration' },
] as const;

const COLUMNS = [
  { title: 'Turn and call', class: 'list-main' },
  ...FIGURES.map(({ id, title, hint }) => ({ title, hint, class: `number ledger-${id}` })),
];

export function Ledger({ sessionId, live }: PanelProps) {
  const totals = useQuery('ledger.totals', { sessionId });
  const { query, list } = usePagedRows('ledger.rows', { sessionId });
  return (
    <Loaded query={totals}>
      {(sums) => {
        if (sums.calls + sums.unreadCount === 0) {
          return (
            <>
              <Empty icon="credit-card" title="Nothing has been billed">
                No model call has been seen in this session. Each one will be listed here with its tokens, time and
                cost.
              </Empty>
              <div class="ledger-summary">
                <SidecarLine sessionId={sessionId} />
              </div>
            </>
          );
        }
        // One number of places for the whole column, enough for a typical call.
        const decimals = Math.max(4, Math.min(6, 2 - Math.floor(Math.log10((sums.usd || 1) / (sums.calls || 1)))));
        const lookOf = (row: LedgerRow) => ledgerLook(row, decimals);
        return (
          <>
            <Summary sessionId={sessionId} totals={sums} decimals={decimals} />
            <Loaded query={query}>
              {() => <VirtualList label="Ledger" class="ledger" {...list} {...{ live, lookOf }} columns={COLUMNS} />}
            </Loaded>
          </>
        );
      }}
    </Loaded>
  );
}

function Summary({ sessionId, totals, decimals }: { sessionId: string; totals: LedgerTotals; decimals: number }) {
  const { unpricedModels, notes, refusedCalls, otherBranchesUsd, recordedUsd, marks } = totals;
  // A restarted run has paid for the calls that it did not replay.
  const isRecorded = recordedUsd > 0 && totals.spentUsd === 0;
  const agent = useQuery('session.status', { sessionId }).value?.agent;
  const stats = [
    {
      name: `${isRecorded ? 'Recorded' : 'Cost'}${totals.partial ? ' (partial)' : ''}`,
      value: formatCost(totals, decimals),
    },
    ...(recordedUsd > 0
      ? [
          {
            name: 'Spent here',
            value: formatUsd(totals.spentUsd, isRecorded ? undefined : decimals),
            title: 'Opening or replaying a recording spends nothing.',
          },
        ]
      : []),
    { name: 'In', value: formatTotal(totals, totals.input) },
    {
      name: 'Cached',
      value: formatShare(totals.cacheShare),
      title:
        totals.cacheShare === null
          ? 'No call reported a cached count'
          : `${formatCount(totals.cacheRead)} tokens read from the cache`,
    },
    ...(totals.cacheWrite > 0 ? [{ name: 'Cache writes', value: formatCount(totals.cacheWrite) }] : []),
    {
      name: 'Out',
      value: formatTotal(totals, totals.output),
      title: `${formatCount(totals.reasoning)} of them were reasoning`,
    },

    { name: 'Calls', value: formatCount(totals.calls - totals.images) },
    ...(totals.images > 0 ? [{ name: 'Images', value: formatCount(totals.images) }] : []),
    ...(totals.unreadCount > 0 ? [{ name: 'Unread', value: formatCount(totals.unreadCount) }] : []),
  ];
  return (
    <div class="ledger-summary">
      <div class="ledger-figures">
        <Stats stats={stats} />
        {canRun('agentXray.exportSession') && (
          <IconButton
            icon="export"
            label="Export as CSV…"
            onClick={() => void runCommand('agentXray.exportSession', sessionId, 'csv')}
          />
        )}
      </div>
      {unpricedModels.length > 0 && (
        <Note tone="warning">
          No price is known for {unpricedModels.map((model) => model || 'an unnamed model').join(', ')}, so the total
          leaves those calls out.{' '}
          {canRun('agentXray.openSettings') && (
            <LinkButton onClick={() => void runCommand('agentXray.openSettings', 'prices')}>Set a price</LinkButton>
          )}
        </Note>
      )}
      {notes.map((note) => (
        <Note key={note} tone="warning">
          {note}
        </Note>
      ))}
      {runNotes(marks).length > 0 && <Note>{runNotes(marks).join(' ')}</Note>}
      {agent !== undefined && <Note>{API_PRICES}</Note>}
      {refusedCalls > 0 && (
        <Note>{plural(refusedCalls, 'attempt was', 'attempts were')} refused, which costs nothing.</Note>
      )}
      {otherBranchesUsd > 0 && (
        <Note>{formatUsd(otherBranchesUsd)} of this went to branches that the session has left.</Note>
      )}
      <SidecarLine sessionId={sessionId} />
    </div>
  );
}

/** Where no call reported any usage, its tokens are unknown and not zero. */
function formatTotal({ input, output }: LedgerRow['totals'], count: number): string {
  return formatCount(input + output > 0 ? count : null);
}

function ledgerLook(row: LedgerRow, decimals: number): RowLook {
  const { totals } = row;
  const tokens = (count: number) => formatTotal(totals, count);
  const figures = {
    in: tokens(totals.input),
    cached: formatCount(totals.cacheShare === null ? null : totals.cacheRead),
    share: formatShare(totals.cacheShare),
    out: tokens(totals.output),
    reasoning: tokens(totals.reasoning),
    first: formatDuration(row.firstTokenMs),
    time: formatDuration(row.durationMs),
    cost: formatCost(totals, decimals),
  };
  if (row.type === 'charge' && row.estimatedInput !== undefined) figures.in = `~${formatCount(row.estimatedInput)}`;
  if (row.type === 'charge' && (row.state === 'running' || row.marks?.paused === 'request')) figures.cost = '…';
  if (row.type === 'charge' && (row.state === 'refused' || row.marks?.unsent)) figures.cost = 'free';

  const cells = (
    <>
      {row.type === 'group' ? (
        <GroupTitle heading={row} />
      ) : (
        <Cell class="list-main ledger-call" title={row.model}>
          <span class="kind-text ledger-label">{row.label}</span>
          {row.state === 'running' && <Icon name="loading" label="Running" spin />}
          <Marks marks={row.marks} tight />
          {row.mark && <Badge tone={row.mark.tone}>{row.mark.text}</Badge>}
          {row.laneLabel ? (
            <span class="clip kind-text" data-kind="subagent">
              {row.laneLabel}
            </span>
          ) : (
            <span class="clip muted">{row.model}</span>
          )}
        </Cell>
      )}
      {FIGURES.map(({ id }) => (
        <Cell key={id} class={`number ledger-${id}${/^(0%?|–)$/.test(figures[id]) ? ' muted' : ''}`}>
          {figures[id]}
        </Cell>
      ))}
    </>
  );
  return {
    cells,
    attributes: row.type === 'group' ? { 'data-group': '' } : { 'data-kind': 'model' },
  };
}
