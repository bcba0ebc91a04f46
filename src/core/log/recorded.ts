import type { BlobRef, Chunk, HeaderList, LogEvent } from './events.ts';
import { ChunkEvents } from './packing.ts';

/** The `http.*` and `debug.*` events of one exchange, gathered. One with no `end` was still open when the log stopped. */
export interface RecordedExchange {
  /** Its body is what the program sent. Its time is when it went on, if the debugger held it. */
  request: LogEvent<'http.request'>;
  response?: LogEvent<'http.response'>;
  readonly chunks: Chunk[];
  end?: LogEvent<'http.end'>;
  /** What went out after a person's edit. */
  sentBody?: BlobRef;
  /** What the program got, under status 200, in place of the provider's answer. There may be no `response`. */
  givenAnswer?: { headers: HeaderList; body: BlobRef };
  /** The debugger held the request, and it never went out. */
  unsent?: boolean;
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
    else applyDebugEvent(exchange, event);
  }
  return all;
}

function applyDebugEvent(exchange: RecordedExchange, event: LogEvent): void {
  if (event.kind === 'debug.paused' && event.side === 'request') {
    exchange.unsent = true;
  } else if (event.kind === 'debug.resumed' && exchange.unsent && !exchange.end) {
    exchange.unsent = false;
    exchange.request = { ...exchange.request, at: event.at };
  } else if (event.kind === 'debug.edited') {
    const { side, body, headers = [] } = event;
    if (side === 'answer') exchange.givenAnswer = { headers, body };
    else exchange.sentBody = body.hash === exchange.request.body?.hash ? undefined : body;
  }
}
