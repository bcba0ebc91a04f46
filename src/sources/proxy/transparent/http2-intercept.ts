/**
 * Hands HTTP/2 streams to an interceptor. What it sends goes on over HTTP/2, because AWS's clients sign `:authority`,
 * and on a connection of our own, because the program's may be long gone by then.
 */
import { once } from 'node:events';
import http2, {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { pairHeaders, type WireRequest } from '../../../core/log/exchange.ts';
import { HOP_HEADERS, headersToRecord, without } from '../forward.ts';
import { headersFor, type Interceptor, type Reply } from '../intercept.ts';
import { IDLE_CONNECTION_MS } from '../upstream-agents.ts';
import type { Dialer } from './dialer.ts';
import { addressOf } from './hosts.ts';

/** In megabytes. Node's default of 10 would refuse a few long requests at once. */
export const LIMITS = { maxSessionMemory: 1024 };

export class Http2Interceptor {
  readonly #interceptor: Interceptor;
  readonly #dialer: Dialer;
  /** By origin, those that take new streams. */
  readonly #sessions = new Map<string, ClientHttp2Session>();
  readonly #open = new Set<ClientHttp2Session>();

  constructor(interceptor: Interceptor, dialer: Dialer) {
    this.#interceptor = interceptor;
    this.#dialer = dialer;
  }

  takes({ method, url }: WireRequest): boolean {
    return this.#interceptor.takes(method, url);
  }

  answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, request: WireRequest): void {
    this.#answer(stream, headers, request).catch((error: unknown) => {
      const reset = () => stream.destroy(error as Error);
      // What was written leaves first.
      if (stream.headersSent && stream.writable) stream.write('', reset);
      else reset();
    });
  }

  dispose(): void {
    for (const session of this.#open) session.destroy();
  }

  async #answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, request: WireRequest): Promise<void> {
    const left = new AbortController();
    let isWhole = false;
    stream.on('close', () => isWhole || left.abort());
    const body = await buffer(stream.iterator({ destroyOnReturn: false }));
    // A stream that was reset ends too, and must not pass for a whole one.
    if (stream.rstCode) return;
    const send = (signal: AbortSignal, edited?: Uint8Array) =>
      this.#send(new URL(request.url), headersFor(headers, edited), edited ?? body, signal);
    const reply = await this.#interceptor.answer({ request: { ...request, body }, left: left.signal, send });

    const byName = Map.groupBy(pairHeaders(without(HOP_HEADERS, reply.rawHeaders)), ([name]) => name);
    const fields = [...byName].map(([name, pairs]) => {
      const values = pairs.map(([, value]) => value);
      return [name, name === 'set-cookie' ? values : values.join(', ')] as const;
    });
    const options = { endStream: false, sendDate: false };
    stream.respond({ ':status': reply.status, ...Object.fromEntries(fields) }, options);
    await pipeline(reply.body, stream, { end: false });
    isWhole = true;
    stream.end();
  }

  async #send(url: URL, headers: OutgoingHttpHeaders, body: Uint8Array, signal: AbortSignal): Promise<Reply> {
    const known = this.#sessions.get(url.origin);
    const session = known && !known.closed && !known.destroyed ? known : await this.#connect(url, signal);
    const outgoing = session.request(headers, { signal, endStream: body.length === 0 }).on('error', () => {});
    if (body.length > 0) outgoing.end(body);
    const closed = once(outgoing, 'close').then(() =>
      Promise.reject(new Error('the upstream closed the stream early')),
    );
    const [answer] = (await Promise.race([once(outgoing, 'response'), closed])) as [IncomingHttpHeaders];
    return { status: Number(answer[':status']), rawHeaders: headersToRecord(answer).flat(), body: wholeOf(outgoing) };
  }

  async #connect(url: URL, signal: AbortSignal): Promise<ClientHttp2Session> {
    const address = addressOf(url);
    const socket = await this.#dialer.secure(await this.#dialer.dial(address, signal), address.host, ['h2'], signal);
    const options = { ...LIMITS, createConnection: () => socket, settings: { enablePush: false } };
    const session = http2.connect(url.origin, options).on('error', () => {});
    // Closing lets the streams that are open finish, however long they are silent.
    session.setTimeout(IDLE_CONNECTION_MS, () => session.close());
    this.#open.add(session.on('close', () => this.#open.delete(session)));
    this.#sessions.set(url.origin, session);
    return session;
  }
}

async function* wholeOf(stream: ClientHttp2Stream): AsyncGenerator<Uint8Array> {
  yield* stream as AsyncIterable<Uint8Array>;
  if (stream.rstCode) throw new Error('the upstream closed the stream early');
}
