import { hashOf } from '#bytes';
import { BlobTable } from './blob-table.ts';
import type { BlobReader, BlobRef, EventDraft, LogEvent, LogWriter } from './events.ts';
import { createEventPacker } from './packing.ts';

/** A log that is not stored: a file being inspected, or a recording being written or replayed. */
export class MemoryLog implements LogWriter {
  readonly events: LogEvent[] = [];
  readonly blobs: BlobTable;
  readonly title: string;
  readonly #pack = createEventPacker();

  constructor(title = '', blobs = new BlobTable()) {
    this.blobs = blobs;
    this.title = title;
  }

  putBlob(bytes: Uint8Array): BlobRef {
    const hash = hashOf(bytes);
    this.blobs.set(hash, bytes);
    return { hash, sizeBytes: bytes.byteLength };
  }

  append(draft: EventDraft): void {
    this.events.push(this.#pack({ ...draft, seq: this.events.length + 1 }));
  }

  readonly readBlob: BlobReader = (hash, room) => {
    const bytes = this.blobs.get(hash, room);
    if (!bytes) throw new Error(`The log refers to content that it does not hold (${hash}).`);
    return bytes;
  };
}
