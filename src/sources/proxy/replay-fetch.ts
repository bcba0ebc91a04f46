import { setTimeout as sleep } from 'node:timers/promises';
import { chunkBytes, toChunk } from '../../core/log/chunks.ts';
import type { Chunk, HeaderList } from '../../core/log/events.ts';
import { describeRequest, withBody } from '../http/tee.ts';
import type { Reply } from './intercept.ts';
import type { Match, ReplayMatcher } from './replay-matcher.ts';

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

/** What the program got at the time. It rejects, or its body throws, where the recorded exchange failed. */
export async function replyFrom(exchange: Match, pace: Pace, signal: AbortSignal): Promise<Reply> {
  const { status, headers, body } = await playExchange(exchange, pace, signal);
  // A redirect would lead the program out of the recording and onto the network.
  const rawHeaders = [...headers].filter(([name]) => name !== 'location').flat();
  return { status, rawHeaders, body: body ?? [] };
}

/** An answer that a person gave came in one piece, and how long they took over it is left out. */
function answerOf({ request, response, chunks, end, givenAnswer, unsent, readBlob }: Match) {
  if (!givenAnswer) return { response, chunks, end };
  const at = unsent ? request.at : (end ?? request).at;
  return {
    response: { at, status: 200, headers: givenAnswer.headers },
    chunks: [toChunk(readBlob(givenAnswer.body.hash), 0)],
    end: { at, outcome: 'complete', error: undefined },
  };
}

async function playExchange(exchange: Match, pace: Pace, signal?: AbortSignal): Promise<Response> {
  const { request } = exchange;
  const { response, chunks, end } = answerOf(exchange);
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

  const coming = chunks.values();
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      const chunk = coming.next().value;
      await reach(chunk?.afterMs ?? 0);
      if (chunk) controller.enqueue(new Uint8Array(chunkBytes(chunk)));
      else if (end?.outcome === 'complete') controller.close();
      else throw new TypeError('terminated', { cause });
    },
    cancel: () => cancelled.abort(),
  };
  const body = BODILESS_STATUSES.has(response.status) ? null : new ReadableStream(source, { highWaterMark: 0 });
  return new Response(body, { status: response.status, headers: headersOf(response.headers, chunks, pace) });
}

function headersOf(recorded: HeaderList, chunks: Chunk[], pace: Pace): Headers {
  const headers = new Headers();
  for (const [name, value] of recorded) {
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
