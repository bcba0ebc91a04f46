/**
 * A key goes only where the program would have sent it. A base-URL variable of ours takes over from a URL that the
 * program had elsewhere, and we cannot know that URL. So where we forward to a provider only because nobody named
 * another, a request that looks meant for someone else is refused. It is never rerouted on a guess.
 */
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { type Provider, SETUPS } from './providers.ts';

export const AZURE_VARIABLE = 'AZURE_OPENAI_ENDPOINT';
const ENV_FILES = ['.env.local', '.env'];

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

/** Why a request must not go to the provider's own host, if there is a reason. */
export function misdirection(provider: Provider, { headers, url = '' }: IncomingMessage): string | undefined {
  const query = new URLSearchParams(url.split('?')[1]);
  if (query.has('api-version') || 'api-key' in headers || /AzureOpenAI\//.test(headers['user-agent'] ?? '')) {
    return 'it is meant for Azure';
  }
  const bearer = headers.authorization?.replace(/^Bearer +/i, '');
  const keys = [bearer, headers['x-api-key'], headers['x-goog-api-key'], query.get('key')].map(String);
  const issuer = ISSUERS.find(([prefix, , own]) => own !== provider && keys.some((key) => prefix.test(key)));
  return issuer && `its key is from ${issuer[1]}`;
}

/** What a program started in `folder` may load for itself, and the file that holds each variable. */
export function readEnvFiles(folder: string | undefined): Map<string, { value: string; file: string }> {
  const entries = (folder === undefined ? [] : ENV_FILES.toReversed()).flatMap((file) => {
    try {
      const variables = parseEnv(new TextDecoder().decode(readFileSync(join(folder ?? '', file))));
      return Object.entries(variables).map(([name, value = '']) => [name, { value, file }] as const);
    } catch {
      // What we cannot read, the program cannot either. `.env` is also a common name for a virtual environment.
      return [];
    }
  });
  return new Map(entries.filter(([, { value }]) => value.trim()));
}

/** A loader yields to the environment, so our variable would hide the URL in the file, but not the key beside it. */
export function hiddenBaseUrl(
  variable: string,
  upstream: URL,
  folder: string | undefined,
  leadsTo = (_variable: string, url: string) => url,
): string | undefined {
  const own = readEnvFiles(folder).get(variable);
  if (!own || URL.parse(leadsTo(variable, own.value))?.origin === upstream.origin) return undefined;
  return `${own.file} names another host in ${variable}`;
}

export function remedy(provider: Provider): string {
  const { variables } = SETUPS[provider];
  return `Use capture --transparent, which leaves the program its own endpoints, or name the right one in ${variables[0]} or with --upstream ${provider}=URL.`;
}
