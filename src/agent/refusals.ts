/** Tells from a server's words which of its refusals the agent can mend by itself. */
import { ContextOverflowError } from '@langchain/core/errors';

const OVERFLOW = new RegExp(
  [
    // OpenAI, and vLLM, OpenRouter, DeepSeek and Mistral after it.
    'context.length.exceeded|exceeds the context window|maximum context length|exceed the configured limit',
    'exceeds the maximum allowed input length|longer than the maximum model length',
    // Anthropic and Bedrock.
    'prompt is too long|exceed context limit|request_too_large|input is too long',
    // llama.cpp, Ollama and LM Studio.
    'exceeds the available context size|context size has been exceeded',
    'prompt too long|exceeds the context length|longer than the context length',
    'greater than the context length|context length of only',
    // Gemini, xAI, Groq, Together, Copilot, Kimi, MiniMax and DashScope.
    'exceeds the maximum number of tokens|maximum prompt length|reduce the length of the messages',
    "longer than the model's context length|prompt token count of \\d+ exceeds|exceeded model token limit",
    'context window exceeds limit|range of input length should be',
  ].join('|'),
  'i',
);

const STALE_REASONING =
  /invalid.{1,3}signature.{1,6}thinking|(corrupted|invalid) thought signature|encrypted content.{0,80} could not be verified/i;

/** An error, then what caused it, and so on. */
export function* causesOf(error: unknown, depth = 0): Iterable<Error> {
  if (!(error instanceof Error) || depth > 10) return;
  yield error;
  for (const cause of error instanceof AggregateError ? error.errors : [error.cause]) yield* causesOf(cause, depth + 1);
}

function says(error: unknown, words: RegExp): boolean {
  // A router's own message may be bare, with the provider's further down in the body.
  const textOf = (cause: Error) => `${cause.message} ${'error' in cause ? JSON.stringify(cause.error) : ''}`;
  const causes = [...causesOf(error)];
  const isRateLimit = causes.some((cause) => 'status' in cause && cause.status === 429);
  return !isRateLimit && causes.some((cause) => words.test(textOf(cause)));
}

/** The request does not fit the model's window. */
export function isOverflow(error: unknown): boolean {
  return says(error, OVERFLOW) || [...causesOf(error)].some((cause) => ContextOverflowError.isInstance(cause));
}

/** Reasoning that was sent back no longer belongs to this conversation, model or account. */
export function isStaleReasoning(error: unknown): boolean {
  return says(error, STALE_REASONING);
}
