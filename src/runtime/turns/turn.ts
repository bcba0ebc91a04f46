import type { Connection, SessionConfig } from '../../core/log/config.ts';
import { type Decision, type LogEvent, MAIN_LANE } from '../../core/log/events.ts';

export interface GateState {
  opened: LogEvent<'gate.opened'>;
  decided?: { decision: Decision; by: string };
  /** Its turn ended before anyone decided. */
  lapsed: boolean;
}

/** What a turn has done so far, folded from its events, so that it can go on in another process. */
export class Turn {
  readonly id: string;
  readonly started: LogEvent<'turn.started'>;
  /** As it was when the turn began: the graph must keep its shape across a pause. */
  readonly config: SessionConfig;
  connection?: Connection;
  end?: LogEvent<'turn.ended'>;
  isPaused = false;
  readonly gates = new Map<string, GateState>();
  /** The latest start of each leaf, by task id. */
  readonly starts = new Map<string, LogEvent<'tool.started'>>();
  /** Leaves that are running, by `leafKey`. */
  readonly openTools = new Map<string, LogEvent<'tool.started'>>();
  /** Those, and the ones that were stopped before they had a result. */
  private readonly unansweredTools = new Map<string, LogEvent<'tool.started'>>();
  readonly openTasks = new Map<string, LogEvent<'graph.task'>>();
  /** Facts that a resumed node would state again. */
  private readonly stated = new Set<string>();

  constructor(started: LogEvent<'turn.started'>, config: SessionConfig) {
    this.id = started.turn ?? `seq-${started.seq}`;
    this.started = started;
    this.config = config;
    this.connection = started.connection;
  }

  get waiting(): GateState[] {
    return [...this.gates.values()].filter((gate) => !gate.decided && !gate.lapsed);
  }

  /** Whether it runs or waits. A cut turn's gates still wait. */
  get isActive(): boolean {
    return !this.end || this.waiting.length > 0;
  }

  has(fact: 'lane' | 'ruled' | 'start' | 'end' | 'update', id: string): boolean {
    return this.stated.has(`${fact} ${id}`);
  }

  unanswered(lane: string, toolCallId: string): LogEvent<'tool.started'> | undefined {
    return this.unansweredTools.get(leafKey({ lane, toolCallId }));
  }

  apply(event: LogEvent): void {
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- other kinds do not bear on what runs next
    switch (event.kind) {
      case 'turn.paused':
        this.isPaused = true;
        break;
      case 'turn.resumed':
        this.end = undefined;
        this.isPaused = false;
        this.connection = event.connection ?? this.connection;
        break;
      case 'turn.ended':
        this.end = event;
        if (event.outcome !== 'cut') for (const gate of this.waiting) gate.lapsed = true;
        break;
      case 'gate.opened':
        this.gates.set(event.gateId, { opened: event, lapsed: false });
        break;
      case 'gate.decided': {
        const gate = this.gates.get(event.gateId);
        if (gate) gate.decided ??= { decision: event.decision, by: event.by };
        this.isPaused = false;
        break;
      }
      case 'lane.opened':
        this.stated.add(`lane ${event.lane}`);
        break;
      case 'graph.task':
        if (event.error === undefined) this.stated.add(`${event.phase} ${event.taskId}`);
        else this.stated.delete(`start ${event.taskId}`);
        if (event.phase === 'start') this.openTasks.set(event.taskId, event);
        else this.openTasks.delete(event.taskId);
        break;
      case 'graph.update':
        this.stated.add(`update ${event.taskId}`);
        break;
      case 'tool.ruled':
        this.stated.add(`ruled ${event.taskId} ${event.rule}`);
        break;
      case 'tool.started':
        this.starts.set(event.taskId ?? event.toolCallId, event);
        this.openTools.set(leafKey(event), event);
        this.unansweredTools.set(leafKey(event), event);
        break;
      case 'tool.ended':
        this.openTools.delete(leafKey(event));
        if (event.outcome !== 'cancelled') this.unansweredTools.delete(leafKey(event));
        break;
    }
  }
}

export function leafKey(leaf: { lane?: string; toolCallId: string }): string {
  return `${leaf.lane ?? MAIN_LANE} ${leaf.toolCallId}`;
}

/** The tool that starts a subagent. */
export const SUBAGENT_TOOL = 'task';
