import './costs.css';
import { runNotes } from '../../../src/core/text/marks.ts';
import type { LifetimeTotals } from '../../../src/core/views/costs/queries.ts';
import type { LedgerTotals } from '../../../src/core/views/ledger/queries.ts';
import { useQuery } from '../../bridge/index.ts';
import { Empty, formatCost, formatCount, formatShare, formatUsd, Loaded, Note, plural, Stats } from '../../ui/index.ts';
import type { PanelProps } from '../props.ts';
import { CostTable } from './cost-table.tsx';
import { Treemap } from './treemap.tsx';

export function Costs({ sessionId }: PanelProps) {
  const query = useQuery('lifetime.totals', { sessionId });
  const ledger = useQuery('ledger.totals', { sessionId }).value;
  return (
    <Loaded query={query}>
      {(totals) =>
        totals.rows === 0 ? (
          <Empty icon="pie-chart" title="No row has been paid for">
            A prompt, a schema or a result is paid for in every call that carries it. Once a call has ended, this shows
            what each has cost so far.
          </Empty>
        ) : (
          <div class="costs pane">
            <Summary totals={totals} ledger={ledger} />
            <Treemap sessionId={sessionId} />
            <CostTable sessionId={sessionId} />
          </div>
        )
      }
    </Loaded>
  );
}

function Summary({ totals, ledger }: { totals: LifetimeTotals; ledger: LedgerTotals | undefined }) {
  const [unreadCount, notes] = ledger ? [ledger.unreadCount, runNotes(ledger.marks)] : [0, []];
  const { input, again, outputUsd, estimatedCalls } = totals;
  const money = [
    { name: 'Input', value: formatCost(input), title: 'What all the rows below have cost' },
    {
      name: 'Re-sent',
      value: formatUsd(again.usd ?? 0),
      title: 'The part of that for rows that an earlier call had carried',
    },
    { name: 'Output', value: formatUsd(outputUsd), title: 'The rest of the bill for these calls' },
  ];
  const tokens = [
    { name: 'Tokens in', value: formatCount(input.tokens) },
    {
      name: 'Repeated',
      value: formatShare(again.tokens / input.tokens),
      title: 'Tokens that an earlier call had carried',
    },
  ];
  return (
    <div class="costs-summary">
      <Stats stats={input.usd === null ? tokens : [...money, ...tokens]} />
      {input.partial && (
        <Note>{input.usd === null ? 'No' : 'Not every'} call has a known cost, so areas show tokens.</Note>
      )}
      {unreadCount > 0 && (
        <Note tone="warning">Part of the run could not be read. The Ledger says what is missing.</Note>
      )}
      {notes.length > 0 && <Note>{notes.join(' ')}</Note>}
      {estimatedCalls > 0 && <Note>The tokens of {plural(estimatedCalls, 'call')} with no usage are estimates.</Note>}
    </div>
  );
}
