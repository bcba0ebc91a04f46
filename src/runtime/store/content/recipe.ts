/** A content is a list of pieces, each copied from its base, its own literal or an earlier content's literal. */
import { commonEnds, findMatches, type Match, type Source } from './match.ts';

export const FROM_BASE = -1;
export const FROM_OWN_LITERAL = 0;

/** `source` is one of the two constants, or the id of the content whose literal it is. */
export type Piece = [source: number, offset: number, length: number];

export interface Recipe {
  pieces: Piece[];
  /** The bytes that were found nowhere else. */
  literal: Buffer;
  fromBaseBytes: number;
}

/** Past this much change, part of it is likely to be moved or repeated from anywhere in the base. */
const WIDE_SEARCH_BYTES = 8 << 10;

function matchWithBase(target: Buffer, base: Buffer, literals: Source[]): Match[] {
  const { prefix, suffix } = commonEnds(target, base);
  const end = target.length - suffix;
  const window = end - prefix > WIDE_SEARCH_BYTES ? {} : { searchFrom: prefix, searchTo: base.length - suffix };
  return [
    { at: 0, source: FROM_BASE, offset: 0, length: prefix },
    ...findMatches(target, prefix, end, [...literals, { id: FROM_BASE, bytes: base, ...window }]),
    { at: end, source: FROM_BASE, offset: base.length - suffix, length: suffix },
  ].filter((match) => match.length > 0);
}

export function writeRecipe(target: Buffer, base: Buffer | undefined, literals: Source[]): Recipe {
  const matches = base ? matchWithBase(target, base, literals) : findMatches(target, 0, target.length, literals);
  const pieces: Piece[] = [];
  const fresh: Buffer[] = [];
  let freshBytes = 0;
  let fromBaseBytes = 0;
  let position = 0;

  function keepUpTo(end: number): void {
    if (end === position) return;
    pieces.push([FROM_OWN_LITERAL, freshBytes, end - position]);
    fresh.push(target.subarray(position, end));
    freshBytes += end - position;
  }

  for (const { at, source, offset, length } of matches) {
    keepUpTo(at);
    pieces.push([source, offset, length]);
    if (source === FROM_BASE) fromBaseBytes += length;
    position = at + length;
  }
  keepUpTo(target.length);
  return { pieces, literal: Buffer.concat(fresh), fromBaseBytes };
}

/** `length` bytes at `offset` of some content, which belong at `at` in the output. */
export interface Want {
  at: number;
  offset: number;
  length: number;
}

/** Splits wanted ranges of a content among the sources of its pieces. */
export function resolveWants(wants: Want[], pieces: Piece[], visit: (source: number, want: Want) => void): void {
  let first = 0;
  let firstStart = 0;
  for (const want of wants.toSorted((a, b) => a.offset - b.offset)) {
    for (let piece = pieces[first]; piece && firstStart + piece[2] <= want.offset; piece = pieces[++first]) {
      firstStart += piece[2];
    }
    const wantEnd = want.offset + want.length;
    let start = firstStart;
    for (let index = first, piece = pieces[index]; piece && start < wantEnd; piece = pieces[++index]) {
      const [source, offset, length] = piece;
      const from = Math.max(start, want.offset);
      const to = Math.min(start + length, wantEnd);
      visit(source, { at: want.at + from - want.offset, offset: offset + from - start, length: to - from });
      start += length;
    }
  }
}
