import type { LogEvent } from '../../core/log/events.ts';
import { Journal, type JournalOptions } from '../../runtime/turns/journal.ts';
import type { Turn } from '../../core/session/turn.ts';

/** Who a turn that was read from a thread's history is said to be by. */
export const FROM_HISTORY = 'the server';

export interface LoggedCall {
  chunks: number;
  outcome?: string;
}

/** A server session's journal, and what its log says of runs and calls, so that any process can take up a run. */
export class RunLog {
  readonly journal: Journal;
  readonly calls = new Map<string, LoggedCall>();
  private readonly marks: LogEvent<'run.started' | 'run.ended'>[] = [];

  constructor(options: JournalOptions) {
    const onAppend = (event: LogEvent) => {
      this.apply(event);
      options.onAppend?.(event);
    };
    this.journal = new Journal({ ...options, onAppend });
    for (const event of this.journal.read(0)) this.apply(event);
  }

  get thread(): string | undefined {
    return this.journal.state.head.opened?.thread;
  }

  /** Where the current branch's state is, in its thread. */
  get checkpoint(): string | undefined {
    return this.onBranch()
      .flatMap((mark) => (mark.kind === 'run.ended' ? (mark.checkpoint ?? []) : []))
      .at(-1);
  }

  /** The user's changes to files that no run has carried to the server yet. */
  get unsentEdits(): Map<string, string | null> {
    const { journal } = this;
    const sentSeq = this.onBranch().findLast(({ kind }) => kind === 'run.started')?.seq ?? 0;
    const changes = journal.state
      .marksOn()
      .flatMap((mark) => (mark.kind === 'files.edited' && mark.seq > sentSeq ? mark.changes : []));
    return new Map(changes.map(({ path, content }) => [path, content && journal.readText(content)]));
  }

  runsOf(turn: Turn): LogEvent<'run.started'>[] {
    return this.marks.filter((mark) => mark.kind === 'run.started').filter((mark) => mark.turn === turn.id);
  }

  /** The run whose end has not been seen. */
  openRun(turn: Turn): LogEvent<'run.started'> | undefined {
    const last = this.marks.findLast((mark) => mark.turn === turn.id);
    return last?.kind === 'run.started' ? last : undefined;
  }

  private onBranch() {
    return this.marks.filter((mark) => this.journal.state.branches.includes(mark));
  }

  private apply(event: LogEvent): void {
    if (event.kind === 'run.started' || event.kind === 'run.ended') this.marks.push(event);
    if (!('exchange' in event)) return;
    const call = this.calls.get(event.exchange) ?? { chunks: 0 };
    this.calls.set(event.exchange, call);
    if (event.kind === 'model.streamed') call.chunks += event.chunks.length;
    // An SDK hangs up once it has the last frame, so on the wire even an aborted call may be whole.
    if (event.kind === 'http.end') call.outcome = 'complete';
    if (event.kind === 'model.ended') call.outcome = event.outcome;
  }
}
