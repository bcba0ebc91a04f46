/**
 * Shares a call's billed input among its slots. Where the provider says what a part came to (its images, its stored
 * cache, its own tools' results), that part gets exactly that, and the estimate only shares out the rest.
 */
import { MODALITIES, type Modality, type ModalityCounts, type Usage } from '../../calls/billing.ts';
import type { CallResponse } from '../../calls/call.ts';
import { apportion, sumOf } from '../tokens/apportion.ts';
import type { Layout, Slot } from './layout.ts';
import { leavesOf } from './pieces.ts';
import { extraPiece, HELD_LABELS, placeRemainder } from './remainder.ts';

const CHARS_PER_TOKEN = 4;

/** Gemini bills a PDF's pages as images on some models, and a video's sound as audio. */
const ALSO_BILLED_AS: Partial<Record<Modality, Modality>> = { image: 'document', audio: 'video' };

/** The slots with whole weights that sum to `total`. */
export function scaleTo(slots: Slot[], total: number): Slot[] {
  const shares = apportion(
    slots.map(({ weight }) => weight),
    total,
  );
  return slots.map((slot, position) => ({ ...slot, weight: shares[position] ?? 0 }));
}

/** The weights are whole, and sum to the billed input. */
export function shareBill(layout: Layout, response: CallResponse, usage: Usage): Slot[] {
  const stored = layout.held?.type === 'cached-content' ? usage.cacheRead : 0;
  const hosted = response.hostedInputTokens ?? 0;
  const media = shareMedia(layout, sentModalities(layout, response));
  const rest = usage.input - stored - hosted - sumOf([...media.values()], (tokens) => tokens);
  // A split that exceeds its own total is not believed.
  if (rest === usage.input || rest < 0) return scaleTo(placeRemainder(layout, response, usage.input), usage.input);

  const slots = layout.slots.map((slot) => ({
    ...slot,
    weight: media.has(slot) ? wordsBeside(slot) : slot.weight,
    stated: media.get(slot) ?? 0,
  }));
  const estimate = Math.round(sumOf(slots, ({ weight }) => weight));
  const unstated = { ...layout, slots, estimate, held: stored > 0 ? undefined : layout.held };
  const stated = { media: new Set([...media.keys()].map(({ piece }) => piece)), hostedTools: hosted > 0 };
  const shared: (Slot & { stated?: number })[] = scaleTo(placeRemainder(unstated, response, rest, stated), rest);
  return [
    ...statedSlot(HELD_LABELS['cached-content'], stored),
    ...shared.map((slot) => ({ ...slot, weight: slot.weight + (slot.stated ?? 0) })),
    ...statedSlot('hosted tools', hosted),
  ];
}

function statedSlot(label: string, weight: number): Slot[] {
  const text = `Billed, but not in the request: ${label}. The provider stated its size.`;
  return weight > 0 ? [{ piece: extraPiece('unseen', label, text), weight }] : [];
}

/** What the provider holds is in its split too, so the request's own part is known only where that can be taken out. */
function sentModalities({ held }: Layout, { modalities }: CallResponse): ModalityCounts {
  const { input = {}, cached = {} } = modalities ?? {};
  if (!held) return input;
  if (held.type !== 'cached-content') return {};
  return Object.fromEntries(MODALITIES.map((each) => [each, (input[each] ?? 0) - (cached[each] ?? 0)]));
}

function shareMedia({ slots }: Layout, counts: ModalityCounts): Map<Slot, number> {
  const shares = new Map<Slot, number>();
  const billed = MODALITIES.filter((modality) => (counts[modality] ?? 0) > 0);
  for (const modality of billed) {
    const other = ALSO_BILLED_AS[modality];
    const own = slots.filter((slot) => holds(slot, modality));
    // A kind of file that has no figure of its own is inside this one.
    const joins = other && (own.length === 0 || !billed.includes(other));
    const takers = joins ? slots.filter((slot) => holds(slot, modality) || holds(slot, other)) : own;
    const weights = takers.map(({ weight }) => Math.max(1, weight));
    for (const [position, tokens] of apportion(weights, counts[modality] ?? 0).entries()) {
      const slot = takers[position];
      if (slot) shares.set(slot, (shares.get(slot) ?? 0) + tokens);
    }
  }
  return shares;
}

function holds({ piece }: Slot, modality: Modality): boolean {
  const modalityOf = (mimeType: string) => MODALITIES.find((each) => mimeType.startsWith(`${each}/`)) ?? 'document';
  return leavesOf(piece).some((part) => part.type === 'media' && modalityOf(part.mimeType) === modality);
}

/** A tool's result may hold text beside its file. */
function wordsBeside({ piece }: Slot): number {
  return sumOf(leavesOf(piece), (part) => (part.type === 'text' ? part.text.length / CHARS_PER_TOKEN : 0));
}
