/** The ledger's columns of figures. Each is as wide as its widest figure can be, and those that find no room are dropped. */
import { formatCost, formatCount, formatDuration, formatShare } from '../../../src/core/text/format.ts';
import type { LedgerRow, LedgerTotals } from '../../../src/core/views/ledger/queries.ts';

export const FIGURES = [
  { id: 'cost', title: 'Cost', hint: 'In US dollars' },
  { id: 'in', title: 'In', hint: 'Input tokens, cached ones included. ~ marks an estimate' },
  { id: 'cached', title: 'Cached', hint: 'Input tokens read from the cache' },
  { id: 'share', title: 'Hit', hint: 'The share of the input that was read from the cache' },
  { id: 'out', title: 'Out', hint: 'Output tokens, reasoning included' },
  { id: 'reasoning', title: 'Reasoning', hint: 'Output tokens spent on reasoning' },
  { id: 'first', title: '1st token', hint: 'Time to the first token' },
  { id: 'time', title: 'Time', hint: 'Duration' },
] as const;

type Id = (typeof FIGURES)[number]['id'];
export type Column = (typeof FIGURES)[number] & { width: number };

const BY_NEED: Id[] = ['cost', 'in', 'out', 'share', 'time', 'cached', 'first', 'reasoning'];
/** A row's padding and its scroll bar. */
const EDGES_PX = 24 + 10;
/** A call's name and marks get a quarter of the width, within these. */
const NAME_PX = { least: 112, most: 150 };
const GAP_PX = 10;

let pen: CanvasRenderingContext2D | null | undefined;

/** No row has more than the session, so its totals give the widths without a look at every row. */
export function fitColumns(totals: LedgerTotals, decimals: number, width: number): Column[] {
  const hasEstimates = totals.unreportedCalls > 0;
  const widest: Record<Id, string[]> = {
    cost: [
      formatCost(totals, decimals),
      `<$0.${'0'.repeat(decimals)}`,
      totals.partial || totals.usd === null ? 'unknown' : '',
    ],
    in: [formatCount(totals.input), hasEstimates ? '~0,000,000' : ''],
    cached: [formatCount(totals.cacheRead)],
    share: ['100%'],
    out: [formatCount(totals.output)],
    reasoning: [formatCount(totals.reasoning)],
    first: ['00m 00s'],
    time: ['00m 00s'],
  };
  const columns = FIGURES.map((figure) => {
    const widths = [widthOf(figure.title, 400), ...widest[figure.id].map((text) => widthOf(text, 600))];
    return { ...figure, width: Math.ceil(Math.max(...widths)) + GAP_PX };
  });
  let left = width - EDGES_PX - Math.min(NAME_PX.most, Math.max(NAME_PX.least, width / 4));
  const shown = BY_NEED.filter((id, at) => {
    left -= columns.find((column) => column.id === id)?.width ?? 0;
    return left >= 0 || at === 0;
  });
  return columns.filter(({ id }) => shown.includes(id));
}

/** In the font of ledger.css's figures, whose digits are all as wide as a zero. */
function widthOf(text: string, weight: number): number {
  pen ??= document.createElement('canvas').getContext('2d');
  if (!pen) return text.length * 8;
  pen.font = `${weight} 11px ${getComputedStyle(document.body).fontFamily}`;
  return pen.measureText(text.replace(/\d/g, '0')).width;
}

/** Where no call reported any usage, its tokens are unknown and not zero. */
export function formatTotal({ input, output }: LedgerRow['totals'], count: number): string {
  return formatCount(input + output > 0 ? count : null);
}

export function figuresOf(row: LedgerRow, decimals: number): Record<Id, string> {
  const { totals } = row;
  const tokens = (count: number) => formatTotal(totals, count);
  const figures = {
    in: tokens(totals.input),
    cached: formatCount(totals.cacheShare === null ? null : totals.cacheRead),
    share: formatShare(totals.cacheShare),
    out: tokens(totals.output),
    reasoning: tokens(totals.reasoning),
    first: formatDuration(row.firstTokenMs),
    time: formatDuration(row.durationMs),
    cost: formatCost(totals, decimals),
  };
  if (row.type === 'group') return figures;
  if (row.estimatedInput !== undefined) figures.in = `~${formatCount(row.estimatedInput)}`;
  if (row.state === 'running' || row.marks?.paused === 'request') figures.cost = '…';
  if (row.state === 'refused' || row.marks?.unsent) figures.cost = 'free';
  return figures;
}
