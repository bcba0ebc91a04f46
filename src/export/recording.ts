/**
 * Writes the file that core/log/recording.ts reads.
 *
 * Each request of a conversation repeats nearly all of the one before. Blobs are therefore cut where their content says
 * so, which puts the cuts in the same places whatever came earlier, and each distinct piece is kept once.
 */
import { isUtf8 } from 'node:buffer';
import { gzipSync } from 'node:zlib';
import type { BlobReader, LogEvent } from '../core/log/events.ts';
import { blobHashes, checkContentSize, FORMAT, VERSION } from '../core/log/recording.ts';

const MIN_PIECE_BYTES = 256;
const MAX_PIECE_BYTES = 8192;
/** A cut falls where the rolling hash begins with this many zero bits: about once in a kilobyte. */
const CUT_BITS = 10;
const GZIP_OS_OFFSET = 9;
const GZIP_OS_UNKNOWN = 255;

/** The same log always gives the same bytes. */
export function encodeRecording(log: { title: string; events: readonly LogEvent[]; readBlob: BlobReader }): Uint8Array {
  const table = new PieceTable();
  const blobs = [...blobHashes(log.events)].map((hash) => {
    const bytes = log.readBlob(hash);
    return { hash, sizeBytes: bytes.byteLength, runs: table.add(bytes) };
  });
  checkContentSize(blobs);
  const pieces = table.pieces.map((piece) =>
    isUtf8(piece) ? { text: piece.toString() } : { base64: piece.toString('base64') },
  );
  const counts = { events: log.events.length, pieces: pieces.length, blobs: blobs.length };
  const lines = [
    { format: FORMAT, version: VERSION, title: log.title, ...counts },
    ...log.events.map(({ seq, kind, at, ...body }) => ({ seq, kind, at, ...body })),
    ...pieces,
    ...blobs,
  ];
  const file = gzipSync(Buffer.concat(lines.map((line) => Buffer.from(`${JSON.stringify(line)}\n`))));
  file[GZIP_OS_OFFSET] = GZIP_OS_UNKNOWN;
  return file;
}

/** Consecutive pieces, by the index of the first. */
type Run = [first: number, count: number];

class PieceTable {
  readonly pieces: Buffer[] = [];
  readonly #indexes = new Map<string, number>();

  add(blob: Uint8Array): Run[] {
    const bytes = Buffer.from(blob.buffer, blob.byteOffset, blob.byteLength);
    const runs: Run[] = [];
    for (let start = 0; start < bytes.length; ) {
      const end = nextCut(bytes, start);
      const index = this.#indexOf(bytes.toString('latin1', start, end));
      const last = runs.at(-1);
      if (last && last[0] + last[1] === index) last[1]++;
      else runs.push([index, 1]);
      start = end;
    }
    return runs;
  }

  #indexOf(piece: string): number {
    let index = this.#indexes.get(piece);
    if (index === undefined) {
      index = this.pieces.push(Buffer.from(piece, 'latin1')) - 1;
      this.#indexes.set(piece, index);
    }
    return index;
  }
}

function nextCut(bytes: Buffer, start: number): number {
  const limit = Math.min(bytes.length, start + MAX_PIECE_BYTES);
  let hash = 0;
  let at = start;
  while (at < limit) {
    hash = ((hash << 1) + Math.imul((bytes[at++] ?? 0) + 1, 0x9e3779b1)) | 0;
    if (hash >>> (32 - CUT_BITS) === 0 && at - start >= MIN_PIECE_BYTES) break;
  }
  // Finishing a UTF-8 character lets the piece be stored as text.
  const furthest = at + 3;
  while (at < furthest && ((bytes[at] ?? 0) & 0xc0) === 0x80) at++;
  return at;
}
