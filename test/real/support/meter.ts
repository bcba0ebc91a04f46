// Passes bytes to a server and back unchanged, and keeps the counts that the server stated. It shares no code with
// src/, so that it can judge our readers.
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface ServedCall {
  path: string;
  status?: number;
  request: string;
  /** As much as has come. */
  response: string;
  /** True once the server has ended its answer, or the client has gone. */
  isOver: boolean;
  /** The whole prompt, cached or not. Each count is undefined if the server did not state it. */
  inputTokens?: number;
  cachedTokens?: number;
  outputTokens?: number;
}

const MODEL_CALL = /\/(chat\/completions|responses|messages)(\?|$)/;

function countsIn({ path, response }: ServedCall) {
  const last = (field: string) => {
    const found = [...response.matchAll(new RegExp(`"${field}": ?(\\d+)`, 'g'))].at(-1);
    return found && Number(found[1]);
  };
  const cachedTokens = last('cached_tokens') ?? last('cache_read_input_tokens');
  const stated = last('prompt_tokens') ?? last('input_tokens');
  // Anthropic's API leaves the cached part out of its input count.
  const inputTokens = stated !== undefined && path.includes('/messages') ? stated + (cachedTokens ?? 0) : stated;
  return { inputTokens, cachedTokens, outputTokens: last('completion_tokens') ?? last('output_tokens') };
}

export async function startMeter(upstream: string) {
  const calls: ServedCall[] = [];
  const server = createServer((request, response) => {
    const call: ServedCall = { path: request.url, request: '', response: '', isOver: false };
    if (MODEL_CALL.test(call.path)) calls.push(call);
    const options = { method: request.method, headers: request.headers, agent: false };
    const outgoing = forward(upstream + request.url, options, (incoming) => {
      call.status = incoming.statusCode;
      response.writeHead(incoming.statusCode, incoming.headers).flushHeaders();
      incoming.on('data', (bytes) => (call.response += bytes)).on('error', () => response.destroy());
      incoming.pipe(response);
    });
    outgoing.on('error', () => response.destroy());
    response.on('close', () => {
      call.isOver = true;
      outgoing.destroy();
    });
    request.on('data', (bytes) => (call.request += bytes)).pipe(outgoing);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls: (): ServedCall[] => calls.map((call) => ({ ...call, ...countsIn(call) })),
    close: () => server.close().closeAllConnections(),
  };
}
