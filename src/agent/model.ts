import { ChatAnthropic, type ChatAnthropicInput } from '@langchain/anthropic';
import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { ChatOpenAIResponses } from '@langchain/openai';
import { CheckedResponses, chatClient } from './openai-clients.ts';
import { type ModelApi, type RequestSettings, requestSettings } from './request-settings.ts';

export interface ModelOptions {
  api: ModelApi;
  /** What the API's own SDK takes: with `/v1` for OpenAI, without for Anthropic. */
  baseUrl: string;
  model: string;
  apiKey?: string;
  fetch: typeof fetch;
  maxRetries?: number;
  /** By default, what this model needs today. */
  settings?: RequestSettings;
  /** Where it is known. */
  windowTokens?: number;
}

const DEFAULT_RETRIES = 2;
const REASONING_MODEL = /^(o\d|gpt-[56](?!.*-chat))/;
/** Some servers refuse a request whose input and output limit together pass the window. Compaction keeps this much free. */
const OUTPUT_SHARE = 0.15;
const DROP_STALE_THINKING = {
  thinking: { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } },
  betas: ['thinking-binding-controls-2026-08-01'],
} as Pick<ChatAnthropicInput, 'thinking' | 'betas'>;
const SDK_HEADERS = ['accept', 'content-type', 'user-agent', 'anthropic-version', 'anthropic-beta'];
/** The SDKs look for a key in the environment unless they are given one. This one is never sent. */
const UNSENT_KEY = 'unsent';

/**
 * The SDKs add keys, organizations and custom headers from the environment, so the headers are
 * rebuilt here from a short list. A redirect becomes an error, or the key would travel with it.
 */
function confine({ api, apiKey, fetch }: ModelOptions): typeof globalThis.fetch {
  return async (url, init) => {
    const headers = new Headers([...new Headers(init?.headers)].filter(([name]) => SDK_HEADERS.includes(name)));
    if (apiKey && api === 'anthropic-messages') headers.set('x-api-key', apiKey);
    else if (apiKey) headers.set('authorization', `Bearer ${apiKey}`);
    const response = await fetch(url, { ...init, headers, redirect: 'manual' });
    const location = response.headers.get('location');
    if (response.status < 300 || response.status > 399 || location === null) return response;
    await response.arrayBuffer();
    const message = `The server redirects to ${location}. Redirects are not followed: change the connection's URL.`;
    return Response.json({ error: { message } }, { status: response.status });
  };
}

function outputLimit({ maxOutputTokens }: RequestSettings, windowTokens = Infinity): number | undefined {
  return maxOutputTokens && Math.min(maxOutputTokens, Math.ceil(windowTokens * OUTPUT_SHARE));
}

/** A streaming, stateless client that depends on its options alone. */
export function createModel(options: ModelOptions): BaseChatModel {
  const { api, baseUrl, model, maxRetries = DEFAULT_RETRIES, settings = requestSettings(options) } = options;
  const common = { model, maxRetries, apiKey: UNSENT_KEY, streaming: true, streamUsage: true };
  const client = { baseURL: baseUrl, fetch: confine(options), logLevel: 'off' as const };
  const caching = settings.asksForCache && { cache_control: { type: 'ephemeral' } };
  switch (api) {
    case 'anthropic-messages':
      return new ChatAnthropic({
        ...common,
        anthropicApiUrl: baseUrl,
        clientOptions: client,
        maxTokens: outputLimit(settings, options.windowTokens),
        ...(settings.dropsStaleThinking && DROP_STALE_THINKING),
      });
    case 'openai-chat':
      return new (chatClient(settings))({ ...common, configuration: client, modelKwargs: { ...caching } });
    case 'openai-responses': {
      const reasons = REASONING_MODEL.test(model);
      const fields = {
        ...common,
        configuration: client,
        // Sends `store: false`, so reasoning has to come back with each request, encrypted.
        zdrEnabled: true,
        ...(reasons && { reasoning: { summary: 'auto' as const } }),
        modelKwargs: { ...(reasons && { include: ['reasoning.encrypted_content'] }), ...caching },
      };
      if (settings.revision < 2) return new ChatOpenAIResponses(fields);
      // Left unsaid, the server makes each schema strict, and the model then fills in every optional argument.
      return new CheckedResponses({ ...fields, supportsStrictToolCalling: false });
    }
  }
}
