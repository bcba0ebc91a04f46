/** Asks a server what a graph takes. */
import { asObject } from '../../core/calls/json.ts';
import type { Json } from '../../core/log/events.ts';
import { fieldsOf, type InputField } from './graph-input.ts';
import { isConnectionLost, type Server, statusOf } from './server.ts';

/**
 * For a graph with no schema at run time, the JavaScript server compiles the source, which takes seconds, and does so
 * again each time that it fails. So every session of this process shares a request that is open or was refused.
 */
const slowAnswers = new Map<string, Promise<InputField[]>>();

/** One broken connection must not turn a known input into a guess. A server that was silent is not waited for twice. */
function askForSchemas({ sdk }: Server, assistantId: string) {
  const ask = () => sdk.assistants.getSchemas(assistantId);
  return ask().catch((error: unknown) => {
    if (!isConnectionLost(error) || (error instanceof Error && error.name.includes('Timeout'))) throw error;
    return ask();
  });
}

/** Empty where the server has not said when `patience` ends. It never fails, since a graph can be run without it. */
export function fetchInputFields(server: Server, assistantId: string, patience: AbortSignal): Promise<InputField[]> {
  const key = `${server.url} ${assistantId}`;
  const answer =
    slowAnswers.get(key) ??
    askForSchemas(server, assistantId).then(
      (schemas) => {
        slowAnswers.delete(key);
        const { input_schema, state_schema } = asObject(schemas as unknown as Json);
        return fieldsOf(input_schema ?? state_schema);
      },
      (error: unknown) => {
        if (statusOf(error) !== 500) slowAnswers.delete(key);
        return [];
      },
    );
  slowAnswers.set(key, answer);
  return new Promise((resolve) => {
    if (patience.aborted) resolve([]);
    patience.addEventListener('abort', () => resolve([]), { once: true });
    void answer.then(resolve);
  });
}
