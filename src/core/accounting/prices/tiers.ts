/** What a service tier does to a model's standard prices. */
import type { ModelPrice, PriceCalculation } from '@pydantic/genai-prices';
import { findListing } from './price-table.ts';

/** The names that providers give to ordinary pay-as-you-go traffic. */
const STANDARD = /^(|auto|default|standard|on_demand|unspecified)$/i;

/** The table has no tiers for Gemini. Of priority on other models, Google says only that it is 1.75 to 2 times. */
const GEMINI_TIERS = [
  { tier: 'flex', models: /^gemini-/, factor: 0.5 },
  { tier: 'priority', models: /^gemini-3\.[78]-flash$/, factor: 1.8 },
];

interface TieredCall {
  model: string;
  url: string;
  at: number;
  serviceTier?: string;
}

/** One of the table's prices, by its key, in USD per million tokens. */
export type PriceList = (key: string) => number | undefined;

/** As they stand for a call of this size. A tier that is not listed has none: it may cost several times the standard. */
export function listedPrices(call: TieredCall, inputTokens: number): PriceList {
  const { model, url, at, serviceTier = '' } = call;
  const listOf = (listing: PriceCalculation | null) => (key: string) => atSize(listing?.model_price[key], inputTokens);
  const listing = findListing(model, url, at);
  const standard = listOf(listing);
  if (!listing || STANDARD.test(serviceTier)) return standard;

  const tier = serviceTier.toLowerCase();
  const variant = listing.model.price_variants?.findLast(({ when }) => when.service_tier === tier);
  if (variant) {
    // The tiers are older than the table's record of them, so an earlier call takes the ratio of their first day.
    const start = variant.constraint?.type === 'start_date' ? Date.parse(variant.constraint.start_date) : at;
    const day = Math.max(at, start);
    const [tiered, then] = [listOf(findListing(model, url, day, tier)), listOf(findListing(model, url, day))];
    return (key) => {
      const [price, base, now] = [tiered(key), then(key), standard(key)];
      return price !== undefined && base && now !== undefined ? price * (now / base) : price;
    };
  }
  const factor = GEMINI_TIERS.find((each) => each.tier === tier && each.models.test(listing.model.id))?.factor;
  return (key) => {
    const price = standard(key);
    if (factor === undefined || price === undefined) return undefined;
    // Google promises flex's discount on input and output only.
    return key.startsWith('cache_') ? price * Math.max(1, factor) : price * factor;
  };
}

export function isStandardTier(serviceTier = ''): boolean {
  return STANDARD.test(serviceTier);
}

/** Past the start of a long-context price, the whole call is billed at it. */
function atSize(price: ModelPrice[string], inputTokens: number): number | undefined {
  if (price === undefined || typeof price === 'number') return price;
  const reached = price.tiers.toSorted((a, b) => a.start - b.start).findLast((tier) => inputTokens > tier.start);
  return reached?.price ?? price.base;
}
