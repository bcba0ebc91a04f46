import './overview.css';
import type { Breakdown } from '../../../src/core/answers/breakdown/views.ts';
import { describeShares } from '../../../src/core/text/shares.ts';
import { runNotes } from '../../../src/core/text/marks.ts';
import type { LedgerTotals } from '../../../src/core/views/ledger/queries.ts';
import { setFocus, useQuery } from '../../bridge/index.ts';
import { Empty, formatCost, formatTokens, formatUsd, LinkButton, Loaded, Note, plural } from '../../ui/index.ts';
import { useBreakdownBy } from '../breakdown/breakdown.tsx';
import { Shares } from '../breakdown/shares.tsx';
import { NoCallsYet } from '../context/no-calls-yet.tsx';
import type { PanelProps } from '../props.ts';
import { Card } from './card.tsx';
import { Growth } from './growth.tsx';
import { Time } from './time.tsx';
import { Forgotten, TopFindings } from './top-findings.tsx';

const LISTED_PARTS = 4;

export function Overview({ sessionId }: PanelProps) {
  const totals = useQuery('ledger.totals', { sessionId });
  return (
    <Loaded query={totals}>
      {(value) =>
        value.calls === 0 ? (
          <NoCalls sessionId={sessionId} totals={value} />
        ) : (
          <Cards sessionId={sessionId} totals={value} />
        )
      }
    </Loaded>
  );
}

interface Props {
  sessionId: string;
  totals: LedgerTotals;
}

function NoCalls({ sessionId, totals }: Props) {
  const status = useQuery('session.status', { sessionId }).value;
  const remarks = useQuery('overview.remarks', { sessionId }).value ?? [];
  if (status?.can.grow && !status.can.run && !status.isSecondHand && totals.unreadCount === 0) return <NoCallsYet />;
  return (
    <Empty icon="pulse" title={status?.can.run ? 'No model call yet' : 'No model call was seen'}>
      {[...remarks, ...totals.notes].join(' ') ||
        'Once there is one, this says what the run cost and on what, what could be saved, and what was forgotten.'}
    </Empty>
  );
}

/** Each answer takes longer than the one before it, and one thread works them out, so each waits for the last. */
function Cards({ sessionId, totals }: Props) {
  const after = ({ value, error }: { value: unknown; error?: string }) =>
    value === undefined && error === undefined ? null : { sessionId };
  const parts = useQuery('cost.breakdown', { sessionId, by: 'part', limit: LISTED_PARTS });
  const growth = useQuery('overview.growth', after(parts));
  const time = useQuery('timeline.time', after(parts));
  const findings = useQuery('findings.list', after(growth));
  const fixes = useQuery('whatif.findings', after(findings));
  const [by, setBy] = useBreakdownBy();
  function showBreakdown(): void {
    if (by === 'part') setBy('tool');
    setFocus({ tab: 'breakdown' });
  }
  const notes = runNotes(totals.marks);
  if (totals.otherBranchesUsd > 0) notes.push(`${formatUsd(totals.otherBranchesUsd)} of it is on other branches.`);
  return (
    <div class="overview">
      <Card title="Cost" link={<LinkButton onClick={showBreakdown}>By tool, lane, turn or model</LinkButton>}>
        <Headline totals={totals} parts={parts.value} />
        {totals.partial && <Missing totals={totals} />}
        <Remarks sessionId={sessionId} />
        {notes.length > 0 && <Note>{notes.join(' ')}</Note>}
        <Loaded query={parts}>{(value) => value.items.length > 0 && <Shares brief breakdown={value} />}</Loaded>
      </Card>
      <TopFindings sessionId={sessionId} query={findings} fixes={fixes} />
      <Forgotten query={findings} hasText={growth.value?.hasText ?? true} />
      <Growth query={growth} />
      <Time query={time} />
    </div>
  );
}

function Headline({ totals, parts }: { totals: LedgerTotals; parts: Breakdown | undefined }) {
  const tokens = totals.input + totals.output;
  const amount = totals.usd === null && tokens > 0 ? `${formatTokens(tokens)} tokens` : formatCost(totals);
  return (
    <p class="overview-headline">
      <b>{amount}</b> {parts && describeShares(parts, 1)}
    </p>
  );
}

function Remarks({ sessionId }: { sessionId: string }) {
  const remarks = useQuery('overview.remarks', { sessionId }).value ?? [];
  return remarks.length > 0 && <Note>{remarks.join(' ')}</Note>;
}

function Missing({ totals: { unpricedModels, unreportedCalls, unreadCount } }: { totals: LedgerTotals }) {
  const reasons = [
    unpricedModels.length > 0 && `No price is known for ${unpricedModels.join(', ')}.`,
    unreportedCalls > 0 && `${plural(unreportedCalls, 'call')} reported no usage.`,
    unreadCount > 0 && 'Part of the run could not be read.',
  ];
  return (
    <Note tone="warning">
      {reasons.filter(Boolean).join(' ')}{' '}
      <LinkButton onClick={() => setFocus({ tab: 'ledger' })}>The Ledger says what is missing.</LinkButton>
    </Note>
  );
}
