import './time-kinds.css';
import './tracks.css';
import { TIME_MEANINGS, TIME_TITLES } from '../../../src/core/text/time.ts';
import type { Track } from '../../../src/core/views/events/views.ts';
import { setFocus, useQuery } from '../../bridge/index.ts';
import { formatDuration, Note, plural } from '../../ui/index.ts';
import { useMemo } from 'preact/hooks';

interface TracksProps {
  sessionId: string;
  /** What the rows in view cover. */
  extent: { fromMs: number; toMs: number };
}

/** The whole session lane by lane, above the waterfall. A click is a short cut to a row, which the keys reach in the list. */
export function Tracks({ sessionId, extent }: TracksProps) {
  const { value, error } = useQuery('timeline.tracks', { sessionId });
  const drawn = useMemo(() => value?.tracks.map((track, at) => <Lanes key={at} track={track} />), [value]);
  if (!value) return <div class="tracks">{error && <Note tone="error">{error}</Note>}</div>;
  const { totalMs, kinds, tracks } = value;
  const label = `The whole session, ${formatDuration(totalMs)} at work: ${tracks.map(nameOf).join(', ')}`;
  return (
    <div class="tracks">
      <div class="tracks-chart" role="img" aria-label={label} style={{ '--total': totalMs || 1 }}>
        {drawn}
        <div class="tracks-view">
          <span style={{ '--from': extent.fromMs, '--to': Math.min(totalMs, extent.toMs) }} />
        </div>
      </div>
      <div class="legend legend-tight">
        {kinds.map((kind) => (
          <span key={kind} title={TIME_MEANINGS[kind]}>
            <span class="tracks-sample" data-time={kind} />
            {TIME_TITLES[kind]}
          </span>
        ))}
        <span class="tracks-total" title="Time between turns and in the debugger is left out.">
          {formatDuration(totalMs)} at work
        </span>
      </div>
    </div>
  );
}

function nameOf({ label, lanes }: Track): string {
  return lanes > 1 ? `${label} (${plural(lanes, 'lane')})` : label;
}

function Lanes({ track }: { track: Track }) {
  return (
    <>
      <span class="clip muted" title={nameOf(track)}>
        {track.label}
      </span>
      <div class="track">
        {track.blocks.map(({ kind, fromMs, toMs, selection }, at) => (
          <span
            key={at}
            data-time={kind}
            title={`${TIME_TITLES[kind]}. Click to go there.`}
            style={{ '--from': fromMs, '--to': toMs }}
            onClick={() => setFocus({ selection })}
          />
        ))}
      </div>
    </>
  );
}
