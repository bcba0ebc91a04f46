/**
 * A call that was rebuilt from a graph's state is logged as `model.*`, because no HTTP was seen. Projections treat it as
 * an exchange with no method, URL or status, and `rebuilt` tells them apart.
 */
import type { LogEvent } from '../log/events.ts';

export type ExchangeStart = LogEvent<'http.request'> & { rebuilt?: boolean };

/** Projections compare an event with the one that a record holds, so each is translated once. */
const translated = new WeakMap<LogEvent, LogEvent>();

export function asExchangeEvent(event: LogEvent): LogEvent {
  if (!event.kind.startsWith('model.')) return event;
  const translation = translated.get(event) ?? translate(event);
  translated.set(event, translation);
  return translation;
}

function translate(event: LogEvent): LogEvent | ExchangeStart {
  if (event.kind === 'model.streamed') return { ...event, kind: 'http.chunks' };
  if (event.kind === 'model.ended') return { ...event, kind: 'http.end' };
  if (event.kind !== 'model.called') return event;
  const { given: body, earlier, ...rest } = event;
  const noWire = { method: '', url: '', headers: [], rebuilt: true };
  return { ...rest, ...noWire, kind: 'http.request', body, replayed: earlier, untimed: earlier };
}
