import type { IncomingMessage, ServerResponse } from 'node:http';
import { pairHeaders } from '../../core/log/exchange.ts';
import { messageOf } from '../../core/log/user-error.ts';
import { BodyCopy } from '../http/body-copy.ts';
import { dropConnection, type Gateway, openGateway, sendError } from './gateway.ts';
import { PROVIDERS, SETUPS } from './providers.ts';
import { type Pace, replyFrom } from './replay-fetch.ts';
import { type Match, type ReplayMatcher } from './replay-matcher.ts';
import { ReplayMiss } from './replay-miss.ts';

/** The SDKs refuse to start without a key, though nothing here reads one. */
const PLACEHOLDER_KEY = 'agent-xray-replay-needs-no-key';

export interface ReplayServerOptions {
  matcher: ReplayMatcher;
  /** The environment that the program would have had. */
  env: NodeJS.ProcessEnv;
  pace?: Pace;
  onAnswer?(): void;
  onMiss?(miss: ReplayMiss): void;
}

/** Answers programs from a recording, on loopback. It opens no connection of its own. */
export async function startReplayServer(options: ReplayServerOptions): Promise<Gateway> {
  function handle(request: IncomingMessage, response: ServerResponse, target: string): void {
    const body = new BodyCopy(request);
    request.on('end', () => {
      // What came before `/v1` in the recorded URL was the recorder's own base URL, which may have had no `/v1`.
      const url = target.replace(/^\/v1(?=\/)/, '');
      const headers = pairHeaders(request.rawHeaders);
      let exchange: Match;
      try {
        exchange = options.matcher.take({ method: request.method ?? 'GET', url, headers, body: body.bytes() });
      } catch (error) {
        options.onMiss?.(error instanceof ReplayMiss ? error : new ReplayMiss(messageOf(error)));
        return sendError(response.setHeader('x-should-retry', 'false'), 400, messageOf(error));
      }
      options.onAnswer?.();
      answer(exchange, options.pace ?? 'instant', response).catch(() => dropConnection(response));
    });
  }

  const setups = PROVIDERS.map((provider) => SETUPS[provider]);
  const routes = setups.flatMap(({ variables, defaultUrl }) =>
    variables.map((variable) => ({ variable, basePath: defaultUrl.endsWith('/v1') ? '/v1' : '', handle })),
  );
  const gateway = await openGateway(routes, options.env);
  for (const { keyVariable } of setups) if (!options.env[keyVariable]) gateway.env[keyVariable] = PLACEHOLDER_KEY;
  return gateway;
}

async function answer(exchange: Match, pace: Pace, response: ServerResponse): Promise<void> {
  const left = new AbortController();
  response.on('close', () => left.abort());
  const played = await replyFrom(exchange, pace, left.signal);
  response.writeHead(played.status, played.rawHeaders).flushHeaders();
  for await (const chunk of played.body) response.write(chunk);
  response.end();
}
