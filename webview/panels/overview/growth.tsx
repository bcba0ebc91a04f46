import type { ChartBar } from '../../../src/core/accounting/rows/views.ts';
import type { Growth as GrowthView } from '../../../src/core/views/overview/queries.ts';
import { type QueryState, setFocus, useFocus } from '../../bridge/index.ts';
import { formatShare, formatTokens, LinkButton, Loaded } from '../../ui/index.ts';
import { Chart } from '../context/chart.tsx';
import { showInContext } from '../findings/show-in-context.ts';
import { Card } from './card.tsx';

export function Growth({ query }: { query: QueryState<GrowthView | null> }) {
  const { selection } = useFocus();
  if (query.value === null) return null;
  const picked = query.value?.bars.find(({ seq }) => seq === selection?.seq);
  const shown = picked ?? query.value?.largest;
  const link = shown && (
    <LinkButton onClick={() => showInContext({ seq: shown.seq })}>Take call {shown.number} apart</LinkButton>
  );
  return (
    <Card title="Context" link={link}>
      <Loaded query={query}>
        {(growth) =>
          growth && (
            <>
              <p>{describeGrowth(growth)}</p>
              {growth.bars.length > 1 && (
                <Chart
                  chart={{ bars: growth.bars, offset: 0, total: growth.bars.length }}
                  currentSeq={shown?.seq ?? 0}
                  laneLabel={({ laneName }) => laneName}
                  onPick={(seq) => setFocus({ selection: { seq } })}
                  onReach={() => {}}
                />
              )}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

function describeGrowth({ bars, largest, window, calls }: GrowthView): string {
  const [first = largest, last = largest] = [bars[0], bars.at(-1)];
  const size = ({ estimated, tokens }: ChartBar) => `${estimated ? 'about ' : ''}${formatTokens(tokens)}`;
  const share = window ? `, which is ${formatShare(largest.tokens / window)} of its window` : '';
  const peak =
    largest.tokens > first.tokens
      ? `The agent’s request grew from ${size(first)} to ${size(largest)} tokens by call ${largest.number}${share}.`
      : `The agent’s ${calls > 1 ? 'first request was its largest, at' : 'request had'} ${size(largest)} tokens${share}.`;
  const end = last.tokens < largest.tokens ? ` The last had ${size(last)}.` : '';
  return peak + end + (bars.length < calls ? ' Each bar is the largest of several calls.' : '');
}
