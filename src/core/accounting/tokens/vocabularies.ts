/**
 * Counts for Claude and Gemini without their vocabularies. A text is cut where their tokenizers cut it. Digits and
 * white space then follow exact rules, and a word costs what words as common as it cost on average, which its rank in
 * o200k tells. docs/reference/accounting.md says how the averages were measured.
 */
import { sumOf } from './apportion.ts';
import { countingPieces, ranksOf } from './count.ts';

const SPACES = String.raw`\n{1,32}| {2,32}|\t{1,32}`;
/** A word, or one hump of a name in camel case. */
const WORD = String.raw` ?(?:[A-Z]{1,40}(?![\p{Ll}\p{M}])|[\p{L}\p{M}][\p{Ll}\p{Lo}\p{Lm}\p{M}]{0,40})`;
const HUMPS = new RegExp(WORD, 'gu');
const SIGNS = String.raw` ?[^\s\p{L}\p{M}\d]{1,40}`;

const GEMINI_PIECE = new RegExp(String.raw`${SPACES}|${WORD}|${SIGNS}|[\d\s]`, 'gu');
/** Claude has a token for an ending such as `'s`, and pays for the space on either side of a number. */
const CLAUDE_PIECE = new RegExp(
  String.raw`${SPACES}|(?<=\p{L})['\u2019](?:s|t|d|m|re|ve|ll)\b| ?[\p{L}\p{M}]{1,60}|${SIGNS}|\d{1,3}(?: (?=[^\s\d]))?|\s`,
  'gu',
);

const RANK_STEPS = [2000, 5000, 10_000, 20_000, 40_000, 80_000, Infinity];
const SCRIPTS = [/[\u3000-\u9fff]/, /[\uac00-\ud7af]/, /[\u0900-\u1dff]/, /[a-z]/i, /./su];

interface ClaudeVocabulary {
  /** Tokens for a word that is one o200k token, by its place in `RANK_STEPS`. */
  byRank: number[];
  /** Tokens for each o200k token of a longer word, and of a word in capitals. */
  longer: number;
  capitals: number;
  /** Of a word that is not ASCII, by its place in `SCRIPTS`. */
  byScript: number[];
  /** More for a word that begins with a capital. */
  shift: number;
  /** More for each hump of a name after its first, and for each sign of a run after its first. */
  hump: number;
  sign: number;
}

const BEFORE_47: ClaudeVocabulary = {
  byRank: [1, 1.01, 1.02, 1.04, 1.11, 1.23, 1.85],
  longer: 1.07,
  capitals: 1.29,
  byScript: [1.36, 2.17, 2.42, 1.42, 1.89],
  shift: 0.12,
  hump: 0.67,
  sign: 0,
};

const SINCE_47: ClaudeVocabulary = {
  byRank: [1.01, 1.15, 1.72, 2.16, 2.53, 2.65, 2.83],
  longer: 1.28,
  capitals: 2.62,
  byScript: [1.2, 1.56, 2.42, 1.66, 1.88],
  shift: 0.87,
  hump: 0.75,
  sign: 0.2,
};

function weighForClaude(piece: string, vocabulary: ClaudeVocabulary): number {
  const bare = piece.trim();
  if (/^\d/.test(piece)) return piece === bare ? 1 : 2;
  if (bare === '' || /^['\u2019]\w/.test(bare)) return 1;
  if (!/[\p{L}\p{M}]/u.test(bare)) {
    const emoji = bare.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0;
    return ranksOf(bare).length + vocabulary.sign * (Math.min(bare.length, 4) - 1) + 2 * emoji;
  }
  if (/[^a-z]/i.test(bare)) {
    return ranksOf(piece).length * (vocabulary.byScript[SCRIPTS.findIndex((script) => script.test(bare))] ?? 1);
  }
  const humps = bare.match(HUMPS) ?? [];
  return sumOf(humps, (word) => weighWord(word, vocabulary)) + (humps.length - 1) * vocabulary.hump;
}

/** Claude marks a word's edges and its capital apart from its letters, so it is as common as its commoner form. */
function weighWord(word: string, { byRank, longer, capitals, shift }: ClaudeVocabulary): number {
  if (/^[A-Z]{2}/.test(word)) return ranksOf(` ${word}`).length * capitals;
  const lower = word.toLowerCase();
  const weights = [...new Set([word, lower])].map((form) => {
    const [rank = 0, ...rest] = ranksOf(` ${form}`);
    return rest.length > 0 ? (1 + rest.length) * longer : (byRank[RANK_STEPS.findIndex((step) => rank < step)] ?? 1);
  });
  return Math.min(...weights) + (lower === word ? 0 : shift);
}

export const countForClaude = countingPieces(CLAUDE_PIECE, (piece) => weighForClaude(piece, BEFORE_47));
export const countForClaude47 = countingPieces(CLAUDE_PIECE, (piece) => weighForClaude(piece, SINCE_47));

/** Gemini's vocabulary is larger than o200k's, so it keeps some words whole that o200k cuts. */
const GEMINI = { longer: 0.88, byScript: [0.7, 1.05, 0.84, 0.99, 0.99] };

export const countForGemini = countingPieces(GEMINI_PIECE, (piece) => {
  if (piece.trim() === '') return 1;
  const tokens = ranksOf(piece).length;
  if (tokens === 1 || !/\p{L}/u.test(piece)) return tokens;
  const script = /[^ a-z]/i.test(piece) ? SCRIPTS.findIndex((each) => each.test(piece)) : -1;
  return tokens * (GEMINI.byScript[script] ?? GEMINI.longer);
});
