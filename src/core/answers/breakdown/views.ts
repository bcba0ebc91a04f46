import type { Band } from '../../accounting/rows/views.ts';
import type { Selection } from '../../session/selection.ts';

/** `part` is what the money bought: the system prompt, one tool's results, the output, and so on. */
export type BreakdownBy = 'part' | 'tool' | 'lane' | 'turn' | 'model';

interface Amount {
  tokens: number;
  /** Null where none of it has a known cost. */
  usd: number | null;
  /** Some of it has no known cost, so `usd` is a lower bound. */
  partial: boolean;
}

export interface Item extends Amount {
  label: string;
  /** What it is, for its colour. */
  kind: Band | 'output' | 'main' | 'subagent' | 'other';
  /** A few more words, such as a turn's prompt. They are made only for the items that are listed. */
  describe?: () => string;
  /** Its first call, or its costliest row. */
  selection?: Selection;
}

export interface Share extends Omit<Item, 'describe'> {
  detail: string;
  /** From 0 to 1, in the breakdown's `measure`. */
  share: number;
}

export interface Breakdown {
  measure: 'usd' | 'tokens';
  /** Their costs sum to the session's. */
  items: Share[];
}
