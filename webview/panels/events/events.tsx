import './events.css';
import { useEffect } from 'preact/hooks';
import type { EventRow } from '../../../src/core/views/events/views.ts';
import { useViewState } from '../../bridge/index.ts';
import {
  Busy,
  Button,
  Empty,
  ErrorBoundary,
  formatCount,
  LinkButton,
  Loaded,
  Note,
  VirtualList,
} from '../../ui/index.ts';
import type { PanelProps } from '../props.ts';
import { usePagedRows } from '../use-paged-rows.ts';
import { EventDetail } from './event-detail.tsx';
import { eventLook } from './event-row.tsx';
import { EVERY_KIND, type Filter, Filters, NO_FILTER } from './filters.tsx';

/** Opening a text in the editor hides the panel, and it should come back as it was. */
interface Kept {
  sessionId: string;
  filter: Filter;
  opened?: { index: number; row: EventRow };
}

export function Events({ sessionId, live }: PanelProps) {
  const fresh: Kept = { sessionId, filter: NO_FILTER };
  const [kept, keep] = useViewState('events', fresh);
  const { filter, opened } = kept.sessionId === sessionId ? kept : fresh;
  const { query, list } = usePagedRows('timeline.rows', { sessionId, ...filter }, { early: true });

  const page = query.value;

  useEffect(() => {
    if (page?.unsearched && !query.isEarly) query.retry();
  }, [page]);

  const setFilter = (next: Filter) => keep({ sessionId, filter: next });

  function toggle(index: number): void {
    const row = list.rowAt(index);
    keep({ sessionId, filter, opened: row && row.id !== opened?.row.id ? { index, row } : undefined });
  }

  // Behind a filter, a running row can start to match and move those after it.
  const movedTo = page?.rows.findIndex(({ id }) => id === opened?.row.id) ?? -1;
  const open = opened && {
    index: page && movedTo >= 0 ? page.offset + movedTo : opened.index,
    content: (
      <ErrorBoundary key={opened.row.id}>
        <EventDetail sessionId={sessionId} row={opened.row} onLane={(lane) => setFilter({ ...NO_FILTER, lane })} />
      </ErrorBoundary>
    ),
  };

  const hasMore = query.isEarly || Boolean(page?.unsearched);
  const tally = page ? `${formatCount(page.total)}${hasMore ? ' so far…' : ''}` : '';
  return (
    <>
      <Filters sessionId={sessionId} filter={filter} onChange={setFilter} tally={tally} />
      <Loaded query={query}>
        {({ total }) => {
          if (total > 0)
            return (
              <VirtualList
                label="Events"
                class="events"
                {...list}
                {...{ live, open }}
                lookOf={eventLook}
                onActivate={toggle}
              />
            );
          return hasMore ? <Busy label="Searching…" /> : <NoMatch onClear={() => setFilter(NO_FILTER)} />;
        }}
      </Loaded>
      {page?.hiddenKind && page.total > 0 && (
        <div class="events-hidden">
          <Note>
            The filter hides the selected event.{' '}
            <LinkButton onClick={() => setFilter({ text: '', kinds: page.hiddenKind === 'graph' ? EVERY_KIND : [] })}>
              Show it
            </LinkButton>
          </Note>
        </div>
      )}
    </>
  );
}

function NoMatch({ onClear }: { onClear: () => void }) {
  const clear = (
    <Button appearance="secondary" onClick={onClear}>
      Clear the filter
    </Button>
  );
  return (
    <Empty icon="filter" title="No event matches" actions={clear}>
      The filter looks through prompts, answers, tool arguments and results.
    </Empty>
  );
}
