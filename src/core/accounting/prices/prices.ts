import { type Billing, MODALITIES, type ModalityCounts, type Usage } from '../../calls/billing.ts';
import type { PriceOverrides } from '../../log/price-overrides.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { sumOf } from '../tokens/apportion.ts';
import { bareId, bedrockModel, findListing, findOverride } from './price-table.ts';
import { listedPrices } from './tiers.ts';

const MILLION = 1e6;
/** A long cache write that the table has no price for, as a multiple of input: OpenAI's 12 hours, or else Claude's hour. */
const longWriteFactor = (model: string) => (/\bgpt-/.test(model) ? 2.5 : 2);

/** USD per token. */
export interface Rates {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

export interface Price {
  usd: number;
  /** As this call paid them: at its size and tier, and averaged over its cache lifetimes and its modalities. */
  rates?: Rates;
  /** Hosted tools ran whose fees are not in `usd`. */
  feesLeftOut?: boolean;
}

export interface PricedCall extends Billing {
  url: string;
  model: string;
  /** When it was made, in milliseconds since the epoch. */
  at: number;
}

/**
 * Null where the cost is not known. A cost that the server states holds fees that no table knows, so only the user's own
 * price overrules it. It comes with no rates of its own.
 */
export function priceCall(call: PricedCall, overrides: PriceOverrides): Price | null {
  const price = priceUsage(call, overrides);
  if (call.statedUsd === undefined || (price && isOwnPrice(overrideOf(call, overrides)))) return price;
  return { usd: call.statedUsd, rates: price?.rates };
}

function priceUsage(call: PricedCall, overrides: PriceOverrides): Price | null {
  const { usage } = call;
  const tariff = usage && findTariff(call, usage, overrides);
  if (!tariff) return null;

  const { fresh, read, written } = splitInput(usage);
  const longShare = written > 0 ? Math.min(1, (call.cacheWriteLongTokens ?? 0) / written) : 0;
  const cacheWrite = tariff.rates.cacheWrite * (1 - longShare) + tariff.longWrite * longShare;
  const rates = { ...tariff.rates, cacheWrite };
  let usd = fresh * rates.input + read * rates.cacheRead + written * cacheWrite + usage.output * rates.output;
  for (const advisor of call.advisors ?? []) {
    const price = priceUsage({ url: call.url, at: call.at, ...advisor }, overrides);
    if (!price) return null;
    usd += price.usd;
  }
  const { usd: fees, ...leftOut } = priceFees(call);
  return { usd: usd + tariff.usdPerRequest + fees, rates, ...leftOut };
}

/** A fee is the same in every tier. */
function priceFees(call: PricedCall): Price {
  const price: Price = { usd: 0 };
  for (const [kind, count] of Object.entries(call.feeUses ?? (call.ranHostedTools ? { other: 1 } : {}))) {
    if (!count) continue;
    const perThousand = listedPrices({ ...call, serviceTier: '' }, 0)(`${kind}_kcount`);
    if (perThousand === undefined) price.feesLeftOut = true;
    else price.usd += (count * perThousand) / 1000;
  }
  return price;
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

type Override = PriceOverrides[string];

function overrideOf({ model, url }: PricedCall, overrides: PriceOverrides): Override {
  return findOverride(bedrockModel(url) ?? model, overrides) ?? findOverride(model, overrides) ?? {};
}

function isOwnPrice({ input, output }: Override): boolean {
  return (input ?? output) !== undefined;
}

function findTariff(call: PricedCall, usage: Usage, overrides: PriceOverrides): Tariff | null {
  const own = overrideOf(call, overrides);
  const listed = listedPrices(call, usage.input);
  const listedInput = listed('input_mtok');
  const free = call.model.endsWith(':free') ? 0 : undefined;
  const input = own.input ?? free ?? listedInput;
  // An embedding has no output, and no price for one.
  const output = own.output ?? free ?? listed('output_mtok') ?? (usage.output === 0 ? 0 : undefined);
  if (input === undefined || output === undefined) return null;

  // A cache price follows the input price, so overriding that keeps the listed discount.
  const relative = (key: string) => {
    const price = listed(key);
    if (price === undefined || input === listedInput) return price;
    return listedInput ? (price / listedInput) * input : undefined;
  };
  // The table prices images and audio apart from text. A user's own price covers them all.
  const blend = (textRate: number, tokens: number, key: string, counts: ModalityCounts = {}, less?: ModalityCounts) => {
    if (isOwnPrice(own) || free === 0 || tokens === 0) return textRate / MILLION;
    const surcharge = sumOf(MODALITIES, (modality) => {
      const count = Math.min(tokens, Math.max(0, (counts[modality] ?? 0) - (less?.[modality] ?? 0)));
      return count === 0 ? 0 : ((listed(key.replace('*', modality)) ?? textRate) - textRate) * count;
    });
    return (textRate + surcharge / tokens) / MILLION;
  };
  const { fresh, read } = splitInput(usage);
  const split = call.modalities ?? {};
  const cacheRead = own.cacheRead ?? relative('cache_read_mtok') ?? input;
  return {
    rates: {
      input: blend(input, fresh, 'input_*_mtok', split.input, split.cached),
      cacheRead: blend(cacheRead, read, 'cache_*_read_mtok', split.cached),
      cacheWrite: (own.cacheWrite ?? relative('cache_write_mtok') ?? input) / MILLION,
      output: blend(output, usage.output, 'output_*_mtok', split.output),
    },
    longWrite: (relative('cache_write_1h_mtok') ?? input * longWriteFactor(call.model)) / MILLION,
    usdPerRequest: (listed('requests_kcount') ?? 0) / 1000,
  };
}

/** As the response names it, else the request. */
export function modelOf(index: SessionIndex, call: CallRecord): string {
  return call.response.model ?? index.requestOf(call).model;
}

/** What a call in a session cost, with all that its response says about the bill. */
export function priceOf(index: SessionIndex, call: CallRecord): Price | null {
  const { response, exchange, at } = call;
  if (!response.usage && response.statedUsd === undefined) return null;
  return priceCall({ ...response, url: exchange.url, model: modelOf(index, call), at }, index.prices);
}
