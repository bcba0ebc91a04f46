/** No list of paths is whole, so a POST that is no call is also judged by what it sent and what came back. */
import { joinBytes, toText } from '#bytes';
import { asObject, parseJson } from '../../calls/json.ts';
import { isFreePath } from '../../calls/unread-paths.ts';
import { chunkBytes } from '../../log/chunks.ts';
import { decodeBody } from '../../log/compression.ts';
import type { HeaderList, Json } from '../../log/events.ts';
import { headerValue } from '../../log/exchange.ts';
import type { ExchangeRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';

/** Usage comes before an answer or after it, so only this much of each end is searched. */
const END_BYTES = 32 << 10;
const USAGE =
  /(usage|usage_?metadata|billed_units)"\s*:\s*\{[^]{0,400}?(tokens?(_?count)?|cost(_usd)?)"\s*:\s*("?\d|\{)/i;
/** Ollama, llama.cpp, Text Generation Inference, watsonx and Llama on AWS have no object for it. */
const BARE_COUNT = /"(eval_count|tokens_predicted|generated_tokens|generat(ed|ion)_token_count)"\s*:\s*\d/;

const PROMPT_FIELDS = ['messages', 'prompt', 'input', 'inputs', 'contents'];
/** Memory stores and threads take messages too, but name no model and no limit for an answer. */
const MODEL_FIELD = /"(model(_?id)?|max_?(new_?|output_?|completion_?)?tokens|temperature|generation_?config)"/i;

const verdicts = new WeakMap<ExchangeRecord, boolean>();

export function looksBilled(index: SessionIndex, exchange: ExchangeRecord): boolean {
  const { http, url, purpose, end } = exchange;
  if (http?.method.toUpperCase() !== 'POST' || http.status === undefined || purpose === 'tool') return false;
  const verdict =
    verdicts.get(exchange) ?? (!isFreePath(url) && (reportsUsage(exchange) || sendsPrompt(index, exchange)));
  if (end) verdicts.set(exchange, verdict);
  return verdict;
}

function reportsUsage({ chunks, http }: ExchangeRecord): boolean {
  const text = endsOf(decoded(() => joinBytes(chunks.map(chunkBytes)), http?.responseHeaders));
  return !/^\s*</.test(text) && (USAGE.test(text) || BARE_COUNT.test(text));
}

/** Only the top level counts, since a trace that is being uploaded holds prompts further down. */
function sendsPrompt(index: SessionIndex, { body, http }: ExchangeRecord): boolean {
  if (!body || /^(multipart|image|audio|video)\//i.test(headerValue(http?.headers ?? [], 'content-type') ?? '')) {
    return false;
  }
  const bytes = decoded(() => index.readBlob(body.hash), http?.headers);
  const ends = endsOf(bytes);
  if (!/^\s*\{/.test(ends) || !MODEL_FIELD.test(ends)) return false;
  const request = asObject(parseJson(toText(bytes)));
  const names = [request, asObject(request.parameters)].flatMap((fields) => Object.keys(fields));
  return MODEL_FIELD.test(JSON.stringify(names)) && PROMPT_FIELDS.some((name) => isFilled(request[name]));
}

function isFilled(value: Json | undefined): boolean {
  return (typeof value === 'string' || Array.isArray(value) ? value : Object.keys(asObject(value))).length > 0;
}

function decoded(read: () => Uint8Array, headers: HeaderList = []): Uint8Array {
  try {
    return decodeBody(read(), headerValue(headers, 'content-encoding'));
  } catch {
    // It is missing, or expands past the size limit.
    return new Uint8Array();
  }
}

function endsOf(bytes: Uint8Array): string {
  if (bytes.length <= 2 * END_BYTES) return toText(bytes);
  return toText(bytes.subarray(0, END_BYTES)) + toText(bytes.subarray(-END_BYTES));
}
