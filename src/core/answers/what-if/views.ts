/** What a what-if is asked, and what it answers. Money is in USD, and null where it is unknown. */
import type { Changes } from '../../text/savings.ts';

export type { Changes };

export interface RunTotals {
  calls: number;
  /** The part of `calls` that asked for an image. */
  images: number;
  /** All input, cache reads and writes included. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
  /** The sum of the known costs; null where there is none. */
  cost: number | null;
  /** The calls that `cost` leaves out. */
  unpriced: number;
}

export interface WhatIfView {
  changes: Changes;
  /** The bill. */
  actual: number | null;
  /** The simulation of the run as it was. */
  simulated: number | null;
  /** The simulation of the run as changed. */
  cost: number | null;
  /** `simulated` less `cost`, so negative where the change costs more. Null unless both price the same calls. */
  saving: number | null;
  runs: { actual: RunTotals; simulated: RunTotals; changed: RunTotals };
  /** What was assumed, and what could not be simulated. A host shows them all. */
  notes: string[];
}

/** One change that might help a run, with what it would save alone. */
export interface Fix {
  changes: Changes;
  saving: number | null;
}
