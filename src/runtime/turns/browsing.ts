/** Where the browser tools get their answers: from the session's own browser, or from a recording. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { LogEvent, Topology } from '../../core/log/events.ts';
import type { Pace } from '../../sources/proxy/replay-fetch.ts';
import { type CliPlace, closePlace } from '../browser/cli.ts';
import { findCli } from '../browser/install.ts';
import type { BrowserCall } from '../browser/schemas.ts';
import { type BrowserResult, SessionBrowser } from '../browser/session-browser.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { Store } from '../store/store.ts';
import type { Entry, Journal } from './journal.ts';
import type { RecordedSession } from './recorded-session.ts';
import type { Turn } from '../../core/session/turn.ts';

export interface Browsing {
  isOffered(turn: Turn): boolean;
  answer(
    turn: Turn,
    leaf: { lane: string; toolCallId: string },
    call: BrowserCall,
    signal: AbortSignal,
  ): Promise<BrowserResult>;
}

const PLACE_KEY = 'browser/place';
const MAIN_AGENT = 'main';

/** For what may be seen after its turn or session has ended. A log that refuses it costs only a row of the feed. */
export function writeIfPossible(journal: Journal, entries: () => Entry[]): void {
  try {
    journal.write(entries);
  } catch {
    // The session was deleted or handed on, or the store is failing and its turn will say so.
  }
}

/** Closes the browser that a killed daemon left. It may be called for any session. */
export async function closeLeftoverBrowser(store: Store, kernel: Kernel, sessionId: string): Promise<void> {
  const place = store.values.get(sessionId, PLACE_KEY) as CliPlace | null | undefined;
  if (place) await closePlace(place, kernel.browser());
}

export function openBrowser(journal: Journal, kernel: Kernel): SessionBrowser {
  const { store, sessionId } = journal;
  const tidied = closeLeftoverBrowser(store, kernel, sessionId).catch(() => {});
  return new SessionBrowser({
    sessionId,
    setup: () => kernel.browser(),
    // Reading them loads LangGraph.
    files: async (lane) => (await import('../harness/served-files.ts')).servedFiles(journal, lane),
    onUserAction: (action, text) => writeIfPossible(journal, () => [{ kind: 'browser.input', action, text }]),
    async onPlace(place) {
      await tidied;
      store.values.set(sessionId, PLACE_KEY, place ?? null);
    },
  });
}

function hasBrowserTools(topology: Topology | undefined): boolean {
  return topology?.tools.some(({ name }) => name === 'browser_open') ?? false;
}

export function liveBrowsing(journal: Journal, kernel: Kernel, browser: SessionBrowser): Browsing {
  return {
    isOffered(turn) {
      // A turn keeps its tools across a pause, whatever has been installed since.
      const logged = journal.state.head.opened?.turn === turn.id && journal.state.topologies.get(MAIN_AGENT);
      return logged ? hasBrowserTools(JSON.parse(logged) as Topology) : findCli(kernel.browser()) !== undefined;
    },
    answer: (_turn, { lane }, call, signal) => browser.call(call, signal, lane),
  };
}

export function recordedBrowsing(journal: Journal, recorded: RecordedSession, pace: Pace): Browsing {
  const { events } = recorded;
  return {
    isOffered(turn) {
      const followed = recorded.followedBy(turn);
      const began = events.find((event) => event.kind === 'graph.task' && event.turn === followed?.id);
      const logged = ofKind(events.slice(0, began?.seq), 'graph.topology');
      return hasBrowserTools(logged.findLast(({ agent }) => agent === MAIN_AGENT)?.topology);
    },

    async answer(turn, { toolCallId }, { tool }, signal) {
      // Some servers give every call the same id.
      const resultsIn = (log: LogEvent[], turnId: string | undefined) =>
        ofKind(log, 'browser.result').filter((each) => each.turn === turnId && each.toolCallId === toolCallId);
      const given = resultsIn([...journal.read(turn.started.seq)], turn.id).length;
      const result = resultsIn(events, recorded.followedBy(turn)?.id)[given];
      if (result?.tool !== tool) throw new Error('The recording has no result for this call.');
      if (pace === 'recorded') await sleep(result.durationMs, undefined, { signal });

      const earlier = events.slice(0, result.seq - 1);
      const inputs = ofKind(earlier.slice(ofKind(earlier, 'browser.result').at(-1)?.seq), 'browser.input');
      writeIfPossible(journal, () => inputs.map(({ kind, action, text }) => ({ kind, action, text })));
      const still = ofKind(events, 'browser.still').find(({ resultId }) => resultId === result.resultId);
      return {
        text: Buffer.from(recorded.readBlob(result.text.hash)).toString(),
        isError: result.outcome === 'error',
        image: result.image && recorded.readBlob(result.image.hash),
        page: result.page,
        durationMs: result.durationMs,
        still: Promise.resolve(still && recorded.readBlob(still.picture.hash)),
      };
    },
  };
}

function ofKind<Kind extends LogEvent['kind']>(events: LogEvent[], kind: Kind): LogEvent<Kind>[] {
  return events.filter((event): event is LogEvent & LogEvent<Kind> => event.kind === kind);
}
