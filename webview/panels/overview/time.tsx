import '../events/time-kinds.css';
import { INFERRED_TIME, TIME_MEANINGS, TIME_TITLES } from '../../../src/core/text/time.ts';
import type { TimeView } from '../../../src/core/views/events/time.ts';
import { type QueryState, setFocus } from '../../bridge/index.ts';
import { formatDuration, formatShare, LinkButton, Loaded, plural } from '../../ui/index.ts';
import { Card } from './card.tsx';

const LISTED_SLOWEST = 3;

export function Time({ query }: { query: QueryState<TimeView | null> }) {
  if (query.value === null || query.value?.totalMs === 0) return null;
  return (
    <Card title="Time">
      <Loaded query={query}>{(time) => time && <Parts {...time} />}</Loaded>
    </Card>
  );
}

function Parts({ totalMs, parts, slowest, inferred, untimedCalls }: TimeView) {
  return (
    <>
      <div class="row overview-time">
        <b class="title">{formatDuration(totalMs)}</b>
        <div class="overview-time-bar">
          {parts.map(({ kind, ms }) => (
            <span key={kind} data-time={kind} style={{ flexGrow: ms / totalMs }} />
          ))}
        </div>
      </div>
      <ul class="legend">
        {parts.map(({ kind, ms }) => (
          <li key={kind} data-time={kind} title={`${TIME_MEANINGS[kind]}: ${formatDuration(ms)}`}>
            <span class="swatch" /> {TIME_TITLES[kind]} <span class="strong">{formatShare(ms / totalMs)}</span>
          </li>
        ))}
      </ul>
      <p class="overview-slowest">
        <span class="muted">Slowest:</span>
        {slowest.slice(0, LISTED_SLOWEST).map(({ label, ms, selection }) => (
          <span key={`${selection.seq} ${selection.row}`}>
            <LinkButton title="Show it in Events" onClick={() => setFocus({ tab: 'events', selection })}>
              {label}
            </LinkButton>{' '}
            {formatDuration(ms)}
          </span>
        ))}
      </p>
      {(inferred || untimedCalls > 0) && (
        <p class="muted">
          {inferred && INFERRED_TIME}{' '}
          {untimedCalls > 0 && `This leaves out ${plural(untimedCalls, 'call')} with no times.`}
        </p>
      )}
    </>
  );
}
