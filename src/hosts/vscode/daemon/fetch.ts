/**
 * The editor applies its proxy settings and the system's certificates to the main thread's `fetch` alone. So the
 * daemon's thread has that one send its requests, and reads each body through it a chunk at a time.
 */
import type { MessageConnection } from 'vscode-jsonrpc';
import type { HeaderList } from '../../../core/log/events.ts';
import { type ResponseHead, withBody } from '../../../sources/http/tee.ts';

type Sent = Pick<Request, 'url' | 'method' | 'redirect'> & { id: number; headers: HeaderList; body?: ArrayBuffer };
type Received = ResponseHead & { hasBody: boolean };

/** A cloned error would lose its `code`, which is often all that says why a connection failed. */
type Failure = { name: string; message: string; code?: unknown; cause?: Failure };
type Outcome<Value> = { value: Value } | { failure: Failure };

function failureOf(thrown: unknown): Failure {
  const { name, message, code, cause }: NodeJS.ErrnoException =
    thrown instanceof Error ? thrown : Error(String(thrown));
  return { name, message, code, cause: cause instanceof Error ? failureOf(cause) : undefined };
}

function errorOf({ name, message, code, cause }: Failure): Error {
  const Kind = name === 'TypeError' ? TypeError : Error;
  return Object.assign(new Kind(message, cause && { cause: errorOf(cause) }), { name, code });
}

/** The main thread's end. */
export function serveFetch(connection: MessageConnection): void {
  const open = new Map<number, { stopper: AbortController; reader?: ReadableStreamDefaultReader<Uint8Array> }>();

  function answer<Params extends { id: number }>(method: string, work: (params: Params) => Promise<unknown>): void {
    connection.onRequest(method, async (params: Params): Promise<object> => {
      try {
        return { value: await work(params) };
      } catch (error) {
        open.delete(params.id);
        return { failure: failureOf(error) };
      }
    });
  }
  function abort({ id }: { id: number }): void {
    open.get(id)?.stopper.abort();
    open.delete(id);
  }

  answer('fetch.send', async ({ id, url: target, ...init }: Sent): Promise<Received> => {
    const stopper = new AbortController();
    open.set(id, { stopper });
    const response = await fetch(target, { ...init, signal: stopper.signal });
    const { url, status, statusText, ok, redirected, type, headers, body } = response;
    if (body && open.has(id)) open.set(id, { stopper, reader: body.getReader() });
    else open.delete(id);
    return { url, status, statusText, ok, redirected, type, headers: [...headers], hasBody: body !== null };
  });
  answer('fetch.read', async ({ id }) => {
    const read = await open.get(id)?.reader?.read();
    if (read?.done) open.delete(id);
    return read?.value;
  });
  connection.onNotification('fetch.abort', abort);
  connection.onDispose(() => open.forEach((_, id) => abort({ id })));
}

/** The daemon's end. */
export function fetchThrough(connection: MessageConnection): typeof fetch {
  let lastId = 0;
  const abort = (id: number) => void connection.sendNotification('fetch.abort', { id });
  // As with Node's own `fetch`, a body that is dropped unread lets its connection go.
  const dropped = new FinalizationRegistry(abort);

  return async (input, init) => {
    const id = ++lastId;
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    const request = new Request(input, { ...init, signal: null });
    const { url, method, redirect, headers } = request;
    const sent: Sent = { id, url, method, redirect, headers: [...headers] };
    if (request.body) sent.body = await request.arrayBuffer();

    signal?.throwIfAborted();
    const stop = () => abort(id);
    const release = () => signal?.removeEventListener('abort', stop);
    signal?.addEventListener('abort', stop);

    async function ask<Value>(name: string, params: object): Promise<Value> {
      const outcome = await connection.sendRequest<Outcome<Value>>(name, params);
      signal?.throwIfAborted();
      if ('value' in outcome) return outcome.value;
      release();
      throw errorOf(outcome.failure);
    }

    const head = await ask<Received>('fetch.send', sent);
    if (!head.hasBody) {
      release();
      return withBody(head, null);
    }
    const body = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const chunk = await ask<Uint8Array | undefined>('fetch.read', { id });
        if (chunk) return controller.enqueue(chunk);
        release();
        controller.close();
      },
      cancel() {
        release();
        stop();
      },
    });
    dropped.register(body, id);
    return withBody(head, body);
  };
}
