import { isDeepStrictEqual } from 'node:util';
import type { Rule } from '../../../core/log/config.ts';
import type { BlobReader, BlobRef, Decision, LogEvent, StatedWindow } from '../../../core/log/events.ts';
import { gatherExchanges } from '../../../core/log/recorded.ts';
import type { GateRecord } from '../../../core/session/records.ts';
import type { Turn } from '../../../core/session/turn.ts';
import { authorOf, SessionState, type StateChange } from '../../turns/state.ts';

/** The `by` of whatever a replay does as its recording did. */
export const RECORDING = 'recording';

/** Names a gate in a way that holds across runs: by what it is about, and how many such were decided before it. */
export function gateKey(turn: Turn, gate: GateRecord): string {
  const subject = ({ opened: { gate: about } }: GateRecord) =>
    `${about.type} ${about.type === 'limit' ? about.limit : 'toolCallId' in about && about.toolCallId}`;
  const alike = [...turn.gates.values()].filter((other) => !other.lapsed && subject(other) === subject(gate));
  return `${subject(gate)} ${alike.indexOf(gate)}`;
}

/** In the order of their gates. */
export function decisionsOf(turn: Turn): Map<string, Decision> {
  const decided = [...turn.gates.values()].flatMap((gate) =>
    gate.decided ? [[gateKey(turn, gate), gate.decided.decision] as const] : [],
  );
  return new Map(decided);
}

/** Whether the model would be told the same thing. */
export function isSameDecision(a: Decision, b: Decision | undefined): boolean {
  if (a.type === 'reject' && b?.type === 'reject') return (a.reason ?? '') === (b.reason ?? '');
  return a.type === 'approve' ? b?.type === 'approve' : isDeepStrictEqual(a, b);
}

/** A recording, seen as a tree of turns. Turns with the same prompt after the same turn are takes of one another. */
export class RecordedSession {
  readonly state = new SessionState();
  readonly readBlob: BlobReader;
  readonly events: LogEvent[];
  private readonly before = new Map<Turn, Turn | undefined>();

  constructor(log: { events: LogEvent[]; readBlob: BlobReader }) {
    this.events = log.events;
    this.readBlob = log.readBlob;
    for (const event of log.events) this.state.apply(event);
    for (const branch of this.state.branches.all.keys()) {
      const turns = this.state.turnsOn(branch);
      for (const [index, turn] of turns.entries()) this.before.set(turn, turns[index - 1]);
    }
  }

  /** The turn that comes next, on the branch that was current when the recording was made if it has one. */
  after(turn: Turn | undefined): Turn | undefined {
    const children = this.childrenOf(turn);
    return children.find(({ started }) => this.state.branches.includes(started)) ?? children.at(-1);
  }

  /** The recorded turn that a replayed one set out to play, or the take of it that its decisions have led to. */
  followedBy(turn: Turn): Turn | undefined {
    const intended = this.state.turns.get(turn.started.replays?.turn ?? '');
    if (!intended) return undefined;
    const decisions = [...decisionsOf(turn)];
    const agreement = (take: Turn) => {
      const recorded = decisionsOf(take);
      return decisions.filter(([key, decision]) => isSameDecision(decision, recorded.get(key))).length;
    };
    return this.childrenOf(this.before.get(intended))
      .filter((take) => take.started.text === intended.started.text)
      .reduce((best, take) => (agreement(take) > agreement(best) ? take : best), intended);
  }

  /** What the user did between two turns, or after the last. */
  userStepsBetween(turn: Turn | undefined, next: Turn | undefined): StateChange[] {
    const isOnCurrent = turn === undefined || this.state.branches.includes(turn.started);
    const branch = next?.started.branch ?? (isOnCurrent ? this.state.branches.current : turn.started.branch);
    const [from, to] = [turn?.started.seq ?? 0, next?.started.seq ?? Infinity];
    return this.state
      .changesOn(branch)
      .filter((change) => change.seq > from && change.seq < to && authorOf(change) !== undefined);
  }

  /** Absent where the turn ended before its prompt reached the agent, as for want of a key. */
  threadOf(turn: Turn): StateChange | undefined {
    return this.state
      .changesOn(turn.started.branch)
      .find((change) => change.kind === 'thread.opened' && change.turn === turn.id);
  }

  /** The skills and the memory that a turn began with, by path. */
  foundBy(turn: Turn): { skills: Record<string, string>; memory: Map<string, string> } {
    const then = new SessionState();
    for (const event of this.events.slice(0, (this.threadOf(turn) ?? turn.started).seq)) then.apply(event);
    const text = (blob: BlobRef) => Buffer.from(this.readBlob(blob.hash)).toString();
    return {
      skills: Object.fromEntries(then.skills.map(({ path, content }) => [path, text(content)])),
      memory: new Map([...then.memory].map(([path, content]) => [path, text(content)])),
    };
  }

  /** The window that the harness went by just before `seq`. */
  windowBefore(seq: number): StatedWindow | undefined {
    return this.events.slice(0, seq - 1).findLast((event) => event.kind === 'window.stated')?.window;
  }

  /** How a call was ruled on, which the turn's own config cannot say where the policy changed as it ran. */
  ruleOf(turn: Turn, toolCallId: string): Rule | undefined {
    const rules = this.events.flatMap((event): Rule[] => {
      if (event.turn !== turn.id) return [];
      if (event.kind === 'tool.ruled' && event.toolCallId === toolCallId) return [event.rule];
      const isAsked =
        event.kind === 'gate.opened' && event.gate.type === 'approval' && event.gate.toolCallId === toolCallId;
      return isAsked ? ['ask'] : [];
    });
    // Some servers give every call the same id.
    return new Set(rules).size === 1 ? rules[0] : undefined;
  }

  /**
   * The traffic to answer from, with `first`'s own ahead of the rest, since identical requests are answered in order.
   * An attempt that the user had to retry is left out, as nobody is there to do so now.
   */
  traffic(first: Turn | undefined): LogEvent[] {
    const lastResume = new Map<string | undefined, number>();
    for (const event of this.events) if (event.kind === 'turn.resumed') lastResume.set(event.turn, event.seq);
    const requests = gatherExchanges(this.events).map(({ request }) => request);
    const identity = ({ turn, method, url, body }: LogEvent<'http.request'>) =>
      `${turn} ${method} ${url} ${body?.hash}`;
    const lastSent = new Map(requests.map((request) => [identity(request), request]));
    const retried = requests.filter(
      (request) => request.seq < (lastResume.get(request.turn) ?? 0) && lastSent.get(identity(request)) !== request,
    );
    const dropped = new Set(retried.map(({ exchange }) => exchange));
    const kept = this.events.filter((event) => 'exchange' in event && !dropped.has(event.exchange));
    return kept.toSorted((a, b) => Number(b.turn === first?.id) - Number(a.turn === first?.id));
  }

  private childrenOf(parent: Turn | undefined): Turn[] {
    return [...this.state.turns.values()].filter((turn) => this.before.get(turn) === parent);
  }
}
