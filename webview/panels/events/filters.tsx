import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { RowKind } from '../../../src/core/views/events/views.ts';
import { useQuery } from '../../bridge/index.ts';
import { formatCount, Icon, IconButton, KINDS, LinkButton, TextField } from '../../ui/index.ts';

export interface Filter {
  kinds: RowKind[];
  text: string;
  lane?: string;
}

export const NO_FILTER: Filter = { kinds: [], text: '' };
export const EVERY_KIND = Object.keys(KINDS) as RowKind[];

interface FiltersProps {
  sessionId: string;
  filter: Filter;
  onChange: (filter: Filter) => void;
}

export function Filters(props: FiltersProps & { tally: string; children: ComponentChildren }) {
  const { filter, onChange, tally } = props;
  const isNarrowed = filter.kinds.length > 0 || filter.lane !== undefined;
  const [isOpen, setOpen] = useState(isNarrowed);
  return (
    <>
      <div class="toolbar events-toolbar" data-filtered={isNarrowed || filter.text !== ''}>
        <h2 class="caption">Events</h2>
        <span class="muted events-tally">{tally}</span>
        {props.children}
        <span class="spacer" />
        <TextField
          label="Filter events"
          placeholder="Filter"
          value={filter.text}
          onInput={(text) => onChange({ ...filter, text: text.slice(0, 1000) })}
          onKeyDown={(event) => event.key === 'Escape' && onChange({ ...filter, text: '' })}
        />
        <IconButton
          icon={isNarrowed ? 'filter-filled' : 'filter'}
          label="Kinds"
          pressed={isOpen}
          onClick={() => setOpen(!isOpen)}
        />
      </div>
      {(isOpen || filter.lane !== undefined) && <Chips {...props} />}
    </>
  );
}

function Chips({ sessionId, filter, onChange }: FiltersProps) {
  const counts = useQuery('timeline.kinds', { sessionId }).value ?? [];
  const lanes = useQuery('timeline.lanes', filter.lane === undefined ? null : { sessionId }).value;
  const toggle = (kind: RowKind) => {
    const kinds = filter.kinds.includes(kind) ? filter.kinds.filter((each) => each !== kind) : [...filter.kinds, kind];
    onChange({ ...filter, kinds });
  };
  return (
    <div class="chips row" role="group" aria-label="Kinds of event">
      {lanes && (
        <Chip kind="subagent" pressed onClick={() => onChange({ ...filter, lane: undefined })}>
          Only {lanes.find(({ id }) => id === filter.lane)?.label} <Icon name="close" />
        </Chip>
      )}
      {counts.map(({ kind, count }) => (
        <Chip key={kind} kind={kind} pressed={filter.kinds.includes(kind)} onClick={() => toggle(kind)}>
          <Icon name={KINDS[kind].icon} />
          {KINDS[kind].title} <span class="muted">{formatCount(count)}</span>
        </Chip>
      ))}
      {filter.kinds.length > 0 ? (
        <LinkButton onClick={() => onChange({ ...filter, kinds: [] })}>Reset</LinkButton>
      ) : (
        counts.some(({ kind }) => kind === 'graph') && (
          <LinkButton onClick={() => onChange({ ...filter, kinds: EVERY_KIND })}>Show graph steps too</LinkButton>
        )
      )}
    </div>
  );
}

function Chip(props: { kind: string; pressed: boolean; onClick: () => void; children: ComponentChildren }) {
  const { kind, pressed, ...rest } = props;
  return <button type="button" class="chip row hoverable" data-kind={kind} aria-pressed={pressed} {...rest} />;
}
