import { useMemo, useRef, useState } from 'preact/hooks';
import type { ChartBar, ChartView } from '../../../src/core/accounting/rows/views.ts';
import { markWords } from '../../../src/core/text/marks.ts';
import { ACROSS, formatCount, formatShare, formatTokens, Icon, MARK_ICONS, stepTo, useSize } from '../../ui/index.ts';
import { BANDS } from './bands.ts';
import { estimatesOf, layersOf, type Scale, scaleFor, slotRect, tracksOf } from './chart-shapes.ts';

const PLOT_PX = 112;
const TRACK_PX = 5;
const MARK_PX = 10;
const MOST_TRACKS = 5;
/** A band that is thinner than this share of its bar cannot be seen, so the legend leaves it out. */
const VISIBLE_SHARE = 0.005;

const MARKS = {
  compacted: { icon: 'fold-down', kind: 'compaction', title: 'Compacted' },
  missed: { icon: 'zap', kind: 'gate', title: 'Cache miss' },
  failed: { icon: 'close', kind: 'error', title: 'Failed' },
  stopped: { icon: 'debug-stop', kind: 'gate', title: 'Stopped' },
  paused: { icon: MARK_ICONS.paused, kind: 'gate', title: 'Paused' },
  edited: { icon: MARK_ICONS.edited, kind: 'session', title: 'Edited' },
  replayed: { icon: MARK_ICONS.replayed, kind: 'session', title: 'Replayed' },
  unsent: { icon: MARK_ICONS['not sent'], kind: 'session', title: 'Not sent' },
};

interface ChartProps {
  chart: ChartView;
  /** The request of the call that is shown. */
  currentSeq: number;
  laneLabel: (bar: ChartBar) => string;
  onPick: (seq: number) => void;
  /** Asks for a call that has no bar, by its position among all. */
  onReach: (position: number) => void;
}

/** One stacked bar for each call. It is also the pager: a slider whose stops are the calls. */
export function Chart({ chart, currentSeq, laneLabel, onPick, onReach }: ChartProps) {
  const { bars } = chart;
  const plot = useRef<HTMLDivElement>(null);
  const { width } = useSize(plot);
  const [hovered, setHovered] = useState<number>();
  const scale = useMemo(() => scaleFor(bars, width, PLOT_PX), [bars, width]);
  const layers = useMemo(() => layersOf(bars, scale), [bars, scale]);
  const tracks = useMemo(() => tracksOf(bars, MOST_TRACKS), [bars]);
  const tracksPx = tracks.size > 1 ? (Math.max(...tracks.values()) + 1) * TRACK_PX + 2 : 0;
  const current = bars.findIndex((bar) => bar.seq === currentSeq);
  const describe = (bar: ChartBar | undefined) => bar && describeBar(bar, tracks.size > 1 ? laneLabel(bar) : undefined);

  const slotAt = (event: PointerEvent) =>
    Math.floor((event.clientX - (plot.current?.getBoundingClientRect().left ?? 0)) / scale.slotPx);
  const pick = (slot: number) => {
    const bar = bars[slot];
    if (bar) onPick(bar.seq);
  };
  function handleKey(event: KeyboardEvent): void {
    const position = stepTo(event, chart.offset + current, chart.total, ACROSS);
    if (position === undefined) return;
    if (bars[position - chart.offset]) pick(position - chart.offset);
    else onReach(position);
  }
  const band = (slot: number) => ({ left: `${slot * scale.slotPx}px`, width: `${Math.max(2, scale.slotPx)}px` });
  const hoveredBar = bars[hovered ?? -1];

  return (
    <figure class="chart">
      <div class="chart-axis muted" aria-hidden="true">
        {[1, 0.5, 0].map((part) => (
          <span key={part}>{formatTokens(scale.topTokens * part)}</span>
        ))}
      </div>
      <div
        ref={plot}
        class="chart-plot"
        role="slider"
        tabIndex={0}
        aria-label="Input tokens of each call"
        aria-valuemin={1}
        aria-valuemax={chart.total}
        aria-valuenow={chart.offset + Math.max(0, current) + 1}
        aria-valuetext={describe(bars[current])}
        onKeyDown={handleKey}
        onPointerDown={(event) => pick(slotAt(event))}
        onPointerLeave={() => setHovered(undefined)}
        onPointerMove={(event) => {
          setHovered(slotAt(event));
          if (event.buttons === 1) pick(slotAt(event));
        }}
      >
        {hovered !== undefined && hoveredBar && <div class="chart-hover" style={band(hovered)} />}
        {current >= 0 && <div class="chart-current" data-thin={scale.slotPx < 20} style={band(current)} />}
        <svg width={width} height={PLOT_PX + tracksPx} aria-hidden="true">
          <path class="chart-grid" d={[0, 0.5, 1].map((part) => `M0 ${part * PLOT_PX + 0.5}h${width}`).join('')} />
          {layers.map(({ kind, cached, path }) => (
            <path key={`${kind} ${cached}`} class="chart-band" data-kind={kind} data-cached={cached} d={path} />
          ))}
          <pattern id="hatch" width="4" height="4" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
            <path class="chart-hatch" d="M2 0v4" />
          </pattern>
          <path fill="url(#hatch)" d={layers.map(({ cached, path }) => (cached ? path : '')).join('')} />
          <path class="chart-estimate" d={estimatesOf(bars, scale)} />
          {tracksPx > 0 && <Tracks bars={bars} tracks={tracks} scale={scale} />}
        </svg>
        <Marks bars={bars} scale={scale} />
        <Numbers bars={bars} scale={scale} current={current} />
      </div>
      <figcaption class="chart-legend muted">
        {hoveredBar ? <span class="clip">{describe(hoveredBar)}</span> : null}
        <Legend bars={bars} hidden={hoveredBar !== undefined} />
      </figcaption>
    </figure>
  );
}

/** A bar has room for one. */
function markOf(bar: ChartBar) {
  const { paused, request, answer, unsent, replayed } = bar.marks ?? {};
  if (paused) return MARKS.paused;
  if (request ?? answer) return MARKS.edited;
  if (unsent) return MARKS.unsent;
  return troubleOf(bar) ?? (replayed && MARKS.replayed);
}

function troubleOf(bar: ChartBar) {
  if (bar.state === 'failed') return bar.stopped ? MARKS.stopped : MARKS.failed;
  if (bar.compaction === 'compacted') return MARKS.compacted;
  return bar.cacheCause && MARKS.missed;
}

function describeBar(bar: ChartBar, lane: string | undefined): string {
  const name = bar.compaction === 'summarizer' ? 'the summarizer' : lane;
  const cached = bar.cacheUnstated ? '' : `, ${formatShare(bar.cached / bar.tokens)} cached`;
  const size = bar.estimated ? `about ${formatCount(bar.tokens)} tokens` : `${formatCount(bar.tokens)} tokens${cached}`;
  return [`Call ${bar.number}`, name, size, troubleOf(bar)?.title.toLowerCase(), markWords(bar.marks)]
    .filter(Boolean)
    .join(' · ');
}

function Tracks({ bars, tracks, scale }: { bars: ChartBar[]; tracks: Map<string, number>; scale: Scale }) {
  const pathOf = (isSubagent: boolean) =>
    bars
      .map((bar, slot) => {
        const top = PLOT_PX + 4 + (tracks.get(bar.lane) ?? 0) * TRACK_PX;
        return bar.laneDepth > 0 === isSubagent ? slotRect(scale, slot, top, TRACK_PX - 2) : '';
      })
      .join('');
  return (
    <>
      <path class="chart-band" data-kind="session" d={pathOf(false)} />
      <path class="chart-band" data-kind="subagent" d={pathOf(true)} />
    </>
  );
}

/** Where bars are thinner than marks, a run of one mark is thinned out. */
function Marks({ bars, scale }: { bars: ChartBar[]; scale: Scale }) {
  const lastSlots = new Map<object, number>();
  return bars.map((bar, slot) => {
    const mark = markOf(bar);
    if (!mark || (slot - (lastSlots.get(mark) ?? -Infinity)) * scale.slotPx < MARK_PX) return null;
    lastSlots.set(mark, slot);
    const place = {
      left: `${(slot + 0.5) * scale.slotPx}px`,
      top: `${(1 - bar.tokens / scale.topTokens) * PLOT_PX}px`,
    };
    return (
      <span key={bar.seq} class="chart-mark kind-text" data-kind={mark.kind} style={place}>
        <Icon name={mark.icon} />
      </span>
    );
  });
}

/** As many call numbers as fit, and always the current one. */
function Numbers({ bars, scale, current }: { bars: ChartBar[]; scale: Scale; current: number }) {
  const labelPx = 8 + 6 * String(bars.at(-1)?.number).length;
  const every = [1, 2, 5, 10, 20, 50, 100].find((step) => step * scale.slotPx >= labelPx * Math.min(step, 1.5)) ?? 200;
  const isShown = ({ number }: ChartBar, slot: number) =>
    slot === current || (number % every === 0 && (current < 0 || Math.abs(slot - current) * scale.slotPx >= labelPx));
  return (
    <div class="chart-numbers">
      {bars.map(
        (bar, slot) =>
          isShown(bar, slot) && (
            <span
              key={bar.seq}
              class={slot === current ? undefined : 'muted'}
              style={{ left: `${(slot + 0.5) * scale.slotPx}px` }}
            >
              {bar.number}
            </span>
          ),
      )}
    </div>
  );
}

function Legend({ bars, hidden }: { bars: ChartBar[]; hidden: boolean }) {
  const present = new Set(
    bars.flatMap((bar) =>
      bar.bands.flatMap(({ band, tokens }) => (tokens > bar.tokens * VISIBLE_SHARE ? BANDS[band] : [])),
    ),
  );
  const marks = new Set(bars.flatMap((bar) => markOf(bar) ?? []));
  const entry = (title: string, kind: string, sample = <span class="swatch" />) => (
    <li key={title} data-kind={kind}>
      {sample} {title}
    </li>
  );
  const hasEstimate = bars.some((bar) => bar.estimated && bar.state !== 'running');
  return (
    <ul class="legend legend-tight" data-hidden={hidden}>
      {[...new Set(Object.values(BANDS))].map((band) => present.has(band) && entry(band.title, band.kind))}
      {bars.some((bar) => bar.cached > 0) && entry('Cached', 'session', <span class="swatch" data-cached="true" />)}
      {hasEstimate && entry('Estimate', 'session', <span class="swatch swatch-estimate" />)}
      {bars.some((bar) => bar.laneDepth > 0) && entry('Subagent', 'subagent', <span class="swatch swatch-track" />)}
      {[...marks].map(({ icon, kind, title }) => entry(title, kind, <Icon name={icon} />))}
    </ul>
  );
}
