import type { Connection } from '../../log/config.ts';
import type { Failure } from '../../log/events.ts';
import { messageOf, UserError } from '../../log/user-error.ts';
import { NetworkFault } from './model-fetch.ts';

const MAX_QUOTED_CHARS = 400;

function* causesOf(error: unknown, depth = 0): Iterable<Error> {
  if (!(error instanceof Error) || depth > 10) return;
  yield error;
  for (const cause of error instanceof AggregateError ? error.errors : [error.cause]) yield* causesOf(cause, depth + 1);
}

/** LangChain appends a link to its own troubleshooting pages. */
function firstLine(message: string): string {
  return (message.split('\n')[0] ?? '').slice(0, MAX_QUOTED_CHARS).replace(/\.?\s*$/, '');
}

/** A gateway answers with a web page, of which only the title says anything. */
function withoutPage(message: string): string {
  return message.replace(/^(\d{3} )\s*<(?:!doctype|html)[^]*?<title>\s*(?:\1)?([^<]*)[^]*/i, '$1$2');
}

function refusal(status: number, said: string, { name }: Connection): Failure {
  if (status === 401 || status === 403) {
    return { code: 'auth', message: `${name} refused the key (${said}). Check the connection's key, then retry.` };
  }
  if (status === 429) {
    return { code: 'rate-limit', message: `${name} is limiting requests (${said}). Wait a moment, then retry.` };
  }
  const advice = status >= 500 ? 'Retry in a moment.' : "Check the connection's URL and model, then retry.";
  return { code: 'provider', message: `${name} refused the request (${said}). ${advice}` };
}

export function explainFailure(error: unknown, connection: Connection, redact: (text: string) => string): Failure {
  const quote = (cause: unknown) => firstLine(withoutPage(redact(messageOf(cause))));
  const causes = [...causesOf(error)];
  const fault = causes.find((cause) => cause instanceof NetworkFault);
  if (fault?.kind === 'unreachable') {
    const message = `Cannot reach ${connection.baseUrl} (${quote(fault)}). Check the server and the URL, then retry.`;
    return { code: 'unreachable', message };
  }
  if (fault?.kind === 'no-stream') {
    const message = `${connection.name} sent ${fault.message} where a stream of events was due. Check its URL and API.`;
    return { code: 'provider', message };
  }
  if (fault) {
    return { code: 'dropped', message: `The reply from ${connection.name} was cut off (${quote(fault)}). Retry it.` };
  }
  for (const cause of causes) {
    if (cause instanceof UserError) return { code: 'internal', message: cause.message };
    if ('status' in cause && typeof cause.status === 'number') {
      return refusal(cause.status, quote(cause), connection);
    }
    // The SDKs' error for a failure that is reported inside a stream has no status.
    if ('status' in cause) {
      return { code: 'provider', message: `${connection.name} reported an error (${quote(cause)}). Retry it.` };
    }
  }
  const message = `The agent stopped on an error (${quote(causes.at(-1) ?? error)}). Retry, or send a new prompt.`;
  return { code: 'internal', message, detail: redact(causes.at(-1)?.stack ?? '') };
}
