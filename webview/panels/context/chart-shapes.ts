/** The chart's geometry. All the rectangles of one colour make one path, so 500 bars are about twenty elements. */
import type { ChartBar } from '../../../src/core/accounting/rows/views.ts';
import { BANDS } from './bands.ts';

const WIDEST_SLOT_PX = 44;
const ROUND_STEPS = [1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10];

export interface Scale {
  /** The width of a bar and its gap. */
  slotPx: number;
  gapPx: number;
  heightPx: number;
  topTokens: number;
}

export function scaleFor(bars: ChartBar[], widthPx: number, heightPx: number): Scale {
  const room = widthPx / Math.max(1, bars.length);
  const slotPx = room >= 8 ? Math.min(WIDEST_SLOT_PX, Math.floor(room)) : room;
  const most = Math.max(10, ...bars.map((bar) => bar.tokens));
  const magnitude = 10 ** Math.floor(Math.log10(most));
  const topTokens = magnitude * (ROUND_STEPS.find((step) => step * magnitude >= most) ?? 10);
  return {
    slotPx,
    gapPx: slotPx >= 16 ? Math.round(slotPx / 10) * 2 : slotPx >= 8 ? 2 : slotPx >= 4 ? 1 : 0,
    heightPx,
    topTokens,
  };
}

export function slotRect({ slotPx, gapPx }: Scale, slot: number, top: number, height: number): string {
  const width = (slotPx - gapPx).toFixed(2);
  return `M${(slot * slotPx + gapPx / 2).toFixed(2)} ${top.toFixed(2)}h${width}v${height.toFixed(2)}h-${width}z`;
}

export interface Layer {
  kind: string;
  cached: boolean;
  path: string;
}

/** Bands stack up in the order of the prompt. In each, the cached part is the lower one. */
export function layersOf(bars: ChartBar[], scale: Scale): Layer[] {
  const layers = new Map<string, Layer>();
  for (const [slot, bar] of bars.entries()) {
    let top = scale.heightPx;
    const stack = (kind: string, cached: boolean, tokens: number) => {
      if (tokens <= 0) return;
      const height = (tokens / scale.topTokens) * scale.heightPx;
      const layer = layers.get(`${kind} ${cached}`) ?? { kind, cached, path: '' };
      layers.set(`${kind} ${cached}`, layer);
      top -= height;
      layer.path += slotRect(scale, slot, top, height);
    };
    for (const { band, tokens, cached } of bar.bands) {
      stack(BANDS[band].kind, true, cached);
      stack(BANDS[band].kind, false, tokens - cached);
    }
  }
  return [...layers.values()];
}

/** The outlines of the bars that have no bill, which must not look as if they were paid in full. */
export function estimatesOf(bars: ChartBar[], scale: Scale): string {
  const outline = ({ tokens }: ChartBar, slot: number) => {
    const height = (tokens / scale.topTokens) * scale.heightPx;
    return slotRect(scale, slot, scale.heightPx - height, height);
  };
  return bars.map((bar, slot) => (bar.estimated ? outline(bar, slot) : '')).join('');
}

/** Gives each lane a track under the bars, reusing those of lanes that have ended. The first lane keeps track 0. */
export function tracksOf(bars: ChartBar[], mostTracks: number): Map<string, number> {
  const lastSlot = new Map(bars.map((bar, slot) => [bar.lane, slot]));
  const busyUntil = [Infinity];
  const tracks = new Map<string, number>();
  const first = bars.find((bar) => bar.laneDepth === 0);
  if (first) tracks.set(first.lane, 0);
  for (const [slot, { lane }] of bars.entries()) {
    if (tracks.has(lane)) continue;
    const free = busyUntil.findIndex((until) => until < slot - 1);
    const track = Math.min(mostTracks - 1, free < 0 ? busyUntil.length : free);
    busyUntil[track] = lastSlot.get(lane) ?? slot;
    tracks.set(lane, track);
  }
  return tracks;
}
