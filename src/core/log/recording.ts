/** A whole log as one file: gzipped JSON Lines holding a header, the events, the pieces of content, then the blobs. */
import type { z } from 'zod';
import { hashOf, joinBytes } from '#bytes';
import { BlobTable } from './blob-table.ts';
import { chunkBytes } from './chunks.ts';
import { decodeBody } from './compression.ts';
import type { LogEvent } from './events.ts';
import { isRecord, parseJsonBytes, skipSpace } from './json-scan.ts';
import { MemoryLog } from './memory-log.ts';
import { createEventPacker } from './packing.ts';
import { PieceTable, type Runs } from './piece-table.ts';
import { blobsOf, isRecording, leastZippedBytes, MAX_FILE_BYTES, VERSION } from './recording-format.ts';
import { anyEvent, blobLine, EVENT_BODIES, headerLine, pieceLine } from './recording-schema.ts';
import { messageOf, UserError } from './user-error.ts';

/** Both are several times what the largest body that we record comes to. */
const MAX_BLOB_BYTES = 2 ** 30;
const MAX_BLOB_PIECES = 5_000_000;
const [LINE_FEED, RETURN] = [10, 13];

/** Takes the file gzipped or not. Throws a `UserError` unless all of it is sound. */
export function decodeRecording(file: Uint8Array): MemoryLog {
  const text = decodeBody(file, 'gzip', MAX_FILE_BYTES);
  if (text[0] === 0x1f) throw damaged('it does not decompress');
  if (!isRecording(text)) throw new UserError('invalid', 'It is not an Agent X-ray recording.');
  const reader = new RecordingReader(0);
  reader.push(text);
  return reader.end();
}

/** Takes a recording's text in parts. Content stays in its pieces, so it takes the memory that it takes in the file. */
export class RecordingReader {
  readonly #zippedBytes: number;
  readonly #events: LogEvent[] = [];
  readonly #pack = createEventPacker();
  readonly #table = new PieceTable();
  readonly #blobs = new Map<string, Runs>();
  #header: z.infer<typeof headerLine> | undefined;
  #blobLines = 0;
  #lineEnd: number | undefined;
  #lineNumber = 0;
  #unended: Uint8Array[] = [];
  #unendedBytes = 0;
  #textBytes = 0;

  /** The limits grow with `zippedBytes`, the size of the file. */
  constructor(zippedBytes: number) {
    this.#zippedBytes = zippedBytes;
  }

  push(text: Uint8Array): void {
    this.#textBytes += text.length;
    if (leastZippedBytes(this.#textBytes, 0) > this.#zippedBytes) throw expandsTooFar();
    this.#lineEnd ??= lineEndOf(text);
    const lineEnd = this.#lineEnd ?? LINE_FEED;
    let start = 0;
    for (let end = text.indexOf(lineEnd); end >= 0; end = text.indexOf(lineEnd, start)) {
      if (end > start || this.#unendedBytes > 0) this.#endLine(text.subarray(start, end));
      else this.#lineNumber++;
      start = end + 1;
    }
    if (start < text.length) this.#unended.push(text.subarray(start));
    this.#unendedBytes += text.length - start;
    if (this.#unendedBytes > MAX_FILE_BYTES) throw expandsTooFar();
  }

  end(): MemoryLog {
    if (this.#unendedBytes > 0) this.#endLine(new Uint8Array());
    if (!this.#header || this.#nextPart()) throw damaged(`it is cut short after line ${this.#lineNumber}`);
    const log = new MemoryLog(this.#header.title, new BlobTable(this.#table, this.#blobs));
    for (const event of this.#events) {
      const isWhole = blobsOf(event).every(({ hash }) => log.blobs.has(hash));
      if (!isWhole) throw damaged('an event refers to content that the file does not hold');
      log.events.push(event);
    }
    return log;
  }

  #endLine(last: Uint8Array): void {
    const bytes = this.#unendedBytes > 0 ? joinBytes([...this.#unended.splice(0), last]) : last;
    this.#unendedBytes = 0;
    this.#lineNumber++;
    if (skipSpace(bytes, 0) < bytes.length) this.#nextPart()?.(this.#parse(bytes));
  }

  /** What reads the next line, if the header promises another. */
  #nextPart(): ((line: unknown) => void) | undefined {
    if (!this.#header) return (line) => this.#readHeader(line);
    if (this.#events.length < this.#header.events) return (line) => this.#readEvent(line);
    if (this.#table.pieces.length < this.#header.pieces) return (line) => this.#readPiece(line);
    return this.#blobLines < this.#header.blobs ? (line) => this.#readBlob(line) : undefined;
  }

  #readHeader(line: unknown): void {
    const version = isRecord(line) ? line.version : undefined;
    if (typeof version === 'number' && version > VERSION) {
      const message = `The recording has format version ${version}, and this release reads up to ${VERSION}. Update Agent X-ray.`;
      throw new UserError('invalid', message);
    }
    if (version !== VERSION) throw damaged('it names no known format version');
    const header = this.#check(headerLine, line);
    if (leastZippedBytes(0, header.events + header.pieces + header.blobs) > this.#zippedBytes) {
      throw new UserError('invalid', 'The recording has more than the limit of 5 million lines.');
    }
    this.#header = header;
  }

  #readEvent(line: unknown): void {
    const { kind, seq } = this.#check(anyEvent, line);
    const expectedSeq = this.#events.length + 1;
    if (seq !== expectedSeq) throw damaged(`event ${expectedSeq} is missing`);
    const body = EVENT_BODIES.get(kind);
    if (body) this.#check(body, line);
    // The line itself, not zod's copy of it, so that unknown fields are kept.
    this.#events.push(this.#pack(line as LogEvent));
  }

  #readPiece(line: unknown): void {
    this.#table.add(chunkBytes(this.#check(pieceLine, line)));
  }

  #readBlob(line: unknown): void {
    const { hash, sizeBytes, runs: pairs } = this.#check(blobLine, line);
    if (sizeBytes > MAX_BLOB_BYTES) {
      throw new UserError('invalid', 'One body or file in the recording is larger than the limit of 1 GB.');
    }
    let [filled, used] = [0, 0];
    for (const [first, count] of pairs) {
      for (let index = first; index < first + count; index++) {
        const length = this.#table.pieces[index]?.length ?? 0;
        filled += length;
        if (!length || filled > sizeBytes || ++used > MAX_BLOB_PIECES)
          throw damaged('some content has the wrong pieces');
      }
    }
    if (filled < sizeBytes) throw damaged('some content is incomplete');
    this.#blobLines++;
    if (this.#blobs.has(hash)) return;
    const runs = Uint32Array.from(pairs.flat());
    if (hashOf(this.#table.partsOf(runs)) !== hash) throw damaged('some content does not match its hash');
    this.#blobs.set(hash, runs);
  }

  #parse(bytes: Uint8Array): unknown {
    try {
      return parseJsonBytes(bytes);
    } catch (error) {
      throw new UserError('invalid', `The recording is damaged at line ${this.#lineNumber}. ${messageOf(error)}`);
    }
  }

  #check<T>(schema: z.ZodType<T>, line: unknown): T {
    const result = schema.safeParse(line);
    if (result.success) return result.data;
    const field = result.error.issues[0]?.path[0];
    throw damaged(`line ${this.#lineNumber} has no valid ${field === undefined ? 'record' : `"${String(field)}"`}`);
  }
}

/** Undefined until a line has ended. A return ends lines only if no line feed follows it. */
function lineEndOf(text: Uint8Array): number | undefined {
  const afterReturn = text.indexOf(RETURN) + 1;
  if (afterReturn > 0 && (text[afterReturn] ?? LINE_FEED) !== LINE_FEED) return RETURN;
  return text.includes(LINE_FEED) ? LINE_FEED : undefined;
}

function damaged(reason: string): UserError {
  return new UserError('invalid', `The recording is damaged: ${reason}.`);
}

function expandsTooFar(): UserError {
  return new UserError('invalid', 'The compressed data expands to more than the limit of 512 MB.');
}
