/**
 * A gate pauses its graph task with a real interrupt, but its answer never travels as a resume value. The log is the
 * one record of decisions: a resumed task runs again and finds its own there, under its task id, so an answer cannot
 * reach another task, another turn or another branch.
 */
import { randomUUID } from 'node:crypto';
import { interrupt } from '@langchain/langgraph';
import type { Decision, Gate } from '../../core/log/events.ts';
import { currentTask } from '../../sources/harness/current-task.ts';
import type { Journal } from '../turns/journal.ts';
import type { Turn } from '../../core/session/turn.ts';
import type { GateRecord } from '../../core/session/records.ts';

export class Gates {
  /** The gates that this pass over the graph stopped at. */
  readonly reached = new Set<string>();
  private readonly journal: Journal;
  private readonly turn: Turn;
  private readonly signal: AbortSignal;

  constructor(journal: Journal, turn: Turn, signal: AbortSignal) {
    this.journal = journal;
    this.turn = turn;
    this.signal = signal;
  }

  /** The current task's gate of this type, if one was opened after `afterSeq` and has not lapsed. */
  find(type: Gate['type'], afterSeq = 0): GateRecord | undefined {
    const { taskId } = currentTask();
    return [...this.turn.gates.values()].findLast(
      ({ opened, lapsed }) => opened.taskId === taskId && opened.gate.type === type && opened.seq > afterSeq && !lapsed,
    );
  }

  /** Returns the decision if there is one, and otherwise pauses. */
  pass(gate: Gate, afterSeq = 0): Decision {
    const known = this.find(gate.type, afterSeq);
    return known?.decided?.decision ?? this.pause(gate, known);
  }

  /** Opens the gate unless it already waits. */
  pause(gate: Gate, waiting: GateRecord | undefined): never {
    this.signal.throwIfAborted();
    const gateId = waiting?.opened.gateId ?? randomUUID();
    if (!waiting) {
      const { lane, taskId } = currentTask();
      this.journal.write(() => [{ kind: 'gate.opened', ...this.turn.place, lane, taskId, gateId, gate }]);
    }
    this.reached.add(gateId);
    interrupt({ gateId, ...gate });
    throw new Error('An interrupt was given a resume value, which a session never sends.');
  }
}
