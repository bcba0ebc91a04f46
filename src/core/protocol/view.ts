/**
 * What a webview and the editor say to each other beside the client interface, on the same connection:
 * - `view.ready` (request): the webview has loaded, and gets the `Focus`. It is the first message of each page load.
 * - `view.focus` (notification, both ways): the focus changed; the webview sends only the fields that it changes,
 *   and hears back only `selectedAt`.
 * - `view.command` (request, `{ command, args }`): runs one of our own `agentXray.*` commands.
 */
import type { Selection } from '../session/selection.ts';

/** Logs are not counted unasked, so a view that shows them asks this often. */
export const LOGS_REFRESH_MS = 30_000;

/** One side of a comparison. With no branch, the session's current one. */
export interface Compared {
  sessionId: string;
  branch?: string;
  /** On the first of two: the user made it the baseline. Otherwise the earlier run is. */
  isBaseline?: boolean;
}

/** A move that promises to show something, unlike a step to the next call or a click on a tab. */
export interface Jump {
  /** Tells the same jump made twice apart. */
  id: number;
  /** Where it leads, as `Focus.tab` names that. */
  tab: string;
  /** A view inside that one: Context has `changes`. */
  view?: string;
}

/** Shared by every view of one window. */
export interface Focus {
  sessionId: string | null;
  selection: Selection | null;
  /** When the selection was made, by the extension's clock. A view lacks it for a moment after it has made one. */
  selectedAt?: number;
  /** The id of a tab of the X-ray panel or of one of its views, such as `context` or `ledger`. */
  tab: string;
  /** The latest jump. The view that it leads to sets aside whatever was left on there. */
  jump?: Jump;
  /** The chat talks to the tutor, and not to the agent. Moving to another session ends that. */
  explaining?: boolean;
  /** The two sides last chosen for the Compare tab. */
  compared?: [Compared, Compared];
}

/** The tab that a session opens on. */
export const FIRST_TAB = 'overview';

/** The change that makes a jump. */
export function jumpTo(tab: string, view?: string): Pick<Focus, 'tab' | 'jump'> {
  return { tab, jump: { id: Math.random(), tab, view } };
}

/** A change that names both a place and what to select there is a jump. */
export function withJump(change: Partial<Focus>): Partial<Focus> {
  return change.tab !== undefined && change.selection !== undefined ? { ...jumpTo(change.tab), ...change } : change;
}

/** The key of the selected row of a request. A selection's `row` may instead name a row of Events. */
export function requestRowOf(selection: Selection | null): string | undefined {
  return selection?.row?.startsWith('event-row-') ? undefined : selection?.row;
}

/** Where a selection is shown when nothing says where. */
export function tabOf(selection: Selection): string {
  return requestRowOf(selection) === undefined ? 'events' : 'context';
}
