import { countTokens as countO200k } from 'gpt-tokenizer/encoding/o200k_base';

/** Text such as `<|endoftext|>` is ordinary text when a user sends it. */
const AS_PLAIN_TEXT = { disallowedSpecial: new Set<string>() };

/**
 * Merging byte pairs is quadratic in the length of a word, so a word is cut at this length. These are the kinds of
 * run that o200k keeps as one word.
 */
const LONG_RUN = /[\p{L}\p{M}]{200}|[^\s\p{L}\p{N}]{200}|\s{200}|[\r\n/]{200}/gu;

/** Past this, the count is extended from evenly spaced samples. It is twice what the largest windows hold. */
const MAX_COUNTED_CHARS = 8_000_000;
const SAMPLES = 100;
const SAMPLE_CHARS = 10_000;

/** The length of a text in o200k tokens. */
export function countTokens(text: string): number {
  if (text.length > MAX_COUNTED_CHARS) return countBySampling(text);
  let tokens = 0;
  let start = 0;
  for (const run of text.matchAll(LONG_RUN)) {
    const end = run.index + run[0].length;
    tokens += countO200k(text.slice(start, end), AS_PLAIN_TEXT);
    start = end;
  }
  return tokens + countO200k(text.slice(start), AS_PLAIN_TEXT);
}

function countBySampling(text: string): number {
  const stride = Math.floor(text.length / SAMPLES);
  let tokens = 0;
  for (let sample = 0; sample < SAMPLES; sample++) {
    tokens += countTokens(text.slice(sample * stride, sample * stride + SAMPLE_CHARS));
  }
  return Math.round((tokens * text.length) / (SAMPLES * SAMPLE_CHARS));
}
