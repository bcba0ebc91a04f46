/** Every row as a rectangle whose area is what it has cost, with the rows of one band side by side. */
import { hierarchy, treemap } from 'd3-hierarchy';
import { type MergedLifetime, sumTallies, type Tally } from '../../accounting/bill/lifetimes.ts';
import type { Band } from '../../accounting/rows/views.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { Selection } from '../../session/selection.ts';
import { plural } from '../../text/format.ts';
import type { Rect } from '../graph/views.ts';

/** A smaller tile could be neither seen nor clicked, so such rows share one. */
const SMALLEST_TILE_SQUARE_PX = 120;

interface Leaf extends Tally {
  band: Band;
  label: string;
  preview: string;
  /** More than 1 where the row was reworded as it went, as by a clock. */
  versions: number;
  /** Of the row, or of the costliest of those that share the tile. */
  selection: Selection;
}

export type Tile = Leaf & Rect;

export interface Treemap {
  /** Tokens, where some call has no price. */
  measure: 'usd' | 'tokens';
  /** Largest first within each band. */
  tiles: Tile[];
}

interface Node {
  leaf?: Leaf;
  children?: Node[];
}

export function treemapOf(rows: MergedLifetime[], { width, height }: { width: number; height: number }): Treemap {
  const total = sumTallies(rows.map(({ all }) => all));
  const measure = total.usd && !total.partial ? 'usd' : 'tokens';
  const valueOf = (tally: Tally) => tally[measure] ?? 0;
  const smallest = (sumOf(rows, ({ all }) => valueOf(all)) * SMALLEST_TILE_SQUARE_PX) / (width * height);

  const ranked = rows.toSorted((a, b) => valueOf(b.all) - valueOf(a.all));
  const bands = [...Map.groupBy(ranked, ({ band }) => band).values()].map((members): Node => {
    const { large = [], small = [] } = Object.groupBy(members, ({ all }) =>
      valueOf(all) < smallest ? 'small' : 'large',
    );
    return { children: [...large.map((row) => [row]), small].flatMap(leafOf).map((leaf) => ({ leaf })) };
  });
  const root = hierarchy<Node>({ children: bands })
    .sum(({ leaf }) => (leaf ? valueOf(leaf) : 0))
    .sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
  const laidOut = treemap<Node>().size([width, height]).round(true)(root);
  const tiles = laidOut
    .leaves()
    .flatMap(({ data: { leaf }, x0, y0, x1, y1 }) =>
      leaf && x1 > x0 && y1 > y0 ? { ...leaf, x: x0, y: y0, width: x1 - x0, height: y1 - y0 } : [],
    );
  return { measure, tiles };
}

function leafOf(rows: MergedLifetime[]): Leaf[] {
  const [row] = rows;
  if (!row) return [];
  const name = rows.length > 1 ? { label: plural(rows.length, 'small row'), preview: '', versions: 1 } : row;
  const selection = { seq: row.last.seq, row: row.key };
  const tally = sumTallies(rows.map(({ all }) => all));
  return [{ band: row.band, label: name.label, preview: name.preview, versions: name.versions, selection, ...tally }];
}
