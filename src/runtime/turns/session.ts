import type { SessionActions } from '../../core/protocol/actions.ts';
import type { SessionBrowser } from '../browser/session-browser.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { SessionLogOptions } from './session-log.ts';
import { type AgentActions, turnActions } from './turn-actions.ts';
import type { TurnLoop } from './turn-loop.ts';

export interface SessionOptions extends SessionLogOptions {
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

export function startSession(loop: TurnLoop, kernel: Kernel, actions: AgentActions, browser?: SessionBrowser): Session {
  loop.start();
  return {
    actions: { ...turnActions(loop, kernel), ...actions },
    browser,
    get busy() {
      return loop.busy;
    },
    async idle() {
      await loop.idle();
      if (loop.refusal) throw loop.refusal;
    },
    async dispose() {
      await Promise.all([loop.dispose(), browser?.dispose()]);
    },
  };
}
