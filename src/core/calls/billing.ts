/** What a response says about its own bill. */
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { asCount, asObject, asObjects, asText } from './json.ts';

export interface Usage {
  /** All input, cache reads and writes included. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  /** All output, reasoning included. */
  output: number;
  reasoning: number;
}

export const MODALITIES = ['image', 'audio', 'video', 'document'] as const;
export type Modality = (typeof MODALITIES)[number];

/** The tokens of a count that were not text. */
export type ModalityCounts = Partial<Record<Modality, number>>;

export type FeeKind = 'web_searches' | 'storage_searches' | 'other';

export interface Billing {
  usage: Usage | null;
  /** The usage has no cached count, as from Ollama, so its `cacheRead` of 0 stands for unknown. */
  cacheUnstated?: boolean;
  /** The part of `usage.cacheWrite` that was written for the longer lifetime: Claude's hour, OpenAI's 12 hours. */
  cacheWriteLongTokens?: number;
  /** The provider ran tools of its own, whose input is billed but not in the request. */
  ranHostedTools?: boolean;
  /** Their uses that have a fee, by the price table's names. Where it is absent, any hosted tool may have had one. */
  feeUses?: Partial<Record<FeeKind, number>>;
  /** The part of `usage.input` that those tools brought in, where the provider says. */
  hostedInputTokens?: number;
  /** The provider's own split of the input, of the part of it that was read from the cache, and of the output. */
  modalities?: { input?: ModalityCounts; cached?: ModalityCounts; output?: ModalityCounts };
  /** Passes that another model made within this call. They are billed at its prices and are not in `usage`. */
  advisors?: { model: string; usage: Usage }[];
  /** Such as `flex` or `priority`, which have their own prices. */
  serviceTier?: string;
  /** The stream stops before the answer does, so any counts are only those reported so far. */
  endsEarly?: boolean;
  /** The stream has a finish but no usage, and never said that it was over. */
  mayLackTail?: boolean;
  /** What the server itself says that the call cost, fees included. */
  statedUsd?: number;
  /** The input of the last pass, where `usage.input` is a sum over several. */
  lastPassInput?: number;
}

/**
 * Folds a stream's usage reports, as they were sent. They are running totals, so a later count replaces an earlier one,
 * even a larger one. But servers also close a stream with counts that are missing, null or zero, and those say nothing.
 */
export function laterReport(earlier: JsonObject, later: Json | undefined): JsonObject {
  if (!isRecord(later)) return earlier;
  const merged = new Map(Object.entries(earlier));
  for (const [name, value] of Object.entries(later)) {
    const isEmpty = !value || value === '0' || (Array.isArray(value) && value.length === 0);
    if (value === null || (isEmpty && merged.has(name))) continue;
    merged.set(name, isRecord(value) ? laterReport(asObject(merged.get(name)), value) : value);
  }
  // Anthropic's `input_tokens` leaves out the cache, so it does fall to zero when all of it turns out to be cached.
  const cached = (report: JsonObject) => asCount(report.cache_read_input_tokens) ?? 0;
  if (later.input_tokens === 0 && cached(later) > cached(earlier)) merged.set('input_tokens', 0);
  return Object.fromEntries(merged);
}

/** Vertex can send the enum as its number. */
const NUMBERED_MODALITIES = ['', 'text', 'image', 'video', 'audio', 'document'];

/** Reads one of Google's lists of counts by modality. */
export function readModalities(list: Json | undefined): ModalityCounts {
  const counts: ModalityCounts = {};
  for (const { modality, tokenCount, token_count, tokens } of asObjects(list)) {
    const name = typeof modality === 'number' ? NUMBERED_MODALITIES[modality] : asText(modality).toLowerCase();
    const known = MODALITIES.find((each) => each === name);
    if (known) counts[known] = (counts[known] ?? 0) + (asCount(tokenCount, token_count, tokens) ?? 0);
  }
  return counts;
}

/** Nearly every call is all text, and then has no split to keep. */
export function withModalities(modalities: NonNullable<Billing['modalities']>): Pick<Billing, 'modalities'> {
  return Object.values(modalities).some((counts) => Object.values(counts).some(Boolean)) ? { modalities } : {};
}
