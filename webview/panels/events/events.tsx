import './events.css';
import { useEffect, useRef } from 'preact/hooks';
import type { Selection } from '../../../src/core/session/selection.ts';
import type { EventRow, RowKind } from '../../../src/core/views/events/views.ts';
import { useFocus, useViewState } from '../../bridge/index.ts';
import {
  Busy,
  Button,
  Empty,
  ErrorBoundary,
  formatCount,
  LinkButton,
  Loaded,
  Note,
  Tabs,
  useSize,
  VirtualList,
} from '../../ui/index.ts';
import type { PanelProps } from '../props.ts';
import { usePagedRows } from '../use-paged-rows.ts';
import { EventDetail } from './event-detail.tsx';
import { eventLook } from './event-row.tsx';
import { EVERY_KIND, type Filter, Filters, NO_FILTER } from './filters.tsx';
import { Tracks } from './tracks.tsx';
import { useWaterfall } from './waterfall.tsx';

const LAYOUTS = [
  { id: 'list', title: 'List' },
  { id: 'waterfall', title: 'Waterfall' },
];

/** Opening a text in the editor hides the panel, and it should come back as it was. */
interface Kept {
  sessionId: string;
  filter: Filter;
  /** Which pick was the latest when the filter was set. The filter may hide that one, but no later one. */
  pick?: string;
  /** Listed in spite of the filter. It stays when another row is picked, so that no row moves under the pointer. */
  revealed?: Selection;
  opened?: { index: number; row: EventRow };
}

export function Events({ sessionId, live }: PanelProps) {
  const fresh: Kept = { sessionId, filter: NO_FILTER };
  const [saved, keep] = useViewState('events', fresh);
  const kept = saved.sessionId === sessionId ? saved : fresh;
  const { filter, revealed, opened } = kept;
  const [layout, setLayout] = useViewState('events.layout', 'list');
  const params = { sessionId, ...filter, revealed, bars: layout === 'waterfall' };
  const { query, list, rowsInView } = usePagedRows('timeline.rows', params, {
    early: true,
    live,
    follows: params.bars,
  });
  const page = query.value;

  const isWaterfall = params.bars && page?.hasTimes === true;
  const frame = useRef<HTMLDivElement>(null);
  const waterfall = useWaterfall(isWaterfall ? rowsInView() : [], useSize(frame).width, live);

  useEffect(() => {
    if (page?.unsearched && !query.isEarly) query.retry();
  }, [page]);

  const { selection, selectedAt, jump } = useFocus();
  const pick = JSON.stringify([selection, selectedAt, jump?.id]);
  const hiddenKind = query.busy ? undefined : page?.hiddenKind;
  const isToReveal = hiddenKind !== undefined && selection !== null && pick !== kept.pick;
  useEffect(() => {
    if (isToReveal) keep({ sessionId, filter, revealed: selection });
  }, [isToReveal, pick]);

  const setFilter = (next: Filter) => keep({ sessionId, filter: next, pick });
  const widenFor = (kind: RowKind) => setFilter({ text: '', kinds: kind === 'graph' ? EVERY_KIND : [] });

  function toggle(index: number): void {
    const row = list.rowAt(index);
    keep({ ...kept, opened: row && row.id !== opened?.row.id ? { index, row } : undefined });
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
  const look = isWaterfall ? { lookOf: waterfall.lookOf, columns: waterfall.columns } : { lookOf: eventLook };
  const revealedKind = page?.revealedKind;
  return (
    <>
      <Filters sessionId={sessionId} filter={filter} onChange={setFilter} tally={tally}>
        {page?.hasTimes && (
          <Tabs compact label="Layout of Events" tabs={LAYOUTS} current={layout} onChange={setLayout} />
        )}
      </Filters>
      {isWaterfall && <Tracks sessionId={sessionId} extent={waterfall.extent} />}
      <div
        ref={frame}
        class={isWaterfall ? 'pane waterfall' : 'pane'}
        style={isWaterfall ? waterfall.style : undefined}
      >
        <Loaded query={query}>
          {({ total }) => {
            if (total > 0)
              return <VirtualList label="Events" class="events" {...list} {...look} open={open} onActivate={toggle} />;
            return hasMore ? <Busy label="Searching…" /> : <NoMatch onClear={() => setFilter(NO_FILTER)} />;
          }}
        </Loaded>
      </div>
      <div class="events-hidden" role="status">
        {hiddenKind && !isToReveal && Boolean(page?.total) ? (
          <Note>
            The filter hides the selected event. <LinkButton onClick={() => widenFor(hiddenKind)}>Show it</LinkButton>
          </Note>
        ) : (
          revealedKind && <Revealed kind={revealedKind} filter={filter} onWiden={() => widenFor(revealedKind)} />
        )}
      </div>
    </>
  );
}

function Revealed({ kind, filter, onWiden }: { kind: RowKind; filter: Filter; onWiden: () => void }) {
  const isOnlyGraph = kind === 'graph' && filter.kinds.length === 0 && !filter.text && filter.lane === undefined;
  return (
    <Note>
      {isOnlyGraph
        ? 'One graph step is shown because it was selected.'
        : 'One event that the filter hides is shown because it was selected.'}{' '}
      <LinkButton onClick={onWiden}>{isOnlyGraph ? 'Show all graph steps' : 'Clear the filter'}</LinkButton>
    </Note>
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
