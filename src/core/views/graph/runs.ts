/** Every run of every node, with the node that led to it. Entering and leaving a graph are runs of its two ends. */
import { MAIN_AGENT } from '../../log/agent-state.ts';
import { type LogEvent, MAIN_LANE } from '../../log/events.ts';
import type { Projection, SessionIndex } from '../../session/session-index.ts';

export const START = '__start__';
export const END = '__end__';

export interface Run {
  seq: number;
  at: number;
  branch?: string;
  turn?: string;
  lane: string;
  node: string;
  /** The node that ran before it in its lane. */
  from?: string;
  /** The first thing that it did which has a row of its own in Events: a model call, a tool call or a gate. */
  workSeq?: number;
  gateId?: string;
  end?: { seq: number; at: number; failed: boolean };
}

interface GraphLog {
  topologies: LogEvent<'graph.topology'>[];
  runs: Run[];
}

export function agentOf(index: SessionIndex, lane = MAIN_LANE): string {
  return lane === MAIN_LANE ? MAIN_AGENT : (index.lanes.get(lane)?.name ?? lane);
}

export const graphLog: Projection<GraphLog> = (index) => {
  const state: GraphLog = { topologies: [], runs: [] };
  const unfinished = new Map<string, Run>();
  const latest = new Map<string, Run>();

  function add({ seq, at, branch, turn }: LogEvent, lane: string, node: string): Run {
    const run: Run = { seq, at, branch, turn, lane, node, from: latest.get(lane)?.node };
    if (node === START || node === END) run.end = { seq, at, failed: false };
    state.runs.push(run);
    latest.set(lane, run);
    return run;
  }

  function leave(event: LogEvent, lane: string | undefined): void {
    if (lane === undefined || !latest.has(lane)) return;
    add(event, lane, END);
    latest.delete(lane);
  }

  function applyTask(event: LogEvent<'graph.task'>, lane: string): void {
    if (event.node === START) return;
    if (event.phase === 'start') {
      if (!latest.has(lane)) add(event, lane, START);
      unfinished.set(event.taskId, add(event, lane, event.node));
      return;
    }
    const run = unfinished.get(event.taskId);
    if (run) run.end = { seq: event.seq, at: event.at, failed: event.error !== undefined };
    unfinished.delete(event.taskId);
    // A subgraph's lane is named after this task.
    if (event.error === undefined && !index.lanes.get(event.taskId)?.tool) leave(event, event.taskId);
  }

  function noteWork(run: Run | undefined, event: LogEvent): void {
    if (!run) return;
    run.workSeq ??= event.seq;
    if (event.kind === 'gate.opened') run.gateId = event.gateId;
  }

  function apply(event: LogEvent): void {
    const lane = event.lane ?? MAIN_LANE;
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- other kinds say nothing of the graph
    switch (event.kind) {
      case 'graph.topology':
        state.topologies.push(event);
        return;
      case 'graph.task':
        return applyTask(event, lane);
      case 'turn.started':
        return latest.clear();
      case 'turn.ended':
        return leave(event, event.outcome === 'done' ? MAIN_LANE : undefined);
      case 'tool.ended':
        return leave(event, event.outcome === 'ok' ? index.toolOf(event)?.subLane?.id : undefined);
      case 'tool.ruled':
      case 'tool.started':
      case 'gate.opened':
        return noteWork(unfinished.get(event.taskId ?? ''), event);
      case 'http.request':
      case 'model.called': {
        const run = latest.get(lane);
        return noteWork(run?.node === event.node && !run?.end && event.purpose !== 'tool' ? run : undefined, event);
      }
    }
  }

  return { state, apply };
};
