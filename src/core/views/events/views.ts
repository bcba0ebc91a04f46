/** What the Events panel draws. */
import type { Selection } from '../../session/selection.ts';
import type { CallMarks } from '../../text/marks.ts';
import type { TimeKind } from '../../text/time.ts';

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
  /** What the user said, on the call that first carries it, where that has no row of its own. */
  prompt?: string;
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
  /** Only where bars were asked for, and the session has times. */
  bar?: Bar;
  /** The filter hides it, and it is listed because it was asked for. */
  isRevealed?: boolean;
}

/** A row in the waterfall. Its times count only while the session was at work. */
export interface Bar {
  fromMs: number;
  /** One after another. A row that took no time, or whose time is not known, has none. */
  parts: { kind: TimeKind; ms: number }[];
  inferred?: boolean;
  /** It lasts while a subagent works, whose own rows follow. */
  isSubagent?: boolean;
  /** It still runs, and its parts reach to this time, in milliseconds since the epoch. */
  runningAt?: number;
  /** The time that was left out just before it. */
  idleMs?: number;
}

/** One lane, or several that are drawn in one line. */
export interface Track {
  label: string;
  lanes: number;
  blocks: { kind: TimeKind; fromMs: number; toMs: number; selection: Selection }[];
}

export interface Tracks {
  totalMs: number;
  kinds: TimeKind[];
  tracks: Track[];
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
