/**
 * Most of what a session stores is small and alike: a checkpoint's bookkeeping, a message's envelope. Deflate can do
 * little with each alone, so it is primed with a sample of the session's own earlier records.
 */
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { asBuffer } from '../../node-bytes.ts';
import type { Database } from '../database.ts';
import { damaged } from '../sqlite.ts';

const HEADER_BYTES = 4;
const UNPRIMED = 0;
const UNPACKED = -1;
const MIN_PACKED_BYTES = 24;
const LARGE_BYTES = 256 << 10;
const TRIAL_BYTES = 16 << 10;
const SAMPLE_BYTES = 2048;
const PRIMER_BYTES = 16 << 10;
const FIRST_PRIMER_AFTER = 48;
const NEXT_PRIMER_AFTER = 768;

export function inflate(bytes: Uint8Array, dictionary?: Buffer): Buffer {
  try {
    return inflateRawSync(bytes, { dictionary });
  } catch (error) {
    throw damaged('Part of this session is damaged and cannot be read.', error);
  }
}

function withHeader(primerId: number, body: Uint8Array): Buffer {
  const packed = Buffer.allocUnsafe(HEADER_BYTES + body.length);
  packed.writeInt32LE(primerId);
  packed.set(body, HEADER_BYTES);
  return packed;
}

/** Images and PDFs, in base64 too, would hold up the thread for little gain. */
function packLarge(bytes: Buffer): Buffer {
  const middle = bytes.length >> 1;
  const trial = deflateRawSync(bytes.subarray(middle, middle + TRIAL_BYTES));
  if (trial.length > TRIAL_BYTES * 0.7) return withHeader(UNPACKED, bytes);
  return withHeader(UNPRIMED, deflateRawSync(bytes, { level: constants.Z_BEST_SPEED }));
}

export class Packer {
  readonly #db: Database;
  readonly #session: number;
  readonly #primers = new Map<number, Buffer>();
  #primerId: number;
  #samples: Buffer[] = [];
  #packedSincePrimer = 0;

  constructor(db: Database, session: number) {
    this.#db = db;
    this.#session = session;
    const latest = db.get<{ id: number | null }>('SELECT max(id) AS id FROM primers WHERE session = ?', session);
    this.#primerId = latest?.id ?? UNPRIMED;
  }

  pack(bytes: Buffer): Buffer {
    if (bytes.length < MIN_PACKED_BYTES) return withHeader(UNPACKED, bytes);
    if (bytes.length > LARGE_BYTES) return packLarge(bytes);
    this.#sample(bytes);
    return withHeader(this.#primerId, deflateRawSync(bytes, { dictionary: this.#primer(this.#primerId) }));
  }

  unpack(packed: Uint8Array): Buffer {
    const primerId = asBuffer(packed).readInt32LE();
    const body = asBuffer(packed).subarray(HEADER_BYTES);
    return primerId === UNPACKED ? body : inflate(body, this.#primer(primerId));
  }

  #primer(id: number): Buffer | undefined {
    if (id === UNPRIMED) return undefined;
    let primer = this.#primers.get(id);
    if (!primer) {
      const row = this.#db.get<{ bytes: Uint8Array }>('SELECT bytes FROM primers WHERE id = ?', id);
      if (!row) throw damaged('Part of this session is missing.');
      primer = inflate(row.bytes);
      this.#primers.set(id, primer);
    }
    return primer;
  }

  #sample(bytes: Buffer): void {
    const remaining =
      (this.#primerId === UNPRIMED ? FIRST_PRIMER_AFTER : NEXT_PRIMER_AFTER) - ++this.#packedSincePrimer;
    if (remaining < FIRST_PRIMER_AFTER) this.#samples.push(Buffer.from(bytes.subarray(0, SAMPLE_BYTES)));
    if (remaining > 0) return;
    const primer = deflateRawSync(Buffer.concat(this.#samples).subarray(-PRIMER_BYTES));
    this.#primerId = this.#db.run('INSERT INTO primers (session, bytes) VALUES (?, ?)', this.#session, primer);
    this.#samples = [];
    this.#packedSincePrimer = 0;
  }
}
