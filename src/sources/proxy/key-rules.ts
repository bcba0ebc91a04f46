/**
 * A key goes only where the program would have sent it. A base-URL variable of ours takes over from a URL that the
 * program had elsewhere, and we cannot know that URL. So where we forward to a provider only because nobody named
 * another, a request that looks meant for someone else is refused. It is never rerouted on a guess.
 */
import type { IncomingMessage } from 'node:http';
import type { FileVariable } from './env-files.ts';
import { type Provider, SETUPS } from './providers.ts';

export const AZURE_VARIABLE = 'AZURE_OPENAI_ENDPOINT';

/** How each company's keys begin. A plain `sk-` is used by many, and tells nothing. */
const ISSUERS: [prefix: RegExp, name: string, provider?: Provider][] = [
  [/^sk-(?:proj|svcacct|admin)-/, 'OpenAI', 'openai'],
  [/^sk-ant-/, 'Anthropic', 'anthropic'],
  [/^(?:AIza|AQ\.|ya29\.)/, 'Google', 'gemini'],
  [/^sk-or-/, 'OpenRouter'],
  [/^gsk_/, 'Groq'],
  [/^xai-/, 'xAI'],
  [/^pplx-/, 'Perplexity'],
  [/^hf_/, 'Hugging Face'],
  [/^fw_/, 'Fireworks'],
  [/^csk-/, 'Cerebras'],
  [/^tgp_/, 'Together'],
  [/^nvapi-/, 'NVIDIA'],
  [/^vck_/, 'Vercel'],
  [/^dapi[0-9a-f]{32}/, 'Databricks'],
  [/^(?:gh[opsu]_|github_pat_)/, 'GitHub'],
  [/^(?:ABSK|bedrock-api-key-|AWS4-)/, 'AWS'],
];

/**
 * Why a request must not go to the provider's own host, if there is a reason. `rival` is a variable that names another
 * host, and that some clients, such as LiteLLM, read only where the official one is unset.
 */
export function misdirection(
  provider: Provider,
  { headers, url = '' }: IncomingMessage,
  rival?: string,
): string | undefined {
  const query = new URLSearchParams(url.split('?')[1]);
  if (query.has('api-version') || 'api-key' in headers || /AzureOpenAI\//.test(headers['user-agent'] ?? '')) {
    return 'it is meant for Azure';
  }
  const bearer = headers.authorization?.replace(/^Bearer +/i, '');
  const keys = [bearer, headers['x-api-key'], headers['x-goog-api-key'], query.get('key')].map(String);
  const issuers = ISSUERS.filter(([prefix]) => keys.some((key) => prefix.test(key)));
  const other = issuers.find(([, , own]) => own !== provider);
  if (other) return `its key is from ${other[1]}`;
  return rival && issuers.length === 0 ? `its key may be for the host in ${rival}` : undefined;
}

/** A loader yields to the environment, so our variable would hide the URL in the file, but not the key beside it. */
export function hiddenBaseUrl(variable: string, upstream: URL, inFiles: FileVariable[]): string | undefined {
  const own = inFiles.find(({ name, value }) => name === variable && URL.parse(value)?.origin !== upstream.origin);
  return own && `${own.file} names another host in ${variable}`;
}

export function remedy(provider: Provider, isReplay = false): string {
  const { variables } = SETUPS[provider];
  return `Use ${isReplay ? 'replay' : 'capture'} --transparent, which leaves the program its own endpoints, or name the right one in ${variables[0]} or with --upstream ${provider}=URL.`;
}
