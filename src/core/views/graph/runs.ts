/** Every run of every node, with the node that led to it. Entering and leaving a graph are runs of its two ends. */
import { MAIN_AGENT } from '../../log/agent-state.ts';
import { type LogEvent, MAIN_LANE } from '../../log/events.ts';
import { type Placed, placeOf } from '../../session/records.ts';
import { Projection, type SessionIndex } from '../../session/session-index.ts';

export const START = '__start__';
export const END = '__end__';

export interface Run extends Placed {
  node: string;
  /** The node that ran before it in its lane. */
  from?: string;
  /** The first thing that it did which has a row of its own in Events: a model call, a tool call or a gate. */
  workSeq?: number;
  gateId?: string;
  end?: { seq: number; at: number; failed: boolean };
}

export function agentOf(index: SessionIndex, lane = MAIN_LANE): string {
  return lane === MAIN_LANE ? MAIN_AGENT : (index.lanes.get(lane)?.name ?? lane);
}

export class GraphLog extends Projection {
  readonly runs: Run[] = [];
  private readonly unfinished = new Map<string, Run>();
  private readonly latest = new Map<string, Run>();

  private add(event: LogEvent, lane: string, node: string): Run {
    const run: Run = { ...placeOf(event), lane, node, from: this.latest.get(lane)?.node };
    if (node === START || node === END) run.end = { seq: run.seq, at: run.at, failed: false };
    this.runs.push(run);
    this.latest.set(lane, run);
    return run;
  }

  private leave(event: LogEvent, lane: string | undefined): void {
    if (lane === undefined || !this.latest.has(lane)) return;
    this.add(event, lane, END);
    this.latest.delete(lane);
  }

  private applyTask(event: LogEvent<'graph.task'>, lane: string): void {
    if (event.node === START) return;
    if (event.phase === 'start') {
      if (!this.latest.has(lane)) this.add(event, lane, START);
      this.unfinished.set(event.taskId, this.add(event, lane, event.node));
      return;
    }
    const run = this.unfinished.get(event.taskId);
    if (run) run.end = { seq: event.seq, at: event.at, failed: event.error !== undefined };
    this.unfinished.delete(event.taskId);
    // A subgraph's lane is named after this task.
    if (event.error === undefined && !this.index.lanes.get(event.taskId)?.tool) this.leave(event, event.taskId);
  }

  private noteWork(run: Run | undefined, event: LogEvent): void {
    if (!run) return;
    run.workSeq ??= event.seq;
    if (event.kind === 'gate.opened') run.gateId = event.gateId;
  }

  apply(event: LogEvent): void {
    const lane = event.lane ?? MAIN_LANE;
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- other kinds say nothing of the graph
    switch (event.kind) {
      case 'graph.task':
        return this.applyTask(event, lane);
      case 'turn.started':
        return this.latest.clear();
      case 'turn.ended':
        return this.leave(event, event.outcome === 'done' ? MAIN_LANE : undefined);
      case 'tool.ended':
        return this.leave(event, event.outcome === 'ok' ? this.index.toolOf(event)?.subLane?.id : undefined);
      case 'tool.ruled':
      case 'tool.started':
      case 'gate.opened':
        return this.noteWork(this.unfinished.get(event.taskId ?? ''), event);
      case 'http.request':
      case 'model.called': {
        const run = this.latest.get(lane);
        const isOwn = run?.node === event.node && !run?.end && event.purpose !== 'tool';
        return this.noteWork(isOwn ? run : undefined, event);
      }
    }
  }
}
