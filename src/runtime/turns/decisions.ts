import { z } from 'zod';
import type { Decision, Gate, JsonObject } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import { DECIDED } from '../../core/session/authorization.ts';
import type { GateRecord } from '../../core/session/records.ts';
import type { Turn } from '../../core/session/turn.ts';
import { whoDid } from '../../core/text/who.ts';
import type { Entry } from './session-log.ts';
import type { SessionState } from './state.ts';

const ACCEPTED: Record<Gate['type'], Decision['type'][]> = {
  approval: ['approve', 'edit', 'reject'],
  rerun: ['approve', 'reject'],
  question: ['answer', 'reject'],
  limit: ['approve', 'reject'],
  interrupt: ['answer', 'approve'],
};

/** Throws unless the gate still waits. */
export function findWaitingGate(state: SessionState, gateId: string): { turn: Turn; gate: GateRecord } {
  const gate = state.gates.get(gateId);
  const turn = state.turns.get(gate?.turn ?? '');
  if (!turn || !gate) throw new UserError('not-found', `There is no gate "${gateId}" in this session.`);
  if (gate.decided) {
    throw new UserError(
      'conflict',
      `That was already ${whoDid(DECIDED[gate.decided.decision.type], gate.decided.by)}.`,
    );
  }
  if (gate.lapsed || turn !== state.lastTurn)
    throw new UserError('conflict', 'That no longer waits: its turn has ended.');
  return { turn, gate };
}

export function checkDecision(gate: Gate, decision: Decision): void {
  const accepted = ACCEPTED[gate.type];
  if (!accepted.includes(decision.type)) {
    throw new UserError('invalid', `This ${gate.type} takes ${accepted.join(' or ')}, not ${decision.type}.`);
  }
  if (decision.type === 'answer' && decision.text.trim() === '') throw new UserError('invalid', 'The answer is empty.');
  if (decision.type === 'edit' && gate.type === 'approval' && gate.schema)
    checkArguments(gate.tool, gate.schema, decision.args);
}

function checkArguments(tool: string, schema: JsonObject, args: JsonObject): void {
  const [issue] = z.fromJSONSchema(schema).safeParse(args).error?.issues ?? [];
  if (!issue) return;
  const where = issue.path.length > 0 ? `${issue.path.join('.')}: ` : '';
  throw new UserError('invalid', `These arguments do not fit ${tool}. ${where}${issue.message}.`);
}

export function decisionEntries(
  state: SessionState,
  turn: Turn,
  { opened }: GateRecord,
  decision: Decision,
  by: string,
): Entry[] {
  const { gate, gateId, lane } = opened;
  const entries: Entry[] = [{ kind: 'gate.decided', ...turn.place, lane, gateId, decision, by }];
  if (gate.type === 'approval' && decision.type === 'approve' && decision.forSession) {
    const config = { ...state.config, policy: { ...state.config.policy, [gate.tool]: 'allow' as const } };
    entries.push({ kind: 'session.configured', config, by });
  }
  // Deciding a cut turn's gate is asking it to go on.
  if (turn.end) entries.push({ kind: 'turn.resumed', ...turn.place, by });
  return entries;
}
