/** Writes the file that core/log/recording.ts reads. The same log always gives the same bytes. */
import { gzipSync } from 'node:zlib';
import { isUtf8, toBase64, toText } from '#bytes';
import { BlobTable } from '../core/log/blob-table.ts';
import type { BlobReader, LogEvent } from '../core/log/events.ts';
import { pairsOf } from '../core/log/piece-table.ts';
import { blobsOf, FORMAT, leastZippedBytes, VERSION } from '../core/log/recording-format.ts';
import { Scratch } from '../core/log/scratch.ts';

/** Zipping this much takes a few milliseconds, which is as long as a capture's proxy may be held up. */
const MEMBER_CHARS = 256 << 10;
const GZIP_OS_OFFSET = 9;
const GZIP_OS_UNKNOWN = 255;

export function encodeRecording(log: { title: string; events: Iterable<LogEvent>; readBlob: BlobReader }): Uint8Array {
  const writer = new RecordingWriter(log.readBlob);
  for (const event of log.events) writer.add(event);
  return Buffer.concat(writer.parts(log.title));
}

/**
 * Does its work event by event, so that next to none is left for the end. Gzip streams may be joined, so each section
 * of the file is zipped as it grows, and the header, which counts their lines, is put in front last.
 */
export class RecordingWriter {
  readonly #readBlob: BlobReader;
  readonly #table: BlobTable;
  readonly #scratch = new Scratch();
  readonly #written = new Set<string>();
  readonly #events = new Section();
  readonly #pieces = new Section();
  readonly #blobs = new Section();

  /** A log in memory can lend its `table`, so that nothing is cut or kept twice. Nothing may be deleted from it. */
  constructor(readBlob: BlobReader, table = new BlobTable()) {
    this.#readBlob = readBlob;
    this.#table = table;
  }

  add(event: LogEvent): void {
    for (const { hash } of blobsOf(event)) if (!this.#written.has(hash)) this.#addBlob(hash);
    const { seq, kind, at, ...body } = event;
    this.#events.add({ seq, kind, at, ...body });
  }

  /** The file so far, in order. */
  parts(title: string): Uint8Array[] {
    const counts = { events: this.#events.count, pieces: this.#pieces.count, blobs: this.#blobs.count };
    const parts: Uint8Array[] = [];
    const sections = [this.#events, this.#pieces, this.#blobs];
    const header = `${JSON.stringify({ format: FORMAT, version: VERSION, title, ...counts })}\n`;
    let text = header;
    for (const { members, rest } of sections) {
      if (members.length > 0) {
        parts.push(zip(text));
        for (const member of members) parts.push(member);
        text = '';
      }
      text += rest;
    }
    parts.push(zip(text));

    // A reader takes a huge log in a tiny file for a bomb, so such a file is filled up with blank space.
    const zippedBytes = parts.reduce((sum, part) => sum + part.length, 0);
    const textBytes = sections.reduce((sum, section) => sum + section.sizeBytes, Buffer.byteLength(header));
    const lacking = leastZippedBytes(textBytes, counts.events + counts.pieces + counts.blobs) - zippedBytes;
    return lacking > 0 ? [...parts, zip(`${' '.repeat(2 * lacking)}\n`, 0)] : parts;
  }

  #addBlob(hash: string): void {
    if (!this.#table.has(hash)) this.#table.set(hash, this.#readBlob(hash, this.#scratch.room));
    const runs = pairsOf(this.#table.runsOf(hash) ?? new Uint32Array());
    const { pieces } = this.#table;
    for (const piece of pieces.slice(this.#pieces.count)) {
      this.#pieces.add(isUtf8(piece) ? { text: toText(piece) } : { base64: toBase64(piece) });
    }
    let sizeBytes = 0;
    for (const [first, count] of runs) {
      for (let index = first; index < first + count; index++) sizeBytes += pieces[index]?.length ?? 0;
    }
    this.#blobs.add({ hash, sizeBytes, runs });
    this.#written.add(hash);
  }
}

class Section {
  readonly members: Uint8Array[] = [];
  /** The lines that are not zipped yet. */
  rest = '';
  count = 0;
  sizeBytes = 0;

  add(line: object): void {
    const text = `${JSON.stringify(line)}\n`;
    this.rest += text;
    this.sizeBytes += Buffer.byteLength(text);
    this.count++;
    if (this.rest.length < MEMBER_CHARS) return;
    this.members.push(zip(this.rest));
    this.rest = '';
  }
}

function zip(text: string, level?: number): Uint8Array {
  const member = gzipSync(text, { level });
  member[GZIP_OS_OFFSET] = GZIP_OS_UNKNOWN;
  // A copy, since zlib returns a view that would keep its whole work buffer alive.
  return new Uint8Array(member);
}
