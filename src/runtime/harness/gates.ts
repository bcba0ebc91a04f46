/**
 * A gate pauses its graph task with a real interrupt, but its answer never travels as a resume value. The log is the
 * one record of decisions: a resumed task runs again and finds its own there, under its task id, so an answer cannot
 * reach another task, another turn or another branch.
 */
import { randomUUID } from 'node:crypto';
import { type ToolRunnableConfig, tool } from '@langchain/core/tools';
import { interrupt } from '@langchain/langgraph';
import { z } from 'zod';
import type { Decision, Gate } from '../../core/log/events.ts';
import type { GateRecord } from '../../core/session/records.ts';
import type { Turn } from '../../core/session/turn.ts';
import { currentTask } from '../../sources/harness/current-task.ts';
import type { SessionLog } from '../turns/session-log.ts';

export class Gates {
  /** The gates that this pass over the graph stopped at. */
  readonly reached = new Set<string>();
  private readonly log: SessionLog;
  private readonly turn: Turn;
  private readonly signal: AbortSignal;

  constructor(log: SessionLog, turn: Turn, signal: AbortSignal) {
    this.log = log;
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
    const gateId = waiting?.id ?? randomUUID();
    if (!waiting) {
      const { lane, taskId } = currentTask();
      this.log.write(() => [{ kind: 'gate.opened', ...this.turn.place, lane, taskId, gateId, gate }]);
    }
    this.reached.add(gateId);
    interrupt({ gateId, ...gate });
    throw new Error('An interrupt was given a resume value, which a session never sends.');
  }
}

export const ASK_USER = 'ask_user';

const questionSchema = z.object({
  question: z.string().min(1),
  choices: z.array(z.string().min(1)).max(8).optional().describe('Likely answers. The user may still write another.'),
});

export function askUserTool(ask: (gate: Gate) => Decision) {
  return tool(
    ({ question, choices = [] }, config: ToolRunnableConfig) => {
      const decision = ask({ type: 'question', toolCallId: config.toolCall?.id ?? '', question, choices });
      if (decision.type === 'answer') return `The user answered: ${decision.text}`;
      const reason = decision.type === 'reject' && decision.reason ? ` Their reason: ${decision.reason}` : '';
      return `The user declined to answer.${reason}`;
    },
    {
      name: ASK_USER,
      description: 'Asks the user one question and waits for the answer. Use it only when you cannot sensibly go on.',
      schema: questionSchema,
    },
  );
}
