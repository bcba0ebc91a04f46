/** Carries one HTTP/1.1 exchange between a program and its upstream, each chunk at once. */
import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { HeaderList } from '../../core/log/events.ts';
import { describeFailure, pairHeaders } from '../../core/log/exchange.ts';
import { dropConnection } from './gateway.ts';
import type { Watch } from './watcher.ts';

/** These belong to one connection, not to the message. */
export const HOP_HEADERS =
  /^(?:host|connection|keep-alive|proxy-connection|proxy-authorization|te|trailer|transfer-encoding|upgrade|expect|http2-settings)$/i;

export interface Forwarding {
  /** Called once the request is piped onward. */
  watch(): Watch;
  explain(error: unknown): string;
  /** Ends the program's request where the upstream gave no answer. */
  unanswered(cause: string): void;
}

export function forward(
  request: IncomingMessage,
  response: ServerResponse,
  outgoing: ClientRequest,
  forwarding: Forwarding,
): void {
  request.on('end', () => outgoing.addTrailers(request.trailersDistinct)).pipe(outgoing);
  const observer = forwarding.watch();

  function fail(error: unknown): void {
    const cause = forwarding.explain(error);
    observer().end('failed', cause);
    request.unpipe(outgoing).resume();
    if (!response.headersSent) forwarding.unanswered(cause);
    else if (!response.writableEnded) dropConnection(response);
  }
  outgoing.on('error', fail);
  outgoing.on('response', (incoming) => {
    try {
      relay(incoming, response, observer, fail);
    } catch (error) {
      // Node reads some status lines and headers that it will not write.
      outgoing.destroy();
      observer().end('failed', describeFailure(error));
      response.destroy();
    }
  });
  response.on('close', () => {
    if (response.writableFinished) return;
    observer().end('aborted');
    outgoing.destroy();
  });
}

function relay(incoming: IncomingMessage, response: ServerResponse, observer: Watch, fail: (error: unknown) => void) {
  const status = incoming.statusCode ?? 502;
  incoming.on('error', (error) => fail(new Error('the upstream closed the connection early', { cause: error })));
  response.sendDate = false;
  response.writeHead(status, incoming.statusMessage, without(HOP_HEADERS, incoming.rawHeaders));
  // An empty write sends the headers now, and in Latin-1 as they came, which `flushHeaders` does not.
  response.write(Buffer.alloc(0));
  incoming.pipe(response);
  observer().response(status, pairHeaders(incoming.rawHeaders));
  incoming.on('data', (bytes: Buffer) => observer().chunk(bytes));
  incoming.on('end', () => observer().end('complete'));
}

export function without(names: RegExp, rawHeaders: string[]): string[] {
  return rawHeaders.filter((_, index) => !names.test(rawHeaders[index - (index % 2)] ?? ''));
}

/** A request's headers in their own case and order, less those that `dropped` names. */
export function headersToSend(request: IncomingMessage, dropped = HOP_HEADERS): OutgoingHttpHeaders {
  const names = without(dropped, request.rawHeaders).filter((_, index) => index % 2 === 0);
  const valuesOf = (name: string) => request.headersDistinct[name.toLowerCase()] ?? [];
  // Node takes no list for `Host`.
  return Object.fromEntries(
    names.map((name) => [name, valuesOf(name).length > 1 ? valuesOf(name) : valuesOf(name)[0]]),
  );
}

export function headersToRecord(headers: OutgoingHttpHeaders): HeaderList {
  const pairs = Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name) && !name.startsWith(':'));
  return pairs.flatMap(([name, values]) => [values].flat().map((value): [string, string] => [name, String(value)]));
}
