import { EventStreamCodec } from '@smithy/eventstream-codec';
import { joinBytes, toBytes, toText } from '#bytes';
import type { JsonObject } from '../../log/events.ts';
import type { Written } from './draft.ts';

/** Each event is its payload under its name, as `{ messageStop: { stopReason } }`. */
export function awsEvents(events: JsonObject[]): Written {
  const codec = new EventStreamCodec(toText, toBytes);
  const header = (value: string) => ({ type: 'string' as const, value });
  const frames = events.flatMap(Object.entries).map(([name, payload]: [string, unknown]) =>
    codec.encode({
      headers: {
        ':event-type': header(name),
        ':content-type': header('application/json'),
        ':message-type': header('event'),
      },
      body: toBytes(JSON.stringify(payload)),
    }),
  );
  return { contentType: 'application/vnd.amazon.eventstream', body: joinBytes(frames) };
}
