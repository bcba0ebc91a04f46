/** Turns LangGraph's `tasks` and `updates` streams into events. A resumed node says things again; each is logged once. */
import type { EventBodies } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import type { Observation, SafeWriter } from '../../core/log/safe-writer.ts';
import type { Turn } from '../../core/session/turn.ts';
import { compactedEvent, type SummaryWording } from './compaction.ts';
import { laneOf } from './current-task.ts';
import { type PlainUpdate, plainUpdate } from './plain-update.ts';

interface TaskChunk {
  id: string;
  name: string;
  input?: unknown;
  /** Absent when the task starts. */
  result?: unknown;
  interrupts?: unknown[];
  error?: object | null;
}

export type StreamChunk = [namespace: string[], mode: string, data: unknown];

export class GraphRecorder {
  private readonly writer: SafeWriter;
  /** What the log already says of the turn. It is kept up as events are appended. */
  private readonly logged: Turn;
  private readonly wording: SummaryWording;
  /** The state that each running task was given. */
  private readonly inputs = new Map<string, unknown>();

  constructor(writer: SafeWriter, logged: Turn, wording: SummaryWording) {
    this.wording = wording;
    this.writer = writer;
    this.logged = logged;
  }

  record([namespace, mode, data]: StreamChunk): void {
    const lane = laneOf(namespace);
    this.writer.note('A step of the graph', () =>
      mode === 'tasks' ? this.observeTask(lane, data as TaskChunk) : this.recover(lane, data),
    );
  }

  private *observeTask(lane: string, task: TaskChunk): Iterable<Observation> {
    const { id: taskId, name: node } = task;
    const step = { kind: 'graph.task', lane, taskId, node } as const;
    if (this.logged.has('end', taskId)) return;
    if (!this.logged.has('start', taskId)) yield { ...step, phase: 'start' };
    if (!('result' in task)) {
      this.inputs.set(taskId, task.input);
      return;
    }
    const input = this.inputs.get(taskId);
    this.inputs.delete(taskId);
    if (task.interrupts?.length) return;
    if (!task.error) yield* this.observeUpdate({ lane, node, taskId }, plainUpdate(task.result, input), input);
    // The error's own words may quote a key. The turn's end explains it.
    yield { ...step, phase: 'end', ...(task.error && { error: 'Failed.' }) };
  }

  /** A tool's result that was saved just as the process died is missing from the log. A resume streams it again. */
  private *recover(lane: string, data: unknown): Iterable<Observation> {
    if (!isRecord(data) || !('__metadata__' in data) || data.tools === undefined) return;
    const result: unknown = Object.assign({}, ...[data.tools].flat());
    const toolCallId = plainUpdate(result).messages?.at(-1)?.toolCallId ?? '';
    const id = this.logged.unanswered(lane, toolCallId)?.taskId;
    if (id !== undefined) yield* this.observeTask(lane, { id, name: 'tools', result });
  }

  private *observeUpdate(
    task: { lane: string; node: string; taskId: string },
    update: PlainUpdate,
    state: unknown,
  ): Iterable<Observation> {
    const { writer, logged } = this;
    const { lane, node } = task;
    if (Object.keys(update).length > 0 && !logged.has('update', task.taskId)) {
      yield { ...updateEvent(writer, node, update), ...task };
      const compacted = compactedEvent(writer, { update, state }, this.wording);
      if (compacted) yield { ...compacted, lane };
    }
    if (node !== 'tools') return;
    for (const { toolCallId, name = '', status, text } of update.messages ?? []) {
      if (toolCallId === undefined) continue;
      const tool = logged.unanswered(lane, toolCallId)?.tool ?? name;
      // The file tools report a failure only in their text.
      const outcome = status === 'error' || /^Error\b/.test(text) ? 'error' : 'ok';
      yield { kind: 'tool.ended', lane, toolCallId, tool, outcome, result: writer.putText(text) };
    }
  }
}

export function updateEvent(
  writer: SafeWriter,
  node: string,
  update: Record<string, unknown>,
): { kind: 'graph.update' } & EventBodies['graph.update'] {
  return { kind: 'graph.update', node, keys: Object.keys(update), update: writer.putText(JSON.stringify(update)) };
}
