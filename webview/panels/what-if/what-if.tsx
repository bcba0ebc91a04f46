import './what-if.css';
import type { RunTotals, WhatIfView } from '../../../src/core/answers/what-if/views.ts';
import { formatCalls } from '../../../src/core/text/calls.ts';
import { describeOutcome } from '../../../src/core/text/savings.ts';
import { useQuery } from '../../bridge/index.ts';
import { Empty, formatCost, formatShare, formatTokens, Icon, Loaded, Note } from '../../ui/index.ts';
import type { PanelProps } from '../props.ts';
import { useChoices } from './choices.ts';
import { Switches } from './switches.tsx';

export function WhatIf({ sessionId }: PanelProps) {
  const [choices, setChoices] = useChoices(sessionId);
  // Another model may be ticked before it has a name.
  const changes = { ...choices.changes, model: choices.changes.model || undefined };
  const isChanged = Object.values(changes).some(Boolean);
  const asItWas = useQuery('whatif.price', { sessionId });
  const changed = useQuery('whatif.price', isChanged ? { sessionId, ...changes } : null);
  return (
    <Loaded query={asItWas}>
      {(plain) => {
        if (plain.runs.actual.input === 0) {
          return (
            <Empty icon="beaker" title="Nothing to price yet">
              Once a call has reported its usage, this prices the same run with another model, a better cache, fewer
              tools or shorter results.
            </Empty>
          );
        }
        const view = isChanged && changed.error === undefined ? changed.value : undefined;
        const idle = changed.error === undefined ? 'Tick a change to see what it would save' : 'This cannot be priced';
        return (
          <div class="what-if">
            <h2 class="title" aria-live="polite">
              {view ? describeOutcome(view) : changed.busy ? 'Simulating…' : idle}
              {changed.busy && <Icon name="loading" label="Simulating" spin />}
            </h2>
            <Runs runs={plain.runs} changed={view?.runs.changed} />
            <Switches choices={choices} onChange={setChoices} />
            {changed.error !== undefined && <Note tone="error">{changed.error}</Note>}
            <ul class="what-if-notes muted" aria-label="What was assumed">
              {(view ?? plain).notes.map((note) => (
                <li key={note}>{note}</li>
              ))}
            </ul>
          </div>
        );
      }}
    </Loaded>
  );
}

/** The third row is there from the start, so that ticking a change moves nothing under the pointer. */
function Runs({ runs, changed }: { runs: WhatIfView['runs']; changed?: RunTotals }) {
  const rows = [
    { name: 'The bill', totals: runs.actual },
    { name: 'Simulated as it was', totals: runs.simulated },
    { name: 'Simulated with the changes', totals: changed },
  ];
  const most = Math.max(...rows.map(({ totals }) => totals?.cost ?? 0));
  return (
    <dl class="what-if-runs">
      {rows.map(({ name, totals }, position) => (
        <div key={name} data-kind={position === 2 ? 'model' : 'overhead'}>
          <dt>{name}</dt>
          <dd class="number title">{totals ? formatCost({ usd: totals.cost, partial: totals.unpriced > 0 }) : '–'}</dd>
          <dd class="what-if-bar" aria-hidden="true">
            <span style={{ width: `${most > 0 ? (100 * (totals?.cost ?? 0)) / most : 0}%` }} />
          </dd>
          <dd class="what-if-counts muted">{totals && countsOf(totals)}</dd>
        </div>
      ))}
    </dl>
  );
}

function countsOf({ input, cacheRead, output, ...counts }: RunTotals): string {
  return `${formatCalls(counts)} · ${formatTokens(input)} in, ${formatShare(cacheRead / input)} from the cache · ${formatTokens(output)} out`;
}
