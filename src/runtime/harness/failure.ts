import { causesOf, isOverflow } from '../../agent/refusals.ts';
import { WindowTooSmall } from '../../agent/window.ts';
import type { Connection } from '../../core/log/config.ts';
import type { Failure, StatedWindow } from '../../core/log/events.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { formatCount } from '../../core/text/format.ts';
import { ENVIRONMENT_ID } from '../kernel/connections.ts';
import { NetworkFault } from './model-fetch.ts';

const MAX_QUOTED_CHARS = 400;
/** Node's `fetch` gives up after five minutes, and the editor lets no extension change that. */
const SILENCE = /(Headers|Body) Timeout Error/;

const RAISING: Record<string, string> = {
  'llama.cpp': 'Start llama-server with a larger --ctx-size, such as SIZE',
  Ollama: 'Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as SIZE',
  'LM Studio': 'Load the model in LM Studio with a larger context length, such as SIZE',
  vLLM: 'Start vLLM with a larger --max-model-len, such as SIZE',
  setting: "Raise the model's window in the setting agentXray.prices",
};

/** LangChain appends a link to its own troubleshooting pages. */
function firstLine(message: string): string {
  return (message.split('\n')[0] ?? '').slice(0, MAX_QUOTED_CHARS).replace(/\.?\s*$/, '');
}

/** A gateway answers with a web page, of which only the title says anything. */
function withoutPage(message: string): string {
  return message.replace(/^(\d{3} )\s*<(?:!doctype|html)[^]*?<title>\s*(?:\1)?([^<]*)[^]*/i, '$1$2');
}

/** What the request had to fit in, and whether the harness could be made smaller. */
interface SizeLimits {
  window?: StatedWindow;
  isLean?: boolean;
}

function sendLess({ isLean }: SizeLimits): string {
  return isLean ? 'Or send a shorter prompt.' : 'Or use the lean harness: /lean in a chat, --lean for run.';
}

/** `estimatedTokens` is given where the request was held back, and else the server `said` why it refused. */
function tooLong({ name, model }: Connection, room: SizeLimits, said: string, estimatedTokens?: number): Failure {
  const { window } = room;
  const cause =
    window && estimatedTokens
      ? `The window of ${model} is ${formatCount(window.tokens)} tokens, too small for a request of about ${formatCount(estimatedTokens)} and its answer, so it was not sent.`
      : `${name} refused the request as too long for the window of ${model} (${said}).`;
  const size = 2 ** Math.ceil(Math.log2(Math.max(estimatedTokens ?? 0, window?.tokens ?? 0) * 2));
  const raising = RAISING[window?.source ?? '']?.replace('SIZE', `${size}`) ?? 'Choose a model with a larger window';
  const message = `${cause} ${raising}, then retry. ${sendLess(room)}`;
  return { code: 'window', message };
}

function refusal(status: number, said: string, { id, name, api, baseUrl, model }: Connection): Failure {
  if (api === 'openai-chat' && status === 400 && said.includes('reasoning_effort')) {
    const advice = 'This model takes tools only over the Responses API, so add a connection that uses that.';
    return { code: 'provider', message: `${name} refused the request (${said}). ${advice}` };
  }
  if (status === 404) {
    const source = id === ENVIRONMENT_ID ? ', which OPENAI_MODEL sets' : '';
    const lacksVersion = api !== 'anthropic-messages' && new URL(baseUrl).pathname === '/';
    const advice = lacksVersion
      ? 'Its URL probably has to end in /v1.'
      : `Check that it has the model ${model}${source}.`;
    return { code: 'provider', message: `${name} refused the request (${said}). ${advice}` };
  }
  if (status === 401 || status === 403) {
    return { code: 'auth', message: `${name} refused the key (${said}). Check the connection's key, then retry.` };
  }
  if (status === 429) {
    return { code: 'rate-limit', message: `${name} is limiting requests (${said}). Wait a moment, then retry.` };
  }
  const advice = status >= 500 ? 'Retry in a moment.' : "Check the connection's URL and model, then retry.";
  return { code: 'provider', message: `${name} refused the request (${said}). ${advice}` };
}

export function explainFailure(
  error: unknown,
  connection: Connection,
  redact: (text: string) => string,
  room: SizeLimits = {},
): Failure {
  const quote = (cause: unknown) => firstLine(withoutPage(redact(messageOf(cause))));
  const causes = [...causesOf(error)];
  const fault = causes.find((cause) => cause instanceof NetworkFault);
  if (fault && SILENCE.test(fault.message)) {
    const message = `${connection.name} took the request, then sent nothing for five minutes. A model on a CPU may need longer than that to read a long prompt. Retry, since its server usually keeps what it has read. ${sendLess(room)}`;
    return { code: 'dropped', message };
  }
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
  const unsent = causes.find((cause) => cause instanceof WindowTooSmall);
  if (unsent || isOverflow(error)) return tooLong(connection, room, quote(causes.at(-1)), unsent?.estimatedTokens);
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
