import type { SessionConfig } from '../../log/config.ts';
import type { Failure, Gate, SessionSource } from '../../log/events.ts';
import type { Abilities } from '../../session/abilities.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import type { Turn } from '../../session/turn.ts';
import { defineQuery } from '../query.ts';
import { type Has, hasOf } from './has.ts';

export interface WaitingGate {
  gateId: string;
  seq: number;
  laneName: string;
  gate: Gate;
}

export interface SessionStatus {
  seq: number;
  /** Only to name it by: what it offers is in `can`. */
  source: SessionSource;
  can: Abilities;
  has: Has;
  scripted: boolean;
  /** The file or command that it came from. */
  origin?: string;
  /** The coding agent whose log it is. */
  agent?: string;
  /** It is known only from a log or a trace, which hold neither an agent's state nor its requests as they were sent. */
  isSecondHand: boolean;
  config?: SessionConfig;
  state: 'idle' | 'running' | 'waiting';
  /** The current branch's last turn. */
  turn?: { id: string; outcome?: NonNullable<Turn['end']>['outcome']; failure?: Failure };
  gates: WaitingGate[];
  queue: { promptId: string; text: string; by: string }[];
  /** The first few warnings in the log, such as the entries that an import had to skip. */
  warnings: string[];
  branch: string;
  branches: { id: string; parent?: string; turns: number; lastPrompt: string }[];
}

const MAX_WARNINGS = 20;

function isSecondHand({ hasAgentState, created, calls }: SessionIndex): boolean {
  if (hasAgentState) return false;
  return created?.agent !== undefined || (calls.length > 0 && calls.every(({ seen }) => seen !== 'wire'));
}

function statusOf(index: SessionIndex): SessionStatus {
  const turn = index.lastTurn;
  const gates = [...index.gates.values()]
    .filter((gate) => !gate.decided && !gate.lapsed && index.branches.includes(gate))
    .map(({ id, seq, lane, gate }) => ({ gateId: id, seq, gate, laneName: index.lanes.get(lane)?.name ?? lane }));
  const warnings = index.eventsOf('notice').filter(({ level }) => level === 'warning');
  const running = turn !== undefined && !turn.end;
  return {
    seq: index.events.length,
    source: index.created?.source ?? 'import',
    can: index.can,
    has: hasOf(index),
    scripted: index.created?.scripted ?? false,
    origin: index.created?.origin,
    agent: index.created?.agent,
    isSecondHand: isSecondHand(index),
    config: index.config,
    state: gates.length > 0 ? 'waiting' : running ? 'running' : 'idle',
    turn: turn && { id: turn.id, outcome: turn.end?.outcome, failure: turn.end?.failure },
    gates,
    queue: [...index.queue.values()].map(({ promptId, text, by }) => ({ promptId, text, by })),
    warnings: warnings.slice(0, MAX_WARNINGS).map(({ message }) => message),
    branch: index.branches.current,
    branches: [...index.branches.all.values()].map(({ id, parent }) => {
      const turns = index.turnsOn(id);
      return { id, parent: parent?.id, turns: turns.length, lastPrompt: turns.at(-1)?.text.slice(0, 200) ?? '' };
    }),
  };
}

export const statusQueries = {
  'session.status': defineQuery({}, statusOf),
};
