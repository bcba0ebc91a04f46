import './jobs.css';
import type { Authorization } from '../../../src/core/session/authorization.ts';
import { whoDid } from '../../../src/core/text/who.ts';
import type { JobRow } from '../../../src/core/views/jobs/queries.ts';
import {
  Cell,
  Empty,
  formatCount,
  formatDuration,
  Icon,
  KINDS,
  Loaded,
  Marks,
  type RowLook,
  type Tone,
  VirtualList,
} from '../../ui/index.ts';
import { GroupTitle } from '../ledger/group-title.tsx';
import type { PanelProps } from '../props.ts';
import { usePagedRows } from '../use-paged-rows.ts';

const DEEPEST_INDENT = 8;
const KIND_OF = { completion: 'model', leaf: 'tool', limit: 'gate' } as const;

const AUTHORIZATIONS: Record<Authorization['state'], { icon: string; tone: Tone; title: string }> = {
  allowed: { icon: 'check', tone: 'neutral', title: 'allowed' },
  waiting: { icon: 'debug-pause', tone: 'warning', title: 'waiting' },
  approved: { icon: 'pass', tone: 'good', title: 'approved' },
  edited: { icon: 'edit', tone: 'good', title: 'edited' },
  answered: { icon: 'comment', tone: 'good', title: 'answered' },
  rejected: { icon: 'circle-slash', tone: 'error', title: 'rejected' },
  denied: { icon: 'lock', tone: 'error', title: 'denied' },
  lapsed: { icon: 'history', tone: 'neutral', title: 'never decided' },
  unrecorded: { icon: 'dash', tone: 'neutral', title: 'no ruling seen' },
};

const OUTCOMES = {
  ok: 'done',
  running: 'running',
  paused: 'paused',
  error: 'failed',
  cancelled: 'stopped',
  cut: 'cut',
  'no result': 'no result',
};

const COLUMNS = [
  { title: <span class="clip">Completions and tool calls</span>, class: 'list-main' },
  { title: <span>Authorization</span>, class: 'job-authorization', hint: 'Who allowed it' },
  { title: 'Outcome', class: 'job-outcome' },
  { title: 'Time', class: 'job-time number', hint: '~ marks a time that is inferred' },
];

export function Jobs({ sessionId, live }: PanelProps) {
  const { query, list } = usePagedRows('jobs.rows', { sessionId }, { live });
  return (
    <Loaded query={query}>
      {({ total, tally, hasGates }) => {
        // A column that could only say "no ruling seen" is left out.
        const isRuled = tally.some(({ state }) => state !== 'unrecorded') || hasGates;
        const columns = COLUMNS.filter((column) => isRuled || column.class !== 'job-authorization');
        const lookOf = (row: JobRow) => jobLook(row, isRuled);
        return total === 0 ? (
          <Empty icon="list-tree" title="No jobs yet">
            A turn is a sequence of jobs: completions by the model, and the tool calls that it asks for. None has been
            seen in this session.
          </Empty>
        ) : (
          <>
            <Tally tally={tally} />
            <VirtualList label="Jobs" class="jobs" {...list} columns={columns} lookOf={lookOf} />
          </>
        );
      }}
    </Loaded>
  );
}

function Tally({ tally }: { tally: { state: Authorization['state']; count: number }[] }) {
  const ruled = tally.filter(({ state }) => state !== 'unrecorded');
  if (ruled.length === 0) return null;
  return (
    <div class="jobs-tally">
      {ruled.map(({ state, count }) => (
        <span key={state} class="tone-text" data-tone={AUTHORIZATIONS[state].tone}>
          <Icon name={AUTHORIZATIONS[state].icon} /> {formatCount(count)} {AUTHORIZATIONS[state].title}
        </span>
      ))}
    </div>
  );
}

function jobLook(row: JobRow, isRuled: boolean): RowLook {
  const time = (
    <Cell class="job-time number muted">
      {row.durationMs !== undefined &&
        `${row.type !== 'group' && row.inferred ? '~' : ''}${formatDuration(row.durationMs)}`}
    </Cell>
  );
  if (row.type === 'group') {
    const cells = (
      <>
        <GroupTitle heading={row} />
        {time}
      </>
    );
    return { cells, attributes: { 'data-group': '', 'aria-level': 1 } };
  }
  const kind = KIND_OF[row.type];
  const isRefused = row.type === 'leaf' && ['denied', 'rejected', 'lapsed'].includes(row.authorization?.state ?? '');
  const cells = (
    <>
      <Cell class="list-main">
        <span
          class="job-name kind-text row"
          style={{ '--depth': Math.min(row.depth, DEEPEST_INDENT) }}
          title={row.label}
        >
          {row.outcome === 'running' ? <Icon name="loading" spin /> : <Icon name={KINDS[kind].icon} />}
          <span class="clip">{row.label}</span>
        </span>
        <Marks marks={row.marks} tight />
        {row.laneLabel && <span class="job-lane clip muted">{row.laneLabel}</span>}
        <span class="clip spacer" title={row.text}>
          {row.text}
        </span>
      </Cell>
      {isRuled && <Ruling authorization={row.authorization} />}
      <Cell class="job-outcome">
        <span class="tone-text" data-tone={row.outcome === 'error' ? 'error' : 'neutral'}>
          {row.outcome ? OUTCOMES[row.outcome] : isRefused && 'not run'}
        </span>
      </Cell>
      {time}
    </>
  );
  return { cells, attributes: { 'data-kind': kind, 'aria-level': row.depth + 2 } };
}

function Ruling({ authorization }: { authorization: Authorization | undefined }) {
  if (!authorization) return <Cell class="job-authorization" />;
  const { state, by, note, waitedMs } = authorization;
  const { icon, tone, title } = AUTHORIZATIONS[state];
  const words = `${whoDid(title, by)}${note ? `: ${note}` : ''}`;
  return (
    <Cell
      class="job-authorization"
      title={waitedMs === undefined ? words : `${words} (after ${formatDuration(waitedMs)})`}
    >
      <span class="job-ruling tone-text row" data-tone={tone}>
        <Icon name={icon} />
        <span class="clip">{words}</span>
      </span>
    </Cell>
  );
}
