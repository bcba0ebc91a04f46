/** What the Search panel draws. */
import type { Selection } from '../../session/selection.ts';
import type { Excerpt } from './phrase.ts';

export type Removal = 'summary' | 'eviction' | 'truncation' | 'edit' | 'boundary' | 'rewind' | 'unseen';

/** One thing that happened to the phrase. */
export interface Step {
  type: 'entered' | 'written' | Removal;
  /** The call in which it shows; absent for a rewind or a compaction that no call has followed. */
  call?: number;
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

export interface PhraseView {
  calls: number;
  carried: number;
  /** Whether a conversation that ever carried it, or the one above that, still holds it. */
  inContext: boolean;
  /** Some calls were billed for input that we cannot see, and so cannot search. */
  hasUnseen: boolean;
  strips: Strip[];
  /** Lanes that carried it and have no strip, for lack of room. */
  moreLanes: number;
  steps: Step[];
  moreSteps: number;
  /** The files that hold it now. Null for traffic seen only on the wire, whose files we do not know. */
  files: { path: string; excerpt: Excerpt }[] | null;
}
