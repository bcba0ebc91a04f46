import { setTimeout as sleep } from 'node:timers/promises';
import { chunkBytes } from '../../core/log/chunks.ts';
import type { RecordedExchange } from '../../core/log/recorded.ts';
import { describeRequest, withBody } from '../http/tee.ts';
import type { ReplayMatcher } from './replay-matcher.ts';

export type Pace = 'recorded' | 'instant';

/** These described the bytes on the original connection, and the log holds the body decoded. */
const STALE_HEADERS = new Set(['content-encoding', 'content-length', 'transfer-encoding', 'connection', 'keep-alive']);
const BODILESS_STATUSES = new Set([204, 205, 304]);

/**
 * A `fetch` that answers from a recording and has no way to the network. It rejects with a `ReplayMiss` for a request
 * that was not recorded, and fails where the recorded exchange failed.
 */
export function replayFetch(matcher: ReplayMatcher, pace: Pace = 'instant'): typeof fetch {
  return async (input, init) => {
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    signal?.throwIfAborted();
    const request = await describeRequest(input, init);
    const response = await playExchange(matcher.take(request), pace, signal);
    return withBody(response, response.body, request.url);
  };
}

export async function playExchange(exchange: RecordedExchange, pace: Pace, signal?: AbortSignal): Promise<Response> {
  const { request, response, end } = exchange;
  const startedAt = performance.now();
  const cancelled = new AbortController();
  const stopped = signal ? AbortSignal.any([signal, cancelled.signal]) : cancelled.signal;

  async function reach(afterMs: number): Promise<void> {
    const waitMs = pace === 'recorded' && !request.untimed ? startedAt + afterMs - performance.now() : 0;
    // The timer's own error would hide the signal's reason.
    if (waitMs >= 1) await sleep(waitMs, undefined, { signal: stopped }).catch(() => {});
    stopped.throwIfAborted();
  }
  const cause = new Error(end?.error ?? 'the recorded exchange was cut short');

  await reach((response ?? end ?? request).at - request.at);
  if (!response || response.status < 200 || response.status > 599) throw new TypeError('fetch failed', { cause });

  const chunks = exchange.chunks.values();
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      const chunk = chunks.next().value;
      await reach(chunk?.afterMs ?? 0);
      if (chunk) controller.enqueue(new Uint8Array(chunkBytes(chunk)));
      else if (end?.outcome === 'complete') controller.close();
      else throw new TypeError('terminated', { cause });
    },
    cancel: () => cancelled.abort(),
  };
  const body = BODILESS_STATUSES.has(response.status) ? null : new ReadableStream(source, { highWaterMark: 0 });
  return new Response(body, { status: response.status, headers: headersOf(exchange, pace) });
}

function headersOf({ response, chunks }: RecordedExchange, pace: Pace): Headers {
  const headers = new Headers();
  for (const [name, value] of response?.headers ?? []) {
    const isValid = /^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~\xa0-\xff]*$/.test(value);
    // Scrubbed values are left out, since a client may choke on `Content-Type: **REDACTED**`.
    if (isValid && !STALE_HEADERS.has(name) && !/^\W*REDACTED\W*$/.test(value)) headers.append(name, value);
  }
  if (!headers.has('content-type')) {
    const opening = Buffer.concat(chunks.slice(0, 8).map(chunkBytes)).toString('latin1', 0, 64);
    if (/^\s*[{[]/.test(opening)) headers.set('content-type', 'application/json');
    else if (/^\s*(?:data|event|id)?:/.test(opening)) headers.set('content-type', 'text/event-stream');
  }
  if (pace === 'instant' && headers.has('retry-after')) {
    headers.set('retry-after', '0');
    headers.set('retry-after-ms', '1');
  }
  return headers;
}
