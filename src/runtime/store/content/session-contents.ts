/**
 * The bytes of one session, with repeats stored once. A request or a list of messages is nearly its predecessor, so it
 * is stored as a recipe over that base. A message also turns up in several shapes (a tool's result, a graph update, a
 * checkpoint, a request), so a recipe can copy from recently stored literals too.
 *
 * Reading walks down the chain of bases with the ranges still wanted and builds no version on the way. A chain may be
 * only as deep as its content is long, which keeps a read linear in what it returns. Nothing is shared between
 * sessions, so deleting one needs no reference counts.
 */
import { LRUCache } from 'lru-cache';
import { asBuffer, release } from '../../node-bytes.ts';
import type { Database } from '../database.ts';
import { damaged } from '../sqlite.ts';
import { commonEnds, estimateShared } from './match.ts';
import { Packer } from './packer.ts';
import {
  FROM_BASE,
  FROM_OWN_LITERAL,
  type Piece,
  type Recipe,
  resolveWants,
  type Want,
  writeRecipe,
} from './recipe.ts';
import { type Mark, markOf, SleepingHeads } from './sleeping-heads.ts';

interface Bytes {
  id: number;
  bytes: Buffer;
}

/** The latest version of something that changes, such as one conversation's request. */
interface Head extends Bytes {
  depth: number;
  mark?: Mark;
  /** How many contents had been put by then. */
  since: number;
}

interface Row {
  id: number;
  size: number;
  base: number | null;
  depth: number;
  recipe: string | null;
}

const MIN_HEAD_BYTES = 1024;
const MIN_LITERAL_BYTES = 128;
const BYTES_PER_DEPTH = 256;
/** With more new bytes than this, and than a quarter of the whole, other bases are tried. */
const POOR_FIT_BYTES = 4096;
const BASES_TRIED = 4;
const ROWS_RECALLED = 2048;
const SESSIONS_KEPT = 6;
/** A large head that nothing has continued for this many contents is probably a finished conversation's. */
const STALE_AFTER_PUTS = 512;
const LARGE_HEAD_BYTES = 64 << 10;

/** By session key, for the sessions most recently used. Dropping one costs time and never data. */
export type Contents = LRUCache<number, SessionContents>;

export function contentsOf(db: Database): Contents {
  const contents: Contents = new LRUCache({ max: SESSIONS_KEPT, memoMethod: (key) => new SessionContents(db, key) });
  db.onRollback(() => contents.clear());
  return contents;
}

/** No entry counts for more than half of the size, so the newest two stay however large they are. */
function byteCache<Entry extends Bytes>(
  max: number,
  maxSize: number,
  dispose?: LRUCache.Disposer<number, Entry>,
): LRUCache<number, Entry> {
  return new LRUCache({
    max,
    maxSize,
    dispose,
    sizeCalculation: ({ bytes }) => Math.min(bytes.length || 1, maxSize / 2),
  });
}

/** The usual case, which needs no ranking: the head with a little added in one place. */
function isExtendedBy(bytes: Buffer, head: Buffer): boolean {
  if (head.length > bytes.length || head.length < bytes.length * 0.875) return false;
  const { prefix, suffix } = commonEnds(bytes, head);
  return prefix + suffix === head.length;
}

class SessionContents {
  readonly packer: Packer;
  readonly #db: Database;
  readonly #session: number;
  readonly #heads = byteCache<Head>(256, 32 << 20, (head, _id, reason) => {
    if (reason === 'evict') this.#putToSleep(head);
    release(head.bytes);
  });
  readonly #sleeping = new SleepingHeads();
  #puts = 0;
  readonly #recentLiterals = byteCache<Bytes>(12, 1 << 20);
  readonly #readContents = byteCache<Bytes>(32, 8 << 20, ({ bytes }) => release(bytes));
  readonly #readLiterals = byteCache<Bytes>(4096, 4 << 20);
  /** Heads that an earlier process left, not read until something of their size is put. */
  #dormant: Row[] | undefined;

  constructor(db: Database, session: number) {
    this.#db = db;
    this.#session = session;
    this.packer = new Packer(db, session);
  }

  /** Must run inside a transaction. */
  put(content: Uint8Array): number {
    const bytes = asBuffer(content);
    const { base, recipe } = this.#plan(bytes);
    if (base?.bytes.equals(bytes)) return base.id;
    const depth = base ? base.depth + 1 : 0;
    const id = this.#db.run(
      'INSERT INTO contents (session, size, base, depth, recipe, literal) VALUES (?, ?, ?, ?, ?, ?)',
      this.#session,
      bytes.length,
      base?.id ?? null,
      depth,
      recipe.literal.length === bytes.length ? null : JSON.stringify(recipe.pieces),
      this.packer.pack(recipe.literal),
    );
    if (recipe.literal.length >= MIN_LITERAL_BYTES) this.#recentLiterals.set(id, { id, bytes: recipe.literal });
    // A base that was only partly taken over may be another conversation's, with the same prompt and tools.
    if (base && base.bytes.length - recipe.fromBaseBytes < MIN_LITERAL_BYTES) this.#heads.delete(base.id);
    if (bytes.length >= MIN_HEAD_BYTES) {
      this.#heads.set(id, { id, depth, bytes: Buffer.from(bytes), mark: markOf(bytes, recipe), since: this.#puts });
    }
    if (++this.#puts % (STALE_AFTER_PUTS / 8) === 0) this.#dropStaleHeads();
    return id;
  }

  /** The caller may keep and change the result. */
  get(id: number, room?: (sizeBytes: number) => Uint8Array): Buffer {
    const known = this.#known(id);
    if (known) return Buffer.from(known);
    let row = this.#row(id);
    const output = room ? asBuffer(room(row.size)) : Buffer.alloc(row.size);
    const copy = (from: Buffer, { at, offset, length }: Want) => from.copy(output, at, offset, offset + length);
    let wants: Want[] = [{ at: 0, offset: 0, length: row.size }];
    for (;;) {
      const fromBase: Want[] = [];
      const pieces: Piece[] = row.recipe ? (JSON.parse(row.recipe) as Piece[]) : [[FROM_OWN_LITERAL, 0, row.size]];
      resolveWants(wants, pieces, (source, want) => {
        if (source === FROM_BASE) fromBase.push(want);
        else copy(this.#literal(source === FROM_OWN_LITERAL ? row.id : source), want);
      });
      if (row.base === null || fromBase.length === 0) break;
      const base = this.#known(row.base);
      if (base) {
        for (const want of fromBase) copy(base, want);
        this.#readContents.delete(row.base);
        break;
      }
      wants = fromBase;
      row = this.#row(row.base);
    }
    if (output.length >= MIN_HEAD_BYTES) this.#readContents.set(id, { id, bytes: Buffer.from(output) });
    return output;
  }

  #plan(bytes: Buffer): { base?: Head; recipe: Recipe } {
    const literals = [...this.#recentLiterals.values()];
    let best: { base: Head; recipe: Recipe } | undefined;
    const cost = ({ literal, pieces }: Recipe) => literal.length + pieces.length * 16;
    for (const base of this.#likelyBases(bytes)) {
      const recipe = writeRecipe(bytes, base.bytes, literals);
      if (!best || cost(recipe) < cost(best.recipe)) best = { base, recipe };
      if (cost(best.recipe) < Math.max(POOR_FIT_BYTES, bytes.length / 4)) break;
    }
    if (best && best.recipe.fromBaseBytes >= MIN_HEAD_BYTES / 2) {
      if (best.base.depth < 16 + bytes.length / BYTES_PER_DEPTH) return best;
      this.#heads.delete(best.base.id);
    }
    return { recipe: writeRecipe(bytes, undefined, literals) };
  }

  /** The heads that seem to share most, and then those nearest in size, for when everything has moved. */
  #likelyBases(bytes: Buffer, mayWake = true): Head[] {
    if (bytes.length < MIN_HEAD_BYTES) return [];
    this.#wakeHeadsNear(bytes.length);
    const heads = [...this.#heads.values()];
    const extended = heads.find((head) => isExtendedBy(bytes, head.bytes));
    if (extended) return [extended];
    const sleeper = mayWake && this.#sleeping.take(bytes);
    if (sleeper) {
      this.#heads.set(sleeper.id, { ...sleeper, bytes: this.get(sleeper.id), since: this.#puts });
      return this.#likelyBases(bytes, false);
    }
    const ranked = heads.map((head) => {
      const shared = Math.floor(estimateShared(bytes, head.bytes) / MIN_LITERAL_BYTES);
      return { head, shared, distance: Math.abs(head.bytes.length - bytes.length) };
    });
    ranked.sort((a, b) => b.shared - a.shared || a.distance - b.distance);
    const byShare = ranked.splice(0, BASES_TRIED / 2);
    const bySize = ranked.sort((a, b) => a.distance - b.distance).slice(0, BASES_TRIED / 2);
    return [...byShare, ...bySize].map(({ head }) => head);
  }

  #dropStaleHeads(): void {
    const isStale = ({ mark, bytes, since }: Head) =>
      mark && bytes.length >= LARGE_HEAD_BYTES && this.#puts - since >= STALE_AFTER_PUTS;
    for (const head of [...this.#heads.values()].filter(isStale)) {
      this.#putToSleep(head);
      this.#heads.delete(head.id);
    }
  }

  #putToSleep({ id, depth, bytes, mark }: Head): void {
    if (mark) this.#sleeping.add({ id, depth, mark, size: bytes.length });
  }

  #wakeHeadsNear(size: number): void {
    this.#dormant ??= this.#storedHeads();
    const near = this.#dormant.filter((row) => row.size > size / 2 && row.size < size * 2).slice(0, BASES_TRIED);
    for (const { id, depth } of near) this.#heads.set(id, { id, depth, bytes: this.get(id), since: this.#puts });
    if (near.length > 0) this.#dormant = this.#dormant.filter((row) => !near.includes(row));
  }

  #storedHeads(): Row[] {
    const sql = 'SELECT id, size, base, depth FROM contents WHERE session = ? AND size >= ? ORDER BY id DESC LIMIT ?';
    const rows = this.#db.all<Row>(sql, this.#session, MIN_HEAD_BYTES, ROWS_RECALLED);
    const bases = new Set(rows.map((row) => row.base));
    return rows.filter((row) => !bases.has(row.id)).slice(0, 64);
  }

  #known(id: number): Buffer | undefined {
    return (this.#heads.peek(id) ?? this.#readContents.peek(id))?.bytes;
  }

  #row(id: number): Row {
    return this.#select<Row>('id, size, base, depth, recipe', id);
  }

  #literal(id: number): Buffer {
    const known = this.#readLiterals.peek(id);
    if (known) return known.bytes;
    // A copy, since zlib returns a view that would keep its whole work buffer alive.
    const bytes = Buffer.from(this.packer.unpack(this.#select<{ literal: Uint8Array }>('literal', id).literal));
    this.#readLiterals.set(id, { id, bytes });
    return bytes;
  }

  #select<Columns>(columns: string, id: number): Columns {
    const row = this.#db.get<Columns>(
      `SELECT ${columns} FROM contents WHERE id = ? AND session = ?`,
      id,
      this.#session,
    );
    if (!row) throw damaged('Part of this session is missing.');
    return row;
  }
}
