/** What the Compare tab draws. A side is one branch of one session, from its start. */
import type { Totals } from '../../accounting/bill/cost.ts';
import type { Band, CacheBreak, ChangesView } from '../../accounting/rows/views.ts';
import type { Shortfall } from '../../text/comparison.ts';
import type { CallMarks, RunMarks } from '../../text/marks.ts';

export interface SideView extends Shortfall {
  branch: string;
  totals: Totals;
  marks: RunMarks;
  models: string[];
  scripted: boolean;
  toolCalls: number;
  largestInput: number | null;
  /** Billed input over all calls. With `imageInput`, they sum to `totals.input`. */
  bands: { band: Band; tokens: number }[];
  imageInput: number;
  /** The turns' durations; with no turns, from the first request to the last answer. Null where no times were kept. */
  elapsedMs: number | null;
  /** The sum of the calls' durations, so parallel ones count in full. */
  modelMs: number | null;
}

export interface DivergingCall {
  seq: number;
  number: number;
  laneLabel?: string;
  marks?: CallMarks;
  /** Its first row that the other request does not have in that place. Absent where it ends before that place. */
  row?: { key: string; band: Band; label: string; preview: string };
}

export interface DivergenceView {
  /** How many requests both sides made, in all. */
  shared: number;
  /** Null where that side made no request that the other did not. */
  a: DivergingCall | null;
  b: DivergingCall | null;
  /** `before` is A's and `after` is B's. */
  settings: ChangesView['settings'];
  difference?: CacheBreak['difference'];
  /** Both requests, laid out for the editor's diff. Present when `withText` was asked for. */
  text?: { before: string; after: string };
}
