/** Small builders and readers of logs, for the tests of everything that writes `http.*` events. */
import { serveOnLoopback } from '../../fixtures/loopback.ts';
import { chunkBytes } from '../../src/core/log/chunks.ts';
import { MemoryLog } from '../../src/core/log/memory-log.ts';
import { gatherExchanges } from '../../src/core/log/recorded.ts';
import { recordExchange } from '../../src/sources/http/exchange-recorder.ts';

export const CHAT_URL = 'https://models.test/v1/chat/completions';
export const SEEDED = { seed: 7, numRuns: 200 };

/** Each exchange takes a second: its response after 100 ms, then a chunk every 10 ms. */
export function logOf(...exchanges) {
  const log = new MemoryLog('Sample');
  for (const [index, exchange] of exchanges.entries()) {
    const { method = 'POST', url = CHAT_URL, headers = [], body, status = 200, answer = ['{}'] } = exchange;
    let now = Date.UTC(2026, 0, 1, 0, 0, index);
    const bytes = body === undefined ? undefined : Buffer.from(body.length === undefined ? JSON.stringify(body) : body);
    const observer = recordExchange(
      log,
      { exchange: `x${index + 1}` },
      () => now,
    )({ method, url, headers, body: bytes });
    now += 100;
    if (status) observer.response(status, exchange.answerHeaders ?? [['content-type', 'application/json']]);
    for (const chunk of status ? answer : []) {
      now += 10;
      observer.chunk(Buffer.from(chunk));
    }
    observer.end(exchange.outcome ?? 'complete', exchange.error);
  }
  return log;
}

export function exchangesOf(log) {
  return gatherExchanges(log.events).map(({ request, response, chunks, end }) => ({
    method: request.method,
    url: request.url,
    body: request.body ? Buffer.from(log.readBlob(request.body.hash)).toString() : '',
    status: response?.status,
    answer: Buffer.concat(chunks.map(chunkBytes)).toString(),
    outcome: end?.outcome,
  }));
}

/** All that a log holds, with chunks joined, so that a key cut in two would still be found. */
export function everythingIn(log) {
  return JSON.stringify([log.events, exchangesOf(log)]);
}

export function messagesOf(log, kind) {
  return log.events.filter((event) => event.kind === kind).map((event) => event.message);
}

export function cutAt(bytes, points) {
  const ends = [...points.map((point) => point % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}

/** Call inside a `describe`. Whatever is started through the result is stopped after each test. */
export function useServers() {
  const stops = [];
  afterEach(async () => {
    for (const stop of stops.splice(0).reverse()) await stop();
  });
  return {
    serve: async (handle) => {
      const server = await serveOnLoopback(async (request, response) => handle(request, response));
      stops.push(() => server.close());
      return server.origin;
    },
    keep: (gateway) => {
      stops.push(() => gateway.dispose());
      return gateway;
    },
  };
}

/** An address on loopback where nothing listens any more. */
export async function closedOrigin() {
  const server = await serveOnLoopback(async () => {});
  await server.close();
  return server.origin;
}
