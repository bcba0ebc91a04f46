/** Each call's layout, made once. Only its slots take room, and those are made again if they had to be let go. */
import type { BlobRef } from '../../log/events.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { chooseFraming } from '../tokens/choose-framing.ts';
import { statedSections } from './contributors.ts';
import { type Layout, layOut, type Slot } from './layout.ts';
import type { Piece } from './pieces.ts';
import { SlotShelf } from './slot-shelf.ts';

/** A prompt that is one growing text makes a new piece with every call, so pieces can far outgrow distinct content. */
const SHELF_CHARS = 6_000_000;

const shelves = new WeakMap<SessionIndex, SlotShelf<CallRecord>>();
/** With the body that each was made from, since a rebuilt call's end may restate it. */
const layouts = new WeakMap<CallRecord, { layout: Layout; body?: BlobRef }>();

export function layoutOf(index: SessionIndex, call: CallRecord): Layout {
  const known = layouts.get(call);
  return known && known.body === call.exchange.body ? known.layout : shelve(index, call).layout;
}

export function piecesOf(index: SessionIndex, call: CallRecord): Piece[] {
  return layoutOf(index, call).slots.map(({ piece }) => piece);
}

/** What the call was billed for beyond its request, unless an earlier call showed us that. */
export function unseenHeldOf(index: SessionIndex, call: CallRecord): Layout['held'] {
  const layout = layoutOf(index, call);
  return layout.held && !layout.slots.some((slot) => slot.held) ? layout.held : undefined;
}

function slotsOf(index: SessionIndex, call: CallRecord): Slot[] {
  return shelves.get(index)?.get(call) ?? shelve(index, call).slots;
}

function shelve(index: SessionIndex, call: CallRecord) {
  const kept = shelves.get(index);
  const holder = findHolder(index, call);
  // A held history is on the shelf and nowhere else, so a new shelf would begin by laying all of it out again.
  const shelf = kept && (kept.chars < SHELF_CHARS || holder) ? kept : new SlotShelf(kept);
  shelves.set(index, shelf);

  // A chain of stored responses can be thousands long, so it is laid out from its start and not by recursion.
  const chain: CallRecord[] = [];
  for (let link = holder; link && !shelf.has(link); link = findHolder(index, link)) chain.push(link);
  for (const link of chain.reverse()) addLayout(index, link, shelf);
  return addLayout(index, call, shelf);
}

function addLayout(index: SessionIndex, call: CallRecord, shelf: SlotShelf<CallRecord>) {
  const request = index.requestOf(call);
  const holder = findHolder(index, call);
  const { previous } = call;
  const { slots, ...facts } = layOut({
    request,
    table: shelf.table,
    framing: chooseFraming(request, call.exchange.url),
    history: holder && { slots: shelf.get(holder) ?? [], output: holder.response.stored ?? [] },
    sections: statedSections(index, call.seq),
    likely: previous && shelf.has(previous) ? { ...layoutOf(index, previous) } : undefined,
  });
  shelf.put(call, slots, previous);
  const layout = withSlots(facts, index, call);
  layouts.set(call, { layout, body: call.exchange.body });
  return { layout, slots };
}

/** A function of its own, so that the getter holds on to no request and no shelf. */
function withSlots(facts: Omit<Layout, 'slots'>, index: SessionIndex, call: CallRecord): Layout {
  return {
    ...facts,
    get slots() {
      return slotsOf(index, call);
    },
  };
}

/** The earlier call whose response this one names as `previous_response_id`. */
function findHolder(index: SessionIndex, call: CallRecord): CallRecord | undefined {
  const { held } = index.requestOf(call);
  if (held?.type !== 'previous-response') return undefined;
  const isNamed = (earlier: CallRecord) => earlier.seq < call.seq && earlier.response.id === held.id;
  return call.previous && isNamed(call.previous) ? call.previous : index.calls.findLast(isNamed);
}
