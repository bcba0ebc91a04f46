import type { SessionIndex } from '../../session/session-index.ts';

/** How much of its text a shared copy lacks. Leaving out pictures takes no text. */
export function struckTextOf(index: SessionIndex): 'all' | 'some' | undefined {
  const records = index.eventsOf('notice').flatMap(({ struck }) => struck ?? []);
  if (records.some(({ noContent }) => noContent)) return 'all';
  return records.some(({ places }) => Object.keys(places).length > 0) ? 'some' : undefined;
}
