/**
 * Reads an HTTP/1.1 connection from a copy of its bytes, which pass both ways as they came. So the program meets
 * the upstream's own framing and keep-alive, and what cannot be parsed still arrives.
 */
import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { HTTPParser, type OnHeadersCompleteParser } from 'http-parser-js';
import { describeFailure, headerValue, type Outcome, pairHeaders } from '../../../core/log/exchange.ts';
import { messageOf } from '../../../core/log/user-error.ts';
import { HOP_HEADERS } from '../forward.ts';
import { UNWATCHED, type Watch, type Watcher } from '../watcher.ts';
import { isRecorded } from './hosts.ts';
import { BACK_TO_HTTP, canFallBack, type FarEnd, SERVER_OPTIONS } from './http1.ts';
import { splice } from './splice.ts';

HTTPParser.encoding = 'latin1';
HTTPParser.maxHeaderSize = SERVER_OPTIONS.maxHeaderSize;
/** What a handler can tell the parser about a head. */
const [HAS_NO_BODY, ENDS_HTTP] = [1, 2];
const SWITCHING_PROTOCOLS = 101;

export interface TapParts {
  watcher: Watcher;
  missed(this: void, host: string, reason: string): void;
}

export function tapHttp1(client: Socket, upstream: Socket, { url, tcp }: FarEnd, { watcher, missed }: TapParts): void {
  /** Oldest first, which is the order of their answers. */
  const open: { method: string; observer: Watch }[] = [];
  let body = new EventEmitter();
  let answered = UNWATCHED;

  const requests = parserOf('REQUEST', {
    head(head) {
      const [method, path, all] = [String(head.method), head.url, pairHeaders(head.headers)];
      if (/websocket/i.test(headerValue(all, 'upgrade') ?? '') && canFallBack(path)) return turnBack();
      const sent = { method, url: url.origin + path, headers: all.filter(([name]) => !HOP_HEADERS.test(name)) };
      body = new EventEmitter();
      open.push({ method, observer: isRecorded(url, path) ? watcher.watch(sent, body) : UNWATCHED });
    },
    body: (bytes) => body.emit('data', bytes),
    // By then its last bytes have been passed on.
    end: () => process.nextTick((whole: EventEmitter) => whole.emit('end'), body),
  });

  const responses = parserOf('RESPONSE', {
    head({ statusCode, headers }) {
      const exchange = statusCode >= 200 || statusCode === SWITCHING_PROTOCOLS ? open.shift() : undefined;
      answered = exchange?.observer ?? UNWATCHED;
      answered().response(statusCode, pairHeaders(headers));
      if (statusCode === SWITCHING_PROTOCOLS) {
        // A WebSocket passes unread, and only its opening is recorded.
        stopReading();
        return ENDS_HTTP;
      }
      return exchange?.method === 'HEAD' || statusCode === 204 || statusCode === 304 ? HAS_NO_BODY : undefined;
    },
    body: (bytes) => answered().chunk(bytes),
    end: () => answered().end('complete'),
  });

  const readRequests = (bytes: Buffer) => read(requests, bytes);
  const readResponses = (bytes: Buffer) => read(responses, bytes);

  function read(parser: Parser, bytes: Buffer): void {
    try {
      const result = parser.execute(bytes);
      if (result instanceof Error) throw result;
    } catch (error) {
      const reason = `a connection did not keep to HTTP/1.1 (${messageOf(error)})`;
      stopReading();
      endAll('failed', reason);
      missed(url.host, reason);
    }
  }

  function stopReading(): void {
    client.off('data', readRequests);
    upstream.off('data', readResponses);
  }

  function turnBack(): void {
    stopReading();
    upstream.destroy();
    client.end(BACK_TO_HTTP);
  }

  function endAll(outcome: Outcome, error?: string): void {
    for (const observer of [answered, ...open.splice(0).map((exchange) => exchange.observer)]) {
      observer().end(outcome, error);
    }
  }

  function upstreamClosed(cause?: Error): void {
    if (client.readableEnded) return endAll('aborted');
    // An answer that gave no length ends with its connection.
    if (!cause) responses.finish();
    endAll('failed', describeFailure(new Error('the upstream closed the connection early', { cause })));
  }

  // A request is seen before it goes on, so that it can be turned back.
  client.on('data', readRequests).on('close', () => endAll('aborted'));
  upstream.on('end', upstreamClosed).on('error', upstreamClosed);
  splice(client, upstream, tcp);
  upstream.on('data', readResponses);
}

type Parser = InstanceType<typeof HTTPParser>;

interface Handlers {
  head: OnHeadersCompleteParser;
  body(this: void, bytes: Buffer): void;
  end(this: void): void;
}

function parserOf(type: 'REQUEST' | 'RESPONSE', { head, body, end }: Handlers): Parser {
  const parser = new HTTPParser(type);
  // Handlers that are set by these names are told of any method, and by its name.
  parser.onHeadersComplete = head;
  parser.onMessageComplete = end;
  parser.onBody = (bytes, _, length) => {
    // The parser would step back by a negative length, and might never finish.
    if (!(length > 0)) throw new Error('a length is not valid');
    body(bytes);
  };
  return parser;
}
