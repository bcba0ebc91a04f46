/** The skills that a request names in its system prompt, read from the wire as Deep Agents writes them. */
import { layoutOf } from '../../accounting/rows/layouts.ts';
import type { Piece } from '../../accounting/rows/pieces.ts';
import { countTokens } from '../../accounting/tokens/count.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';

export interface ListedSkill {
  name: string;
  description: string;
  path: string;
  /** Of its lines in the prompt. */
  estimatedTokens: number;
}

const HEADING = /^\*\*([^*\n]+)\*\*: (.*)/;
const POINTER = /^ +(?:→|->) Read `([^`\n]+)`.*/m;

function readListing(text: string): ListedSkill[] {
  return text.split(/^- (?=\*\*)/m).flatMap((entry) => {
    const [, name, description] = HEADING.exec(entry) ?? [];
    const pointer = POINTER.exec(entry);
    if (name === undefined || description === undefined || !pointer?.[1]) return [];
    const lines = `- ${entry.slice(0, pointer.index + pointer[0].length)}`;
    return [{ name, description, path: pointer[1], estimatedTokens: countTokens(lines) }];
  });
}

const listings = new WeakMap<Piece, ListedSkill[]>();

export function listingOf(index: SessionIndex, call: CallRecord): ListedSkill[] {
  const piece = layoutOf(index, call).slots.find(
    (slot) => slot.piece.kind === 'system' && slot.piece.label === 'skills',
  )?.piece;
  if (!piece) return [];
  const listing = listings.get(piece) ?? readListing(piece.text);
  listings.set(piece, listing);
  return listing;
}
