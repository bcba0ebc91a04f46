import type { SessionIndex } from '../../session/session-index.ts';
import type { Entry } from '../events/entries.ts';
import { explainEvent } from './events.ts';
import { explainExchange } from './exchanges.ts';
import { explainLane, explainTool } from './tools.ts';
import type { Explanation } from './views.ts';

/** Explains any row of the Events panel. */
export function explainEntry(index: SessionIndex, entry: Entry): Explanation {
  switch (entry.type) {
    case 'event':
      return explainEvent(index, entry.event);
    case 'exchange':
      return explainExchange(index, entry.exchange);
    case 'tool':
      return explainTool(index, entry.tool);
    case 'lane':
      return explainLane(index, entry.record);
  }
}
