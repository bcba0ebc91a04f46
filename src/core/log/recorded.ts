import type { Chunk, LogEvent } from './events.ts';
import { ChunkEvents } from './packing.ts';

/** The `http.*` events of one exchange, gathered. One with no `end` was still open when the log stopped. */
export interface RecordedExchange {
  request: LogEvent<'http.request'>;
  response?: LogEvent<'http.response'>;
  readonly chunks: Chunk[];
  end?: LogEvent<'http.end'>;
}

/** In the order of their requests. */
export function gatherExchanges(events: Iterable<LogEvent>): RecordedExchange[] {
  const all: RecordedExchange[] = [];
  const byId = new Map<string, RecordedExchange & ChunkEvents>();
  for (const event of events) {
    if (event.kind === 'http.request') {
      const started = Object.assign(new ChunkEvents(), { request: event });
      all.push(started);
      byId.set(event.exchange, started);
      continue;
    }
    const exchange = 'exchange' in event ? byId.get(event.exchange) : undefined;
    if (!exchange) continue;
    if (event.kind === 'http.response') exchange.response = event;
    else if (event.kind === 'http.end') exchange.end = event;
    else if (event.kind === 'http.chunks') exchange.chunkEvents.push(event);
  }
  return all;
}
