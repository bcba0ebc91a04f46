import { toBytes } from '#bytes';
import type { BlobRef, EventDraft, EventKind, LogWriter, Place } from './events.ts';
import { messageOf } from './user-error.ts';

export type Observation = { [Kind in EventKind]: Omit<EventDraft<Kind>, 'at'> }[EventKind];

/** Writes what is observed in one place of a log. A fault in doing so becomes a `gap` and reaches nobody else. */
export class SafeWriter implements LogWriter {
  readonly place: Place;
  readonly now: () => number;
  private readonly log: LogWriter;
  private isClosed = false;
  /** A gap that the log has not taken yet. It is offered again after each later observation. */
  private gap: string | undefined;

  constructor(log: LogWriter, place: Place, now: () => number) {
    this.log = log;
    this.place = place;
    this.now = now;
  }

  append(draft: EventDraft): void {
    if (!this.isClosed) this.log.append(draft);
  }

  putBlob(bytes: Uint8Array): BlobRef {
    return this.log.putBlob(bytes);
  }

  putText(text: string): BlobRef {
    return this.putBlob(toBytes(text));
  }

  /** `observe` may throw, and may be a generator that looks at what its earlier observations did. */
  note(what: string, observe: () => Iterable<Observation>): void {
    if (this.isClosed) return;
    try {
      for (const observation of observe()) this.appendHere(observation);
    } catch (error) {
      this.gap ??= `${what} was not recorded: ${messageOf(error)}`;
    }
    this.reportGap();
  }

  /** Work that outlives its run, such as a tool that ignores its signal, writes nothing more. */
  close(): void {
    this.reportGap();
    this.isClosed = true;
  }

  private appendHere(observation: Observation): void {
    this.append({ at: this.now(), ...this.place, ...observation });
  }

  private reportGap(): void {
    if (this.gap === undefined) return;
    try {
      this.appendHere({ kind: 'gap', message: this.gap });
      this.gap = undefined;
    } catch {
      // The log is still refusing, so the gap stays owed.
    }
  }
}
