import './shell.css';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { SessionStatus } from '../../src/core/views/status/queries.ts';
import { setFocus, useFocus, useViewState } from '../bridge/index.ts';
import type { PanelProps } from '../panels/props.ts';
import { useEarlyQuery } from '../panels/use-early-query.ts';
import { ACROSS, ErrorBoundary, Loaded, stepTo, Tabs, useSize } from '../ui/index.ts';
import { Header } from './header.tsx';
import { StruckNote } from './struck-note.tsx';
import { eventsView, type Tab, tabIdOf, tabsFor, type View } from './tabs.ts';
import { Welcome } from './welcome.tsx';

const TWO_COLUMNS_PX = 700;

export function Shell() {
  const { sessionId } = useFocus();
  const status = useEarlyQuery('session.status', sessionId === null ? null : { sessionId });
  return (
    <main class="view">
      {sessionId === null ? (
        <Welcome />
      ) : (
        <Loaded query={status}>
          {(value) => <Session key={sessionId} sessionId={sessionId} status={value} isEarly={status.isEarly} />}
        </Loaded>
      )}
    </main>
  );
}

function Session({ sessionId, status, isEarly }: { sessionId: string; status: SessionStatus; isEarly: boolean }) {
  const columns = useRef<HTMLDivElement>(null);
  const { width } = useSize(columns);
  const [eventsShare, setEventsShare] = useViewState('eventsShare', 0.44);
  const isWide = width >= TWO_COLUMNS_PX;
  // Captured traffic has no turns to say that it is running.
  const live = !isEarly && (status.state !== 'idle' || (status.can.grow && !status.can.run));

  return (
    <>
      <ErrorBoundary>
        <Header sessionId={sessionId} status={status} isEarly={isEarly} live={live} />
        <StruckNote sessionId={sessionId} />
      </ErrorBoundary>
      <div ref={columns} class="columns">
        {isWide && (
          <>
            <section class="column pane" aria-label="Events" style={{ flex: `0 0 ${eventsShare * 100}%` }}>
              <Panel view={eventsView} sessionId={sessionId} live={live} />
            </section>
            <Splitter share={eventsShare} onChange={setEventsShare} />
          </>
        )}
        {width > 0 && <TabColumn tabs={tabsFor(status.has, !isWide)} sessionId={sessionId} live={live} />}
      </div>
    </>
  );
}

function TabColumn({ tabs, ...props }: { tabs: Tab[] } & PanelProps) {
  const named = useFocus().tab;
  const panel = useRef<HTMLDivElement>(null);
  const [left, setLeft] = useViewState<{ tab?: string; views: Record<string, string> }>('tabs.left', { views: {} });
  const tabAt = (id: string | undefined) => tabs.find((each) => each.id === id);
  // Where Events has its own column, a jump to it leaves the tabs as they were.
  const tab = tabAt(tabIdOf(named)) ?? tabAt(named === eventsView.id ? left.tab : undefined) ?? tabs[0];
  const viewAt = (id: string | undefined) => tab?.views.find((each) => each.id === id);
  const view = viewAt(named) ?? viewAt(left.views[tab?.id ?? '']) ?? tab?.views[0];
  useEffect(() => {
    if (tab && view) setLeft({ tab: tab.id, views: { ...left.views, [tab.id]: view.id } });
    // The link that led here went with its view, and took the keyboard's place with it.
    if (document.hasFocus() && document.activeElement === document.body) panel.current?.focus();
  }, [view]);
  if (!tab || !view) return null;

  const show = (id: string) => setFocus({ tab: id });
  return (
    <div class="column pane">
      <Tabs label="Panels" tabs={tabs} current={tab.id} onChange={show} />
      {view.id !== tab.id && (
        <div class="views">
          <Tabs compact label={`Views of ${tab.title}`} tabs={tab.views} current={view.id} onChange={show} />
        </div>
      )}
      <div ref={panel} class="column pane" tabIndex={-1} role="tabpanel" aria-label={view.title}>
        <Panel key={view.id} view={view} {...props} />
      </div>
    </div>
  );
}

/** The session's status changes with every event, and a panel should be drawn again only when its own data does. */
function Panel({ view, sessionId, live }: { view: View } & PanelProps) {
  const content = useMemo(() => <view.component sessionId={sessionId} live={live} />, [view, sessionId, live]);
  return <ErrorBoundary>{content}</ErrorBoundary>;
}

const [LEAST, MOST] = [20, 70];

/** The sash between the columns. `share` is the left one's part of the width. */
function Splitter({ share, onChange }: { share: number; onChange: (share: number) => void }) {
  const percent = Math.round(share * 100);
  const move = (to: number) => onChange(Math.max(LEAST, Math.min(MOST, to)) / 100);
  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label="Width of Events"
      aria-orientation="vertical"
      aria-valuenow={percent}
      aria-valuemin={LEAST}
      aria-valuemax={MOST}
      onKeyDown={(event) => move(stepTo(event, percent, 100, ACROSS) ?? percent)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId)) move((100 * event.clientX) / window.innerWidth);
      }}
    />
  );
}
