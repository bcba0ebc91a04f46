import type { CallRequest, Media, ToolSchema } from '../../calls/call.ts';

/**
 * How one family of models turns a request into tokens. Amounts may be fractions. Those for a text, tool or image
 * depend on nothing else in the request, so they are counted once for each `id`.
 */
export interface Framing {
  id: string;
  /** The system prompt precedes the tools in the prompt. */
  systemFirst: boolean;
  /** Reasoning from before the user's latest message stays in the prompt. */
  keepsOldReasoning: boolean;
  perMessage: number;
  /** In place of `perMessage`, where the system prompt is no message. */
  perSystem?: number;
  /** More for a message that holds several tool calls. */
  perParallelBatch: number;
  text(text: string): number;
  tool(tool: ToolSchema): number;
  toolCall(name: string, argumentsText: string): number;
  toolResult(name: string, text: string): number;
  image(image: Media & { width: number; height: number }): number;
  /** A guess, since a page's cost depends on what is on it. */
  perPage: number;
  /** What the provider writes around the tools, when there are any. */
  toolPreamble(request: CallRequest): number;
  /** The schema that the answer must follow. */
  answerFormat(request: CallRequest): number;
  /** What opens the answer, and anything else that every request pays. */
  closing(request: CallRequest): number;
}
