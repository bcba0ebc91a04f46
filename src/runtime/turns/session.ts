import { UserError } from '../../core/log/user-error.ts';
import type { SessionActions } from '../../core/protocol/actions.ts';
import type { SessionBrowser } from '../browser/session-browser.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { liveBrowsing, openBrowser } from './browsing.ts';
import { Driver } from './driver.ts';
import { fileActions } from './file-actions.ts';
import { Journal, type JournalOptions } from './journal.ts';
import { Player } from './player.ts';
import { liveSurroundings } from './surroundings.ts';
import { turnActions } from './turn-actions.ts';
import { orphanEntries } from './turn-entries.ts';

export interface SessionOptions extends JournalOptions {
  kernel: Kernel;
  fetch: typeof fetch;
  /** Told when the store refuses the session's next step, as on a full disk. */
  warn?: (message: string) => void;
}

export interface Session {
  actions: SessionActions;
  /** Nothing starts until a page is opened, which a replay never does. A server's agent has none of ours. */
  browser?: SessionBrowser;
  /** Whether work is running. A turn that only waits at a gate is not. */
  readonly busy: boolean;
  /** Resolves once nothing runs: every turn that was due has ended or waits at a gate. Rejects if the store is the cause. */
  idle(): Promise<void>;
  /** Stops the work, leaving a running turn cut and resumable. A gate that waits keeps waiting. */
  dispose(): Promise<void>;
}

/** The caller holds the session's lease. LangChain is not loaded until there is work for it. */
export function openSession(options: SessionOptions): Session {
  const journal = new Journal(options);
  const { config, source } = journal.state.created ?? {};
  if (!config || (source !== 'live' && source !== 'replay'))
    throw new UserError('invalid', 'This session is a record of another program, and cannot run.');
  const player = source === 'replay' ? new Player(journal) : undefined;
  const browser = openBrowser(journal, options.kernel);
  const browsing = liveBrowsing(journal, options.kernel, browser);
  const surroundings = player?.surroundings ?? liveSurroundings(options.kernel, options.fetch, journal.now, browsing);
  const driver = new Driver(journal, options.kernel, surroundings, player);
  driver.warn = options.warn;
  if (journal.state.openExchanges.size > 0) journal.write(() => orphanEntries(journal.state));
  driver.markCut();
  driver.advance();
  return {
    actions: { ...turnActions(driver), ...fileActions(driver) },
    browser,
    get busy() {
      return driver.busy;
    },
    async idle() {
      await driver.idle();
      if (driver.refusal) throw driver.refusal;
    },
    async dispose() {
      await Promise.all([driver.dispose(), browser.dispose()]);
    },
  };
}
