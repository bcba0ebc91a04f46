import type { Selection } from '../../session/selection.ts';

export interface SpendTotals {
  calls: number;
  /** All input, cache reads and writes included. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
  /** In USD, of the calls whose price is known. */
  cost: number;
  /** The calls that `cost` leaves out. */
  unpriced: number;
}

export interface SpendGroup extends SpendTotals {
  key: string;
}

export interface SessionGroup extends SpendGroup {
  /** What opens it. The key of a file is its path. */
  id: string;
  title: string;
  project: string;
  /** The coding agent, for a log. */
  agent?: string;
  lastAt: number;
}

/** A place to look. */
export interface Example {
  sessionId: string;
  call: number;
  selection: Selection;
}

/** `calls` are those that carried a result of the tool, and the tokens are the results' estimated share of them. */
export interface ToolGroup extends SpendGroup {
  costliest?: Example;
}

export interface RecurringFinding {
  id: string;
  title: string;
  advice: string;
  sessions: number;
  tokens: number;
  /** Null where none of it has a price. */
  cost: number | null;
  costliest: Example;
}

export const GROUPINGS = ['day', 'model', 'project', 'session', 'tool'] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** Days are `YYYY-MM-DD` in the user's own time zone, and both ends count. */
export interface SpendFilter {
  since?: string;
  until?: string;
  project?: string;
  model?: string;
}

export interface SpendReport {
  totals: SpendTotals;
  /** In order, each with its cost by model. */
  day: (SpendGroup & { models: [model: string, cost: number][] })[];
  /** These are costliest first. */
  model: SpendGroup[];
  /** The name of every model, whatever the filter, so that each can keep its colour. */
  allModels: string[];
  project: SpendGroup[];
  session: SessionGroup[];
  tool: ToolGroup[];
  findings: RecurringFinding[];
  /** Tools and findings come only from the sessions that have been taken apart. */
  takenApart: { sessions: number; of: number };
  /** What the figures leave out. */
  notes: string[];
}
