import type { Json, JsonObject } from '../log/events.ts';
import { type Billing, type ModalityCounts, withModalities } from './billing.ts';
import { asCount, asObject } from './json.ts';

const XAI_TICKS_PER_USD = 1e10;

/** Reads the usage of Responses, of Chat Completions and of the servers that imitate them. */
export function readOpenAiUsage(value: Json | undefined): Billing | undefined {
  const usage = asObject(value);
  const input = asCount(usage.prompt_tokens, usage.input_tokens);
  const output = asCount(usage.completion_tokens, usage.output_tokens);
  const stated = readStatedCost(usage);
  if (input === undefined && output === undefined) {
    return stated.statedUsd === undefined ? undefined : { usage: null, ...stated };
  }

  const inputs = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const outputs = asObject(usage.completion_tokens_details ?? usage.output_tokens_details);
  // Gemini's and xAI's endpoints leave thinking out of the output and show it only in the total.
  const hidden = Math.max(0, (asCount(usage.total_tokens) ?? 0) - (input ?? 0) - (output ?? 0));
  const cacheReads = [
    inputs.cached_tokens,
    usage.num_cached_tokens,
    usage.prompt_cache_hit_tokens,
    usage.cached_tokens,
    usage.cache_read_input_tokens,
  ];
  const counts = {
    input: input ?? 0,
    cacheRead: largest(...cacheReads),
    cacheWrite: largest(
      inputs.cache_write_tokens,
      inputs.cache_creation_tokens,
      inputs.cache_creation_input_tokens,
      usage.cache_creation_input_tokens,
    ),
    output: (output ?? 0) + hidden,
    reasoning: largest(outputs.reasoning_tokens, usage.reasoning_tokens, hidden),
  };
  const cacheWriteLongTokens = asCount(asObject(inputs.cache_write_tokens_details).ttl_12h_tokens);
  const cached = modalitiesIn(asObject(inputs.cached_tokens_details));
  return {
    usage: counts,
    cacheUnstated: asCount(...cacheReads) === undefined,
    ...(cacheWriteLongTokens && { cacheWriteLongTokens }),
    ...withModalities({ input: modalitiesIn(inputs), cached, output: modalitiesIn(outputs) }),
    ...stated,
  };
}

function modalitiesIn(details: JsonObject): ModalityCounts {
  const { image_tokens: image, audio_tokens: audio, video_tokens: video } = details;
  return { image: asCount(image), audio: asCount(audio), video: asCount(video) };
}

/** llama.cpp ends a stream with these even if no usage was asked for. `prompt_n` leaves out the cached part. */
export function readTimings(value: Json | undefined): Billing | undefined {
  const { cache_n, prompt_n, predicted_n } = asObject(value);
  const [cacheRead, fresh, output] = [cache_n, prompt_n, predicted_n].map((count) => asCount(count));
  if (cacheRead === undefined || fresh === undefined || output === undefined) return undefined;
  return { usage: { input: cacheRead + fresh, cacheRead, cacheWrite: 0, output, reasoning: 0 } };
}

/** OpenRouter's, Perplexity's or xAI's own figure. Another server's `cost` may be in any unit, so its shape has to match. */
export function readStatedCost(value: Json | undefined): { statedUsd?: number } {
  const { cost, cost_details: details, is_byok: isOwnKey, cost_in_usd_ticks: ticks } = asObject(value);
  if (isAmount(ticks)) return { statedUsd: ticks / XAI_TICKS_PER_USD };
  const { total_cost: total, input_tokens_cost: inputCost, currency } = asObject(cost);
  if (isAmount(total) && (isAmount(inputCost) || currency === 'USD')) return { statedUsd: total };
  if (details === undefined && isOwnKey === undefined) return {};
  // With the user's own key, `cost` is only OpenRouter's fee.
  const upstream = isOwnKey === true ? asObject(details).upstream_inference_cost : 0;
  return isAmount(cost) && isAmount(upstream) ? { statedUsd: cost + upstream } : {};
}

function isAmount(value: Json | undefined): value is number {
  return typeof value === 'number' && Number.isFinite(value) && value >= 0;
}

/** These are names for one count, and a server that sends several may leave some at zero. */
function largest(...aliases: (Json | undefined)[]): number {
  return Math.max(...aliases.map((alias) => asCount(alias) ?? 0));
}
