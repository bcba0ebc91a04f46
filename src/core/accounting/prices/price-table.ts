/** Finds a model in the offline table of @pydantic/genai-prices, or in the user's overrides. */
import { calcPrice, findProvider, type PriceCalculation, type PriceOptions } from '@pydantic/genai-prices';
import { modelInPath, pathOf } from '../../calls/define-api.ts';
import type { PriceOverrides } from '../../log/price-overrides.ts';

/** Prices change by date and by time of day, never more finely than this. */
const PRICE_PERIOD_MS = 15 * 60_000;
const REMEMBERED_LOOKUPS = 2000;
const LONGEST_MODEL_ID = 256;
/** Ollama and LM Studio. Their models share names with hosted ones, but not prices. */
const LOCAL_RUNNER = /^https?:\/\/[^/]+:(11434|1234)\//;
const OLLAMA_PATH = /\/api\/(chat|generate|embed|embeddings)$/;
const BEDROCK_PATH = /\/model\/.+\/(converse|invoke)[a-z-]*$/;
const BEDROCK_ID = /^(?:bedrock\/)?(?:[a-z]+\.)?(?:anthropic|amazon|meta|mistral)\.[a-z]/;
const VERTEX_PATH = /\/publishers\/[^/]+\/models\//;
/** The table finds OpenAI's other models by their names, but not these. */
const OPENAI_EMBEDDING = /^text-embedding-(3|ada)-/;
const NOT_FOR_TEXT = /audio|embedding|image|live|realtime|transcribe|tts/;
const SNAPSHOT_SUFFIX = /[-@](\d{8}|\d{4}-\d{2}-\d{2}|latest)$/;

const lookups = new Map<string, PriceCalculation | null>();

export function findListing(model: string, url: string, at: number, serviceTier = ''): PriceCalculation | null {
  if (model.length > LONGEST_MODEL_ID || LOCAL_RUNNER.test(url)) return null;
  const period = Math.floor(at / PRICE_PERIOD_MS);
  const key = `${serviceTier}\n${model} ${url}`;
  const known = lookups.get(key) ?? lookups.get(`${period} ${key}`);
  if (known !== undefined) return known;

  const options: PriceOptions = { timestamp: new Date(period * PRICE_PERIOD_MS) };
  if (serviceTier) options.priceContext = { service_tier: serviceTier };
  const listing = search(model, url, options);
  if (lookups.size >= REMEMBERED_LOOKUPS) lookups.clear();
  const isTimeless = listing && !Array.isArray(listing.model.prices) && !serviceTier;
  lookups.set(isTimeless ? key : `${period} ${key}`, listing);
  return listing;
}

function search(model: string, url: string, options: PriceOptions): PriceCalculation | null {
  // These paths name their provider even behind a gateway.
  const path = pathOf(url);
  if (OLLAMA_PATH.test(path)) return null;
  const bedrockId = bedrockModel(url);
  if (bedrockId !== undefined) {
    // A router's response names the model that it chose.
    return lookUp(path.includes('prompt-router') ? endOfArn(model) : bedrockId, { ...options, providerId: 'aws' });
  }

  // A log or a span has no path, but only Bedrock has such ids.
  if (url === '' && BEDROCK_ID.test(model)) return lookUp(endOfArn(model), { ...options, providerId: 'aws' });

  const bare = bareId(model);
  const provider = VERTEX_PATH.test(path) ? { providerId: 'google' } : { providerApiUrl: url };
  // A proxy or gateway hides the provider, so the model's name alone is the last resort.
  return (
    lookUp(model, { ...options, ...provider }) ??
    lookUp(bare, { ...options, ...provider }) ??
    lookUp(model, options) ??
    lookUp(bare, OPENAI_EMBEDDING.test(bare) ? { ...options, providerId: 'openai' } : options)
  );
}

/** The largest makers' models that answer in text, for a person to choose from. */
export function listedModels(): string[] {
  const models = ['anthropic', 'openai', 'google'].flatMap((providerId) => findProvider({ providerId })?.models ?? []);
  const names = models.filter(({ deprecated }) => !deprecated).map(({ id }) => id);
  return [...new Set(names)].filter((id) => /^(claude|gpt|o\d|gemini)/.test(id) && !NOT_FOR_TEXT.test(id));
}

/** Bedrock prices by the id in the path. The model that a response names has lost its `global.` or its region. */
export function bedrockModel(url: string): string | undefined {
  const path = pathOf(url);
  return BEDROCK_PATH.test(path) ? endOfArn(modelInPath(path)) : undefined;
}

/** An ARN ends in the model's id, unless it is an application's profile, which hides it. */
function endOfArn(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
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
  const entries = Object.entries(overrides);
  if (entries.length === 0) return undefined;
  const spelling = (id: string) => bareId(id).toLowerCase().replaceAll('.', '-');
  const find = (wanted: string) => entries.find(([id]) => spelling(id) === wanted)?.[1];
  return find(spelling(model)) ?? find(spelling(model).replace(SNAPSHOT_SUFFIX, ''));
}

/** Without Gemini's `models/` or a gateway's `openai/`. */
export function bareId(model: string): string {
  return model.replace(/^(models|openai|anthropic|google)\//, '');
}
