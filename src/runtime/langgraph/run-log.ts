import type { LogEvent } from '../../core/log/events.ts';
import type { Turn } from '../../core/session/turn.ts';
import type { LoggedCall } from '../../sources/langgraph/call-recorder.ts';
import { SessionLog, type SessionLogOptions } from '../turns/session-log.ts';

/** Who a turn that was read from a thread's history is said to be by. */
export const FROM_HISTORY = 'the server';

/** A server session's log, with what it says of runs and calls, so that any process can take up a run. */
export class RunLog extends SessionLog {
  readonly calls = new Map<string, LoggedCall>();
  private readonly runEvents: LogEvent<'run.started' | 'run.ended'>[] = [];

  constructor(options: SessionLogOptions) {
    super(options);
    for (const event of this.read(0)) this.applyRun(event);
  }

  get thread(): string | undefined {
    return this.state.head.opened?.thread;
  }

  /** Where the current branch's state is, in its thread. */
  get checkpoint(): string | undefined {
    return this.onBranch()
      .flatMap((event) => (event.kind === 'run.ended' ? (event.checkpoint ?? []) : []))
      .at(-1);
  }

  /** The user's changes to files that no run has carried to the server yet. */
  get unsentEdits(): Map<string, string | null> {
    const sentSeq = this.onBranch().findLast(({ kind }) => kind === 'run.started')?.seq ?? 0;
    const changes = this.state
      .changesOn()
      .flatMap((event) => (event.kind === 'files.edited' && event.seq > sentSeq ? event.changes : []));
    return new Map(changes.map(({ path, content }) => [path, content && this.readText(content)]));
  }

  runsOf(turn: Turn): LogEvent<'run.started'>[] {
    return this.runEvents.filter((event) => event.kind === 'run.started').filter((event) => event.turn === turn.id);
  }

  /** The run whose end has not been seen. */
  openRun(turn: Turn): LogEvent<'run.started'> | undefined {
    const last = this.runEvents.findLast((event) => event.turn === turn.id);
    return last?.kind === 'run.started' ? last : undefined;
  }

  private onBranch() {
    return this.runEvents.filter((event) => this.state.branches.includes(event));
  }

  protected override apply(event: LogEvent): void {
    super.apply(event);
    this.applyRun(event);
  }

  private applyRun(event: LogEvent): void {
    if (event.kind === 'run.started' || event.kind === 'run.ended') this.runEvents.push(event);
    if (!('exchange' in event)) return;
    const call = this.calls.get(event.exchange) ?? { chunks: 0 };
    this.calls.set(event.exchange, call);
    if (event.kind === 'model.streamed') call.chunks += event.chunks.length;
    // An SDK hangs up once it has the last frame, so on the wire even an aborted call may be whole.
    if (event.kind === 'http.end') call.outcome = 'complete';
    if (event.kind === 'model.ended') call.outcome = event.outcome;
  }
}
