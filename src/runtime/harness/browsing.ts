/** Where the browser tools get their answers: from the session's own browser, or from a recording. */
import { MAIN_AGENT } from '../../agent/state.ts';
import type { Topology } from '../../core/log/events.ts';
import type { Turn } from '../../core/session/turn.ts';
import { type CliPlace, closePlace } from '../browser/cli.ts';
import { findCli } from '../browser/install.ts';
import type { BrowserCall } from '../browser/schemas.ts';
import { type BrowserResult, SessionBrowser } from '../browser/session-browser.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { Store } from '../store/store.ts';
import type { Entry, SessionLog } from '../turns/session-log.ts';

export interface Browsing {
  isOffered(turn: Turn): boolean;
  answer(
    turn: Turn,
    caller: { lane: string; toolCallId: string },
    call: BrowserCall,
    signal: AbortSignal,
  ): Promise<BrowserResult>;
}

const PLACE_KEY = 'browser/place';

/** For what may be seen after its turn or session has ended. A log that refuses it costs only a row of the feed. */
export function writeIfPossible(log: SessionLog, entries: () => Entry[]): void {
  try {
    log.write(entries);
  } catch {
    // The session was deleted or handed on, or the store is failing and its turn will say so.
  }
}

/** Closes the browser that a killed daemon left. It may be called for any session. */
export async function closeLeftoverBrowser(store: Store, kernel: Kernel, sessionId: string): Promise<void> {
  const place = store.values.get(sessionId, PLACE_KEY) as CliPlace | null | undefined;
  if (place) await closePlace(place, kernel.browser());
}

export function openBrowser(log: SessionLog, kernel: Kernel): SessionBrowser {
  const { store, sessionId } = log;
  const tidied = closeLeftoverBrowser(store, kernel, sessionId).catch(() => {});
  return new SessionBrowser({
    sessionId,
    setup: () => kernel.browser(),
    // Reading them loads LangGraph.
    files: async (lane) => (await import('./saved-files.ts')).servedFiles(log, lane),
    onUserAction: (action, text) => writeIfPossible(log, () => [{ kind: 'browser.input', action, text }]),
    async onPlace(place) {
      await tidied;
      store.values.set(sessionId, PLACE_KEY, place ?? null);
    },
  });
}

export function hasBrowserTools(topology: Topology | undefined): boolean {
  return topology?.tools.some(({ name }) => name === 'browser_open') ?? false;
}

export function liveBrowsing(log: SessionLog, kernel: Kernel, browser: SessionBrowser): Browsing {
  return {
    isOffered(turn) {
      // A turn keeps its tools across a pause, whatever has been installed since.
      const logged = log.state.head.opened?.turn === turn.id && log.state.topologies.get(MAIN_AGENT);
      return logged ? hasBrowserTools(JSON.parse(logged) as Topology) : findCli(kernel.browser()) !== undefined;
    },
    answer: (_turn, { lane }, call, signal) => browser.call(call, signal, lane),
  };
}
