/**
 * Memory in a replay. It belongs to no branch and may be edited at any moment, even in mid-turn, so the replay keeps a
 * place in the recording, and repeats each edit before whatever came after it.
 */
import type { LogEvent } from '../../../core/log/events.ts';
import type { Turn } from '../../../core/session/turn.ts';
import { Memory } from '../../store/memory.ts';
import type { Entry, SessionLog } from '../../turns/session-log.ts';
import { RECORDING, type RecordedSession } from './recorded-session.ts';

const PLACE_KEY = 'replay/memory-seq';

export class ReplayMemory {
  private readonly log: SessionLog;
  private readonly recorded: RecordedSession;
  private readonly memory: Memory;
  private readonly changes: LogEvent<'memory.changed'>[];

  constructor(log: SessionLog, recorded: RecordedSession) {
    this.log = log;
    this.recorded = recorded;
    this.memory = new Memory(log.store, log.sessionId);
    this.changes = recorded.events.filter((event) => event.kind === 'memory.changed');
  }

  /** Makes memory what a recorded turn found. */
  begin(followed: Turn): void {
    const found = this.recorded.foundBy(followed).memory;
    this.log.store.transaction(() => {
      for (const { path } of this.memory.files()) if (!found.has(path)) this.memory.writeFile(path, null);
      for (const [path, text] of found) this.memory.writeFile(path, text);
      this.placeSeq = (this.recorded.threadOf(followed) ?? followed.started).seq;
    });
  }

  /** Repeats a person's edits from before a recorded tool call started. */
  beforeTool(followed: Turn, toolCallId: string): void {
    const start = [...followed.starts.values()].find((each) => each.toolCallId === toolCallId);
    const entries = start && this.due(start.seq);
    if (entries) this.log.write(entries);
  }

  /**
   * What is still to be repeated from before `seq`, if anything is. With `ended`, the recording's last turn, that
   * includes what the agent saved later, on branches that were then left.
   */
  due(seq: number, ended?: Turn): (() => Entry[]) | undefined {
    const { placeSeq } = this;
    const endSeq = ended?.end?.seq ?? Infinity;
    const isLate = (change: LogEvent<'memory.changed'>) =>
      change.seq > endSeq && !this.endsAsItWas(change.path, endSeq);
    const changes = this.changes.filter(
      (change) => change.seq > placeSeq && change.seq < seq && (change.by !== undefined || isLate(change)),
    );
    if (changes.length === 0) return undefined;
    return () =>
      changes.map(({ seq: changeSeq, path, content, by }) => {
        const text = content && Buffer.from(this.recorded.readBlob(content.hash)).toString();
        this.memory.writeFile(path, text);
        this.placeSeq = changeSeq;
        const author = by === undefined ? { found: true } : { by: RECORDING };
        return { kind: 'memory.changed', path, content: text === null ? null : this.log.putText(text), ...author };
      });
  }

  /** A later branch that clears a file and saves the same again has changed nothing. */
  private endsAsItWas(path: string, endSeq: number): boolean {
    const own = this.changes.filter((change) => change.path === path);
    const isAgentsAlone = own.every(({ seq, by }) => seq <= endSeq || by === undefined);
    return isAgentsAlone && own.findLast(({ seq }) => seq <= endSeq)?.content?.hash === own.at(-1)?.content?.hash;
  }

  private get placeSeq(): number {
    return Number(this.log.store.values.get(this.log.sessionId, PLACE_KEY) ?? this.firstPlaceSeq());
  }

  private set placeSeq(seq: number) {
    this.log.store.values.set(this.log.sessionId, PLACE_KEY, seq);
  }

  /** A replay that was stored with no place has had memory as its latest turn found it. */
  private firstPlaceSeq(): number {
    const { lastTurn } = this.log.state;
    return (lastTurn && this.recorded.followedBy(lastTurn)?.started.seq) ?? 0;
  }
}
