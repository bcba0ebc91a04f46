/** A session whose agent is our own harness, live or in a replay. LangChain is not loaded until there is work for it. */
import type { Connection } from '../../core/log/config.ts';
import { priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { COMPACTION_STOPPED } from '../../core/protocol/compaction.ts';
import type { Turn } from '../../core/session/turn.ts';
import { applyConfigPatch } from '../kernel/config-patch.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { type Session, type SessionOptions, startSession } from '../turns/session.ts';
import { type Entry, SessionLog } from '../turns/session-log.ts';
import { type AgentActions, reconnectIfTold, requireRest } from '../turns/turn-actions.ts';
import { type Runner, type RunResult, TurnLoop } from '../turns/turn-loop.ts';
import type { Job } from './agent-run.ts';
import { liveBrowsing, openBrowser } from './browsing.ts';
import { fileActions } from './file-actions.ts';
import { type HarnessInputs, liveInputs } from './inputs.ts';
import { Player } from './replay/player.ts';
import { RECORDING } from './replay/recorded-session.ts';

/** The caller holds the session's lease. */
export function openSession(options: SessionOptions): Session {
  const { kernel } = options;
  const log = new SessionLog(options);
  const { config, source } = log.state.created ?? {};
  if (!config || (source !== 'live' && source !== 'replay'))
    throw new UserError('invalid', 'This session is a record of another program, and cannot run.');
  const player = source === 'replay' ? new Player(log) : undefined;
  const browser = openBrowser(log, kernel);
  const inputs = player?.inputs ?? liveInputs(kernel, options.fetch, log.now, liveBrowsing(log, kernel, browser));
  const runner = new HarnessRunner(log, kernel, inputs, player);
  const loop = new TurnLoop(log, runner, options.warn);
  const actions: AgentActions = {
    ...fileActions(loop, inputs.memoryScope),

    'session.configure'({ config: patch }, caller) {
      if (patch.connectionId !== undefined && !kernel.connection(patch.connectionId)) {
        throw new UserError('not-found', `There is no connection "${patch.connectionId}".`);
      }
      const changed = applyConfigPatch(log.state.config, patch);
      return loop.commit(caller, {}, () => [{ kind: 'session.configured', config: changed, by: caller.by }]);
    },

    'session.compact'(_, caller) {
      requireRest(loop, 'compact');
      if (!log.state.head.opened) throw new UserError('invalid', 'There is nothing to compact yet.');
      reconnectIfTold(loop, caller);
      return runner.compact(loop, caller.by, runner.connection(), (entries) => log.commit(caller, {}, entries));
    },
  };
  return startSession(loop, kernel, actions, browser);
}

class HarnessRunner implements Runner {
  private readonly log: SessionLog;
  private readonly kernel: Kernel;
  private readonly inputs: HarnessInputs;
  private readonly player: Player | undefined;

  constructor(log: SessionLog, kernel: Kernel, inputs: HarnessInputs, player: Player | undefined) {
    this.log = log;
    this.kernel = kernel;
    this.inputs = inputs;
    this.player = player;
  }

  async run(turn: Turn, signal: AbortSignal): Promise<RunResult> {
    const result = await this.attempt(turn, signal);
    return result.outcome === 'paused' ? result : (this.player?.asRecorded(turn, result) ?? result);
  }

  connection(): Connection | undefined {
    return this.inputs.connection(this.log.state.config);
  }

  /** The other connection may be another provider's, so this happens only on Retry, or after a failure has said so. */
  reconnect(by: string): void {
    const { log, kernel } = this;
    const { config } = log.state;
    if (this.player || kernel.connection(config.connectionId)?.offers.includes('completions')) return;
    const spare = kernel.spareConnection();
    if (!spare) return;
    const moved = applyConfigPatch(config, { connectionId: spare.id });
    const message = `This session now uses ${spare.name}, with ${moved.model ?? spare.model}.`;
    log.write(() => [
      { kind: 'session.configured', config: moved, by },
      { kind: 'notice', level: 'info', message },
    ]);
  }

  restart(turn: Turn, by: string) {
    const { player } = this;
    return player && turn.end?.failure?.code === 'departed' ? () => player.wayBack(turn, by) : undefined;
  }

  step(loop: TurnLoop): boolean {
    const save = (entries: () => Entry[]) => this.log.write(entries);
    const move = this.player?.nextMove((connection) => this.compact(loop, RECORDING, connection, save));
    move?.();
    return move !== undefined;
  }

  /** `save` gets the entries once the summary is in. */
  compact<Result>(
    loop: TurnLoop,
    by: string,
    connection: Connection | undefined,
    save: (entries: () => Entry[]) => Result,
  ): Promise<Result> {
    return loop.launch(async (signal) => {
      try {
        const { runCompaction } = await import('./run-turn.ts');
        return save(await runCompaction(await this.job(connection, signal), by));
      } catch (error) {
        throw signal.aborted ? new UserError('unavailable', COMPACTION_STOPPED) : error;
      }
    });
  }

  private async attempt(turn: Turn, signal: AbortSignal): Promise<RunResult> {
    const { connection } = turn;
    let job: Job;
    try {
      job = await this.job(connection, signal);
    } catch (error) {
      const code = this.isSetUp(connection) && connection.offers.includes('completions') ? 'auth' : 'no-connection';
      return { outcome: 'failed', failure: { code, message: messageOf(error) } };
    }
    try {
      const { runTurn } = await import('./run-turn.ts');
      return await runTurn(job, turn);
    } catch (error) {
      const message = `The harness could not be loaded (${messageOf(error)}). Reinstall Agent X-ray.`;
      return { outcome: 'failed', failure: { code: 'internal', message } };
    }
  }

  private async job(connection: Connection | undefined, signal: AbortSignal): Promise<Job> {
    const { log, inputs } = this;
    if (!this.isSetUp(connection)) throw new UserError('unavailable', this.whyNoConnection());
    const apiKey = await untilAborted(inputs.keyFor(connection), signal);
    const prices = priceOverridesSchema.safeParse(this.kernel.prices()).data ?? {};
    return { log, inputs, connection, apiKey, prices, signal };
  }

  /** A turn remembers its connection, which the user may since have removed. */
  private isSetUp(connection: Connection | undefined): connection is Connection {
    return connection !== undefined && (this.inputs.isReplay || !this.kernel.wasRemoved(connection));
  }

  private whyNoConnection(): string {
    const { kernel } = this;
    const { connectionId } = this.log.state.config;
    if (connectionId === undefined && !kernel.connection()) return 'There is no model connection. Add one, then retry.';
    const next = kernel.connection(connectionId) ?? kernel.spareConnection();
    const advice = next ? `Retry to go on with ${next.name}, or choose another.` : 'Add another, then retry.';
    return `This session's connection was removed. ${advice}`;
  }
}

/** A keychain may wait for a person, and Stop must not wait with it. */
function untilAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    // First, since a rejection that nothing hears would end the process.
    promise.then(resolve, reject);
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(new UserError('conflict', 'It was stopped.')), { once: true });
  });
}
