/** Arithmetic on stretches of time, in milliseconds. */
export interface Span {
  from: number;
  to: number;
}

/** The same moments, as spans that are in order and apart. */
function merge(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  for (const { from, to } of spans.filter((span) => span.to > span.from).sort((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else merged.push({ from, to });
  }
  return merged;
}

export function subtract(spans: readonly Span[], holes: readonly Span[]): Span[] {
  const cuts = merge(holes);
  const left: Span[] = [];
  let next = 0;
  for (const { from: start, to } of merge(spans)) {
    let from = start;
    for (let cut = cuts[next]; cut && cut.from < to; cut = cuts[++next]) {
      if (cut.from > from) left.push({ from, to: cut.from });
      from = Math.max(from, cut.to);
      // It may reach into the next span too.
      if (cut.to > to) break;
    }
    if (to > from) left.push({ from, to });
  }
  return left;
}

/** A stopwatch that runs only during some spans, and counts a moment once however many of them hold it. */
export class Stopwatch {
  readonly totalMs: number = 0;
  private readonly laps: (Span & { beforeMs: number })[] = [];

  constructor(spans: readonly Span[]) {
    for (const { from, to } of merge(spans)) {
      this.laps.push({ from, to, beforeMs: this.totalMs });
      this.totalMs += to - from;
    }
  }

  /** What it showed at that time. */
  read(at: number): number {
    let [low, high] = [0, this.laps.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.laps[middle]?.from ?? Infinity) <= at) low = middle + 1;
      else high = middle;
    }
    const lap = this.laps[low - 1];
    return lap ? lap.beforeMs + Math.min(at, lap.to) - lap.from : 0;
  }

  during({ from, to }: Span): number {
    return this.read(to) - this.read(from);
  }
}
