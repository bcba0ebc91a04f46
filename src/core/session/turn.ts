import type { Connection, SessionConfig } from '../log/config.ts';
import { type LogEvent, MAIN_LANE, type Place } from '../log/events.ts';
import { type CallRecord, type GateRecord, placeOf } from './records.ts';

/** What a turn has done so far, folded from its events, so that it can go on in another process. */
export class Turn {
  readonly id: string;
  readonly seq: number;
  readonly at: number;
  readonly branch: string;
  readonly lane: string;
  readonly turn: string | undefined;
  readonly text: string;
  readonly started: LogEvent<'turn.started'>;
  /** As it was when the turn began: the graph must keep its shape across a pause. */
  readonly config: SessionConfig | undefined;
  connection?: Connection;
  /** Absent while it runs, also after it was resumed. */
  end?: LogEvent<'turn.ended'>;
  /** Time between an end and a resume, when nothing ran. */
  idleMs = 0;
  isPaused = false;
  readonly gates = new Map<string, GateRecord>();
  /** Filled in by `SessionIndex`. */
  readonly calls: CallRecord[] = [];
  /** The latest start of each tool call, by task id. */
  readonly starts = new Map<string, LogEvent<'tool.started'>>();
  /** Tool calls that are running, by `toolKey`. */
  readonly openTools = new Map<string, LogEvent<'tool.started'>>();
  /** Those, and the ones that were stopped before they had a result. */
  private readonly unansweredTools = new Map<string, LogEvent<'tool.started'>>();
  readonly openTasks = new Map<string, LogEvent<'graph.task'>>();
  /** Facts that a resumed node would state again. */
  private readonly stated = new Set<string>();

  constructor(started: LogEvent<'turn.started'>, config: SessionConfig | undefined) {
    ({ seq: this.seq, at: this.at, branch: this.branch, lane: this.lane, turn: this.turn } = placeOf(started));
    this.id = started.turn ?? `seq-${started.seq}`;
    this.text = started.text;
    this.started = started;
    this.config = config;
    this.connection = started.connection;
  }

  /** Where its events go. */
  get place(): Place {
    return { branch: this.started.branch, turn: this.id };
  }

  get waiting(): GateRecord[] {
    return [...this.gates.values()].filter((gate) => !gate.decided && !gate.lapsed);
  }

  get isRunning(): boolean {
    return !this.end && !this.isPaused;
  }

  /** Whether it runs or waits. A cut turn's gates still wait. */
  get isActive(): boolean {
    return !this.end || this.waiting.length > 0;
  }

  has(fact: 'lane' | 'ruled' | 'start' | 'end' | 'update', id: string): boolean {
    return this.stated.has(`${fact} ${id}`);
  }

  unanswered(lane: string, toolCallId: string): LogEvent<'tool.started'> | undefined {
    return this.unansweredTools.get(toolKey({ lane, toolCallId }));
  }

  apply(event: LogEvent): void {
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- other kinds do not bear on what runs next
    switch (event.kind) {
      case 'turn.paused':
        this.isPaused = true;
        break;
      case 'turn.resumed':
        this.idleMs += event.at - (this.end ?? event).at;
        this.end = undefined;
        this.isPaused = false;
        this.connection = event.connection ?? this.connection;
        break;
      case 'turn.ended':
        this.end = event;
        if (event.outcome !== 'cut') for (const gate of this.waiting) gate.lapsed = true;
        break;
      case 'gate.decided':
        this.isPaused = false;
        break;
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
        this.openTools.set(toolKey(event), event);
        this.unansweredTools.set(toolKey(event), event);
        break;
      case 'tool.ended':
        this.openTools.delete(toolKey(event));
        if (event.outcome !== 'cancelled') this.unansweredTools.delete(toolKey(event));
        break;
    }
  }
}

export function toolKey(call: { lane?: string; toolCallId: string }): string {
  return `${call.lane ?? MAIN_LANE} ${call.toolCallId}`;
}

/** The tool that starts a subagent. */
export const SUBAGENT_TOOL = 'task';
