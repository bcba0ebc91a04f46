/**
 * Where a replay or the debugger takes a request out of the proxy's hands. It is read whole, and the interceptor says
 * what the program gets: the upstream's answer, a recorded one, or one that a person wrote. The interceptor also does
 * the recording, as only it knows what was sent and paid for.
 */
import { once } from 'node:events';
import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { describeFailure, type ExchangeObserver, pairHeaders, type WireRequest } from '../../core/log/exchange.ts';
import { DecodingObserver } from '../http/decoding-observer.ts';
import { HOP_HEADERS, headersToRecord, without } from './forward.ts';
import { dropConnection } from './gateway.ts';
import type { UpstreamAgents } from './upstream-agents.ts';

/** These describe the bytes of the body that the program sent. */
const BODY_HEADERS = /^(?:content-length|content-encoding|transfer-encoding)$/i;

export interface Reply {
  status: number;
  statusMessage?: string | undefined;
  /** Names and values in turn, as Node lists them. */
  rawHeaders: string[];
  /** Throws where the answer breaks off. */
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

/** What only the base-URL proxy knows of a request. */
interface Routed {
  /** The path and query after the base URL. */
  path: string;
  /** Why the key rules do not let it be sent. Only a replay gets such a request, as it may have no need to send it. */
  refusal: string | undefined;
}

export interface Intercepted {
  /** With the upstream's URL, and with its credentials. */
  request: WireRequest & { body: Uint8Array };
  /** Aborts when the program hangs up. */
  left: AbortSignal;
  /** Sends it upstream, as it came or with this uncompressed body. It works after the program has hung up too. */
  send(signal: AbortSignal, body?: Uint8Array): Promise<Reply>;
  route?: Routed | undefined;
}

export interface Interceptor {
  /** A request that is not taken is carried and watched as in any capture. */
  takes(method: string, url: string): boolean;
  /** Rejects where the upstream gave no answer. */
  answer(intercepted: Intercepted): Promise<Reply>;
}

/** Where a request would have gone. */
export interface Onward {
  url: URL;
  path: string;
  method: string;
  headers: OutgoingHttpHeaders;
  agents: UpstreamAgents;
  /** The headers are all that the program sent, `Host` too, and Node is to add none. */
  isVerbatim?: boolean;
  route?: Routed;
}

/** `unanswered` ends the program's request where the interceptor has no reply. */
export function intercept(
  interceptor: Interceptor,
  request: IncomingMessage,
  response: ServerResponse,
  onward: Onward,
  unanswered: (cause: string) => void,
): void {
  const left = new AbortController();
  response.on('close', () => response.writableFinished || left.abort());

  async function carry(): Promise<void> {
    const reply = await interceptor.answer(interceptedOf(onward, await buffer(request), left.signal));
    response.sendDate = false;
    response.writeHead(reply.status, reply.statusMessage, without(HOP_HEADERS, reply.rawHeaders));
    response.write(Buffer.alloc(0));
    await pipeline(reply.body, response, { end: false });
    response.end();
  }
  carry().catch((error: unknown) => {
    if (response.headersSent) dropConnection(response);
    else unanswered(describeFailure(error));
  });
}

function interceptedOf(onward: Onward, body: Buffer, left: AbortSignal) {
  const { url, path, method, headers, agents, isVerbatim, route } = onward;
  async function send(signal: AbortSignal, edited?: Uint8Array): Promise<Reply> {
    if (route?.refusal) throw new Error(route.refusal);
    const own = { headers: headersFor(headers, edited), setDefaultHeaders: !isVerbatim };
    const options = { path, method, ...own, agent: agents.agentFor(url), signal };
    const outgoing = (url.protocol === 'https:' ? https : http).request(url, options).end(edited ?? body);
    const [incoming] = (await once(outgoing, 'response').catch((error: unknown) => {
      throw new Error(agents.explain(url, error));
    })) as [IncomingMessage];
    // A later fault reaches the body too.
    outgoing.on('error', () => {});
    const { statusCode: status = 502, statusMessage, rawHeaders } = incoming;
    return { status, statusMessage, rawHeaders, body: incoming };
  }
  const request = { method, url: url.origin + path, headers: headersToRecord(headers), body };
  return { request, left, send, route } satisfies Intercepted;
}

/** A request's headers, made to fit a body that a person has changed. */
export function headersFor(headers: OutgoingHttpHeaders, edited: Uint8Array | undefined): OutgoingHttpHeaders {
  if (!edited) return headers;
  const kept = Object.entries(headers).filter(([name]) => !BODY_HEADERS.test(name));
  return { ...Object.fromEntries(kept), 'content-length': edited.byteLength };
}

/**
 * Shows a reply to an observer as it is read. `ended` resolves once the observer has heard the end, which is `aborted`
 * where `signal` has aborted by then, also if nobody reads the body.
 */
export function observeReply(
  coming: Promise<Reply>,
  observer: ExchangeObserver,
  signal: AbortSignal,
): { reply: Promise<Reply>; ended: Promise<void> } {
  const { promise: ended, resolve } = Promise.withResolvers<void>();
  const decoding = new DecodingObserver(observer, resolve);
  const abort = () => decoding.end('aborted');
  signal.addEventListener('abort', abort);
  void ended.then(() => signal.removeEventListener('abort', abort));
  function fail(error: unknown): never {
    if (signal.aborted) abort();
    else decoding.end('failed', describeFailure(error));
    throw error;
  }

  async function* copy({ body }: Reply): AsyncGenerator<Uint8Array> {
    try {
      for await (const bytes of body) {
        if (!signal.aborted) decoding.chunk(bytes);
        yield bytes;
      }
      decoding.end('complete');
    } catch (error) {
      fail(new Error('the upstream closed the connection early', { cause: error }));
    } finally {
      abort();
    }
  }
  const reply = coming.then((given) => {
    signal.throwIfAborted();
    decoding.response(given.status, pairHeaders(given.rawHeaders));
    return { ...given, body: copy(given) };
  });
  return { reply: reply.catch(fail), ended };
}
