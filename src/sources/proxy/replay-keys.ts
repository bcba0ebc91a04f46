/** The SDKs refuse to start without a key, though a replay reads none. */
import type { WireRequest } from '../../core/log/exchange.ts';
import type { FileVariable } from './env-files.ts';
import { SETUPS } from './providers.ts';

const PLACEHOLDER = 'agent-xray-replay-needs-no-key';
/** A client that has one of these needs no other, and would send a placeholder beside it or in its place. */
const STAND_INS: Record<string, string> = {
  ANTHROPIC_API_KEY: 'ANTHROPIC_AUTH_TOKEN',
  GEMINI_API_KEY: 'GOOGLE_API_KEY',
};

/** `live` is given where calls may go live: a placeholder must not then hide a real key, such as one in a `.env`. */
export function placeholderKeys(env: NodeJS.ProcessEnv, live?: { inFiles: FileVariable[] }): Record<string, string> {
  const isKnown = (variable = '') => env[variable] || live?.inFiles.some(({ name }) => name === variable);
  const missing = Object.values(SETUPS)
    .map(({ keyVariable }) => keyVariable)
    .filter((variable) => !isKnown(variable) && !(live && isKnown(STAND_INS[variable])));
  return Object.fromEntries(missing.map((variable) => [variable, `${PLACEHOLDER}-${variable}`]));
}

/** Why a request cannot go live, if it carries a placeholder. */
export function missingKey({ url, headers }: WireRequest): string | undefined {
  const [, variable] = new RegExp(`${PLACEHOLDER}-(\\w+)`).exec([url, ...headers.flat()].join('\n')) ?? [];
  if (!variable) return undefined;
  return `A request was not sent to ${new URL(url).host}, because ${variable} is not set. A call that goes live needs your key.`;
}
