/** One model call, in words that belong to no provider. Every source's calls are read into these types. */
import type { Api } from '../log/config.ts';
import type { HeaderList, Json } from '../log/events.ts';
import type { Billing } from './billing.ts';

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
  | Media
  /**
   * `opaque` stands for content that only the provider can read, such as encrypted search results.
   * `tokens` is its size, where the text of `value` would be no measure of that.
   */
  | { type: 'other'; label: string; value: Json; opaque?: boolean; tokens?: number }
);

export interface Media {
  type: 'media';
  mimeType: string;
  /** Tells two apart without holding their bytes. */
  fingerprint: string;
  /** Absent where the request only names the file. */
  sizeBytes?: number;
  width?: number;
  height?: number;
  pages?: number;
  /** The resolution that the request asked for, such as `low`. */
  detail?: string;
}

export interface SystemBlock {
  text: string;
  cacheMark?: CacheMark;
  /** It was sent in the same message as the block before it. */
  continues?: boolean;
  /** Responses' `instructions`, which a later `previous_response_id` does not bring back. */
  thisCallOnly?: boolean;
}

export interface CacheMark {
  ttlSeconds?: number;
}

export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  parts: ContentPart[];
  /** The speaker's name, where the API takes one. */
  name?: string;
  /** The id under which the provider keeps it, on an answer's `stored` messages. */
  id?: string;
  /** It only stands for the stored message with this id. */
  refersTo?: string;
  /** The request only referred to it. */
  held?: boolean;
}

export interface ToolSchema {
  name: string;
  description: string;
  parameters: Json;
  /** Run by the provider, which also decides what it costs. */
  hosted: boolean;
  /** Kept out of the prompt until a tool search loads it. */
  deferred?: boolean;
  /** The definition as it was sent. */
  raw: Json;
  cacheMark?: CacheMark;
}

/** A provider's API, or the format of a source that saw none. */
export type ApiName = Api | (string & {});

/** What the APIs call the setting that limits an answer's tokens. */
export const OUTPUT_LIMITS = [
  'max_tokens',
  'max_completion_tokens',
  'max_output_tokens',
  'maxOutputTokens',
  'maxTokens',
  'num_predict',
];

export interface CallRequest {
  api: ApiName;
  model: string;
  stream: boolean;
  /** The leading system prompt, one entry per block as it was sent. */
  system: SystemBlock[];
  tools: ToolSchema[];
  messages: Message[];
  /** Input that is billed but not here: the provider holds it, or the source left out the prompt's head or all of it. */
  held?: {
    type: 'previous-response' | 'conversation' | 'cached-content' | 'prompt' | 'unlogged-head' | 'unlogged';
    id: string;
  };
  /** The exchange whose request this one's begins with. `SessionIndex.requestOf` has already joined the two. */
  continues?: string;
  /** Every other top-level field, such as `tool_choice` or `reasoning`. */
  settings: Record<string, Json>;
  problems: string[];
}

export interface CallResponse extends Billing {
  id?: string;
  model?: string;
  text: string;
  reasoning: string;
  /** Those that the client must run. */
  toolCalls: ToolCall[];
  /** `pending` is a background response whose outcome arrives in a later GET. */
  finish?: 'stop' | 'tool-calls' | 'length' | 'filtered' | 'pending' | 'error';
  /** The output as the provider keeps it for a later `previous_response_id`. */
  stored?: Message[];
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

/** Reads calls as one API sends them, or as one kind of source keeps them. */
export interface CallReader {
  api: ApiName;
  /** What its calls are rebuilt from, where that is not the wire. */
  keptIn?: string;
  /** Its calls are a coding agent's, whose log has every message but not the prompt's head, nor its cache marks. */
  isAgentLog?: boolean;
  /** Its calls have the provider summarize a conversation, and answer nothing. */
  compacts?: boolean;
  /** `parse` may know the requests that came before. */
  readRequest(url: string, body: Uint8Array, parse?: (body: Uint8Array) => Json | undefined): CallRequest;
  /** A call that was not seen on the wire has no status or headers. */
  readResponse(status?: number, headers?: HeaderList): ResponseReader;
}
