/**
 * A session's one agent loop. Actions only append to the log; `advance` then looks at the log and starts whatever is
 * due. So there is no state of "what to do next" that a crash could lose.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Connection } from '../../core/log/config.ts';
import type { Decision, EventBodies, Gate, LogEvent } from '../../core/log/events.ts';
import { messageOf } from '../../core/log/user-error.ts';
import type { Caller } from '../../core/protocol/actions.ts';
import type { Turn } from '../../core/session/turn.ts';
import type { Entry, SessionLog } from './session-log.ts';
import { abandonEntries, endEntries, orphanEntries, startEntry } from './turn-entries.ts';

type Ending = EventBodies['turn.ended'];

export type RunResult = Ending | { outcome: 'paused'; gateIds: string[] };

/** What carries a turn out: our harness, or a graph on a server. */
export interface Runner {
  /**
   * Runs a turn from wherever it stands until it ends or has stopped at gates. It never throws. `isClosing` says whether
   * an abort comes from the session closing, rather than from a person.
   */
  run(turn: Turn, signal: AbortSignal, isClosing: () => boolean): Promise<RunResult>;
  /** A run goes on without this process, and the next owner takes it up where the log stops. So it is never cut. */
  runsElsewhere?: boolean;
  /** The user's connection that a turn starting now would use. */
  connection?(): Connection | undefined;
  /** Moves the session to another connection, if its own is gone. */
  reconnect?(by: string): void;
  /** Throws for a decision that the agent cannot take. */
  checkDecision?(gate: Gate, decision: Decision): void;
  /** Entries that start a stopped turn over, where it cannot go on from its end. */
  restart?(turn: Turn, by: string): (() => Entry[]) | undefined;
  /** Asked when nothing else is due. It does one thing of its own, and says whether there was any. */
  step?(loop: TurnLoop): boolean;
}

const RETRY_MS = 2000;

/**
 * LangGraph takes a run that starts in a node's async context for that node's child, and gives it the node's signal. A
 * client in this process can be in such a context, having been woken by the node's write to the log.
 */
const outsideAnyRun = AsyncLocalStorage.snapshot();

export class TurnLoop {
  readonly log: SessionLog;
  readonly runner: Runner;
  /** Hears what the log cannot be told. */
  private readonly warn?: (message: string) => void;
  private work?: { stopper: AbortController; done: Promise<unknown> };
  private holds = 0;
  private isDisposed = false;
  /** An end that the store refused, as on a full disk. It is owed until the store takes it. */
  private owed?: { turn: Turn; ending: Ending };
  /** Why the store refused the last step, for as long as it does. */
  refusal?: unknown;
  private retryTimer?: NodeJS.Timeout;

  constructor(log: SessionLog, runner: Runner, warn?: (message: string) => void) {
    this.log = log;
    this.runner = runner;
    this.warn = warn;
  }

  get busy(): boolean {
    return this.work !== undefined;
  }

  /** Whether work is running or a turn is waiting. */
  get isOccupied(): boolean {
    return this.busy || this.holds > 0 || (this.log.state.lastTurn?.isActive ?? false);
  }

  async idle(): Promise<void> {
    while (this.work) await this.work.done;
  }

  /** Tidies up after the last owner, and starts whatever is due. */
  start(): void {
    const { log } = this;
    if (log.state.openExchanges.size > 0) log.write(() => orphanEntries(log.state));
    this.markCut();
    this.advance();
  }

  /** A turn that was running when its owner went is cut. One that had paused at its gates lost nothing. */
  private markCut(): void {
    const turn = this.log.state.lastTurn;
    if (turn?.isRunning && !this.runner.runsElsewhere) this.end(turn, { outcome: 'cut' });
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

  /** Logs the effect of a client's action, and starts whatever that makes due. */
  commit<Result>(caller: Caller, result: Result, entries: () => Entry[]): Result {
    const answer = this.log.commit(caller, result, entries);
    this.advance();
    return answer;
  }

  /** The entries that start a turn with this prompt. */
  begin(
    prompt: Pick<LogEvent<'prompt.queued'>, 'text' | 'typed' | 'by'> & { promptId?: string },
    previous: Turn | undefined,
  ): Entry[] {
    const { text, typed, by, promptId } = prompt;
    const connection = this.runner.connection?.();
    return [startEntry(this.log, previous, { text, typed, by, promptId, connection })];
  }

  /** Does one thing that is due, and says whether there was any. */
  private step(): boolean {
    const { log } = this;
    if (this.owed) {
      const { turn, ending } = this.owed;
      if (!turn.end) log.write(() => endEntries(log, turn, ending));
      this.owed = undefined;
    }
    const turn = log.state.lastTurn;
    if (turn?.isRunning) {
      void this.launch((signal) => this.run(turn, signal));
      return true;
    }
    const [prompt] = log.state.queue.values();
    if (prompt && !this.isQueueHeld(turn)) {
      log.write(() => [...abandonEntries(log, turn), ...this.begin(prompt, turn)]);
      return true;
    }
    return this.runner.step?.(this) ?? false;
  }

  /** After a failure the queue waits for the user, or each prompt would fail in turn and bury the one to retry. */
  private isQueueHeld(turn: Turn | undefined): boolean {
    if (!turn?.end || turn.isActive) return turn !== undefined;
    const { outcome, seq } = turn.end;
    const hasFailed = outcome === 'failed' || outcome === 'cut';
    return hasFailed && [...this.log.state.queue.values()].every((prompt) => prompt.seq < seq);
  }

  /** Makes `task` the session's running work, which Stop aborts. */
  launch<Result>(task: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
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

  private async run(turn: Turn, signal: AbortSignal): Promise<void> {
    const result = await this.runner.run(turn, signal, () => this.isDisposed);
    // Whoever stopped it says how it ended.
    if (signal.aborted) return;
    if (result.outcome !== 'paused') return this.end(turn, result);
    // A decision that came while other tasks were still running is acted on now.
    const { gateIds } = result;
    if (gateIds.some((id) => turn.gates.get(id)?.decided)) return;
    try {
      this.log.write(() => [{ kind: 'turn.paused', ...turn.place, gateIds }]);
    } catch {
      this.end(turn, { outcome: 'cut' });
    }
  }

  private end(turn: Turn, ending: Ending): void {
    try {
      this.log.write(() => endEntries(this.log, turn, ending));
    } catch {
      this.owed = { turn, ending };
    }
  }
}
