import type { BlobRef, EventDraft, LogEvent, LogWriter } from '../../core/log/events.ts';
import type { Observation } from '../../core/log/safe-writer.ts';
import type { Caller } from '../../core/protocol/actions.ts';
import type { Store } from '../store/store.ts';
import { SessionState } from './state.ts';

/** An event before it is timed. Unless it names a branch, it goes on the current one. */
export type Entry = Observation;

export interface SessionLogOptions {
  sessionId: string;
  store: Store;
  /** The daemon that holds the session's lease. */
  ownerId: string;
  now?: () => number;
  /** Hears of each event once it is committed. */
  onAppend?: (event: LogEvent) => void;
}

const PAGE_EVENTS = 2000;

/** A session's log together with its fold. The fold learns of an event only after its transaction has committed. */
export class SessionLog implements LogWriter {
  readonly state = new SessionState();
  readonly sessionId: string;
  readonly store: Store;
  readonly now: () => number;
  private readonly options: SessionLogOptions;

  constructor(options: SessionLogOptions) {
    this.options = options;
    this.sessionId = options.sessionId;
    this.store = options.store;
    this.now = options.now ?? Date.now;
    for (const event of this.read(0)) this.state.apply(event);
  }

  *read(afterSeq: number): Iterable<LogEvent> {
    let page = this.store.log.read(this.sessionId, afterSeq, PAGE_EVENTS);
    for (let last = page.at(-1); last; last = page.at(-1)) {
      yield* page;
      page = this.store.log.read(this.sessionId, last.seq, PAGE_EVENTS);
    }
  }

  putBlob(bytes: Uint8Array): BlobRef {
    return this.store.blobs.put(this.sessionId, bytes);
  }

  putText(text: string): BlobRef {
    return this.putBlob(Buffer.from(text));
  }

  readText(blob: BlobRef): string {
    return Buffer.from(this.store.blobs.get(blob.hash)).toString();
  }

  /** The files of the skills that were last on offer, by path. */
  offeredSkills(): Record<string, string> {
    return Object.fromEntries(this.state.skills.map(({ path, content }) => [path, this.readText(content)]));
  }

  append(draft: EventDraft): void {
    this.publish(this.store.log.append(this.sessionId, this.options.ownerId, [draft]));
  }

  /** Appends all or none. `entries` runs inside the transaction, so its other writes to the store share that fate. */
  write(entries: () => Entry[]): void {
    this.publish(this.store.transaction(() => this.insert(entries())));
  }

  /** The same, as the effect of a client's action. */
  commit<Result>(caller: Caller, result: Result, entries: () => Entry[]): Result {
    let events: LogEvent[] = [];
    const answer = caller.commit(() => {
      events = this.insert(entries());
      return result;
    });
    this.publish(events);
    return answer;
  }

  protected apply(event: LogEvent): void {
    this.state.apply(event);
  }

  private insert(entries: Entry[]): LogEvent[] {
    const common = { at: this.now(), branch: this.state.branches.current };
    const drafts = entries.map((entry) => ({ ...common, ...entry }));
    return drafts.length === 0 ? [] : this.store.log.append(this.sessionId, this.options.ownerId, drafts);
  }

  private publish(events: LogEvent[]): void {
    for (const event of events) this.apply(event);
    for (const event of events) this.options.onAppend?.(event);
  }
}
