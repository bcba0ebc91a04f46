/**
 * Each request of a conversation repeats nearly all of the one before. Blobs are therefore cut where their content says
 * so, which puts the cuts in the same places whatever came earlier, and each distinct piece is kept once.
 */
import { isSameBytes } from '#bytes';

const MIN_PIECE_BYTES = 256;
const MAX_PIECE_BYTES = 8192;
/** A cut falls where the rolling hash begins with this many zero bits: about once in a kilobyte. */
const CUT_BITS = 10;
/** Pieces that were allocated one by one would pin the free memory between the bodies that come and go. */
const SLAB_BYTES = 1 << 20;

/** Stretches of consecutive pieces, as pairs: the index of the first, and how many there are. */
export type Runs = Uint32Array;

export class PieceTable {
  readonly pieces: Uint8Array[] = [];
  readonly #byChecksum = new Map<number, number>();
  /** The piece that last came after each. Comparing with it is many times quicker than finding a cut. */
  readonly #successors: (number | undefined)[] = [];
  #free = new Uint8Array();

  cut(bytes: Uint8Array): Runs {
    const runs: number[] = [];
    let [first, count] = [0, 0];
    for (let start = 0, before = -1; start < bytes.length; ) {
      const index = this.#expected(bytes, start, before) ?? this.#indexOf(bytes.subarray(start, nextCut(bytes, start)));
      start += this.pieces[index]?.length ?? 0;
      // The end of a blob is no cut, so its last piece says nothing of where another blob is cut.
      if (before >= 0 && start < bytes.length) this.#successors[before] = index;
      if (count > 0 && index !== first + count) {
        runs.push(first, count);
        count = 0;
      }
      if (count++ === 0) first = index;
      before = index;
    }
    if (count > 0) runs.push(first, count);
    return Uint32Array.from(runs);
  }

  /** Keeps a copy, since a view would keep its whole blob alive. Gives the piece's index. */
  add(piece: Uint8Array): number {
    this.#successors.push(undefined);
    if (piece.length > this.#free.length) this.#free = new Uint8Array(Math.max(SLAB_BYTES, piece.length));
    this.#free.set(piece);
    const copy = this.#free.subarray(0, piece.length);
    this.#free = this.#free.subarray(piece.length);
    return this.pieces.push(copy) - 1;
  }

  partsOf(runs: Runs): Uint8Array[] {
    const parts: Uint8Array[] = [];
    for (const [first, count] of pairsOf(runs)) {
      for (const piece of this.pieces.slice(first, first + count)) parts.push(piece);
    }
    return parts;
  }

  #expected(bytes: Uint8Array, start: number, before: number): number | undefined {
    const index = before < 0 ? undefined : this.#successors[before];
    const piece = index === undefined ? undefined : this.pieces[index];
    if (!piece || isMidCharacter(bytes, start + piece.length)) return undefined;
    return isSameBytes(bytes.subarray(start, start + piece.length), piece) ? index : undefined;
  }

  #indexOf(piece: Uint8Array): number {
    const checksum = checksumOf(piece);
    const known = this.#byChecksum.get(checksum) ?? this.pieces.length;
    const candidate = this.pieces[known];
    if (candidate && isSameBytes(candidate, piece)) return known;
    this.#byChecksum.set(checksum, this.pieces.length);
    return this.add(piece);
  }
}

export function pairsOf(runs: Runs): [first: number, count: number][] {
  const pairs: [number, number][] = [];
  for (let at = 0; at < runs.length; at += 2) pairs.push([runs[at] ?? 0, runs[at + 1] ?? 0]);
  return pairs;
}

function nextCut(bytes: Uint8Array, start: number): number {
  const limit = Math.min(bytes.length, start + MAX_PIECE_BYTES);
  let hash = 0;
  let at = start;
  while (at < limit) {
    hash = ((hash << 1) + Math.imul((bytes[at++] ?? 0) + 1, 0x9e3779b1)) | 0;
    if (hash >>> (32 - CUT_BITS) === 0 && at - start >= MIN_PIECE_BYTES) break;
  }
  // Finishing a UTF-8 character lets the piece be stored as text.
  const furthest = at + 3;
  while (at < furthest && isMidCharacter(bytes, at)) at++;
  return at;
}

function isMidCharacter(bytes: Uint8Array, at: number): boolean {
  return ((bytes[at] ?? 0) & 0xc0) === 0x80;
}

/** FNV-1a. Two pieces with one checksum only cost a second copy. */
function checksumOf(piece: Uint8Array): number {
  let sum = 0x811c9dc5 | 0;
  for (let at = 0; at < piece.length; at++) sum = Math.imul(sum ^ (piece[at] ?? 0), 0x01000193);
  return sum;
}
