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

/** Shared by every view of one window. */
export interface Focus {
  sessionId: string | null;
  selection: Selection | null;
  /** When the selection was made, by the extension's clock. A view lacks it for a moment after it has made one. */
  selectedAt?: number;
  /** The id of the X-ray panel's tab, such as `context` or `ledger`. */
  tab: string;
  /** The chat talks to the tutor, and not to the agent. Moving to another session ends that. */
  explaining?: boolean;
  /** The two sides last chosen for the Compare tab. */
  compared?: [Compared, Compared];
}
