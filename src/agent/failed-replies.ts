/** A stream that began with status 200 may still end in failure, which the stock clients take for an empty reply. */
import { ChatOpenAIResponses, OpenAIClient } from '@langchain/openai';

type Frame = OpenAIClient.Responses.ResponseStreamEvent | OpenAIClient.ChatCompletionChunk;

function errorOf(frame: Frame): object | undefined {
  const unexplained = { message: 'The reply failed, with no reason given.' };
  if (!('type' in frame)) return String(frame.choices?.[0]?.finish_reason) === 'error' ? unexplained : undefined;
  if (frame.type === 'response.failed') return frame.response.error ?? unexplained;
  return frame.type === 'error' ? frame : undefined;
}

export async function* failOnError<F extends Frame>(frames: AsyncIterable<F>): AsyncGenerator<F> {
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
