/** A whole log as one file: gzipped JSON Lines holding a header, the events, the pieces of content, then the blobs. */
import type { z } from 'zod';
import { joinBytes, toLatin1 } from '#bytes';
import { chunkBytes } from './chunks.ts';
import { decodeBody } from './compression.ts';
import type { LogEvent } from './events.ts';
import { isRecord, parseJsonBytes } from './json-scan.ts';
import { MemoryLog } from './memory-log.ts';
import { anyEvent, blobLine, EVENT_BODIES, headerLine, pieceLine } from './recording-schema.ts';
import { messageOf, UserError } from './user-error.ts';

export const FORMAT = 'agent-xray-recording';
export const VERSION = 1;
const MAX_LINES = 5_000_000;
const MAX_CONTENT_BYTES = 2 ** 30;
export const MAX_FILE_BYTES = 512 * 2 ** 20;
const [LINE_FEED, RETURN] = [10, 13];

/** Looks at a file that has already been decompressed. */
export function isRecording(text: Uint8Array): boolean {
  return new RegExp(`^\\s*\\{\\s*"format":\\s*"${FORMAT}"`).test(toLatin1(text.subarray(0, 100)));
}

/** Takes the file gzipped or not. Throws a `UserError` unless all of it is sound. */
export function decodeRecording(file: Uint8Array): MemoryLog {
  const text = decodeBody(file, 'gzip', MAX_FILE_BYTES);
  if (text[0] === 0x1f) throw damaged('it does not decompress');
  if (!isRecording(text)) throw new UserError('invalid', 'It is not an Agent X-ray recording.');
  const lines = new LineReader(text);
  const header = readHeader(lines);

  const log = new MemoryLog(header.title);
  for (let seq = 1; seq <= header.events; seq++) log.events.push(readEvent(lines, seq));
  const pieces = Array.from({ length: header.pieces }, () => chunkBytes(lines.read(pieceLine)));
  const blobs = Array.from({ length: header.blobs }, () => lines.read(blobLine));
  checkContentSize(blobs);
  for (const blob of blobs) {
    if (log.putBlob(assemble(blob, pieces)).hash !== blob.hash) throw damaged('some content does not match its hash');
  }
  for (const hash of blobHashes(log.events)) {
    if (!log.blobs.has(hash)) throw damaged('an event refers to content that the file does not hold');
  }
  return log;
}

/** Found by shape, so that kinds of event which this release does not know keep their content. */
export function blobHashes(value: unknown, found = new Set<string>()): Set<string> {
  if (typeof value !== 'object' || value === null) return found;
  if (isRecord(value) && isBlobRef(value)) return found.add(value.hash);
  for (const [key, child] of Object.entries(value)) {
    // Inline arguments are a model's own JSON, which may look like anything.
    const isForeign = key === 'gate' || key === 'decision';
    if (!isForeign) blobHashes(child, found);
  }
  return found;
}

function isBlobRef(value: Record<string, unknown>): value is { hash: string } {
  return typeof value.hash === 'string' && typeof value.sizeBytes === 'number';
}

function readHeader(lines: LineReader): z.infer<typeof headerLine> {
  const line = lines.next();
  const version = isRecord(line) ? line.version : undefined;
  if (typeof version === 'number' && version > VERSION) {
    const message = `The recording has format version ${version}, and this release reads up to ${VERSION}. Update Agent X-ray.`;
    throw new UserError('invalid', message);
  }
  if (version !== VERSION) throw damaged('it names no known format version');
  const header = lines.check(headerLine, line);
  if (header.events + header.pieces + header.blobs > MAX_LINES) {
    throw new UserError('invalid', 'The recording has more than the limit of 5 million lines.');
  }
  return header;
}

function readEvent(lines: LineReader, expectedSeq: number): LogEvent {
  const line = lines.next();
  const { kind, seq } = lines.check(anyEvent, line);
  if (seq !== expectedSeq) throw damaged(`event ${expectedSeq} is missing`);
  const body = EVENT_BODIES.get(kind);
  if (body) lines.check(body, line);
  // The line itself, not zod's copy of it, so that unknown fields are kept.
  return line as LogEvent;
}

function assemble(blob: z.infer<typeof blobLine>, pieces: Uint8Array[]): Uint8Array {
  const parts: Uint8Array[] = [];
  let filled = 0;
  for (const [first, count] of blob.runs) {
    for (let index = first; index < first + count; index++) {
      const piece = pieces[index];
      if (!piece?.length || filled + piece.length > blob.sizeBytes) throw damaged('some content has the wrong pieces');
      parts.push(piece);
      filled += piece.length;
    }
  }
  if (filled < blob.sizeBytes) throw damaged('some content is incomplete');
  return joinBytes(parts);
}

export function checkContentSize(blobs: { sizeBytes: number }[]): void {
  if (blobs.reduce((sum, blob) => sum + blob.sizeBytes, 0) <= MAX_CONTENT_BYTES) return;
  throw new UserError('invalid', "The recording's content comes to more than the limit of 1 GB.");
}

function damaged(reason: string): UserError {
  return new UserError('invalid', `The recording is damaged: ${reason}.`);
}

class LineReader {
  readonly #text: Uint8Array;
  readonly #lineEnd: number;
  #offset = 0;
  #number = 0;

  constructor(text: Uint8Array) {
    this.#text = text;
    this.#lineEnd = text.subarray(0, -1).includes(LINE_FEED) ? LINE_FEED : RETURN;
  }

  next(): unknown {
    if (this.#offset >= this.#text.length) throw damaged(`it is cut short after line ${this.#number}`);
    const newline = this.#text.indexOf(this.#lineEnd, this.#offset);
    const line = this.#text.subarray(this.#offset, newline < 0 ? undefined : newline);
    this.#offset += line.length + 1;
    this.#number++;
    try {
      return parseJsonBytes(line);
    } catch (error) {
      throw new UserError('invalid', `The recording is damaged at line ${this.#number}. ${messageOf(error)}`);
    }
  }

  check<T>(schema: z.ZodType<T>, line: unknown): T {
    const result = schema.safeParse(line);
    if (result.success) return result.data;
    const field = result.error.issues[0]?.path[0];
    throw damaged(`line ${this.#number} has no valid ${field === undefined ? 'record' : `"${String(field)}"`}`);
  }

  read<T>(schema: z.ZodType<T>): T {
    return this.check(schema, this.next());
  }
}
