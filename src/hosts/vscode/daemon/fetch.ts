/**
 * The editor applies its proxy settings and the system's certificates to the main thread's `fetch` alone. So the
 * daemon's thread has that one send its requests, and pass each answer back as it arrives.
 */
import { EventEmitter, on } from 'node:events';
import type { MessageConnection } from 'vscode-jsonrpc';
import type { HeaderList } from '../../../core/log/events.ts';
import { tell } from '../../../core/protocol/rpc.ts';
import { type ResponseHead, withBody } from '../../../sources/http/tee.ts';

type Sent = Pick<Request, 'url' | 'method' | 'redirect'> & { id: number; headers: HeaderList; body?: ArrayBuffer };

/** A cloned error would lose its `code`, which is often all that says why a connection failed. */
type Failure = { name: string; message: string; code?: unknown; cause?: Failure };
/** An answer is its head, its chunks and then an empty step. A failure may come in place of any of them. */
type Step = { head?: ResponseHead & { hasBody: boolean }; chunk?: Uint8Array; failure?: Failure };

function failureOf(thrown: unknown): Failure {
  const { name, message, code, cause }: NodeJS.ErrnoException =
    thrown instanceof Error ? thrown : Error(String(thrown));
  return { name, message, code, cause: cause instanceof Error ? failureOf(cause) : undefined };
}

function errorOf({ name, message, code, cause }: Failure): Error {
  const Kind = name === 'TypeError' ? TypeError : Error;
  return Object.assign(new Kind(message, cause && { cause: errorOf(cause) }), { name, code });
}

/** The main thread's end. It reads a body at once, since a stream that fails drops what was not yet read. */
export function serveFetch(connection: MessageConnection): void {
  const open = new Map<number, AbortController>();

  async function send({ id, url: target, ...init }: Sent): Promise<void> {
    const stopper = new AbortController();
    const pass = (step: Step) => open.has(id) && tell(connection, 'fetch.step', { id, step });
    open.set(id, stopper);
    try {
      const response = await fetch(target, { ...init, signal: stopper.signal });
      const { url, status, statusText, ok, redirected, type, headers, body } = response;
      pass({ head: { url, status, statusText, ok, redirected, type, headers: [...headers], hasBody: body !== null } });
      for await (const chunk of body ?? []) pass({ chunk });
      pass({});
    } catch (error) {
      pass({ failure: failureOf(error) });
    }
    open.delete(id);
  }
  function abort({ id }: { id: number }): void {
    open.get(id)?.abort();
    open.delete(id);
  }

  connection.onNotification('fetch.send', send);
  connection.onNotification('fetch.abort', abort);
  connection.onDispose(() => open.forEach((_, id) => abort({ id })));
}

/** The daemon's end. */
export function fetchThrough(connection: MessageConnection): typeof fetch {
  const arrivals = new EventEmitter().setMaxListeners(0);
  // As with Node's own `fetch`, a body that is dropped unread lets its connection go.
  const dropped = new FinalizationRegistry((close: () => void) => close());
  let lastId = 0;
  connection.onNotification(
    'fetch.step',
    ({ id, step }: { id: number; step: Step }) => void arrivals.emit(`${id}`, step),
  );

  return async (input, init) => {
    const id = ++lastId;
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    const request = new Request(input, { ...init, signal: null });
    const { url, method, redirect, headers } = request;
    const sent: Sent = { id, url, method, redirect, headers: [...headers] };
    if (request.body) sent.body = await request.arrayBuffer();
    signal?.throwIfAborted();
    const steps = on(arrivals, `${id}`) as AsyncIterator<[Step], undefined>;

    function close(): void {
      signal?.removeEventListener('abort', close);
      void steps.return?.();
      tell(connection, 'fetch.abort', { id });
    }
    async function next(): Promise<Step> {
      const [step = {}] = (await steps.next()).value ?? [];
      signal?.throwIfAborted();
      if (!step.chunk && !step.head?.hasBody) close();
      if (step.failure) throw errorOf(step.failure);
      return step;
    }

    signal?.addEventListener('abort', close);
    tell(connection, 'fetch.send', sent);
    const { head } = (await next()) as Required<Step>;
    if (!head.hasBody) return withBody(head, null);
    const body = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const { chunk } = await next();
        if (chunk) controller.enqueue(chunk);
        else controller.close();
      },
      cancel: close,
    });
    dropped.register(body, close);
    return withBody(head, body);
  };
}
