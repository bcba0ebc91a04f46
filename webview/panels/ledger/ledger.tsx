import './ledger.css';
import { runNotes } from '../../../src/core/text/marks.ts';
import { API_PRICES } from '../../../src/core/text/spend.ts';
import type { LedgerTotals } from '../../../src/core/views/ledger/queries.ts';
import { canRun, runCommand, useQuery } from '../../bridge/index.ts';
import { SidecarLine } from '../../tutor/sidecar-line.tsx';
import {
  Empty,
  formatCost,
  formatCount,
  formatShare,
  formatUsd,
  IconButton,
  LinkButton,
  Loaded,
  Note,
  plural,
  Stats,
} from '../../ui/index.ts';
import type { PanelProps } from '../props.ts';
import { formatTotal } from './columns.ts';
import { LedgerTable } from './ledger-table.tsx';

export function Ledger({ sessionId, live }: PanelProps) {
  const totals = useQuery('ledger.totals', { sessionId });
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
        return (
          <>
            <Summary sessionId={sessionId} totals={sums} decimals={decimals} />
            <LedgerTable sessionId={sessionId} live={live} totals={sums} decimals={decimals} />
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
