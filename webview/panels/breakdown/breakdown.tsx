import type { BreakdownBy } from '../../../src/core/answers/breakdown/views.ts';
import { useQuery, useViewState } from '../../bridge/index.ts';
import { Empty, formatCost, Loaded, Note, Tabs } from '../../ui/index.ts';
import type { PanelProps } from '../props.ts';
import { Shares } from './shares.tsx';

const LISTED = 200;
const ESTIMATED = 'How a call’s input divides is an estimate.';

const WAYS: { id: BreakdownBy; title: string; note: string }[] = [
  {
    id: 'tool',
    title: 'Tool',
    note: `A tool costs its schema, its arguments and its results each time that they are sent. ${ESTIMATED}`,
  },
  { id: 'lane', title: 'Lane', note: 'A lane is one conversation: the agent’s own, or one run of a subagent.' },
  { id: 'turn', title: 'Turn', note: 'A turn is a prompt and all the work that followed it, that of subagents too.' },
  { id: 'model', title: 'Model', note: 'Each model is charged with the input and the output of its calls.' },
  { id: 'part', title: 'Part', note: `Each part of a request is paid for in every call that carries it. ${ESTIMATED}` },
];

export const useBreakdownBy = () => useViewState<BreakdownBy>('breakdown.by', 'tool');

export function Breakdown({ sessionId }: PanelProps) {
  const [by, setBy] = useBreakdownBy();
  const query = useQuery('cost.breakdown', { sessionId, by, limit: LISTED });
  const totals = useQuery('ledger.totals', { sessionId }).value;
  return (
    <Loaded query={query}>
      {(breakdown) =>
        breakdown.items.length === 0 ? (
          <Empty icon="graph" title="Nothing has been billed">
            Once a call has ended, this shows the bill by tool, lane, turn and model.
          </Empty>
        ) : (
          <div class="pane">
            <div class="toolbar breakdown-ways">
              <span class="muted">By</span>
              <Tabs compact label="Cost by" tabs={WAYS} current={by} onChange={setBy} />
              <span class="spacer" />
              {totals && totals.usd !== null && <b class="title">{formatCost(totals)}</b>}
            </div>
            <div class="breakdown" aria-busy={query.busy}>
              <p class="muted">{WAYS.find(({ id }) => id === by)?.note}</p>
              {breakdown.measure === 'tokens' && <Note>Not every call has a price, so the shares are of tokens.</Note>}
              <Shares breakdown={breakdown} />
            </div>
          </div>
        )
      }
    </Loaded>
  );
}
