import './spend.css';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { SpendFilter, SpendReport } from '../../src/core/answers/spend/views.ts';
import type { LogsState } from '../../src/core/protocol/logs.ts';
import type { Selection } from '../../src/core/session/selection.ts';
import { API_PRICES, costOf } from '../../src/core/text/spend.ts';
import { dayOf } from '../../src/core/text/days.ts';
import { runCommand, useQuery, useViewState } from '../bridge/index.ts';
import {
  Busy,
  Button,
  Empty,
  formatCost,
  formatCount,
  formatShare,
  formatTokens,
  IconButton,
  Loaded,
  Note,
  Stats,
  useAction,
} from '../ui/index.ts';
import { Chart } from './chart.tsx';
import { Consent } from './consent.tsx';
import { rangeText } from './days.ts';
import { Filters } from './filters.tsx';
import { Findings, Groups } from './groups.tsx';
import { Open } from './parts.tsx';
import { Outcome, Reading } from './reading.tsx';
import { Sessions } from './sessions.tsx';

const FIRST_SESSIONS = 10;
const MORE_SESSIONS = 40;

export function SpendPage() {
  return (
    <main class="view spend">
      <Loaded query={useQuery('logs.state', {})}>{(state) => <Page state={state} />}</Loaded>
    </main>
  );
}

function Page({ state }: { state: LogsState }) {
  const [filter, setFilter] = useViewState<SpendFilter>('filter', {});
  const [limit, setLimit] = useViewState('limit', FIRST_SESSIONS);
  const query = useQuery('spend.report', { ...filter, limit });
  const onFilter = (change: SpendFilter) => setFilter({ ...filter, ...change });
  const isFiltered = Object.values(filter).some((value) => value !== undefined);
  const allowed = state.agents.filter((agent) => agent.allowed);
  const isAllowed = allowed.length > 0;
  const hasSpend = (query.value?.session.length ?? 0) > 0;

  // Opening a session covers this page, and the way back should end where it began.
  const body = useRef<HTMLDivElement>(null);
  const [scrollTop, setScrollTop] = useViewState('scrollTop', 0);
  useLayoutEffect(() => body.current?.scrollTo({ top: hasSpend ? scrollTop : 0 }), [hasSpend]);

  function showConsent(): void {
    body.current?.scrollTo({ top: body.current.scrollHeight });
    body.current?.querySelector<HTMLElement>('.spend-agents')?.focus();
  }

  const opening = useAction();
  function open(sessionId: string, selection?: Selection): void {
    const tab = selection ? 'context' : 'overview';
    opening.run(() => runCommand('agentXray.openPanel', { sessionId, tab, ...selection }));
  }

  function nothing(report: SpendReport | null) {
    if (state.outcome === undefined) return <Busy label="Counting…" />;
    if (!report) return null;
    if (isFiltered) {
      const clear = <Button onClick={() => setFilter({})}>Show everything</Button>;
      return <Empty icon="filter" title="No call matches this range and filter" actions={clear} />;
    }
    return (
      <Empty icon="graph" title="No spend to show yet">
        {isAllowed ? 'The allowed folders hold no model calls.' : 'Allow an agent above to see where its tokens went.'}{' '}
        Your own chats and captured programs are counted too. {report.notes.join(' ')}
      </Empty>
    );
  }

  return (
    <Open.Provider value={open}>
      <header class="toolbar spend-toolbar">
        <h1 class="title">Spend</h1>
        {(hasSpend || isFiltered) && <Filters filter={filter} onFilter={onFilter} />}
        <div class="row spend-actions">
          {isAllowed && (
            <IconButton icon="folder" label="Choose whose logs are read" onClick={showConsent}>
              {allowed.length} of {state.agents.length} agents
            </IconButton>
          )}
          <Reading state={state} />
        </div>
      </header>
      <div ref={body} class="spend-body" onScrollEnd={({ currentTarget }) => setScrollTop(currentTarget.scrollTop)}>
        <Outcome state={state} />
        {opening.error && <Note tone="error">{opening.error}</Note>}
        {!isAllowed && <Consent agents={state.agents} />}
        <Loaded query={query}>
          {(report) =>
            report && hasSpend ? (
              <>
                <Overview report={report} filter={filter} onFilter={onFilter} />
                <Groups report={report} filter={filter} onFilter={onFilter} />
                <Sessions report={report} onMore={() => setLimit(limit + MORE_SESSIONS)} />
                <Findings report={report} />
              </>
            ) : (
              nothing(report)
            )
          }
        </Loaded>
        {isAllowed && <Consent agents={state.agents} />}
      </div>
    </Open.Provider>
  );
}

function Overview(props: { report: SpendReport; filter: SpendFilter; onFilter: (change: SpendFilter) => void }) {
  const { report, filter, onFilter } = props;
  const { totals, day, takenApart, notes } = report;
  const today = dayOf(Date.now());
  const [first, last] = [day[0]?.key ?? today, day.at(-1)?.key ?? today];
  const since = filter.since ?? first;
  const until = filter.until ?? (filter.since !== undefined && today > last ? today : last);
  const stats = [
    { name: 'Calls', value: formatCount(totals.calls) },
    { name: 'Sessions', value: formatCount(takenApart.of) },
    { name: 'Tokens in', value: formatTokens(totals.input), title: formatCount(totals.input) },
    { name: 'Cached', value: formatShare(totals.cacheRead / totals.input), title: 'Input that was read from a cache' },
    { name: 'Tokens out', value: formatTokens(totals.output), title: formatCount(totals.output) },
  ];
  return (
    <>
      <section class="spend-totals stack" aria-label="Totals">
        <Stats stats={[{ name: rangeText(since, until), value: formatCost(costOf(totals)) }, ...stats]} />
        <p>{API_PRICES}</p>
        {notes.map((note) => (
          <Note key={note}>{note}</Note>
        ))}
      </section>
      <Chart report={report} since={since} until={until} onPick={onFilter} />
    </>
  );
}
