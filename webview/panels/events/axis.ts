/** The waterfall's axis fits the rows in view, so that a second is as readable in a day's log as in a short run. */
import type { Bar } from '../../../src/core/views/events/views.ts';

export interface Axis {
  fromMs: number;
  toMs: number;
  /** Between two ticks. */
  stepMs: number;
}

const MINUTE_MS = 60_000;
const STEPS_MS = [
  ...[0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 360, 720, 1440].map((minutes) => minutes * MINUTE_MS),
];

/** A bar that still runs has grown since the log's last event. */
export function partsAt({ parts, runningAt }: Bar, now: number | undefined): Bar['parts'] {
  const last = parts.at(-1);
  if (!last || runningAt === undefined || now === undefined) return parts;
  return parts.with(-1, { ...last, ms: last.ms + Math.max(0, now - runningAt) });
}

export function lengthOf(parts: Bar['parts']): number {
  return parts.reduce((sum, { ms }) => sum + ms, 0);
}

/** From the first bar's start to the last end. A subagent or an open connection may outlast the view by far, and runs off it. */
export function extentOf(bars: Bar[], now: number | undefined): { fromMs: number; toMs: number } {
  const mayRunOff = ({ isSubagent, parts }: Bar) => isSubagent === true || parts[0]?.kind === 'other';
  const ends = bars.map((bar) => bar.fromMs + (mayRunOff(bar) ? 0 : lengthOf(partsAt(bar, now))));
  const toMs = Math.max(0, ...ends);
  return { fromMs: Math.min(toMs, ...bars.map(({ fromMs }) => fromMs)), toMs };
}

/** Its ends are round, so that it holds still while a few rows scroll by. */
export function axisOver({ fromMs, toMs }: { fromMs: number; toMs: number }, mostTicks: number): Axis {
  const roughMs = (toMs - fromMs) / mostTicks;
  const stepMs = STEPS_MS.find((step) => step >= roughMs) ?? Math.ceil(roughMs / 86_400_000) * 86_400_000;
  const grainMs = stepMs / 5;
  const start = Math.floor(fromMs / grainMs) * grainMs;
  return { fromMs: start, toMs: Math.max(start + stepMs, Math.ceil(toMs / grainMs) * grainMs), stepMs };
}

export function ticksOf({ fromMs, toMs, stepMs }: Axis): number[] {
  const first = Math.ceil(fromMs / stepMs);
  return Array.from({ length: Math.floor(toMs / stepMs) - first + 1 }, (_, at) => (first + at) * stepMs);
}
