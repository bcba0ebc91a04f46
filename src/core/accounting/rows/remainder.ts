/**
 * Decides who gets the billed tokens that the estimate does not account for. Spreading them over the visible rows is
 * right for a tokenizer's error, and wrong for input that the request never showed.
 */
import type { CallResponse } from '../../calls/call.ts';
import { asList, asObject } from '../../calls/json.ts';
import { sumOf } from '../tokens/apportion.ts';
import type { Layout, Slot } from './layout.ts';
import { leavesOf, type Piece } from './pieces.ts';

/** No tokenizer is further from ours than this. */
const WIDEST_ERROR = 1.5;

/** What the provider has put a figure on, and that therefore takes none of the remainder. */
export interface Stated {
  media: Set<Piece>;
  hostedTools: boolean;
}

export const HELD_LABELS = {
  'previous-response': 'stored conversation',
  conversation: 'stored conversation',
  'cached-content': 'cached content',
  prompt: 'stored prompt',
  'unlogged-head': 'system prompt and tools',
  unlogged: 'input that was not logged',
};

/** The layout's slots, reweighted or with one more, ready to be scaled to the bill. */
export function placeRemainder(layout: Layout, response: CallResponse, billed: number, stated?: Stated): Slot[] {
  const { slots, estimate } = layout;
  const remainder = billed - estimate;
  const unseen = remainder > 0 ? findUnseen(layout, response, stated) : undefined;
  if (unseen) {
    const text = `Billed, but not in the request: ${unseen.label}. This is the bill less the estimate of the other rows.`;
    return slots.toSpliced(unseen.position, 0, { piece: extraPiece('unseen', unseen.label, text), weight: remainder });
  }

  const isFarOff = billed > estimate * WIDEST_ERROR;
  const media = new Set(slots.filter(({ piece }) => holdsMedia(piece, isFarOff) && !stated?.media.has(piece)));
  const mediaWeight = sumOf([...media], ({ weight }) => weight);
  if (mediaWeight > 0 && mediaWeight + remainder > 0) {
    const stretch = (mediaWeight + remainder) / mediaWeight;
    return slots.map((slot) => (media.has(slot) ? { ...slot, weight: slot.weight * stretch } : slot));
  }
  if (!isFarOff) return slots;
  const text = 'The bill is far above the estimate. The server may add a prompt of its own, or count in another way.';
  return [{ piece: extraPiece('overhead', 'unexplained', text), weight: remainder }, ...slots];
}

/** An image of known size has a rule; other media has only a guess, which the bill corrects. */
function holdsMedia(piece: Piece, evenMeasured: boolean): boolean {
  return leavesOf(piece).some((part) => part.type === 'media' && (evenMeasured || !part.width));
}

function findUnseen(
  layout: Layout,
  response: CallResponse,
  stated?: Stated,
): { label: string; position: number } | undefined {
  const { slots, held, settings } = layout;
  const causes = new Map<string, number>();
  if (layout.problems.length > 0) causes.set('unreadable request', 0);
  if (held) {
    const firstSent = slots.findIndex((slot) => slot.piece.kind === 'message' && !slot.held);
    causes.set(HELD_LABELS[held.type], held.type === 'cached-content' ? 0 : Math.max(0, firstSent));
  }
  for (const [position, slot] of slots.entries()) {
    const cause = stated?.media.has(slot.piece) ? undefined : hiddenIn(slot);
    if (cause) causes.set(cause, position + 1);
  }
  const hasServers = asList(settings.mcp_servers).length > 0 || Boolean(settings.web_search_options);
  if (response.ranHostedTools || hasServers) causes.set('hosted tools', slots.length);
  if (stated?.hostedTools) causes.delete('hosted tools');
  if (response.lastPassInput || asObject(settings.reasoning).mode === 'pro') causes.set('further passes', slots.length);
  return causes.size > 0 ? { label: [...causes.keys()].join(', '), position: Math.max(...causes.values()) } : undefined;
}

function hiddenIn({ piece, weight }: Slot): string | undefined {
  if (piece.source?.type === 'schema') return piece.source.tool.hosted ? 'hosted tools' : undefined;
  for (const part of leavesOf(piece)) {
    // Claude's signed thinking comes with its text, which is counted as any other.
    if (part.type === 'reasoning' && part.opaque && (weight === 0 || part.text === '')) return 'replayed reasoning';
    if (part.type === 'media' && part.sizeBytes === undefined) return 'linked files';
    if (part.type === 'other' && part.opaque) return part.label === 'item_reference' ? 'stored items' : 'sealed items';
  }
  return undefined;
}

export function extraPiece(kind: 'unseen' | 'overhead', label: string, text: string): Piece {
  const key = `${kind}:${label}`;
  return { kind, band: kind, label, text, key, textKey: key };
}
