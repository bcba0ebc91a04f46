/** What the Search panel draws. */
import type { Selection } from '../../session/selection.ts';
import type { Excerpt } from './phrase.ts';

export type Removal = 'summary' | 'eviction' | 'truncation' | 'edit' | 'boundary' | 'rewind' | 'unseen';

/** One thing that happened to the phrase. */
export interface Step {
  type: 'entered' | 'written' | Removal;
  /** Where the usual heading of its type would mislead. */
  title?: string;
  /** The call in which it shows; absent for a rewind or a compaction that no call has followed. */
  call?: number;
  /** That call was edited in the debugger. */
  edited?: true;
  laneName: string;
  /** One or two plain sentences. */
  text: string;
  excerpt?: Excerpt;
  selection: Selection;
  /** The row in the last call that still carried it. */
  lastSeen?: { call: number; selection: Selection };
}

/** One call, or in a long session a run of calls in the same state. */
export interface StripCell {
  firstCall: number;
  lastCall: number;
  /** `written` is a call whose answer holds the phrase, and whose request does not. */
  state: 'carried' | 'written' | 'absent';
  /** A rewind left it behind. */
  abandoned: boolean;
  edited?: true;
  selection: Selection;
}

export interface Strip {
  lane: string;
  name: string;
  depth: number;
  calls: number;
  carried: number;
  cells: StripCell[];
}

/** What became of a phrase in the agent's own latest conversation. */
export interface Verdict {
  verdict: 'present' | 'lost' | 'never';
  /** The first call of that conversation without it. Null unless it is lost, and until a call has followed the loss. */
  lostAt: number | null;
  /** With `never`, it is `eviction` for a result that was cut before it was sent, `edit` for the debugger's, and `unseen` where input is hidden or struck. */
  cause: Removal | null;
  /** The verdict in one or two plain sentences. */
  text: string;
}

export interface WhyView extends Verdict {
  /** All text is filler, so nothing was searched. The verdict is then `never`, with the cause `unseen`. */
  noContent?: true;
  calls: number;
  /** The calls whose request holds it, side calls and subagents included. */
  carried: number;
  steps: Step[];
  moreSteps: number;
}

export interface PhraseView extends WhyView {
  /** The verdict is `present`. */
  inContext: boolean;
  /** Some calls were billed for input that we cannot see, and so cannot search. */
  hasUnseen: boolean;
  strips: Strip[];
  /** Lanes that carried it and have no strip, for lack of room. */
  moreLanes: number;
  /** The files that hold it now. Null for traffic seen only on the wire, whose files we do not know. */
  files: { path: string; excerpt: Excerpt }[] | null;
}
