/** Each call's layout, made once. Layouts share their pieces, so keeping them all costs little. */
import type { BlobRef } from '../../log/events.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { chooseFraming } from '../tokens/choose-framing.ts';
import { statedSections } from './contributors.ts';
import { type Layout, layOut } from './layout.ts';
import { PieceTable } from './pieces.ts';

const tables = new Memo<SessionIndex, PieceTable>();
/** With the body that each was made from, since a rebuilt call's end may restate it. */
const layouts = new WeakMap<CallRecord, { layout: Layout; body?: BlobRef }>();

export function layoutOf(index: SessionIndex, call: CallRecord): Layout {
  const known = layouts.get(call);
  if (known && known.body === call.exchange.body) return known.layout;

  // A chain of stored responses can be thousands long, so it is laid out from its start and not by recursion.
  const chain: CallRecord[] = [];
  for (let link = findHolder(index, call); link && !layouts.has(link); link = findHolder(index, link)) chain.push(link);
  for (const link of chain.reverse()) addLayout(index, link);
  return addLayout(index, call);
}

function addLayout(index: SessionIndex, call: CallRecord): Layout {
  const request = index.requestOf(call);
  const holder = findHolder(index, call);
  const layout = layOut({
    request,
    table: tables.get(index, () => new PieceTable()),
    framing: chooseFraming(request, call.exchange.url),
    history: holder && { slots: layouts.get(holder)?.layout.slots ?? [], output: holder.response.stored ?? [] },
    sections: statedSections(index, call.seq),
    likely: call.previous && layouts.get(call.previous)?.layout,
  });
  layouts.set(call, { layout, body: call.exchange.body });
  return layout;
}

/** The earlier call whose response this one names as `previous_response_id`. */
function findHolder(index: SessionIndex, call: CallRecord): CallRecord | undefined {
  const { held } = index.requestOf(call);
  if (held?.type !== 'previous-response') return undefined;
  const isNamed = (earlier: CallRecord) => earlier.seq < call.seq && earlier.response.id === held.id;
  return call.previous && isNamed(call.previous) ? call.previous : index.calls.findLast(isNamed);
}
