import { joinBytes } from '#bytes';
import { PieceTable, type Runs } from './piece-table.ts';

/** A short log, or one that is emptied as it goes, never pays for cutting. */
const WHOLE_BYTES = 8 << 20;

/** Blobs by hash, in memory that follows their distinct content: the latest are kept whole, and the rest as pieces. */
export class BlobTable {
  #table: PieceTable;
  readonly #cut: Map<string, Runs>;
  /** Oldest first. */
  readonly #whole = new Map<string, Uint8Array>();
  #wholeBytes = 0;

  constructor(table = new PieceTable(), cut = new Map<string, Runs>()) {
    this.#table = table;
    this.#cut = cut;
  }

  get size(): number {
    return this.#cut.size + this.#whole.size;
  }

  /** What `runsOf` refers to. It only grows, unless blobs are deleted. */
  get pieces(): readonly Uint8Array[] {
    return this.#table.pieces;
  }

  has(hash: string): boolean {
    return this.#whole.has(hash) || this.#cut.has(hash);
  }

  get(hash: string, room?: (sizeBytes: number) => Uint8Array): Uint8Array | undefined {
    const runs = this.#cut.get(hash);
    if (!runs) return this.#whole.get(hash);
    const parts = this.#table.partsOf(runs);
    if (!room) return joinBytes(parts);
    const bytes = room(parts.reduce((sum, part) => sum + part.length, 0));
    let at = 0;
    for (const part of parts) {
      bytes.set(part, at);
      at += part.length;
    }
    return bytes;
  }

  set(hash: string, bytes: Uint8Array): void {
    if (this.has(hash)) return;
    for (const oldest of this.#whole.keys()) {
      if (this.#wholeBytes + bytes.length <= WHOLE_BYTES) break;
      this.runsOf(oldest);
    }
    this.#whole.set(hash, bytes);
    this.#wholeBytes += bytes.length;
  }

  /** Pieces are shared, so they go only with the last blob that was cut. */
  delete(hash: string): void {
    this.#takeWhole(hash);
    if (this.#cut.delete(hash) && this.#cut.size === 0) this.#table = new PieceTable();
  }

  /** Cuts the blob now, if it is still whole. */
  runsOf(hash: string): Runs | undefined {
    const bytes = this.#takeWhole(hash);
    if (bytes) this.#cut.set(hash, this.#table.cut(bytes));
    return this.#cut.get(hash);
  }

  keys(): string[] {
    return [...this.#cut.keys(), ...this.#whole.keys()];
  }

  /** Each is rebuilt only when its turn comes. */
  *values(): Generator<Uint8Array> {
    for (const hash of this.keys()) {
      const bytes = this.get(hash);
      if (bytes) yield bytes;
    }
  }

  #takeWhole(hash: string): Uint8Array | undefined {
    const bytes = this.#whole.get(hash);
    this.#whole.delete(hash);
    this.#wholeBytes -= bytes?.length ?? 0;
    return bytes;
  }
}
