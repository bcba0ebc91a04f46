/** One model call, in words that belong to no provider. Every dialect reads its bytes into these types. */
import type { Api } from '../log/config.ts';
import type { HeaderList, Json } from '../log/events.ts';

export interface ToolCall {
  /** Empty where the API gives none. */
  id: string;
  name: string;
  /** The parsed arguments, or their raw text where that is not JSON. */
  arguments: Json;
}

/** `cacheMark` is an explicit cache breakpoint at the end of the part. */
export type ContentPart = { cacheMark?: CacheMark } & (
  | { type: 'text'; text: string }
  /** `opaque` reasoning is signed or encrypted, so its real size cannot be counted. */
  | { type: 'reasoning'; text: string; opaque: boolean }
  | { type: 'tool-call'; call: ToolCall; argumentsText: string }
  | { type: 'tool-result'; toolCallId: string; name?: string; isError?: boolean; content: ContentPart[] }
  /** `fingerprint` tells two apart without holding their bytes. */
  | { type: 'media'; mimeType: string; fingerprint: string; sizeBytes?: number; width?: number; height?: number }
  | { type: 'other'; label: string; value: Json }
);

export interface CacheMark {
  ttlSeconds?: number;
}

export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  parts: ContentPart[];
}

export interface ToolSchema {
  name: string;
  description: string;
  parameters: Json;
  /** Run by the provider, which also decides what it costs. */
  hosted: boolean;
  /** The definition as it was sent. */
  raw: Json;
  cacheMark?: CacheMark;
}

export interface CallRequest {
  api: Api;
  model: string;
  stream: boolean;
  /** The leading system prompt, one entry per block as it was sent. */
  system: { text: string; cacheMark?: CacheMark }[];
  tools: ToolSchema[];
  messages: Message[];
  /** Input that the provider holds, which the request only names. */
  held?: { type: 'previous-response' | 'conversation' | 'cached-content' | 'prompt'; id: string };
  /** Every other top-level field, such as `tool_choice` or `reasoning`. */
  settings: Record<string, Json>;
  problems: string[];
}

export interface Usage {
  /** All input, cache reads and writes included. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  /** All output, reasoning included. */
  output: number;
  reasoning: number;
}

export interface CallResponse {
  id?: string;
  model?: string;
  text: string;
  reasoning: string;
  /** Those that the client must run. */
  toolCalls: ToolCall[];
  usage: Usage | null;
  /** The part of `usage.cacheWrite` that was written for an hour. */
  cacheWriteLongTokens?: number;
  /** `pending` is a background response whose outcome arrives in a later GET. */
  finish?: 'stop' | 'tool-calls' | 'length' | 'filtered' | 'pending' | 'error';
  /** The provider ran tools of its own, whose input is billed but not in the request. */
  ranHostedTools?: boolean;
  error?: string;
  problems: string[];
}

/** Takes a body in any chunking, compressed or not, and never throws. */
export interface ResponseReader {
  /** True once the bytes so far hold some of the answer: text, reasoning or a tool call. */
  readonly hasOutput: boolean;
  push(bytes: Uint8Array): void;
  end(): void;
  /** What has been understood so far. */
  read(): CallResponse;
}

export interface Dialect {
  api: Api;
  /** Whether a POST to this path is one of the API's model calls. */
  isCall(path: string): boolean;
  readRequest(url: string, body: Uint8Array): CallRequest;
  readResponse(status: number, headers: HeaderList): ResponseReader;
}
