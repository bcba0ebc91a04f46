/**
 * Sorts a log into turns and their entries, and notes the last event to change each. It keeps only references to the
 * index's records; an entry's view is made when it is asked for, so a streamed chunk costs the same in any session.
 */
import { isBilled } from '../../accounting/bill/cost.ts';
import { endsExchange, type LogEvent, startsExchange } from '../../log/events.ts';
import type { Position } from '../../session/branches.ts';
import type { CallRecord, ExchangeRecord, ToolRecord } from '../../session/records.ts';
import { Projection } from '../../session/session-index.ts';
import type { Turn } from '../../session/turn.ts';
import { openingOf } from '../../session/wire-turns.ts';
import { plural } from '../../text/format.ts';
import { whoDid } from '../../text/who.ts';

type Subject =
  | { kind: 'prompt'; text: string; typed?: string; by?: string }
  | { kind: 'answer'; call: CallRecord }
  | { kind: 'tool'; tool: ToolRecord }
  | { kind: 'compaction'; event: LogEvent<'context.compacted'> }
  | { kind: 'logged'; event: LogEvent<'graph.said' | 'graph.state'> }
  | { kind: 'note'; level: 'info' | 'warning'; message: string };

export interface Slot extends Position {
  key: string;
  subject: Subject;
  turn: TurnFold;
  parent?: Slot;
  changedSeq: number;
}

export interface TurnFold extends Position {
  id: string;
  /** Absent for a turn found on the wire. */
  record?: Turn;
  lane?: string;
  slots: Slot[];
  billed: ExchangeRecord[];
  changedSeq: number;
}

export class Transcript extends Projection {
  readonly turns: TurnFold[] = [];
  readonly slots = new Map<string, Slot>();
  private readonly turnsById = new Map<string, TurnFold>();
  private readonly slotsByRecord = new Map<CallRecord | ToolRecord, Slot>();
  /** Background responses, whose outcome comes in some later exchange. */
  private readonly pending = new Set<CallRecord>();
  private seq = 0;

  apply(event: LogEvent): void {
    this.seq = event.seq;
    if ('exchange' in event) return startsExchange(event) ? this.beginExchange(event) : this.advanceExchange(event);
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- other kinds are not part of the conversation
    switch (event.kind) {
      case 'turn.started': {
        const id = event.turn ?? `seq-${event.seq}`;
        const turn = this.addTurn(id, event, { record: this.index.turns.get(id) });
        return void this.addSlot(turn, event, { kind: 'prompt', text: event.text, typed: event.typed, by: event.by });
      }
      case 'turn.ended':
      case 'turn.resumed':
        return this.endOrResume(event);
      case 'tool.ruled':
      case 'tool.started':
      case 'tool.ended':
      case 'gate.opened':
        return this.touchTool(this.index.toolOf(event));
      case 'lane.opened':
        return this.touchTool(this.index.lanes.get(event.lane ?? '')?.tool);
      case 'gate.decided':
        return this.decide(event);
      case 'context.compacted':
        return this.addAside(event, { kind: 'compaction', event });
      case 'graph.said':
      case 'graph.state':
        return this.addAside(event, { kind: 'logged', event });
      case 'notice':
        return this.addAside(event, { kind: 'note', level: event.level, message: event.message });
      case 'gap':
        return this.addAside(event, { kind: 'note', level: 'warning', message: event.message });
    }
  }

  private addTurn(id: string, { seq, branch }: Position, rest: Pick<TurnFold, 'record' | 'lane'> = {}): TurnFold {
    const turn: TurnFold = { id, seq, branch, slots: [], billed: [], changedSeq: this.seq, ...rest };
    this.turns.push(turn);
    this.turnsById.set(id, turn);
    return turn;
  }

  private addSlot(turn: TurnFold, { seq, branch }: Position, subject: Subject, lane?: string): Slot {
    const parent = this.parentOf(lane);
    const slot: Slot = { key: `e${this.slots.size}`, seq, branch, subject, turn, parent, changedSeq: this.seq };
    this.slots.set(slot.key, slot);
    turn.slots.push(slot);
    this.touch(slot);
    return slot;
  }

  private parentOf(lane: string | undefined): Slot | undefined {
    const tool = this.index.lanes.get(lane ?? '')?.tool;
    return tool && this.slotsByRecord.get(tool);
  }

  /** A subagent's card sums up its lane, so it changes with everything inside it. */
  private touch(slot: Slot | undefined): void {
    for (let changed = slot; changed; changed = changed.parent) {
      changed.changedSeq = this.seq;
      changed.turn.changedSeq = this.seq;
    }
  }

  /** What happens between turns is shown after the last one. */
  private addAside(event: LogEvent, subject: Subject): void {
    const turn =
      this.turnsById.get(event.turn ?? '') ??
      this.turns.findLast((earlier) => this.index.branches.includes(earlier, event.branch)) ??
      this.addTurn(`seq-${event.seq}`, event);
    this.addSlot(turn, event, subject, event.lane);
  }

  private endOrResume(event: LogEvent<'turn.ended' | 'turn.resumed'>): void {
    const turn = this.turnsById.get(event.turn ?? '');
    if (!turn) return;
    turn.changedSeq = this.seq;
    for (const slot of turn.slots) if (slot.subject.kind === 'tool' && !slot.subject.tool.ended) this.touch(slot);
  }

  private beginExchange(event: LogEvent<'http.request' | 'model.called'>): void {
    const exchange = this.index.exchanges.get(event.exchange);
    if (!exchange || !isBilled(exchange)) return;
    const step = event.purpose ? undefined : exchange.call;
    const turn = this.turnsById.get(event.turn ?? '') ?? (step && this.wireTurnOf(step));
    if (!turn) return;
    turn.billed.push(exchange);
    turn.changedSeq = this.seq;
    if (step) this.slotsByRecord.set(step, this.addSlot(turn, step, { kind: 'answer', call: step }, step.lane));
  }

  private wireTurnOf(call: CallRecord): TurnFold {
    // This request may be the one that carries their results.
    let asked = call.previous;
    while (asked?.tools.length === 0 && asked.response.text === '') asked = asked.previous;
    for (const tool of asked?.tools ?? []) this.touchTool(tool);

    const delegated = this.parentOf(call.lane);
    if (delegated) return delegated.turn;
    const opening = openingOf(this.index, call);
    const current = call.previous && this.slotsByRecord.get(call.previous)?.turn;
    if (current && !opening) return current;

    const turn = this.addTurn(`seq-${call.seq}`, call, { lane: call.lane });
    if (opening?.earlierMessages) {
      const message = `This request already held ${plural(opening.earlierMessages, 'earlier message')}.`;
      this.addSlot(turn, call, { kind: 'note', level: 'info', message });
    }
    if (opening?.text) this.addSlot(turn, call, { kind: 'prompt', text: opening.text });
    return turn;
  }

  private advanceExchange(event: LogEvent & { exchange: string }): void {
    const call = this.index.exchanges.get(event.exchange)?.call;
    if (!endsExchange(event)) return this.touch(call && this.slotsByRecord.get(call));
    const turn = this.turnsById.get(event.turn ?? '');
    if (turn) turn.changedSeq = this.seq;
    if (call && this.slotsByRecord.has(call)) this.pending.add(call);
    for (const ended of this.pending) {
      if (ended.response.finish !== 'pending') this.pending.delete(ended);
      this.touch(this.slotsByRecord.get(ended));
      for (const tool of ended.tools) this.touchTool(tool);
    }
  }

  private touchTool(tool: ToolRecord | undefined): void {
    if (!tool) return;
    const known = this.slotsByRecord.get(tool);
    if (known) return this.touch(known);
    const turn = this.turnsById.get(tool.turn ?? '') ?? (tool.call && this.slotsByRecord.get(tool.call)?.turn);
    if (turn) this.slotsByRecord.set(tool, this.addSlot(turn, tool, { kind: 'tool', tool }, tool.lane));
  }

  private decide(event: LogEvent<'gate.decided'>): void {
    const record = this.index.gates.get(event.gateId);
    if (!record) return;
    if (record.gate.type === 'interrupt') {
      const { decision } = event;
      const message =
        decision.type === 'answer' ? `The interrupt was answered: ${decision.text}` : 'It went on past a breakpoint.';
      return this.addAside(event, { kind: 'note', level: 'info', message });
    }
    if (record.gate.type !== 'limit') return this.touchTool(this.index.toolOf(record.opened));
    const choice = event.decision.type === 'reject' ? 'stopped' : 'allowed to go on';
    const message = `The turn reached its limit on ${record.gate.limit}, and was ${whoDid(choice, event.by)}.`;
    this.addAside(event, { kind: 'note', level: 'info', message });
  }
}
