import type { FeedRow } from '../../src/core/views/browser/queries.ts';
import { usePagedRows } from '../panels/use-paged-rows.ts';
import { Badge, Cell, Failed, formatDuration, Icon, type RowLook, VirtualList } from '../ui/index.ts';

function drawRow({ who, action, text, state, durationMs, error }: FeedRow): RowLook {
  const isAgent = who === 'agent';
  return {
    attributes: { 'data-kind': isAgent ? 'tool' : 'user', title: error ? `${text}\n${error}` : text },
    cells: (
      <>
        <Cell class="kind-text feed-who clip">
          <Icon name={isAgent ? 'tools' : 'account'} /> {isAgent ? action : 'you'}
        </Cell>
        <Cell class="list-main">
          <span class="clip">
            {text} {error && <span class="muted">{error}</span>}
          </span>
        </Cell>
        <Cell class="number muted row">
          {state === 'error' && <Badge tone="error">failed</Badge>}
          {state === 'stopped' && <Badge tone="warning">stopped</Badge>}
          {state === 'running' && <Icon name="loading" label="Running" spin />}
          {durationMs !== undefined && formatDuration(durationMs)}
        </Cell>
      </>
    ),
  };
}

/** The agent's commands and the user's clicks and keys, in one list. Choosing a row shows the page as it was then. */
export function Feed({ sessionId, isFollowing }: { sessionId: string; isFollowing: boolean }) {
  const { query, list } = usePagedRows('browser.feed', { sessionId }, { live: isFollowing });
  return (
    <section class="feed pane">
      <h2 class="toolbar caption">Activity</h2>
      {query.error !== undefined && <Failed error={query.error} onRetry={query.retry} />}
      {query.value?.total === 0 && <p class="muted feed-empty">The agent’s commands and your own appear here.</p>}
      {list.count > 0 && (
        <VirtualList label="Activity" lookOf={drawRow} {...list} selected={isFollowing ? undefined : list.selected} />
      )}
    </section>
  );
}
