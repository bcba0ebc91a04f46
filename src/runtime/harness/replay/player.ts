/**
 * Stands in for the user and the world in a replay. Its next move is worked out from the replay's own log and the
 * recording, so a replay goes on after a reload.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Connection } from '../../../core/log/config.ts';
import type { BlobRef, Decision, EventBodies, Failure } from '../../../core/log/events.ts';
import { messageOf } from '../../../core/log/user-error.ts';
import type { GateRecord } from '../../../core/session/records.ts';
import type { Turn } from '../../../core/session/turn.ts';
import { replayFetch } from '../../../sources/proxy/replay-fetch.ts';
import { ReplayMatcher } from '../../../sources/proxy/replay-matcher.ts';
import { ReplayMiss } from '../../../sources/proxy/replay-miss.ts';
import { decisionEntries } from '../../turns/decisions.ts';
import type { Entry, SessionLog } from '../../turns/session-log.ts';
import { authorOf, type StateChange } from '../../turns/state.ts';
import { endEntries, forkEntries, startEntry } from '../../turns/turn-entries.ts';
import type { HarnessInputs } from '../inputs.ts';
import { recordedBrowsing } from './recorded-browsing.ts';
import { decisionsOf, gateKey, isSameDecision, RECORDING, type RecordedSession } from './recorded-session.ts';
import { loadReplay, type Playback } from './replay.ts';
import { ReplayMemory } from './replay-memory.ts';

type Move = () => void;

/** Repeats a compaction that the user asked for. */
type Compact = (connection: Connection | undefined) => Promise<void>;

/** A way back: the branch that it made, and the viewer's decisions that still stand. */
type Return = { branch: string; kept: Record<string, Decision>; hasGate: boolean };

const RETURN_KEY = 'replay/return';

function stoppedAs({ end }: Turn): EventBodies['turn.ended'] {
  return { outcome: end?.failure ? 'failed' : 'cancelled', failure: end?.failure, by: RECORDING };
}

export class Player {
  readonly inputs: HarnessInputs;
  private readonly log: SessionLog;
  private readonly recorded: RecordedSession;
  private readonly playback: Playback;
  /** Recorded compactions that could not be repeated. */
  private readonly failedSteps = new Set<StateChange>();
  /** Why the latest of them failed, until that is in the log. */
  private unsaid?: string;
  private matcher?: ReplayMatcher;
  private readonly memory: ReplayMemory;
  /** The recorded compaction that was last repeated. */
  private compacting?: StateChange;

  constructor(log: SessionLog) {
    const { recorded, ...playback } = loadReplay(log.store, log.sessionId);
    this.log = log;
    this.recorded = recorded;
    this.playback = playback;
    this.memory = new ReplayMemory(log, recorded);
    this.inputs = {
      isReplay: true,
      memoryScope: log.sessionId,
      browsing: recordedBrowsing(log, recorded, playback.pace),
      connection: () => (log.state.lastTurn ?? recorded.after(undefined))?.connection,
      keyFor: () => Promise.resolve(undefined),
      window: () => Promise.resolve(recorded.windowBefore(this.windowSeq())),
      network: (depart) => this.network(depart),
      prepare: (turn) => this.prepare(turn),
      clock(turn) {
        const offsetMs = turn?.started.replays ? turn.started.replays.clockAt - turn.started.at : 0;
        return () => log.now() + offsetMs;
      },
      ruleFor(turn, toolCallId) {
        const followed = recorded.followedBy(turn);
        const rule = followed && recorded.ruleOf(followed, toolCallId);
        // A viewer who allowed a tool for the session is not asked again.
        return rule === 'ask' && playback.decisions === 'ask' ? undefined : rule;
      },
      beforeTool: (turn, toolCallId) => {
        const followed = recorded.followedBy(turn);
        if (followed) this.memory.beforeTool(followed, toolCallId);
      },
    };
  }

  /** Asked whenever nothing is running. */
  nextMove(compact: Compact): Move | undefined {
    const message = this.unsaid;
    this.unsaid = undefined;
    if (message) return this.write(() => [{ kind: 'notice', level: 'warning', message }]);

    const turn = this.log.state.lastTurn;
    if (!turn) return this.moveAfter(undefined, undefined, compact);
    const followed = this.recorded.followedBy(turn);
    if (!followed) return undefined;
    if (!turn.end) return this.moveAtGates(turn, followed);
    if (turn.end.outcome === 'cut') return this.write(() => [{ kind: 'turn.resumed', ...turn.place, by: RECORDING }]);
    return turn.end.outcome === 'done' || turn.end.by === RECORDING
      ? this.moveAfter(turn, followed, compact)
      : undefined;
  }

  /** A turn that never finished in the recording runs out of answers. That is its end, and no departure. */
  asRecorded(turn: Turn, ending: EventBodies['turn.ended']): EventBodies['turn.ended'] {
    const followed = this.recorded.followedBy(turn);
    if (ending.outcome === 'done' || !followed || followed.end?.outcome === 'done') return ending;
    const recorded = decisionsOf(followed);
    const isFaithful = [...decisionsOf(turn)].every(
      ([key, decision]) => !recorded.has(key) || isSameDecision(decision, recorded.get(key)),
    );
    return isFaithful && followed.end?.failure?.code !== 'departed' ? stoppedAs(followed) : ending;
  }

  /**
   * Forks from before the turn that departed. It is then played again at once, with the viewer's decisions as far as
   * they agreed with the recording, up to the last gate, which asks again.
   */
  wayBack(turn: Turn, by: string): Entry[] {
    const { state, store, sessionId } = this.log;
    const previous = state.turnsOn().at(-2);
    const { branch, entries } = forkEntries(state, (previous?.end?.seq ?? state.created?.seq ?? 0) + 1, by, []);
    const followed = this.recorded.followedBy(turn);
    const recorded = followed ? decisionsOf(followed) : new Map<string, Decision>();
    const decisions = [...decisionsOf(turn)];
    const agreed = decisions.filter(([key, decision]) => isSameDecision(decision, recorded.get(key)));
    const kept = agreed.length < decisions.length ? agreed : agreed.slice(0, -1);
    const back: Return = { branch, kept: Object.fromEntries(kept), hasGate: decisions.length > 0 };
    store.values.set(sessionId, RETURN_KEY, back);
    return entries;
  }

  private write(entries: () => Entry[]): Move {
    return () => this.log.write(entries);
  }

  /** Set during the first turn after a way back. */
  private returning(): Return | undefined {
    const { state, store, sessionId } = this.log;
    const back = store.values.get(sessionId, RETURN_KEY) as Return | undefined;
    const [first, second] = state.turnsOn().filter(({ started }) => started.branch === back?.branch);
    if (!first || second || state.branches.current !== back?.branch) return undefined;
    return back;
  }

  private moveAtGates(turn: Turn, followed: Turn): Move | undefined {
    const { log } = this;
    const entries = turn.waiting.flatMap((gate) => {
      const decision = this.decisionFor(turn, gate, followed);
      return decision ? decisionEntries(log.state, turn, gate, decision, RECORDING) : [];
    });
    if (entries.length > 0) return this.write(() => entries);
    const stoppedHere = this.playback.decisions === 'recorded' && followed.end?.outcome !== 'done';
    return stoppedHere ? this.write(() => endEntries(log, turn, { outcome: 'cancelled', by: RECORDING })) : undefined;
  }

  private decisionFor(turn: Turn, gate: GateRecord, followed: Turn): Decision | undefined {
    const key = gateKey(turn, gate);
    const { type } = gate.opened.gate;
    const recorded = decisionsOf(followed).get(key);
    // A replay spends nothing and touches nothing, so a pause that the recording did not have needs nobody.
    if (type === 'rerun' || (type === 'limit' && !recorded)) return { type: 'approve' };
    if (this.playback.decisions === 'ask') return this.returning()?.kept[key];
    // A refused limit ended the recorded turn, as having no decision ends this one.
    return type === 'limit' && recorded?.type === 'reject' && followed.end?.outcome !== 'done' ? undefined : recorded;
  }

  private moveAfter(turn: Turn | undefined, followed: Turn | undefined, compact: Compact): Move | undefined {
    const { log, recorded } = this;
    const next = recorded.after(followed);
    const isRepeated = (change: StateChange) => change.seq > (turn?.started.seq ?? 0) && authorOf(change) === RECORDING;
    const steps = recorded.userStepsBetween(followed, next).filter((step) => !this.failedSteps.has(step));
    const step = steps[log.state.changesOn().filter(isRepeated).length];
    const isAtEnd = !next && followed === recorded.state.lastTurn;
    const edits = this.memory.due(step?.seq ?? next?.started.seq ?? Infinity, isAtEnd ? followed : undefined);
    if (edits) return this.write(edits);
    if (step) return this.repeat(step, compact);
    if (!next) return undefined;
    const { text, typed, replays, at } = next.started;
    const started = {
      text,
      typed,
      by: RECORDING,
      connection: next.connection,
      replays: { turn: next.id, clockAt: replays?.clockAt ?? at },
    };
    const configured: Entry = { kind: 'session.configured', config: recorded.state.configOf(next), by: RECORDING };
    const isChanged = !isDeepStrictEqual(next.config, followed?.config ?? log.state.config);
    return this.write(() => {
      const start = startEntry(log, turn, started);
      const end: Entry = { kind: 'turn.ended', turn: start.turn, ...stoppedAs(next) };
      return [...(isChanged ? [configured] : []), start, ...(recorded.threadOf(next) ? [] : [end])];
    });
  }

  private repeat(step: StateChange, compact: Compact): Move | undefined {
    const by = RECORDING;
    const copy = (blob: BlobRef) => this.log.putBlob(this.recorded.readBlob(blob.hash));
    switch (step.kind) {
      case 'files.edited': {
        const changes = () => step.changes.map(({ path, content }) => ({ path, content: content && copy(content) }));
        return this.write(() => [{ kind: step.kind, changes: changes(), by }]);
      }
      case 'asset.stored':
        return this.write(() => [
          { kind: step.kind, path: step.path, mimeType: step.mimeType, content: copy(step.content), by },
        ]);
      case 'asset.removed':
        return this.write(() => [{ kind: step.kind, path: step.path, by }]);
      case 'context.compacted':
        this.compacting = step;
        return () =>
          void compact(step.connection).catch((error: unknown) => {
            this.failedSteps.add(step);
            this.unsaid = messageOf(error);
          });
      case 'thread.opened':
        return undefined;
    }
  }

  /** Where the work that is starting ended in the recording. A retried turn goes by the window of its last try. */
  private windowSeq(): number {
    const turn = this.log.state.lastTurn;
    const followed = turn && !turn.end ? this.recorded.followedBy(turn) : undefined;
    return (followed ? followed.end?.seq : this.compacting?.seq) ?? Infinity;
  }

  private prepare(turn: Turn): Record<string, string> {
    const { log, recorded } = this;
    const followed = recorded.followedBy(turn);
    if (!followed) return log.offeredSkills();
    this.memory.begin(followed);
    // Identical requests are answered in order, so each turn starts on its own traffic.
    this.matcher = undefined;
    return recorded.foundBy(followed).skills;
  }

  private network(depart: (failure: Failure) => void): typeof fetch {
    const { recorded } = this;
    return async (input, init) => {
      const turn = this.log.state.lastTurn;
      this.matcher ??= new ReplayMatcher(
        {
          events: recorded.traffic(turn && recorded.followedBy(turn)),
          readBlob: recorded.readBlob,
        },
        { wholeLog: recorded.events },
      );
      const isAsking = [...(turn?.gates.values() ?? [])].some(({ decided }) => decided?.by !== RECORDING);
      const pace = this.returning()?.hasGate && !isAsking ? 'instant' : this.playback.pace;
      try {
        return await replayFetch(this.matcher, pace)(input, init);
      } catch (error) {
        if (error instanceof ReplayMiss) {
          const message =
            'The replay has left its recording, so it stopped. Nothing was sent. Go back to the recording to choose again.';
          depart({ code: 'departed', message, detail: `${error.message}\n\n${error.detail}` });
        }
        throw error;
      }
    };
  }
}
