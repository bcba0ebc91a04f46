/**
 * Folds a log into its turns, gates, queue and branches. The turn loop acts on this fold and `SessionIndex` builds on it,
 * so what is shown and what runs next cannot disagree. It reads no blobs and parses no traffic.
 */
import type { SessionConfig } from '../log/config.ts';
import type { LogEvent } from '../log/events.ts';
import { Branches } from './branches.ts';
import { type GateRecord, placeOf } from './records.ts';
import { Turn } from './turn.ts';

export class TurnIndex {
  readonly branches = new Branches();
  /** On every branch, in order. */
  readonly turns = new Map<string, Turn>();
  readonly gates = new Map<string, GateRecord>();
  readonly queue = new Map<string, LogEvent<'prompt.queued'>>();
  created?: LogEvent<'session.created'>;
  /** Only our own agent has one. */
  config?: SessionConfig;

  turnsOn(branch = this.branches.current): Turn[] {
    return [...this.turns.values()].filter((turn) => this.branches.includes(turn, branch));
  }

  get lastTurn(): Turn | undefined {
    return this.turnsOn().at(-1);
  }

  apply(event: LogEvent): void {
    const turn = this.turns.get(event.turn ?? '');
    turn?.apply(event);
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- other kinds belong to a turn, or to other folds
    switch (event.kind) {
      case 'session.created':
        this.created = event;
        this.config = event.config ?? this.config;
        break;
      case 'session.configured':
        this.config = event.config;
        break;
      case 'prompt.queued':
        this.queue.set(event.promptId, event);
        break;
      case 'prompt.withdrawn':
        this.queue.delete(event.promptId);
        break;
      case 'turn.started': {
        const started = new Turn(event, this.config);
        this.turns.set(started.id, started);
        this.queue.delete(event.promptId ?? '');
        break;
      }
      case 'branch.created':
      case 'branch.selected':
        this.branches.apply(event);
        break;
      case 'gate.opened': {
        const gate = { ...placeOf(event), id: event.gateId, gate: event.gate, opened: event, lapsed: false };
        this.gates.set(gate.id, gate);
        turn?.gates.set(gate.id, gate);
        break;
      }
      case 'gate.decided': {
        const gate = this.gates.get(event.gateId);
        if (gate) gate.decided ??= event;
        break;
      }
    }
  }
}
