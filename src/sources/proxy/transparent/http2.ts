/** Carries an HTTP/2 connection over one of its own to the upstream, stream for stream. */
import http2, { type ClientHttp2Stream, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import { describeFailure } from '../../../core/log/exchange.ts';
import { headersToRecord } from '../forward.ts';
import { UNWATCHED, type Watch, type Watcher } from '../watcher.ts';
import { isRecorded } from './hosts.ts';
import { type Http2Interceptor, LIMITS } from './http2-intercept.ts';

const { NGHTTP2_FLAG_END_STREAM: END_STREAM, NGHTTP2_REFUSED_STREAM, NGHTTP2_CANCEL } = http2.constants;

/** Without an `upstream`, a stream that is not intercepted is refused. */
export function carryHttp2(
  client: Socket,
  upstream: Socket | undefined,
  url: URL,
  { watcher, http2Interceptor }: { watcher: Watcher; http2Interceptor: Http2Interceptor | undefined },
): void {
  // A program that has ended its side is gone, and its streams would otherwise stay open until the next write.
  client.allowHalfOpen = false;
  const near = http2.performServerHandshake(client, LIMITS);
  const far =
    upstream && http2.connect(url, { ...LIMITS, createConnection: () => upstream, settings: { enablePush: false } });
  // A session's fault reaches its streams too, and is dealt with there.
  near.on('error', () => {}).on('close', () => far?.destroy());
  far?.on('error', () => {});
  for (const event of ['goaway', 'close']) far?.on(event, () => near.close());

  near.on('stream', (stream, headers, flags, rawHeaders?: string[]) => {
    stream.on('error', () => {});
    const { ':method': method = 'GET', ':path': path = '/' } = headers;
    const sent = { method, url: url.origin + path, headers: headersToRecord(headers) };
    if (isRecorded(url, path) && http2Interceptor?.takes(sent)) return http2Interceptor.answer(stream, headers, sent);
    if (!far) return stream.close(NGHTTP2_CANCEL);
    let outgoing: ClientHttp2Stream;
    try {
      // The object joins a repeated header, and the list, which needs Node 22.17, forgets which must not be indexed.
      const repeats = rawHeaders && rawHeaders.length > 2 * Object.keys(headers).length;
      outgoing = far.request(repeats ? rawHeaders : headers, { endStream: Boolean(flags & END_STREAM) });
    } catch {
      // The upstream is closing this connection. This code tells the program that it may safely try again.
      return stream.close(NGHTTP2_REFUSED_STREAM);
    }
    stream.pipe(outgoing, { end: false });
    // A stream that was reset ends too, and must not pass for a whole one.
    stream.on('end', () => stream.rstCode || outgoing.end());
    relay(stream, outgoing, isRecorded(url, path) ? watcher.watch(sent, stream) : UNWATCHED);
  });
}

function relay(stream: ServerHttp2Stream, outgoing: ClientHttp2Stream, observer: Watch): void {
  let trailers: IncomingHttpHeaders = {};
  let isAnswered = false;
  let isWhole = false;
  let cause: unknown;

  outgoing.on('response', (headers, flags) => {
    const endStream = Boolean(flags & END_STREAM);
    const options = { endStream, waitForTrailers: !endStream, sendDate: false };
    try {
      stream.respond(headers, options);
    } catch (error) {
      return void outgoing.destroy(error as Error);
    }
    isAnswered = true;
    outgoing.pipe(stream, { end: false });
    observer().response(headers[':status'] ?? 502, headersToRecord(headers));
    outgoing.on('data', (bytes: Buffer) => observer().chunk(bytes));
  });
  outgoing.on('trailers', (sent: IncomingHttpHeaders) => (trailers = sent));
  stream.on('wantTrailers', () => stream.sendTrailers(trailers));
  outgoing.on('end', () => {
    isWhole = isAnswered && !outgoing.rstCode;
    if (!isWhole) return;
    stream.end();
    observer().end('complete');
  });
  outgoing.on('error', (error: Error) => (cause = error));
  outgoing.on('close', () => {
    if (isWhole) return;
    const failure = new Error('the upstream closed the stream early', { cause });
    observer().end('failed', describeFailure(failure));
    if (outgoing.rstCode === NGHTTP2_REFUSED_STREAM) stream.close(NGHTTP2_REFUSED_STREAM);
    else stream.destroy(failure);
  });
  stream.on('close', () => {
    observer().end('aborted');
    if (!isWhole) outgoing.close(NGHTTP2_CANCEL);
  });
}
