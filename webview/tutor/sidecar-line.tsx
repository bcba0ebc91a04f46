import { runCommand, useQuery } from '../bridge/index.ts';
import { formatCost, formatCount, Icon, LinkButton, plural } from '../ui/index.ts';

/** The Ledger's line for what the X-ray itself spent on this session. */
export function SidecarLine({ sessionId }: { sessionId: string }) {
  const totals = useQuery('sidecar.totals', { sessionId }).value;
  if (!totals || totals.answers + totals.titles === 0) return null;
  const calls = [
    totals.answers && plural(totals.answers, 'tutor answer'),
    totals.titles && plural(totals.titles, 'title'),
  ];
  return (
    <div class="note" data-tone="neutral">
      <Icon name="mortar-board" />
      <div>
        Sidecar calls: <strong>{formatCost(totals)}</strong> for {calls.filter(Boolean).join(' and ')},{' '}
        {formatCount(totals.input)} tokens in and {formatCount(totals.output)} out. These are not the agent’s, and are
        in none of its figures.{' '}
        <LinkButton onClick={() => void runCommand('agentXray.openSettings', 'tutor')}>Settings</LinkButton>
      </div>
    </div>
  );
}
