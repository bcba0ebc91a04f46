/**
 * One turn on a server is one run, and one more after each pause. What is due is read from the log: a run that was
 * started is followed, by this process or a later one; decided gates start the next; undecided ones pause the turn.
 */
import type { RunsInvokePayload } from '@langchain/langgraph-sdk';
import { textFile } from '../../agent/channels.ts';
import { SUMMARY_WORDING } from '../../agent/prompts.ts';
import type { ServerTarget } from '../../core/log/config.ts';
import type { JsonObject } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { Turn } from '../../core/session/turn.ts';
import { INPUT_NODE, RunRecorder } from '../../sources/langgraph/run-recorder.ts';
import type { Entry } from '../turns/session-log.ts';
import { memoryEntries, topologyEntries } from '../turns/turn-entries.ts';
import type { RunResult } from '../turns/turn-loop.ts';
import { causeOf, type Followed, followRun, retryWhileLost } from './follow-run.ts';
import { fetchInputFields, inputFor, UnfitPrompt, warnIfDropped } from './graph-input.ts';
import { fetchSnapshot, fetchTurns, noteState, replaySteps } from './history.ts';
import { dueAnswers, gateEntries } from './interrupts.ts';
import { FROM_HISTORY, type RunLog } from './run-log.ts';
import { Server } from './server.ts';
import type { Endpoint } from './server-access.ts';
import { assetEntries, fetchAssets, fetchMemory } from './server-store.ts';
import { fetchTopologies } from './topology.ts';

const STREAMED = { streamMode: ['tasks', 'messages-tuple'], streamSubgraphs: true, streamResumable: true } as const;
const CANCEL_TIMEOUT_MS = 10_000;

interface Due {
  payload: Pick<RunsInvokePayload, 'input' | 'command'>;
  gateIds: string[];
}

export interface TurnJob {
  log: RunLog;
  target: ServerTarget;
  endpoint: Endpoint;
  turn: Turn;
  signal: AbortSignal;
  /** Whether an abort means that this process is going, which leaves the run alone. Otherwise it cancels the run. */
  isClosing(): boolean;
}

function warningEntries(message: string | undefined): Entry[] {
  return message === undefined ? [] : [{ kind: 'notice', level: 'warning', message }];
}

export class ServerTurn {
  private readonly job: TurnJob;
  private readonly server: Server;
  private isInputGuessed = false;

  constructor(job: TurnJob) {
    this.job = job;
    this.server = new Server(job.endpoint);
  }

  async run(): Promise<RunResult> {
    const { log, turn, signal } = this.job;
    try {
      for (;;) {
        const due = log.openRun(turn) ? undefined : await this.findDue();
        const gateIds = turn.waiting.map(({ id }) => id);
        if (!due && !log.openRun(turn)) return { outcome: 'paused', gateIds };
        const ending = await this.runOnce(due);
        if (ending) return ending;
      }
    } catch (error) {
      if (signal.aborted && !this.job.isClosing()) await this.cancel();
      if (error instanceof UnfitPrompt)
        return { outcome: 'failed', failure: { code: 'input', message: error.message } };
      const failure = error instanceof UserError ? ({ code: 'internal', message: error.message } as const) : undefined;
      return { outcome: 'failed', failure: failure ?? this.server.explain(error) };
    }
  }

  private async findDue(): Promise<Due | undefined> {
    const { log, turn } = this.job;
    const runs = log.runsOf(turn);
    if (runs.length === 0 && turn.started.by !== FROM_HISTORY)
      return { payload: { input: await this.input() }, gateIds: [] };
    const { gateIds, resume } = dueAnswers(turn, new Set(runs.flatMap((run) => run.gateIds)));
    if (Object.keys(resume).length > 0) return { payload: { command: { resume } }, gateIds };
    // No input means "go on from the last checkpoint": past a breakpoint, or after a failure or a stop.
    return gateIds.length > 0 || turn.waiting.length === 0 ? { payload: { input: null }, gateIds } : undefined;
  }

  private async input(): Promise<JsonObject> {
    const { log, turn, target, signal } = this.job;
    const fields = await fetchInputFields(this.server, target.assistantId, signal);
    signal.throwIfAborted();
    const { input, warning, isGuess = false } = inputFor(turn.started.text, fields);
    this.isInputGuessed = isGuess;
    this.write(() => warningEntries(warning));
    const files = [...log.unsentEdits].map(([path, content]): [string, JsonObject | null] => [
      path,
      content === null ? null : { ...textFile(content, log.now()) },
    ]);
    return files.length > 0 ? { files: Object.fromEntries(files), ...input } : input;
  }

  /** Returns how the turn ended, unless it waits at gates. */
  private async runOnce(due: Due | undefined): Promise<RunResult | undefined> {
    const { log, turn, signal } = this.job;
    // It has to be listening before the run can make its first call.
    const recorder = new RunRecorder(log, turn, { tap: this.job.endpoint.tap, wording: SUMMARY_WORDING });
    try {
      if (due) await this.start(due);
      const [thread = '', runId = ''] = [log.thread, log.openRun(turn)?.runId];
      signal.throwIfAborted();
      const followed = await followRun(this.server, { thread, runId, recorder, signal });
      return await retryWhileLost(signal, () => this.settle(thread, recorder, followed));
    } finally {
      recorder.close(signal.aborted && this.job.isClosing());
    }
  }

  private async start({ payload, gateIds }: Due): Promise<void> {
    const { log, turn, target, signal } = this.job;
    const { server } = this;
    const [topologies, memory] = await Promise.all([
      fetchTopologies(server, target.assistantId),
      fetchMemory(server, target.assistantId),
    ]);
    this.write(() => [
      ...topologyEntries(log.state, topologies),
      ...memoryEntries(log, memory?.files, { found: true }),
    ]);
    const thread = await this.openThread();
    // If the answer to the request is lost, this finds the run again instead of starting its twin.
    const metadata = { request_id: `${turn.id}-${log.runsOf(turn).length}` };
    const create = async () => {
      const checkpointId = await this.forkPoint(thread);
      signal.throwIfAborted();
      const options = { ...payload, ...STREAMED, streamMode: [...STREAMED.streamMode], checkpointId, metadata };
      return server.sdk.runs.create(thread, target.assistantId, { ...options, multitaskStrategy: 'reject' });
    };
    await retryWhileLost(signal, async () => {
      const latest = await server.sdk.runs.list(thread, { signal });
      const run = latest.find((each) => each.metadata?.request_id === metadata.request_id) ?? (await create());
      // Logged even after a Stop, which can then cancel it.
      this.write(() => [{ kind: 'run.started', runId: run.run_id, gateIds }]);
    });
  }

  /** A thread cannot go back to before its first checkpoint, so a rewind of the first turn takes a new one. */
  private async openThread(): Promise<string> {
    const { log } = this.job;
    const { head, branches } = log.state;
    const isUsable = log.checkpoint !== undefined || head.opened?.branch === branches.current;
    if (head.opened && isUsable) return head.opened.thread;
    const { thread_id: thread } = await this.server.sdk.threads.create();
    this.write(() => [{ kind: 'thread.opened', thread }]);
    return thread;
  }

  /** The checkpoint to run from, where that is not the thread's latest. */
  private async forkPoint(thread: string): Promise<string | undefined> {
    const { checkpoint, state } = this.job.log;
    if (checkpoint === undefined || (await fetchSnapshot(this.server, thread)).id === checkpoint) return undefined;
    if (state.branches.all.size > 1) return checkpoint;
    const message =
      'Another client has changed this thread, and this turn goes on from there. Attach to the thread again to see what it did.';
    this.write(() => warningEntries(message));
    return undefined;
  }

  private async settle(thread: string, recorder: RunRecorder, followed: Followed): Promise<RunResult | undefined> {
    const { log, turn, target, signal } = this.job;
    const { server } = this;
    const snapshot = await fetchSnapshot(server, thread);
    const hasRun = snapshot.id !== log.checkpoint;
    const [steps = []] = followed.mayLackSteps && hasRun ? (await fetchTurns(server, thread, 1)).turns : [];
    const memory = await fetchMemory(server, target.assistantId);
    const assets = await fetchAssets(server, { thread, snapshot }, log.state.assets);
    signal.throwIfAborted();

    const missed = steps.filter(({ next }) => !next.includes(INPUT_NODE));
    replaySteps(recorder, missed);
    noteState(recorder.writer, log.state, snapshot);
    const { status } = followed;
    const dropped = this.isInputGuessed && hasRun ? warnIfDropped(snapshot.values) : undefined;
    this.isInputGuessed = false;
    this.write(() => [
      ...warningEntries(dropped),
      ...assetEntries(log, assets, {}),
      ...memoryEntries(log, memory?.files),
      { kind: 'run.ended', checkpoint: snapshot.id },
      ...(status === 'success' ? gateEntries(turn, snapshot, recorder.askers, true) : []),
    ]);
    const isWaiting = snapshot.next.length > 0 || turn.waiting.length > 0;
    if (status === 'success') return isWaiting ? undefined : { outcome: 'done', checkpoint: snapshot.id };
    const errors = snapshot.tasks.map(({ error }) => error);
    const message =
      status === 'interrupted' ? 'The run was stopped on the server.' : server.quote(causeOf(followed, errors));
    return { outcome: 'failed', failure: { code: 'graph', message } };
  }

  private async cancel(): Promise<void> {
    const { log, turn } = this.job;
    const [thread, run] = [log.thread, log.openRun(turn)];
    if (thread === undefined || !run) return;
    try {
      const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
      const { status } = await this.server.sdk.runs.get(thread, run.runId, { signal });
      const isGoing = status === 'pending' || status === 'running';
      if (isGoing) await this.server.sdk.runs.cancel(thread, run.runId, true, 'interrupt', { signal });
      const { id: checkpoint } = await fetchSnapshot(this.server, thread);
      this.write(() => [{ kind: 'run.ended', checkpoint }]);
    } catch (error) {
      const message = `The run may still be going on the server. ${this.server.explain(error).message}`;
      this.write(() => warningEntries(message));
    }
  }

  private write(entries: () => Entry[]): void {
    const { log, turn } = this.job;
    log.write(() => entries().map((entry) => ({ ...entry, ...turn.place })));
  }
}
