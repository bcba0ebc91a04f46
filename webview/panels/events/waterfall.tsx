/** Events as bars on one axis. Bars are placed in CSS from the axis's variables, so a new axis draws no row again. */
import './time-kinds.css';
import './waterfall.css';
import { useEffect, useState } from 'preact/hooks';
import { TIME_TITLES } from '../../../src/core/text/time.ts';
import type { Bar, EventRow } from '../../../src/core/views/events/views.ts';
import { Cell, formatDuration, formatOffset, type ListColumn, Marks, type RowLook } from '../../ui/index.ts';
import { type Axis, axisOver, extentOf, lengthOf, partsAt, ticksOf } from './axis.ts';
import { attributesOf, Mark, Rails } from './event-row.tsx';

const GROWTH_MS = 200;
/** The room that a tick's label needs, and the part of the list's width that the bars have. */
const [TICK_PX, BARS_SHARE] = [46, 0.42];

const looks = new WeakMap<EventRow, RowLook>();

/** `rows` are those in view. */
export function useWaterfall(rows: EventRow[], width: number, live: boolean) {
  const bars = rows.flatMap(({ bar }) => bar ?? []);
  const now = useNow(live && bars.some(({ runningAt }) => runningAt !== undefined));
  // Rows that a fast scroll has not fetched yet must not shrink the axis to nothing.
  const [last] = useState({ extent: extentOf([], now) });
  if (bars.length > 0) last.extent = extentOf(bars, now);
  const axis = axisOver(last.extent, Math.max(2, (width * BARS_SHARE) / TICK_PX));

  const columns: ListColumn[] = [
    { title: 'Event', class: 'waterfall-name' },
    {
      title: <Ticks axis={axis} />,
      class: 'waterfall-bars',
      hint: 'The time at work, fitted to the rows in view. Time between turns and in the debugger is left out.',
    },
    { title: 'Time', class: 'waterfall-time number', hint: '~ marks a time that is inferred' },
  ];

  function lookOf(row: EventRow): RowLook {
    if (row.bar?.runningAt !== undefined) return draw(row, now);
    const look = looks.get(row) ?? draw(row);
    looks.set(row, look);
    return look;
  }

  const style = { '--axis-from': axis.fromMs, '--axis-span': axis.toMs - axis.fromMs, '--axis-step': axis.stepMs };
  return { extent: last.extent, columns, lookOf, style: { ...style, '--axis-tick': ticksOf(axis)[0] } };
}

function useNow(isRunning: boolean): number | undefined {
  const [, redraw] = useState({});
  useEffect(() => {
    if (!isRunning) return undefined;
    const timer = setInterval(() => redraw({}), GROWTH_MS);
    return () => clearInterval(timer);
  }, [isRunning]);
  return isRunning ? Date.now() : undefined;
}

function Ticks({ axis }: { axis: Axis }) {
  // Past a minute an offset has no tenths, and past a day no minutes, so ticks may read alike.
  const ticks = ticksOf(axis).filter((ms) => formatOffset(ms) !== formatOffset(ms - axis.stepMs) || ms === 0);
  return (
    <>
      <span class="sr-only">Time at work</span>
      {ticks.map((ms) => (
        <span key={ms} class="waterfall-tick" style={{ '--from': ms }} aria-hidden="true">
          {formatOffset(ms).replace('.0s', 's')}
        </span>
      ))}
    </>
  );
}

function draw(row: EventRow, now?: number): RowLook {
  const { bar, mark, laneLabel } = row;
  const parts = bar ? partsAt(bar, now) : [];
  const cells = (
    <>
      <Cell class="waterfall-name" title={[row.label, laneLabel, row.text].filter(Boolean).join(' · ')}>
        <Rails row={row} />
        <span class="event-label clip kind-text">{row.label}</span>
        <Mark mark={mark} />
        <Marks marks={row.marks} tight />
        <span class="waterfall-text clip muted">{row.text}</span>
        {bar?.idleMs !== undefined && (
          <span class="waterfall-idle clip muted" title={idleWords(bar.idleMs)}>
            {formatDuration(bar.idleMs)} idle
          </span>
        )}
      </Cell>
      <Cell class="waterfall-bars" title={bar && describe(bar, parts)}>
        {bar && <TimeBar bar={bar} parts={parts} />}
      </Cell>
      <Cell class="waterfall-time number muted">
        {parts.length > 0 && `${bar?.inferred ? '~' : ''}${formatDuration(lengthOf(parts))}`}
      </Cell>
    </>
  );
  return { cells, attributes: { ...attributesOf(row), 'data-idle': bar?.idleMs } };
}

function TimeBar({ bar, parts }: { bar: Bar; parts: Bar['parts'] }) {
  const shape = parts.length === 0 ? 'moment' : bar.isSubagent ? 'subagent' : 'work';
  return (
    <span
      class="waterfall-bar"
      role="img"
      aria-label={describe(bar, parts)}
      data-shape={shape}
      style={{ '--from': bar.fromMs, '--ms': lengthOf(parts) }}
    >
      {parts.map(({ kind, ms }) => (
        <span key={kind} data-time={kind} style={{ flexGrow: Math.max(1, ms) }} />
      ))}
    </span>
  );
}

function describe(bar: Bar, parts: Bar['parts']): string {
  const figures = parts.map(
    ({ kind, ms }) => `${bar.isSubagent ? 'Subagent' : TIME_TITLES[kind]} ${formatDuration(ms)}`,
  );
  const start = formatOffset(bar.fromMs);
  return [
    figures.length > 0
      ? `${figures.join(', ')}${bar.runningAt === undefined ? '' : ' so far'}, from ${start}.`
      : `At ${start}.`,
    bar.inferred && 'Inferred from the messages before and after it.',
    bar.idleMs !== undefined && idleWords(bar.idleMs),
  ]
    .filter(Boolean)
    .join(' ');
}

function idleWords(ms: number): string {
  return `The ${formatDuration(ms)} of idle time before it is left out.`;
}
