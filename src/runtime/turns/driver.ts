/**
 * A session's one agent loop. Actions only append to the log; `advance` then looks at the log and starts whatever is
 * due. So there is no state of "what to do next" that a crash could lose.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { type Connection, priceOverridesSchema } from '../../core/log/config.ts';
import type { EventBodies, LogEvent } from '../../core/log/events.ts';
import { FinalError, messageOf, UserError } from '../../core/log/user-error.ts';
import { COMPACTION_STOPPED } from '../../core/protocol/compaction.ts';
import type { Job } from '../harness/rigging.ts';
import type { RunResult } from '../harness/run-turn.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { Entry, Journal } from './journal.ts';
import type { Player } from './player.ts';
import { whyNoConnection } from './reconnect.ts';
import { RECORDING } from './recorded-session.ts';
import type { Surroundings } from './surroundings.ts';
import type { Turn } from '../../core/session/turn.ts';
import { abandonEntries, endEntries, startEntry } from './turn-entries.ts';

type Ending = EventBodies['turn.ended'];

const RETRY_MS = 2000;

/**
 * LangGraph takes a run that starts in a node's async context for that node's child, and gives it the node's signal. A
 * client in this process can be in such a context, having been woken by the node's write to the log.
 */
const outsideAnyRun = AsyncLocalStorage.snapshot();

export class Driver {
  readonly journal: Journal;
  readonly kernel: Kernel;
  readonly surroundings: Surroundings;
  readonly player: Player | undefined;
  /** Hears what the log cannot be told. */
  warn?: (message: string) => void;
  private work?: { stopper: AbortController; done: Promise<unknown> };
  private holds = 0;
  protected isDisposed = false;
  /** An end that the store refused, as on a full disk. It is owed until the store takes it. */
  private owed?: { turn: Turn; ending: Ending };
  /** Why the store refused the last step, for as long as it does. */
  refusal?: unknown;
  private retryTimer?: NodeJS.Timeout;

  constructor(journal: Journal, kernel: Kernel, surroundings: Surroundings, player?: Player) {
    this.journal = journal;
    this.kernel = kernel;
    this.surroundings = surroundings;
    this.player = player;
  }

  get busy(): boolean {
    return this.work !== undefined;
  }

  /** Whether work is running or a turn is waiting. */
  get isOccupied(): boolean {
    return this.busy || this.holds > 0 || (this.journal.state.lastTurn?.isActive ?? false);
  }

  async idle(): Promise<void> {
    while (this.work) await this.work.done;
  }

  /** A turn that was running when its owner went is cut. One that had paused at its gates lost nothing. */
  markCut(): void {
    const turn = this.journal.state.lastTurn;
    if (turn && !turn.end && !turn.isPaused) this.end(turn, { outcome: 'cut' });
  }

  /** Stops the running work, and runs `after` before anything else can start. */
  async stop<Result>(after: () => Result): Promise<Result> {
    this.holds += 1;
    try {
      this.work?.stopper.abort();
      await this.idle();
      return after();
    } finally {
      this.holds -= 1;
      this.advance();
    }
  }

  async dispose(): Promise<void> {
    this.isDisposed = true;
    await this.stop(() => this.markCut());
    clearTimeout(this.retryTimer);
  }

  /** Never throws: where the store refuses the next step, it is tried again in a while. */
  advance(): void {
    clearTimeout(this.retryTimer);
    try {
      while (!this.work && this.holds === 0 && !this.isDisposed && this.step());
      this.refusal = undefined;
    } catch (error) {
      if (this.refusal === undefined) this.warn?.(`The session cannot go on. ${messageOf(error)}`);
      this.refusal = error;
      this.retryTimer = setTimeout(() => this.advance(), RETRY_MS).unref();
    }
  }

  /** The entries that start a turn with this prompt. */
  begin(
    prompt: Pick<LogEvent<'prompt.queued'>, 'text' | 'typed' | 'by'> & { promptId?: string },
    previous: Turn | undefined,
  ): Entry[] {
    const { text, typed, by, promptId } = prompt;
    const connection = this.surroundings.connection(this.journal.state.config);
    return [startEntry(this.journal, previous, { text, typed, by, promptId, connection })];
  }

  /** `save` gets the entries once the summary is in. */
  async compact<Result>(
    by: string,
    connection: Connection | undefined,
    save: (entries: () => Entry[]) => Result,
  ): Promise<Result> {
    return this.launch(async (signal) => {
      try {
        const { runCompaction } = await import('../harness/run-compaction.ts');
        return save(await runCompaction(await this.job(connection, signal), by));
      } catch (error) {
        if (signal.aborted) throw new FinalError('unavailable', COMPACTION_STOPPED);
        throw error instanceof UserError ? new FinalError(error.code, error.message, { cause: error }) : error;
      }
    });
  }

  /** Does one thing that is due, and says whether there was any. */
  private step(): boolean {
    const { journal, player } = this;
    if (this.owed) {
      const { turn, ending } = this.owed;
      if (!turn.end) journal.write(() => endEntries(journal, turn, ending));
      this.owed = undefined;
    }
    const turn = journal.state.lastTurn;
    if (turn && !turn.end && !turn.isPaused) {
      void this.launch((signal) => this.run(turn, signal));
      return true;
    }
    const [prompt] = journal.state.queue.values();
    if (prompt && !this.isQueueHeld(turn)) {
      journal.write(() => [...abandonEntries(journal, turn), ...this.begin(prompt, turn)]);
      return true;
    }
    const move = player?.nextMove();
    if (move?.type === 'append') journal.write(move.entries);
    if (move?.type === 'compact') {
      this.compact(RECORDING, move.connection, (entries) => journal.write(entries)).catch(move.onFailure);
    }
    return move !== undefined;
  }

  /** After a failure the queue waits for the user, or each prompt would fail in turn and bury the one to retry. */
  private isQueueHeld(turn: Turn | undefined): boolean {
    if (!turn?.end || turn.isActive) return turn !== undefined;
    const { outcome, seq } = turn.end;
    const hasFailed = outcome === 'failed' || outcome === 'cut';
    return hasFailed && [...this.journal.state.queue.values()].every((prompt) => prompt.seq < seq);
  }

  private launch<Result>(task: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const stopper = new AbortController();
    // The action that set this off is answered before the harness starts to load.
    const result = new Promise((resolve) => setImmediate(resolve)).then(() => outsideAnyRun(task, stopper.signal));
    const finish = () => {
      this.work = undefined;
      this.advance();
    };
    this.work = { stopper, done: result.catch(() => undefined).then(finish) };
    return result;
  }

  /** A turn remembers its connection, which the user may since have removed. */
  private isSetUp(connection: Connection | undefined): connection is Connection {
    return connection !== undefined && (this.surroundings.isReplay || !this.kernel.wasRemoved(connection));
  }

  private async job(connection: Connection | undefined, signal: AbortSignal): Promise<Job> {
    const { journal, surroundings } = this;
    if (!this.isSetUp(connection)) throw new UserError('unavailable', whyNoConnection(journal.state, this.kernel));
    const apiKey = await untilAborted(surroundings.keyFor(connection), signal);
    const prices = priceOverridesSchema.safeParse(this.kernel.prices()).data ?? {};
    return { journal, surroundings, connection, apiKey, prices, signal };
  }

  private async run(turn: Turn, signal: AbortSignal): Promise<void> {
    const result = await this.attempt(turn, signal);
    // Whoever stopped it says how it ended.
    if (signal.aborted) return;
    if (result.outcome !== 'paused') return this.end(turn, this.player?.asRecorded(turn, result) ?? result);
    // A decision that came while other tasks were still running is acted on now.
    const { gateIds } = result;
    if (gateIds.some((id) => turn.gates.get(id)?.decided)) return;
    try {
      this.journal.write(() => [{ kind: 'turn.paused', ...turn.place, gateIds }]);
    } catch {
      this.end(turn, { outcome: 'cut' });
    }
  }

  protected async attempt(turn: Turn, signal: AbortSignal): Promise<RunResult> {
    let job: Job;
    try {
      job = await this.job(turn.connection, signal);
    } catch (error) {
      const { connection } = turn;
      const code = this.isSetUp(connection) && connection.offers.includes('completions') ? 'auth' : 'no-connection';
      return { outcome: 'failed', failure: { code, message: messageOf(error) } };
    }
    try {
      const { runTurn } = await import('../harness/run-turn.ts');
      return await runTurn(job, turn);
    } catch (error) {
      const message = `The harness could not be loaded (${messageOf(error)}). Reinstall Agent X-ray.`;
      return { outcome: 'failed', failure: { code: 'internal', message } };
    }
  }

  private end(turn: Turn, ending: Ending): void {
    try {
      this.journal.write(() => endEntries(this.journal, turn, ending));
    } catch {
      this.owed = { turn, ending };
    }
  }
}

/** A keychain may wait for a person, and Stop must not wait with it. */
function untilAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(new UserError('conflict', 'It was stopped.')), { once: true });
    promise.then(resolve, reject);
  });
}
