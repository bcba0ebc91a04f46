import { ChatAnthropic } from '@langchain/anthropic';
import type { CallbackManagerForLLMRun } from '@langchain/core/callbacks/manager';
import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import type { BaseMessage } from '@langchain/core/messages';
import type { ChatGenerationChunk, ChatResult } from '@langchain/core/outputs';
import { ChatOpenAICompletions, ChatOpenAIResponses, type OpenAIClient } from '@langchain/openai';
import { withToolCallIds } from './tool-call-ids.ts';

export interface ModelOptions {
  api: 'openai-responses' | 'openai-chat' | 'anthropic-messages';
  /** What the API's own SDK takes: with `/v1` for OpenAI, without for Anthropic. */
  baseUrl: string;
  model: string;
  apiKey?: string;
  fetch: typeof fetch;
  maxRetries?: number;
}

const DEFAULT_RETRIES = 2;
const REASONING_MODEL = /^(o\d|gpt-[56](?!.*-chat))/;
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

/** The stock `_generate` downloads a tokenizer to guess the usage of a stream; this keeps what the server reported. */
class StreamedCompletions extends ChatOpenAICompletions {
  /** This API takes only text in a tool result, whatever the model. */
  override get profile() {
    return { ...super.profile, imageToolMessage: false };
  }

  /** Some servers never name the role, and the stock client then makes no assistant's message of the reply. */
  protected override _convertCompletionsDeltaToBaseMessageChunk(
    ...[delta, response]: Parameters<ChatOpenAICompletions['_convertCompletionsDeltaToBaseMessageChunk']>
  ) {
    return super._convertCompletionsDeltaToBaseMessageChunk({ ...delta, role: 'assistant' }, response);
  }

  override completionWithRetry(
    request: OpenAIClient.ChatCompletionCreateParamsStreaming,
    options?: OpenAIClient.RequestOptions,
  ): Promise<AsyncIterable<OpenAIClient.ChatCompletionChunk>>;
  override completionWithRetry(
    request: OpenAIClient.ChatCompletionCreateParamsNonStreaming,
    options?: OpenAIClient.RequestOptions,
  ): Promise<OpenAIClient.ChatCompletion>;
  override async completionWithRetry(
    request: OpenAIClient.ChatCompletionCreateParams,
    options?: OpenAIClient.RequestOptions,
  ): Promise<AsyncIterable<OpenAIClient.ChatCompletionChunk> | OpenAIClient.ChatCompletion> {
    if (!request.stream) return super.completionWithRetry(request, options);
    return withToolCallIds(await super.completionWithRetry(request, options), request.messages);
  }

  override async _generate(
    messages: BaseMessage[],
    options: this['ParsedCallOptions'],
    runManager?: CallbackManagerForLLMRun,
  ): Promise<ChatResult> {
    let whole: ChatGenerationChunk | undefined;
    for await (const chunk of this._streamResponseChunks(messages, options, runManager)) {
      whole = whole?.concat(chunk) ?? chunk;
    }
    if (!whole) throw new Error('The model server sent an empty reply.');
    return { generations: [whole] };
  }
}

/** A streaming, stateless client that depends on its options alone. */
export function createModel(options: ModelOptions): BaseChatModel {
  const { api, baseUrl, model, maxRetries = DEFAULT_RETRIES } = options;
  const common = { model, maxRetries, apiKey: UNSENT_KEY, streaming: true, streamUsage: true };
  const client = { baseURL: baseUrl, fetch: confine(options), logLevel: 'off' as const };
  switch (api) {
    case 'anthropic-messages':
      return new ChatAnthropic({ ...common, anthropicApiUrl: baseUrl, clientOptions: client });
    case 'openai-chat':
      return new StreamedCompletions({ ...common, configuration: client });
    case 'openai-responses':
      return new ChatOpenAIResponses({
        ...common,
        configuration: client,
        // Sends `store: false`, so reasoning has to come back with each request, encrypted.
        zdrEnabled: true,
        ...(REASONING_MODEL.test(model) && {
          reasoning: { summary: 'auto' },
          modelKwargs: { include: ['reasoning.encrypted_content'] },
        }),
      });
  }
}
