/** One LangGraph server, through its SDK. Every request names its cause when it fails, and none can leak the key. */
import { Client } from '@langchain/langgraph-sdk';
import { asObject, asObjects, asText } from '../../core/calls/json.ts';
import { messageText, roleOf } from '../../core/calls/langchain.ts';
import { MAX_BODY_BYTES } from '../../core/log/compression.ts';
import type { Failure, Json } from '../../core/log/events.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { oneLine } from '../../core/text/format.ts';
import { Redactor } from '../../sources/http/redaction.ts';
import type { Endpoint } from './server-access.ts';

const REQUEST_TIMEOUT_MS = 60_000;
const LISTED = 100;
const QUOTED_CHARS = 400;

export interface GraphChoice {
  assistantId: string;
  graph: string;
  name: string;
}

export interface ThreadChoice {
  threadId: string;
  status: string;
  updatedAt: string;
  /** Empty where its state has no messages. */
  firstPrompt: string;
}

export class Server {
  readonly url: string;
  readonly sdk: Client;
  private readonly redactor = new Redactor();

  constructor({ url, key, fetch }: Endpoint) {
    this.url = url;
    if (key) this.redactor.learn([['x-api-key', key]]);
    // A redirect would carry the key to another address.
    const confined: typeof fetch = async (input, init) =>
      boundAnswer(await fetch(input, { ...init, redirect: 'manual' }), url);
    this.sdk = new Client({
      apiUrl: url,
      // Without null, the SDK sends any LangSmith key that is in the environment.
      apiKey: key ?? null,
      timeoutMs: REQUEST_TIMEOUT_MS,
      callerOptions: { fetch: confined, maxRetries: 0 },
    });
  }

  /** False where it wants a key, or another one. */
  admits(): Promise<boolean> {
    const isRefusal = (error: unknown) => this.explain(error).code === 'auth';
    return this.ask(() =>
      this.sdk.assistants.search({ limit: 1 }).then(
        () => true,
        (error: unknown) => (isRefusal(error) ? false : Promise.reject(error as Error)),
      ),
    );
  }

  graphs(): Promise<GraphChoice[]> {
    return this.ask(async () => {
      const assistants = await this.sdk.assistants.search({ limit: LISTED });
      const choices = assistants.map(({ assistant_id, graph_id, name }) => ({
        assistantId: assistant_id,
        graph: graph_id,
        name: name || graph_id,
      }));
      return choices.toSorted((a, b) => a.name.localeCompare(b.name));
    });
  }

  /** The latest, newest first. */
  threads(graph: string): Promise<ThreadChoice[]> {
    return this.ask(async () => {
      const query = { metadata: { graph_id: graph }, limit: LISTED, sortBy: 'updated_at', sortOrder: 'desc' } as const;
      return (await this.sdk.threads.search<Json>(query)).map(({ thread_id, status, updated_at, values }) => {
        const first = asObjects(asObject(values).messages).find((message) => roleOf(message) === 'user');
        return { threadId: thread_id, status, updatedAt: asText(updated_at), firstPrompt: messageText(first ?? {}) };
      });
    });
  }

  /** Turns any failure of `request` into a `UserError`. */
  async ask<Result>(request: () => Promise<Result>): Promise<Result> {
    try {
      return await request();
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw new UserError(statusOf(error) === 404 ? 'not-found' : 'unavailable', this.explain(error).message);
    }
  }

  explain(error: unknown): Failure {
    const status = statusOf(error);
    const { url } = this;
    const said = this.quote(messageOf(error));
    if (isConnectionLost(error)) {
      return { code: 'unreachable', message: `Cannot reach ${url}. Check that the server runs, then retry.` };
    }
    if (status === 401 || status === 403) {
      return { code: 'auth', message: `${url} refused the request (HTTP ${status}). Attach again with a valid key.` };
    }
    if (status === undefined) {
      return { code: 'server', message: `${url} did not answer as a LangGraph server does (${said}).` };
    }
    if (status < 400) {
      return { code: 'server', message: `${url} redirects, which is not followed. Attach to its final address.` };
    }
    if (status === 409) {
      return { code: 'server', message: 'Another run is using this thread. Let it finish, then retry.' };
    }
    return { code: status === 429 ? 'rate-limit' : 'server', message: `${url} answered ${said}` };
  }

  /** The server's own words, on one line and without the key. */
  quote(text: string): string {
    return oneLine(this.redactor.text(text), Infinity).slice(0, QUOTED_CHARS).toWellFormed();
  }
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof Error && 'status' in error && typeof error.status === 'number' ? error.status : undefined;
}

/** Whether asking again may help: no answer came, or a gateway answered in the server's place. */
export function isConnectionLost(error: unknown): boolean {
  const status = statusOf(error);
  if (status !== undefined) return status >= 502 && status <= 504;
  if (!(error instanceof Error)) return false;
  const isLost = /Connection|Timeout|Reconnect/.test(error.name) || /terminated|fetch failed/.test(error.message);
  return isLost || isConnectionLost(error.cause);
}

const BLANK_LINES = ['\n\n', '\n\r\n', '\r\r'];

/**
 * The SDK holds a whole answer, or a whole event of a stream, in memory, and has no limit for either. So this body fails
 * once it passes ours. A stream may go on for ever; one event may not.
 */
export function boundAnswer(response: Response, url: string): Response {
  if (!response.body) return response;
  const isStream = response.headers.get('content-type')?.includes('text/event-stream') ?? false;
  let heldBytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
      if (isStream && BLANK_LINES.some((blank) => bytes.includes(blank))) heldBytes = 0;
      heldBytes += bytes.length;
      if (heldBytes <= MAX_BODY_BYTES) return next.enqueue(chunk);
      const what = isStream ? 'an event' : 'an answer';
      throw new UserError('unavailable', `${url} sent ${what} larger than the limit of ${MAX_BODY_BYTES >> 20} MB.`);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}
