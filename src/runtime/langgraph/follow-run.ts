/** Reads a run's stream to its end. A run does not depend on its reader, so a lost connection is simply made again. */
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { asObject, asText } from '../../core/calls/json.ts';
import type { Json } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { RunRecorder } from '../../sources/langgraph/run-recorder.ts';
import { isConnectionLost, type Server } from './server.ts';

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 3000;
/** A minute of waiting. The dev server keeps a finished run's stream for two. */
const RETRIES = 24;
/** As a `Last-Event-ID`, it asks for the whole stream. */
const BEFORE_ALL = '-1';
/** Python's server streams this for any exception that is not built in, such as a provider's refusal. */
const WITHHELD = 'An internal error occurred';

export interface Followed {
  /** The server's: `success`, `error`, `timeout` or `interrupted`. A run that stops at an interrupt is a success. */
  status: string;
  /** What the stream's `error` event held. */
  error?: Json;
  /** The stream may have left out steps, which the thread's history then has. */
  mayLackSteps: boolean;
}

/** Why a run failed, from its stream's error and from those that the thread's state keeps for its tasks. */
export function causeOf({ status, error }: Followed, taskErrors: string[]): string {
  const kept = taskErrors.find((text) => text !== '');
  if (error === undefined) return kept ?? status;
  const [type, message] = [asText(asObject(error).error), asText(asObject(error).message)];
  if (message === '') return kept ?? (type || asText(error) || status);
  if (message === WITHHELD) return kept ?? `${type}. The server’s own log says more.`;
  // A message such as a KeyError's says nothing without its type.
  return type === '' || type === 'Error' ? message : `${type}: ${message}`;
}

export function retryWhileLost<Result>(signal: AbortSignal, request: () => Promise<Result>): Promise<Result> {
  const waits = { retries: RETRIES, minTimeout: FIRST_WAIT_MS, maxTimeout: LONGEST_WAIT_MS };
  return pRetry(request, { ...waits, signal, shouldRetry: ({ error }) => isConnectionLost(error) });
}

export async function followRun(
  server: Server,
  { thread, runId, recorder, signal }: { thread: string; runId: string; recorder: RunRecorder; signal: AbortSignal },
): Promise<Followed> {
  const { runs } = server.sdk;
  let lastEventId = BEFORE_ALL;
  let joins = 0;
  let hasTasks = false;
  let error: Json | undefined;

  async function join(): Promise<string> {
    joins += 1;
    let hasRead = false;
    try {
      const options = { signal, lastEventId, cancelOnDisconnect: false, maxReconnectAttempts: 0 };
      for await (const part of withOwnCause(runs.joinStream(thread, runId, options))) {
        const { id, event, data } = part as { id?: string; event: string; data: Json };
        hasRead = true;
        lastEventId = id ?? lastEventId;
        hasTasks ||= event.startsWith('tasks');
        if (event === 'error') error = data;
        else recorder.record(event, data);
      }
      // A gateway may close an idle stream as though it were complete.
      return (await runs.get(thread, runId, { signal })).status;
    } catch (fault) {
      // After any progress, the retries are counted anew.
      if (hasRead && isConnectionLost(fault)) return 'running';
      throw fault;
    }
  }

  for (;;) {
    const status = await retryWhileLost(signal, join);
    if (status !== 'pending' && status !== 'running') return { status, error, mayLackSteps: joins > 1 || !hasTasks };
    await sleep(FIRST_WAIT_MS, undefined, { signal });
  }
}

/** The SDK reports every fault in a stream as a lost connection, even one that a new connection would meet again. */
async function* withOwnCause<Part>(parts: AsyncIterable<Part>): AsyncGenerator<Part> {
  try {
    yield* parts;
  } catch (error) {
    const cause = error instanceof Error ? error.cause : undefined;
    throw cause instanceof UserError || cause instanceof SyntaxError ? cause : error;
  }
}
