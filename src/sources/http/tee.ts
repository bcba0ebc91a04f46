import type { HeaderList } from '../../core/log/events.ts';
import {
  describeFailure,
  type ExchangeObserver,
  type Observe,
  observeSafely,
  type WireRequest,
} from '../../core/log/exchange.ts';

type FetchInput = Parameters<typeof fetch>[0];
export type ResponseHead = Pick<Response, 'url' | 'status' | 'statusText' | 'ok' | 'redirected' | 'type'> & {
  headers: Headers | HeaderList;
};

/**
 * A `fetch` that shows its traffic to `observe`. The inner fetch gets the caller's own arguments, and the caller gets
 * the same chunks and the same errors. `observe` is called in the caller's async context.
 */
export function teeFetch(inner: typeof fetch, observe: Observe): typeof fetch {
  return async (input, init) => {
    let request: WireRequest | Promise<WireRequest>;
    try {
      request = describeRequest(input, init);
    } catch {
      // The arguments are malformed, and the inner fetch says so in its own words.
      return inner(input, init);
    }
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    const observer = request instanceof Promise ? observeLater(observe, request) : observeSafely(observe, request);
    const fail = (error: unknown) => {
      if (signal?.aborted) observer.end('aborted');
      else observer.end('failed', describeFailure(error));
    };

    let response: Response;
    try {
      response = await inner(input, init);
    } catch (error) {
      fail(error);
      throw error;
    }
    observer.response(response.status, [...response.headers]);
    if (!response.body) {
      observer.end('complete');
      return response;
    }
    return withBody(response, teeBody(response.body, observer, fail));
  };
}

/** Leaves the arguments unread. A body that is itself a one-off stream cannot be copied, and is left out. */
export function describeRequest(input: FetchInput, init?: RequestInit): WireRequest | Promise<WireRequest> {
  const original = input instanceof Request ? input : undefined;
  const headers: HeaderList = [...new Headers(init?.headers ?? original?.headers)];
  const method = (init?.method ?? original?.method ?? 'GET').toUpperCase();
  const head = { method, url: input instanceof Request ? input.url : String(input), headers };

  const body = init?.body;
  if (typeof body === 'string' || body instanceof URLSearchParams) return { ...head, body: Buffer.from(String(body)) };
  if (body instanceof ArrayBuffer) return { ...head, body: new Uint8Array(body.slice(0)) };
  if (ArrayBuffer.isView(body)) {
    return { ...head, body: new Uint8Array(body.buffer, body.byteOffset, body.byteLength).slice() };
  }
  let copy: Request | Response | undefined;
  if (body instanceof Blob || body instanceof FormData) copy = new Response(body);
  else if (!body && original?.body) copy = original.clone();
  if (!copy) return head;
  return copy.arrayBuffer().then(
    (bytes) => ({ ...head, body: new Uint8Array(bytes) }),
    () => head,
  );
}

/** For a body that takes a while to copy: the call goes ahead, and the observer catches up in order. */
function observeLater(observe: Observe, request: Promise<WireRequest>): ExchangeObserver {
  const started = request.then((described) => observeSafely(observe, described));
  return {
    response: (status, headers) => void started.then((observer) => observer.response(status, headers)),
    chunk: (bytes) => void started.then((observer) => observer.chunk(bytes)),
    end: (outcome, error) => void started.then((observer) => observer.end(outcome, error)),
  };
}

/**
 * Reads ahead of the caller, so that chunks are timed as they arrive and a body that nobody reads still ends. A
 * failure is held back until the caller has taken the chunks that came before it.
 */
function teeBody(
  body: ReadableStream<Uint8Array>,
  observer: ExchangeObserver,
  fail: (error: unknown) => void,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  const reads: Promise<ReadableStreamReadResult<Uint8Array>>[] = [];

  function readAhead(): void {
    const read = reader.read();
    reads.push(read);
    read.then(({ done, value }) => {
      if (done) return observer.end('complete');
      observer.chunk(value);
      readAhead();
    }, fail);
  }
  readAhead();

  return new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const result = await reads.shift();
        if (!result || result.done) controller.close();
        else controller.enqueue(result.value);
      },
      cancel(reason) {
        observer.end('aborted');
        return reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
}

/** The constructor refuses some statuses that servers send, and cannot set the URL, so these are laid over it. */
export function withBody(
  response: ResponseHead,
  body: ReadableStream<Uint8Array> | null,
  url = response.url,
): Response {
  const copy = new Response(body, { headers: response.headers });
  for (const key of ['status', 'statusText', 'ok', 'redirected', 'type'] as const) {
    Object.defineProperty(copy, key, { value: response[key] });
  }
  const clone = () => withBody(response, Response.prototype.clone.call(copy).body, url);
  return Object.defineProperties(copy, { url: { value: url }, clone: { value: clone } });
}
