import type { TranscriptPage } from '../../src/core/views/chat/views.ts';

/** A change takes the place of the item with its key, or else goes at the end. */
function upsert<Item>(items: Item[], changes: Item[], keyOf: (item: Item) => string): Item[] {
  return [...new Map([...items, ...changes].map((item) => [keyOf(item), item])).values()];
}

/** Applies a page of changes. Whatever did not change stays the same object, so it is not drawn again. */
export function applyPage(held: TranscriptPage | undefined, page: TranscriptPage): TranscriptPage {
  if (!held || !page.changesOnly) return page;
  const heldEntries = new Map(held.turns.map(({ id, entries }) => [id, entries]));
  const changed = page.turns.map((turn) => ({
    ...turn,
    entries: upsert(heldEntries.get(turn.id) ?? [], turn.entries, ({ key }) => key),
  }));
  return { ...page, changesOnly: false, turns: upsert(held.turns, changed, ({ id }) => id) };
}
