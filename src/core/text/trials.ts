/** What a trial's view, its queries and the daemon all need to agree on. */

export const MOST_SENDS = 20;

/** As the `row` of a selection, it shows the call's trials in the Context tab. No real row has this key. */
export const TRY_AGAIN = 'try-again';

const PATHS = {
  'openai-responses': '/responses',
  'openai-chat': '/chat/completions',
  'anthropic-messages': '/v1/messages',
};

const API_NAMES = new Map([
  ['openai-responses', 'Responses'],
  ['openai-chat', 'Chat Completions'],
  ['anthropic-messages', 'Anthropic Messages'],
  ['gemini', 'Gemini'],
  ['gemini-interactions', 'Gemini Interactions'],
  ['bedrock-converse', 'Bedrock Converse'],
  ['ollama-chat', "Ollama's API"],
]);

export function apiName(api: string): string {
  return API_NAMES.get(api) ?? api;
}

/** The one place where a trial goes. Nothing of the recording has a part in it. */
export function endpointOf({ api, baseUrl }: { api: keyof typeof PATHS; baseUrl: string }): string {
  return baseUrl + PATHS[api];
}

/** Empty for the placeholders that scrubbed recordings have. */
export function originOf(url: string): string {
  return URL.canParse(url) ? new URL(url).origin : '';
}

export function isSameServer(url: string, { baseUrl }: { baseUrl: string }): boolean {
  return originOf(url) === originOf(baseUrl);
}

export function isOpen({ state }: { state: string }): boolean {
  return state === 'waiting' || state === 'running';
}
