/** Holds back a request that cannot fit a known window, since some servers would cut it short and say nothing. */
import { ContextOverflowError } from '@langchain/core/errors';
import { AIMessage, type BaseMessage, HumanMessage } from '@langchain/core/messages';
import { convertToOpenAITool } from '@langchain/core/utils/function_calling';
import { createMiddleware } from 'langchain';
import { z } from 'zod';
import { memoryPrompt } from './prompts.ts';

/** What a chat template puts around a message. */
const FRAME_TOKENS = 5;
/** The least that a request must leave for its answer. */
const ANSWER_SHARE = 0.1;
const MAX_ANSWER_TOKENS = 2048;

/** No compaction can help: the prompts, the tools and the newest prompt are too much by themselves. */
export class WindowTooSmall extends Error {
  readonly estimatedTokens: number;

  constructor(estimatedTokens: number) {
    super(`The request is an estimated ${estimatedTokens} tokens, which is too long for the model's window.`);
    this.estimatedTokens = estimatedTokens;
  }
}

/** Rough, and needs no tokenizer. Bytes allow for other scripts, and most open models take each digit alone. */
export function estimateTextTokens(text: string): number {
  const digits = text.length - text.replace(/\d/g, '').length;
  return Math.ceil(Buffer.byteLength(text) / 4 + digits / 2);
}

function estimateTokens(messages: BaseMessage[]): number {
  const argumentsOf = (message: BaseMessage) =>
    AIMessage.isInstance(message)
      ? (message.tool_calls ?? []).map(({ name, args }) => name + JSON.stringify(args))
      : [];
  const text = messages.flatMap((message) => [message.text, ...argumentsOf(message)]).join('');
  return estimateTextTokens(text) + messages.length * FRAME_TOKENS;
}

export function windowMiddleware(windowTokens: number, hasMemory: boolean) {
  const roomTokens = windowTokens - Math.min(windowTokens * ANSWER_SHARE, MAX_ANSWER_TOKENS);
  return createMiddleware({
    name: 'WindowMiddleware',
    stateSchema: z.object({ memoryContents: z.record(z.string(), z.string()).optional() }),
    wrapModelCall(request, handler) {
      const { systemMessage, tools, messages, state } = request;
      const schemas = JSON.stringify(tools.map((tool) => convertToOpenAITool(tool)));
      // The harness runs the memory middleware after all others.
      const memory = hasMemory ? memoryPrompt(state.memoryContents ?? {}) : '';
      const headTokens = estimateTokens([systemMessage.concat(schemas + memory)]);
      const leastTokens =
        headTokens + estimateTokens(messages.slice(-1).filter((last) => HumanMessage.isInstance(last)));
      if (leastTokens > roomTokens) throw new WindowTooSmall(leastTokens);
      const tokens = headTokens + estimateTokens(messages);
      if (tokens > roomTokens) throw ContextOverflowError.fromError(new WindowTooSmall(tokens));
      return handler(request);
    },
  });
}
