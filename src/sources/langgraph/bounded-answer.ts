/** The SDK holds a whole answer, or a whole event of a stream, in memory, and has no limit for either. */

import { MAX_BODY_BYTES } from '../../core/log/compression.ts';
import { UserError } from '../../core/log/user-error.ts';

const BLANK_LINES = ['\n\n', '\n\r\n', '\r\r'];

/** The same response, whose body fails once it passes the limit. A stream may go on for ever; one event may not. */
export function boundAnswer(response: Response, url: string): Response {
  if (!response.body) return response;
  const isStream = response.headers.get('content-type')?.includes('text/event-stream') ?? false;
  let heldBytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
      if (isStream && BLANK_LINES.some((blank) => bytes.includes(blank))) heldBytes = 0;
      heldBytes += bytes.length;
      if (heldBytes <= MAX_BODY_BYTES) return next.enqueue(chunk);
      const what = isStream ? 'an event' : 'an answer';
      throw new UserError('unavailable', `${url} sent ${what} larger than the limit of ${MAX_BODY_BYTES >> 20} MB.`);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}
