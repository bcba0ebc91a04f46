/** Which hosts are read. All others are tunnelled, sign-in hosts above all. */
import { UserError } from '../../../core/log/user-error.ts';
import { AZURE_VARIABLE } from '../key-rules.ts';
import { SETUPS } from '../providers.ts';

/** `*` is one label, or part of one. */
const MODEL_HOSTS = `
  api.openai.com *.api.openai.com chatgpt.com
  api.anthropic.com aws-external-anthropic.*.api.aws
  *.openai.azure.com *.services.ai.azure.com *.cognitiveservices.azure.com
  generativelanguage.googleapis.com aiplatform.googleapis.com *-aiplatform.googleapis.com
  aiplatform.*.rep.googleapis.com cloudcode-pa.googleapis.com claude.googleapis.com
  bedrock-runtime.*.amazonaws.com bedrock-runtime-fips.*.amazonaws.com
  bedrock-runtime.*.api.aws bedrock-runtime-fips.*.api.aws bedrock-mantle.*.api.aws
  openrouter.ai router.huggingface.co api.groq.com api.mistral.ai api.deepseek.com api.x.ai api.together.xyz
  api.fireworks.ai api.cerebras.ai api.perplexity.ai api.z.ai api.githubcopilot.com api.*.githubcopilot.com`;

/** A URL in one of these is a model's, wherever it points. */
const URL_VARIABLES = [
  ...Object.values(SETUPS).flatMap(({ variables }) => variables),
  AZURE_VARIABLE,
  'GOOGLE_VERTEX_BASE_URL',
  'AWS_ENDPOINT_URL_BEDROCK_RUNTIME',
];

export interface Address {
  /** In lower case, and without the brackets of an IPv6 address. */
  host: string;
  port: number;
}

export interface ReadHosts {
  /** Tests `host:port`. It is a pattern so that the preload can be handed it. */
  pattern: RegExp;
  /** Those beyond the well-known ones, which may be on loopback or speak plain HTTP. */
  added: string[];
}

export function readHosts(given: string[], env: NodeJS.ProcessEnv): ReadHosts {
  const named = URL_VARIABLES.flatMap((name) => {
    const url = URL.parse(env[name] ?? '');
    return url?.host ? [`${url.hostname}:${addressOf(url).port}`] : [];
  });
  const added = [...given, ...named];
  const patterns = [...MODEL_HOSTS.trim().split(/\s+/), ...added].map(patternOf);
  return { pattern: new RegExp(`^(?:${patterns.join('|')})$`), added };
}

function patternOf(entry: string): string {
  const [, name, v6, port] = /^(?:([\w*.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?$/.exec(entry.toLowerCase()) ?? [];
  const host = name ?? v6;
  if (!host || (port !== undefined && !(Number(port) > 0 && Number(port) < 2 ** 16))) {
    // A pasted URL may hold a key, so it is not quoted.
    throw new UserError('invalid', 'Write a host as HOST or HOST:PORT, such as localhost:11434, and not as a URL.');
  }
  // Clients differ on which of its names they use for this machine.
  const hosts = /^(?:localhost|127\.0\.0\.1|::1)$/.test(host) ? '(?:localhost|127.0.0.1|::1)' : host;
  return `${hosts.replaceAll('.', '\\.').replaceAll('*', '[^.]+')}:${port ? Number(port) : '\\d+'}`;
}

export function addressOf({ hostname, port, protocol }: URL): Address {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || (protocol === 'http:' ? 80 : 443) };
}

export function urlOf({ host, port }: Address, isTls: boolean): URL {
  return new URL(`${isTls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`);
}

/** ChatGPT's host serves its user's whole account, of which only Codex's calls are ours to keep. */
export function isRecorded({ hostname }: URL, path: string): boolean {
  return hostname !== 'chatgpt.com' || path.startsWith('/backend-api/codex/');
}
