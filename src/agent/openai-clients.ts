/** The stock OpenAI clients, made to notice a failed reply, and to work with servers that are only roughly like OpenAI's. */
import type { CallbackManagerForLLMRun } from '@langchain/core/callbacks/manager';
import type { BaseMessage } from '@langchain/core/messages';
import type { ChatGenerationChunk, ChatResult } from '@langchain/core/outputs';
import { ChatOpenAICompletions, ChatOpenAIResponses, OpenAIClient } from '@langchain/openai';
import { REASONING_KEY, returnReasoning, withReasoning } from './chat-reasoning.ts';
import type { RequestSettings } from './request-settings.ts';
import { withToolCallIds } from './tool-call-ids.ts';

/** The stock client hands a call's options on to `completionWithRetry`, but not its messages. */
type Options = OpenAIClient.RequestOptions & { conversation?: BaseMessage[] };

/** A class for each client, because binding tools makes a new instance from the stock fields alone. */
export function chatClient(settings: RequestSettings): typeof ChatOpenAICompletions {
  return class extends ChatOpenAICompletions {
    /** This API takes only text in a tool result, whatever the model. */
    override get profile() {
      return { ...super.profile, imageToolMessage: false };
    }

    /** Some servers never name the role, and the stock client then makes no assistant's message of the reply. */
    protected override _convertCompletionsDeltaToBaseMessageChunk(
      ...[delta, response]: Parameters<ChatOpenAICompletions['_convertCompletionsDeltaToBaseMessageChunk']>
    ) {
      const chunk = super._convertCompletionsDeltaToBaseMessageChunk({ ...delta, role: 'assistant' }, response);
      if (REASONING_KEY in delta) chunk.additional_kwargs[REASONING_KEY] = delta[REASONING_KEY] as unknown;
      return chunk;
    }

    override _streamResponseChunks(
      messages: BaseMessage[],
      options: this['ParsedCallOptions'],
      runManager?: CallbackManagerForLLMRun,
    ) {
      return super._streamResponseChunks(messages, { ...options, conversation: messages }, runManager);
    }

    override completionWithRetry(
      request: OpenAIClient.ChatCompletionCreateParamsStreaming,
      options?: Options,
    ): Promise<AsyncIterable<OpenAIClient.ChatCompletionChunk>>;
    override completionWithRetry(
      request: OpenAIClient.ChatCompletionCreateParamsNonStreaming,
      options?: Options,
    ): Promise<OpenAIClient.ChatCompletion>;
    override async completionWithRetry(
      request: OpenAIClient.ChatCompletionCreateParams,
      { conversation = [], ...options }: Options = {},
    ): Promise<AsyncIterable<OpenAIClient.ChatCompletionChunk> | OpenAIClient.ChatCompletion> {
      if (!request.stream) return super.completionWithRetry(request, options);
      const sent = { ...request, messages: returnReasoning(request.messages, conversation) };
      if (settings.toolsWithoutReasoning && request.tools) sent.reasoning_effort = 'none';
      const chunks = withToolCallIds(await super.completionWithRetry(sent, options), request.messages);
      return settings.revision < 2 ? chunks : withReasoning(failOnError(chunks));
    }

    /** The stock one downloads a tokenizer to guess the usage of a stream; this keeps what the server reported. */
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
  };
}

type Frame = OpenAIClient.Responses.ResponseStreamEvent | OpenAIClient.ChatCompletionChunk;

function errorOf(frame: Frame): object | undefined {
  const unexplained = { message: 'The reply failed, with no reason given.' };
  if (!('type' in frame)) return String(frame.choices?.[0]?.finish_reason) === 'error' ? unexplained : undefined;
  if (frame.type === 'response.failed') return frame.response.error ?? unexplained;
  return frame.type === 'error' ? frame : undefined;
}

/** A stream that began with status 200 may still end in failure, which the stock clients take for an empty reply. */
async function* failOnError<F extends Frame>(frames: AsyncIterable<F>): AsyncGenerator<F> {
  for await (const frame of frames) {
    const error = errorOf(frame);
    if (error) throw new OpenAIClient.APIError(undefined, error, undefined, undefined);
    yield frame;
  }
}

export class CheckedResponses extends ChatOpenAIResponses {
  override completionWithRetry(
    request: OpenAIClient.Responses.ResponseCreateParamsStreaming,
    options?: OpenAIClient.RequestOptions,
  ): Promise<AsyncIterable<OpenAIClient.Responses.ResponseStreamEvent>>;
  override completionWithRetry(
    request: OpenAIClient.Responses.ResponseCreateParamsNonStreaming,
    options?: OpenAIClient.RequestOptions,
  ): Promise<OpenAIClient.Responses.Response>;
  override async completionWithRetry(
    request: OpenAIClient.Responses.ResponseCreateParams,
    options?: OpenAIClient.RequestOptions,
  ): Promise<AsyncIterable<OpenAIClient.Responses.ResponseStreamEvent> | OpenAIClient.Responses.Response> {
    if (!request.stream) return super.completionWithRetry(request, options);
    return failOnError(await super.completionWithRetry(request, options));
  }
}
