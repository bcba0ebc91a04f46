/** Reads a run's stream to its end. A run does not depend on its reader, so a lost connection is simply made again. */
import { setTimeout as sleep } from 'node:timers/promises';
import { asObject, asText } from '../../core/calls/json.ts';
import type { Json } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { RunRecorder } from '../../sources/langgraph/run-recorder.ts';
import { isConnectionLost, type Server } from './server.ts';

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 3000;
/** The dev server keeps a finished run's stream for two minutes. */
const PATIENCE_MS = 60_000;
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

/** Asks again while the connection is lost. `request` calls `progressed` to earn the full patience once more. */
export async function retryWhileLost<Result>(
  signal: AbortSignal,
  request: (progressed: () => void) => Promise<Result>,
): Promise<Result> {
  let waitedMs = 0;
  for (;;) {
    try {
      return await request(() => (waitedMs = 0));
    } catch (error) {
      if (signal.aborted || !isConnectionLost(error) || waitedMs >= PATIENCE_MS) throw error;
    }
    const waitMs = Math.min(Math.max(waitedMs, FIRST_WAIT_MS), LONGEST_WAIT_MS);
    await sleep(waitMs, undefined, { signal });
    waitedMs += waitMs;
  }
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

  const status = await retryWhileLost(signal, async (progressed) => {
    for (;;) {
      joins += 1;
      const options = { signal, lastEventId, cancelOnDisconnect: false, maxReconnectAttempts: 0 };
      for await (const part of withOwnCause(runs.joinStream(thread, runId, options))) {
        const { id, event, data } = part as { id?: string; event: string; data: Json };
        progressed();
        lastEventId = id ?? lastEventId;
        hasTasks ||= event.startsWith('tasks');
        if (event === 'error') error = data;
        else recorder.record(event, data);
      }
      // A gateway may close an idle stream as though it were complete.
      const run = await runs.get(thread, runId, { signal });
      if (run.status !== 'pending' && run.status !== 'running') return run.status;
      await sleep(FIRST_WAIT_MS, undefined, { signal });
    }
  });
  return { status, error, mayLackSteps: joins > 1 || !hasTasks };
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
