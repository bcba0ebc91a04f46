import './plan.css';
import type { PlanView, PlanWrite } from '../../../src/core/views/plan/queries.ts';
import type { ChangeKind, PlanItem } from '../../../src/core/views/plan/todos.ts';
import { useFocus, useQuery } from '../../bridge/index.ts';
import { Badge, Dropdown, Empty, Icon, Loaded, Note, plural, stepAmongButtons, type Tone } from '../../ui/index.ts';
import { AsOf, ChooseParts, JumpRow, jumpTo, Part, Section } from '../parts/frame.tsx';
import type { PanelProps } from '../props.ts';

const CHANGES: Record<ChangeKind, { icon: string; tone: Tone }> = {
  added: { icon: 'add', tone: 'neutral' },
  finished: { icon: 'check', tone: 'good' },
  started: { icon: 'play', tone: 'warning' },
  reopened: { icon: 'issue-reopened', tone: 'warning' },
  paused: { icon: 'debug-pause', tone: 'neutral' },
  dropped: { icon: 'close', tone: 'error' },
};

const STATUSES = {
  pending: { icon: 'circle-large-outline', title: 'Pending' },
  in_progress: { icon: 'record', title: 'In progress' },
  completed: { icon: 'pass-filled', title: 'Done' },
  dropped: { icon: 'circle-slash', title: 'Dropped' },
};

export function Plan({ sessionId }: PanelProps) {
  const query = useQuery('plan.view', { sessionId, selection: useFocus().selection });
  return (
    <Loaded query={query}>
      {(view) => (view.totalWrites === 0 ? <NoPlan state={view.state} /> : <Writes view={view} busy={query.busy} />)}
    </Loaded>
  );
}

function NoPlan({ state }: Pick<PlanView, 'state'>) {
  if (state === 'off') {
    return (
      <Empty icon="checklist" title="The plan is switched off" actions={<ChooseParts />}>
        The agent has no write_todos tool in this session, and does not pay for its schema.
      </Empty>
    );
  }
  return (
    <Empty icon="checklist" title="No plan yet">
      A plan is a list that the model writes with a tool such as write_todos. It tends to make one for work of several
      steps.
    </Empty>
  );
}

function Writes({ view, busy }: { view: PlanView; busy: boolean }) {
  const { lanes, lane = '', shown, writes, totalWrites } = view;
  const done = shown?.items.filter(({ status }) => status === 'completed').length;
  return (
    <>
      <Part tab="plan" busy={busy} target=".plan-item:has(.badge)">
        <div class="part-summary">
          <div class="plan-heading">
            <span class="plan-progress">
              {shown ? `${done} of ${shown.items.length} done` : 'No plan at this point'}
            </span>
            <span class="spacer muted">{shown && `after write ${shown.number} of ${totalWrites}`}</span>
            {lanes.length > 1 && (
              <Dropdown
                label="Whose plan"
                value={lane}
                options={lanes.map(({ id, label }) => ({ value: id, label }))}
                onChange={(id) => jumpTo(lanes.find((each) => each.id === id)?.selection)}
              />
            )}
          </div>
          <div class="plan-bar" aria-hidden="true">
            {shown?.items.map(({ status }, position) => <span key={position} data-status={status} />) ?? <span />}
          </div>
          {view.state === 'off' && <Note>The plan is now switched off, so the agent cannot change it.</Note>}
        </div>
        {shown && (
          <ol class="plan-items" aria-label="Plan">
            {shown.items.map((item, position) => (
              <Item key={position} {...item} />
            ))}
            {shown.dropped.map(({ content }, position) => (
              <Item key={`dropped ${position}`} content={content} status="dropped" changes={['dropped']} />
            ))}
          </ol>
        )}
        <Section title="Writes" aside="each replaces the whole list">
          <ol onKeyDown={stepAmongButtons}>
            {writes.map((write) => (
              <Write key={write.number} write={write} isShown={write.number === shown?.number} />
            ))}
          </ol>
          {writes.length < totalWrites && (
            <p class="part-text">
              {writes.length} of {plural(totalWrites, 'write')}. Choose the first or last to see those beyond it.
            </p>
          )}
        </Section>
      </Part>
      <AsOf moment={view.moment} />
    </>
  );
}

function Item({ content, status, changes }: Omit<PlanItem, 'status'> & { status: keyof typeof STATUSES }) {
  return (
    <li class="plan-item" data-status={status}>
      <Icon name={STATUSES[status].icon} label={STATUSES[status].title} />
      <span class="plan-content">{content}</span>
      {changes.map((kind) => (
        <Badge key={kind} tone={CHANGES[kind].tone}>
          {kind}
        </Badge>
      ))}
    </li>
  );
}

function Write({ write, isShown }: { write: PlanWrite; isShown: boolean }) {
  const byKind = Map.groupBy(write.changes, ({ kind }) => kind);
  return (
    <JumpRow to={write.selection} class="plan-write" aria-current={isShown}>
      <span class="plan-when muted">{write.call ? `call ${write.call}` : `write ${write.number}`}</span>
      <span class="plan-changes">
        {write.changes.length === 0 && <span class="muted">changed no item</span>}
        {Object.entries(CHANGES).map(([kind, { icon, tone }]) => {
          const contents = byKind.get(kind as ChangeKind)?.map(({ content }) => content);
          return (
            contents && (
              <span key={kind} class="plan-change" title={contents.join('\n')}>
                <span class="tone-text" data-tone={tone}>
                  <Icon name={icon} /> {kind} {contents.length > 1 && contents.length}
                </span>
                <span class="clip">{contents.join(' · ')}</span>
              </span>
            )
          );
        })}
      </span>
      <span class="number muted">
        {write.done}/{write.total}
      </span>
    </JumpRow>
  );
}
