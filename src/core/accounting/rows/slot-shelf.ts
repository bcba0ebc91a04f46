/** Keeps the slots of many layouts. A request repeats the one before it, so they share slots, and whole blocks of them. */
import type { Framing } from '../tokens/framing.ts';
import type { Slot } from './layout.ts';
import { type Piece, PieceTable } from './pieces.ts';

const BLOCK_SLOTS = 32;

/** Its weights are by a piece's key and may be handed on, so that a piece which was let go is not counted again. */
class RememberingTable extends PieceTable {
  readonly counted: Map<string, Map<string, number>>;

  constructor(counted = new Map<string, Map<string, number>>()) {
    super();
    this.counted = counted;
  }

  override scaleFor(framing: Framing): (piece: Piece) => number {
    const weigh = super.scaleFor(framing);
    const known = this.counted.get(framing.id) ?? new Map<string, number>();
    this.counted.set(framing.id, known);
    return (piece) => {
      let weight = known.get(piece.key);
      if (weight === undefined) known.set(piece.key, (weight = weigh(piece)));
      return weight;
    };
  }
}

export class SlotShelf<Key extends object> {
  readonly table: RememberingTable;
  /** Of the distinct pieces that it holds. */
  chars = 0;
  private readonly blocks = new Map<Key, Slot[][]>();
  private readonly latest = new Map<Piece, Slot>();

  constructor(replaced?: SlotShelf<Key>) {
    this.table = new RememberingTable(replaced?.table.counted);
  }

  has(key: Key): boolean {
    return this.blocks.has(key);
  }

  get(key: Key): Slot[] | undefined {
    const blocks = this.blocks.get(key);
    return blocks && ([] as Slot[]).concat(...blocks);
  }

  /** `like` names the slots that these probably repeat. */
  put(key: Key, slots: Slot[], like?: Key): void {
    const earlier = like && this.blocks.get(like);
    const blocks: Slot[][] = [];
    const fresh: Slot[][] = [];
    // Longer blocks for an enormous request keep them few enough to be passed as arguments.
    const length = Math.max(BLOCK_SLOTS, slots.length >> 12);
    for (let start = 0; start < slots.length; start += length) {
      const block = slots.slice(start, start + length);
      const known = earlier?.[blocks.length];
      const isSame = known?.length === block.length && block.every((slot, at) => isSameSlot(slot, known[at]));
      blocks.push(isSame ? known : block);
      if (!isSame) fresh.push(block);
    }
    this.blocks.set(key, blocks);

    // Within one layout, slots are told apart by identity, so none may stand in it twice.
    const taken = new Set(this.get(key));
    for (const block of fresh) {
      for (const [at, slot] of block.entries()) {
        const known = this.latest.get(slot.piece);
        if (!known) this.chars += slot.piece.text.length;
        const shared = known && !taken.has(known) && isSameSlot(slot, known) ? known : slot;
        taken.add(shared);
        this.latest.set(slot.piece, shared);
        block[at] = shared;
      }
    }
  }
}

function isSameSlot(a: Slot, b: Slot | undefined): boolean {
  if (!b) return false;
  let field: keyof Slot;
  for (field in a) if (a[field] !== b[field]) return false;
  for (field in b) if (a[field] !== b[field]) return false;
  return true;
}
