import type { Entry, TranscriptPage } from '../../src/core/views/chat/views.ts';

function upsert<Item>(
  items: Item[],
  changes: Item[],
  keyOf: (item: Item) => string,
  merge: (old: Item, next: Item) => Item,
) {
  const merged = new Map(items.map((item) => [keyOf(item), item]));
  for (const change of changes) {
    const old = merged.get(keyOf(change));
    merged.set(keyOf(change), old ? merge(old, change) : change);
  }
  return [...merged.values()];
}

/** Applies a page of changes. Whatever did not change stays the same object, so it is not drawn again. */
export function applyPage(held: TranscriptPage | undefined, page: TranscriptPage): TranscriptPage {
  if (!held || !page.changesOnly) return page;
  const mergeEntries = (old: Entry[], next: Entry[]) =>
    upsert(
      old,
      next,
      ({ key }) => key,
      (_, entry) => entry,
    );
  const turns = upsert(
    held.turns,
    page.turns,
    ({ id }) => id,
    (old, next) => ({ ...next, entries: mergeEntries(old.entries, next.entries) }),
  );
  return { ...page, changesOnly: false, turns };
}
