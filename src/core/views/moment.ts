/** What the panels of the harness's parts share: the point in the log that they show, and why one may have nothing. */
import type { Part } from '../log/config.ts';
import { FIRST_BRANCH } from '../log/events.ts';
import type { Position } from '../session/branches.ts';
import type { Selection } from '../session/selection.ts';
import type { SessionIndex } from '../session/session-index.ts';
import { pageParams } from './page.ts';

export const momentParams = { selection: pageParams.selection };

export interface Moment {
  seq: number;
  /** Whether a thing is on the path to the moment's branch, before or after the moment. */
  onBranch: (thing: Position) => boolean;
  /** Whether a thing had happened by then, on that path. */
  includes: (thing: Position) => boolean;
  view: MomentView;
}

export interface MomentView {
  /** False while the panel follows the end of the log. */
  selected: boolean;
  /** The number of the last model call by then. */
  call?: number;
  /** Set where the selection is not part of the current branch. */
  otherBranch?: string;
}

/** With no selection it is the end of the current branch. */
export function momentOf(index: SessionIndex, selection?: Selection | null): Moment {
  const event = selection ? index.events[selection.seq - 1] : undefined;
  const seq = event?.seq ?? index.events.length;
  const otherBranch = event && !index.branches.includes(event) ? (event.branch ?? FIRST_BRANCH) : undefined;
  const branch = otherBranch ?? index.branches.current;
  const onBranch = (thing: Position) => index.branches.includes(thing, branch);
  return {
    seq,
    onBranch,
    includes: (thing) => thing.seq <= seq && onBranch(thing),
    view: { selected: event !== undefined, call: event && index.callAt(seq)?.number, otherBranch },
  };
}

/** `wire` is traffic with no harness of ours behind it; `off` is a part that the session has switched off. */
export type PartState = 'on' | 'off' | 'wire';

export function partStateOf(index: SessionIndex, part: Part): PartState {
  if (!index.hasAgentState) return 'wire';
  return !index.config || index.config.parts[part] ? 'on' : 'off';
}
