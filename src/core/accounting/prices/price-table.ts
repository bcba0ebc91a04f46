/** Finds a model in the offline table of @pydantic/genai-prices, or in the user's overrides. */
import { calcPrice, type PriceCalculation, type PriceOptions } from '@pydantic/genai-prices';
import type { PriceOverrides } from '../../log/price-overrides.ts';

/** Prices change by date and by time of day, never more finely than this. */
const PRICE_PERIOD_MS = 15 * 60_000;
const REMEMBERED_LOOKUPS = 2000;
const LONGEST_MODEL_ID = 256;
/** Ollama and LM Studio. Their models share names with hosted ones, but not prices. */
const LOCAL_RUNNER = /^https?:\/\/[^/]+:(11434|1234)\//;
const SNAPSHOT_SUFFIX = /[-@](\d{8}|\d{4}-\d{2}-\d{2}|latest)$/;

const lookups = new Map<string, PriceCalculation | null>();

export function findListing(model: string, url: string, at: number, serviceTier = ''): PriceCalculation | null {
  if (model.length > LONGEST_MODEL_ID || LOCAL_RUNNER.test(url)) return null;
  const period = Math.floor(at / PRICE_PERIOD_MS);
  const key = `${period} ${serviceTier} ${model} ${url}`;
  const known = lookups.get(key);
  if (known !== undefined) return known;

  const options: PriceOptions = { timestamp: new Date(period * PRICE_PERIOD_MS) };
  if (serviceTier) options.priceContext = { service_tier: serviceTier };
  const bare = bareId(model);
  // A proxy or gateway hides the provider, so the model's name alone is the last resort.
  const listing =
    lookUp(model, { ...options, providerApiUrl: url }) ??
    lookUp(bare, { ...options, providerApiUrl: url }) ??
    lookUp(model, options) ??
    lookUp(bare, options);
  if (lookups.size >= REMEMBERED_LOOKUPS) lookups.clear();
  lookups.set(key, listing);
  return listing;
}

function lookUp(model: string, options: PriceOptions): PriceCalculation | null {
  try {
    return calcPrice({}, model, options);
  } catch {
    // It throws on a time that is no date, which a recording can hold.
    return null;
  }
}

/** A snapshot such as `m-4-6-20300101` takes the entry for `m-4.6`, and never that of `m-4`. */
export function findOverride(model: string, overrides: PriceOverrides): PriceOverrides[string] | undefined {
  if (Object.hasOwn(overrides, model)) return overrides[model];
  const spelling = (id: string) => bareId(id).toLowerCase().replaceAll('.', '-');
  const entries = Object.entries(overrides);
  const find = (wanted: string) => entries.find(([id]) => spelling(id) === wanted)?.[1];
  return find(spelling(model)) ?? find(spelling(model).replace(SNAPSHOT_SUFFIX, ''));
}

/** Without Gemini's `models/` or a gateway's `openai/`. */
export function bareId(model: string): string {
  return model.replace(/^(models|openai|anthropic|google)\//, '');
}
