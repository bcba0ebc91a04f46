import type { Struck } from '../log/events.ts';
import type { SessionIndex } from './session-index.ts';

/** What was taken out of a shared copy, once for each time that it was struck. */
export function struckOf(index: SessionIndex): Struck[] {
  return index.eventsOf('notice').flatMap(({ struck }) => struck ?? []);
}

/** How much of its text a shared copy lacks. Leaving out pictures takes no text. */
export function struckTextOf(index: SessionIndex): 'all' | 'some' | undefined {
  const records = struckOf(index);
  if (records.some(({ noContent }) => noContent)) return 'all';
  return records.some(({ places }) => Object.keys(places).length > 0) ? 'some' : undefined;
}
