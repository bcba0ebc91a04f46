/** What the Events panel draws. */
import type { Selection } from '../../session/selection.ts';
import type { CallMarks } from '../../text/marks.ts';

/** `graph` is the harness's bookkeeping, which is hidden until it is asked for. */
export const ROW_KINDS = [
  'user',
  'model',
  'tool',
  'subagent',
  'skill',
  'gate',
  'memory',
  'compaction',
  'file',
  'http',
  'notice',
  'session',
  'graph',
] as const;
export type RowKind = (typeof ROW_KINDS)[number];

/** The view decides how a figure is written. A flow is tokens in against tokens out. */
export type Figure =
  | string
  | { unit: 'tokens' | 'spent' | 'ms' | 'usd' | 'bytes'; amount: number | null | undefined }
  | { unit: 'flow'; from: number; to: number; estimated?: boolean };

export interface Summary {
  label: string;
  text: string;
  /** A codicon, where the kind's own does not say enough. */
  icon?: string;
  figure?: Figure;
  mark?: { text: string; tone: 'neutral' | 'good' | 'warning' | 'error' };
  marks?: CallMarks;
  running?: boolean;
}

export interface EventRow extends Summary {
  id: string;
  selection: Selection;
  kind: RowKind;
  /** Since the session's first event, less the time paused in the debugger; absent where the source kept no times. */
  offsetMs?: number;
  lane: string;
  /** Absent in the main conversation. */
  laneLabel?: string;
  /** The rail that its lane runs on, from 1; 0 is no subagent's. */
  rail: number;
  /** Every rail in use at this row. */
  rails: number[];
  edge?: 'start' | 'end';
  /** Set where it is not part of the current branch. */
  otherBranch?: string;
}

export interface Section {
  title: string;
  format: 'text' | 'markdown' | 'json';
  text: string;
}

export interface Content {
  facts: [name: string, value: Figure][];
  sections: Section[];
}

export interface EventDetail {
  facts: Content['facts'];
  /** A long one is cut; `timeline.section` has all of it. */
  sections: (Section & { totalChars: number })[];
  /** It is an HTTP exchange, so it has frames. */
  hasFrames: boolean;
  /** The model call that it is or belongs to. */
  callSeq?: number;
}
