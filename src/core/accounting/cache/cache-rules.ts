/** What each provider documents about its prompt cache. */
import { asObject } from '../../calls/json.ts';
import { readTtlSeconds } from '../../calls/parts.ts';
import { isRecord } from '../../log/json-scan.ts';
import type { CallRecord } from '../../session/records.ts';
import type { Layout } from '../rows/layout.ts';
import { claudeVersion } from '../tokens/anthropic-framing.ts';

export interface CacheRules {
  /** False for a server that may have no cache at all. */
  isKnown: boolean;
  /** A shorter prefix is not cached. */
  minimumTokens: number;
  /** A hit may fall this far short of the shared prefix, because the cache is kept in steps. */
  stepTokens: number;
  /** Set where the provider documents that a hit is a multiple of this. */
  exactStepTokens?: number;
  /** Only a prefix that ends in a breakpoint is cached. */
  needsMarks: boolean;
  /** Any shared start is a hit. Otherwise only one that ended in a breakpoint is, be it the request's or the provider's. */
  matchesAnyPrefix: boolean;
  /** How many blocks before a breakpoint are searched for an earlier one's entry. */
  lookBackBlocks: number;
  /** The longest that this request asked for. */
  ttlSeconds: number;
  /** Set where a request may choose between two lifetimes. */
  choice?: { usualSeconds: number; longSeconds: number };
  /** Set where an entry may outlive `ttlSeconds`: until then, expiry is only possible. */
  longestSeconds?: number;
  /** Top-level fields that are part of what the cache matches. */
  settings: string[];
}

const FIVE_MINUTES = 300;
const ONE_HOUR = 3600;
const ONE_DAY = 24 * ONE_HOUR;

const UNKNOWN_SERVER: CacheRules = {
  isKnown: false,
  minimumTokens: 0,
  stepTokens: 256,
  needsMarks: false,
  matchesAnyPrefix: true,
  lookBackBlocks: Infinity,
  ttlSeconds: ONE_HOUR,
  settings: [],
};

type Asked = Pick<Layout, 'settings' | 'slots'>;

/** `model` is the response's name for it, which is the real one where the request has a deployment's. */
export function cacheRules(model: string, layout: Asked): CacheRules {
  if (model.includes('claude')) return claudeRules(model, layout);
  if (model.includes('amazon.nova')) {
    const marks = { needsMarks: true, matchesAnyPrefix: false };
    return { ...UNKNOWN_SERVER, ...marks, isKnown: true, minimumTokens: 1000, ttlSeconds: FIVE_MINUTES };
  }
  if (model.includes('gemini')) {
    const minimumTokens = /gemini-[12]/.test(model) ? 2048 : 4096;
    return { ...UNKNOWN_SERVER, isKnown: !/gemini-(1|2\.0)/.test(model), minimumTokens, stepTokens: minimumTokens };
  }
  return /\b(gpt-(4o|4\.|[5-9])|o\d\b)/.test(model) ? openAiRules(model, layout) : UNKNOWN_SERVER;
}

/** A log dates a request by the message before it, which may be far older, as in a session that was resumed. */
export function cacheUsedAt({ reader, exchange, at }: CallRecord): number {
  return reader.isAgentLog ? (exchange.end?.at ?? at) : at;
}

/** A top-level `cache_control` puts a breakpoint on the last block. */
export function marksLastBlock(layout: Layout): boolean {
  return isRecord(layout.settings.cache_control);
}

function claudeRules(model: string, layout: Asked): CacheRules {
  const ttls = layout.slots.flatMap(({ cacheMark }) => cacheMark?.ttlSeconds ?? []);
  const topLevelTtl = readTtlSeconds(asObject(layout.settings.cache_control).ttl) ?? FIVE_MINUTES;
  return {
    isKnown: true,
    minimumTokens: claudeMinimum(model),
    stepTokens: 64,
    needsMarks: true,
    matchesAnyPrefix: false,
    lookBackBlocks: 20,
    choice: { usualSeconds: FIVE_MINUTES, longSeconds: ONE_HOUR },
    ttlSeconds: ttls.reduce((longest, ttl) => Math.max(longest, ttl), topLevelTtl),
    settings: ['tool_choice', 'thinking', 'output_config', 'output_format', 'speed'],
  };
}

function claudeMinimum(model: string): number {
  const version = claudeVersion(model);
  if (version >= 5) return version === 5 && model.includes('sonnet') ? 1024 : 512;
  if (model.includes('haiku')) return version >= 4.5 ? 4096 : 2048;
  if (!model.includes('opus') || version < 4.5 || version >= 4.8) return 1024;
  return version >= 4.7 ? 2048 : 4096;
}

function openAiRules(model: string, { settings }: Asked): CacheRules {
  const options = asObject(settings.prompt_cache_options);
  const hasBreakpoints = /gpt-(5\.[6-9]|[6-9])/.test(model);
  const usualTtl = hasBreakpoints ? ONE_HOUR / 2 : FIVE_MINUTES;
  // From GPT-4.1 on the default retention is a day, which is a maximum. `ttl` is a minimum.
  const usualRetention = /gpt-(4\.1|[5-9])/.test(model) ? ONE_DAY : undefined;
  const retention = settings.prompt_cache_retention;
  const longSeconds = hasBreakpoints ? ONE_DAY / 2 : usualRetention;
  return {
    isKnown: true,
    minimumTokens: 1024,
    stepTokens: 128,
    exactStepTokens: 128,
    needsMarks: options.mode === 'explicit',
    matchesAnyPrefix: !hasBreakpoints,
    choice: longSeconds ? { usualSeconds: usualTtl, longSeconds } : undefined,
    lookBackBlocks: Infinity,
    ttlSeconds: readTtlSeconds(options.ttl) ?? usualTtl,
    longestSeconds: retention ? readTtlSeconds(retention) : usualRetention,
    settings: [
      'prompt_cache_key',
      'text',
      'response_format',
      'verbosity',
      'reasoning',
      'reasoning_effort',
      'service_tier',
    ],
  };
}
