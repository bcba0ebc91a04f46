/**
 * A session whose agent runs on a LangGraph server. Prompts, the queue, gates and branches are a local session's own
 * code; only how a turn is carried out differs. The SDK is not loaded until there is work for it.
 */

import type { ServerTarget } from '../../core/log/config.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { RunLog } from '../../sources/langgraph/run-log.ts';
import type { RunResult } from '../harness/run-turn.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { findWaitingGate } from '../turns/decisions.ts';
import { Driver } from '../turns/driver.ts';
import type { Session, SessionOptions } from '../turns/session.ts';
import type { Surroundings } from '../turns/surroundings.ts';
import type { Turn } from '../../core/session/turn.ts';
import { turnActions } from '../turns/turn-actions.ts';
import { orphanEntries } from '../turns/turn-entries.ts';
import { checkAllowed } from './allowed-decisions.ts';
import { endpointOf, type ServerAccess } from './server-access.ts';

const notOurs = refuse("That is the server's business.");

/** The server's agent takes nothing from here. Above all, none of the user's connections is named or used. */
const SERVERS_OWN: Surroundings = {
  isReplay: false,
  memoryScope: '',
  get browsing() {
    return notOurs();
  },
  connection: () => undefined,
  keyFor: notOurs,
  network: notOurs,
  prepare: notOurs,
  clock: notOurs,
};

class ServerDriver extends Driver {
  private readonly log: RunLog;
  private readonly target: ServerTarget;
  private readonly access: ServerAccess;

  constructor(log: RunLog, target: ServerTarget, kernel: Kernel, access: ServerAccess) {
    super(log.journal, kernel, SERVERS_OWN);
    this.log = log;
    this.target = target;
    this.access = access;
  }

  /** A run goes on without us, and the next daemon takes it up where the log stops. */
  override markCut(): void {}

  protected override async attempt(turn: Turn, signal: AbortSignal): Promise<RunResult> {
    const { log, target } = this;
    try {
      const endpoint = await endpointOf(target, this.access);
      const { ServerTurn } = await import('./server-turn.ts');
      return await new ServerTurn({ log, target, endpoint, turn, signal, isLeaving: () => this.isDisposed }).run();
    } catch (error) {
      return { outcome: 'failed', failure: { code: 'unreachable', message: messageOf(error) } };
    }
  }
}

function refuse(message: string): () => never {
  return () => {
    throw new UserError('invalid', message);
  };
}

/** The caller holds the session's lease. */
export function openServerSession(options: SessionOptions, access: ServerAccess): Session {
  const log = new RunLog(options);
  const { journal } = log;
  const target = journal.state.created?.server;
  if (!target) throw new UserError('invalid', 'This session does not say which server it was attached to.');
  const driver = new ServerDriver(log, target, options.kernel, access);
  const common = turnActions(driver);
  if (journal.state.openExchanges.size > 0) journal.write(() => orphanEntries(journal.state));
  driver.advance();

  return {
    actions: {
      ...common,
      'gate.decide'(params, caller) {
        checkAllowed(findWaitingGate(journal.state, params.gateId).gate.opened.gate, params.decision);
        return common['gate.decide'](params, caller);
      },
      async 'files.edit'(params, caller) {
        const { editFiles } = await import('./file-edits.ts');
        const endpoint = await endpointOf(target, access);
        const isOccupied = () => driver.isOccupied;
        return editFiles({ log, endpoint, assistantId: target.assistantId, isOccupied }, params, caller);
      },
      'assets.edit': refuse("Binary files cannot be added to a server's agent."),
      'session.configure': refuse("This agent's model, parts and policy are set on its server."),
      'session.compact': refuse("A server's agent compacts only by itself."),
    },
    get busy() {
      return driver.busy;
    },
    idle: () => driver.idle(),
    dispose: () => driver.dispose(),
  };
}
