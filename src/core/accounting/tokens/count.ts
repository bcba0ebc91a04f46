import { countTokens as countO200k, encode } from 'gpt-tokenizer/encoding/o200k_base';
import { LRUCache } from 'lru-cache';
import { fingerprintOf } from '../../calls/media.ts';
import { sumOf } from './apportion.ts';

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

const REMEMBERED_PIECES = 50_000;

const BLOCK_CHARS = 8192;
const REMEMBERED_BLOCKS = 5000;
/** Every tokenizer ends a token here, whatever is around it, so the counts of the two sides add up to that of the whole. */
const BLOCK_END = /[a-z](?= [a-z])|\n(?=[a-z])/gi;

/** The length of a text in o200k tokens. */
export const countTokens = forLongTexts((text) => {
  let tokens = 0;
  let start = 0;
  for (const run of text.matchAll(LONG_RUN)) {
    const end = run.index + run[0].length;
    tokens += countO200k(text.slice(start, end), AS_PLAIN_TEXT);
    start = end;
  }
  return tokens + countO200k(text.slice(start), AS_PLAIN_TEXT);
});

/** The o200k tokens of a short text. The higher a token's rank, the rarer it is. */
export function ranksOf(piece: string): number[] {
  return encode(piece, AS_PLAIN_TEXT);
}

/** A counter for another tokenizer: `pattern` cuts a text into short pieces, and each distinct one is weighed once. */
export function countingPieces(pattern: RegExp, weigh: (piece: string) => number): (text: string) => number {
  const known = new Map<string, number>();
  return forLongTexts((text) => {
    let tokens = 0;
    for (const piece of text.match(pattern) ?? []) {
      let weight = known.get(piece);
      if (weight === undefined) {
        if (known.size >= REMEMBERED_PIECES) known.clear();
        // A slice of a text keeps all of that text alive, so the key is a copy.
        const copy = piece.split('').join('');
        weight = weigh(copy);
        known.set(copy, weight);
      }
      tokens += weight;
    }
    return tokens;
  });
}

/** A text that only grows keeps its earlier blocks. */
export function blocksOf(text: string, blockChars = BLOCK_CHARS): string[] {
  const blocks: string[] = [];
  for (let start = 0; start < text.length; ) {
    BLOCK_END.lastIndex = start + blockChars;
    const end = BLOCK_END.test(text) ? BLOCK_END.lastIndex : text.length;
    blocks.push(text.slice(start, end));
    start = end;
  }
  return blocks;
}

/** Some agents keep their whole history in one text. Its blocks are remembered, so each call counts only its new end. */
function forLongTexts(count: (text: string) => number): (text: string) => number {
  let known: LRUCache<string, number> | undefined;
  function countBlock(block: string): number {
    known ??= new LRUCache({ max: REMEMBERED_BLOCKS });
    const key = fingerprintOf(block);
    const tokens = known.get(key) ?? count(block);
    known.set(key, tokens);
    return tokens;
  }
  return (text) => {
    if (text.length <= 2 * BLOCK_CHARS) return count(text);
    if (text.length <= MAX_COUNTED_CHARS) return sumOf(blocksOf(text), countBlock);
    const stride = Math.floor(text.length / SAMPLES);
    let tokens = 0;
    for (let sample = 0; sample < SAMPLES; sample++) {
      tokens += count(text.slice(sample * stride, sample * stride + SAMPLE_CHARS));
    }
    return Math.round((tokens * text.length) / (SAMPLES * SAMPLE_CHARS));
  };
}
