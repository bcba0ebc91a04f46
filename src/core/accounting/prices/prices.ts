import type { ModelPrice } from '@pydantic/genai-prices';
import type { Usage } from '../../calls/billing.ts';
import type { CallResponse } from '../../calls/call.ts';
import type { PriceOverrides } from '../../log/price-overrides.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { bareId, findListing, findOverride } from './price-table.ts';

const MILLION = 1e6;
/** Anthropic's price for an hour of cache, as a multiple of input. */
const LONG_WRITE_FACTOR = 2;

/** USD per token. */
export interface Rates {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

export interface Price {
  usd: number;
  /** As this call paid them: at its size's tier, and with `cacheWrite` averaged over the lifetimes that it wrote. */
  rates: Rates;
}

export interface PricedCall extends Pick<CallResponse, 'usage' | 'cacheWriteLongTokens' | 'advisors' | 'serviceTier'> {
  url: string;
  model: string;
  /** When it was made, in milliseconds since the epoch. */
  at: number;
}

/** Null where the call has no usage or its model no known price. */
export function priceCall(call: PricedCall, overrides: PriceOverrides): Price | null {
  const { usage } = call;
  const tariff = usage && findTariff(call, usage.input, overrides);
  if (!tariff) return null;

  const { fresh, read, written } = splitInput(usage);
  const longShare = written > 0 ? Math.min(1, (call.cacheWriteLongTokens ?? 0) / written) : 0;
  const cacheWrite = tariff.rates.cacheWrite * (1 - longShare) + tariff.longWrite * longShare;
  const rates = { ...tariff.rates, cacheWrite };
  let usd = fresh * rates.input + read * rates.cacheRead + written * cacheWrite + usage.output * rates.output;
  for (const advisor of call.advisors ?? []) {
    const price = priceCall({ url: call.url, at: call.at, ...advisor }, overrides);
    if (!price) return null;
    usd += price.usd;
  }
  return { usd: usd + tariff.usdPerRequest, rates };
}

/** Some gateways report more read and written than there was input. */
export function splitInput(usage: Usage): { fresh: number; read: number; written: number } {
  const read = Math.min(usage.cacheRead, usage.input);
  const written = Math.min(usage.cacheWrite, usage.input - read);
  return { fresh: usage.input - read - written, read, written };
}

/** In tokens: the user's own figure, else the one that the server `stated`, else the table's. Null where it is not known. */
export function contextWindow(model: string, url: string, overrides: PriceOverrides, stated?: number): number | null {
  const listed = (at: string) => findListing(model, at, Date.now())?.model.context_window;
  return findOverride(model, overrides)?.window ?? stated ?? listed(url) ?? familyWindow(bareId(model), url);
}

/** The table has no window for most Gemini models, and a reseller's entry may lack one that the maker's has. */
function familyWindow(model: string, url: string): number | null {
  if (!findListing(model, url, Date.now())) return null;
  const isTextGemini = /^gemini-(2|3|1\.5-flash|flash|pro-latest)/.test(model) && !/image|tts|audio|live/.test(model);
  return findListing(model, '', Date.now())?.model.context_window ?? (isTextGemini ? 1_048_576 : null);
}

interface Tariff {
  rates: Rates;
  longWrite: number;
  usdPerRequest: number;
}

function findTariff(call: PricedCall, inputTokens: number, overrides: PriceOverrides): Tariff | null {
  const own = findOverride(call.model, overrides) ?? {};
  const prices = findListing(call.model, call.url, call.at, call.serviceTier)?.model_price ?? {};
  const listed = (key: string) => tierPrice(prices[key], inputTokens);
  const listedInput = listed('input_mtok');
  const free = call.model.endsWith(':free') ? 0 : undefined;
  const input = own.input ?? free ?? listedInput;
  const output = own.output ?? free ?? listed('output_mtok');
  if (input === undefined || output === undefined) return null;

  // A cache price follows the input price, so overriding that keeps the listed discount.
  const relative = (key: string) => {
    const price = listed(key);
    if (price === undefined || input === listedInput) return price;
    return listedInput ? (price / listedInput) * input : undefined;
  };
  return {
    rates: {
      input: input / MILLION,
      cacheRead: (own.cacheRead ?? relative('cache_read_mtok') ?? input) / MILLION,
      cacheWrite: (own.cacheWrite ?? relative('cache_write_mtok') ?? input) / MILLION,
      output: output / MILLION,
    },
    longWrite: (relative('cache_write_1h_mtok') ?? input * LONG_WRITE_FACTOR) / MILLION,
    usdPerRequest: (listed('requests_kcount') ?? 0) / 1000,
  };
}

/** Past a tier's start, the whole call is billed at that tier. */
function tierPrice(price: ModelPrice[string], inputTokens: number): number | undefined {
  if (price === undefined || typeof price === 'number') return price;
  const reached = price.tiers.toSorted((a, b) => a.start - b.start).findLast((tier) => inputTokens > tier.start);
  return reached?.price ?? price.base;
}

/** As the response names it, else the request. */
export function modelOf(index: SessionIndex, call: CallRecord): string {
  return call.response.model ?? index.requestOf(call).model;
}

/**
 * What a call in a session cost, with all that its response says about the bill. A cost that the server states holds
 * fees that no table knows, so only the user's own price overrules it. It comes with no rates of its own.
 */
export function priceOf(index: SessionIndex, call: CallRecord): { usd: number; rates?: Rates } | null {
  const { response, exchange, at } = call;
  if (!response.usage) return null;
  const model = modelOf(index, call);
  const price = priceCall({ ...response, url: exchange.url, model, at }, index.prices);
  if (response.statedUsd === undefined) return price;
  const own = findOverride(model, index.prices);
  const isOwnPrice = price !== null && (own?.input ?? own?.output) !== undefined;
  return isOwnPrice ? price : { usd: response.statedUsd, rates: price?.rates };
}
