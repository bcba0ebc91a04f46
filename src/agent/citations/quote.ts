/**
 * A quote is compared with its paper token by token. Case, spacing, hyphens and most punctuation
 * differ between editions and are ignored. What changes the meaning is kept: letters of any
 * script, a number with its sign and inner punctuation, and mathematical symbols.
 */

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const TOKEN = new RegExp(
  [
    String.raw`(?:(?<![\p{L}\p{N}\-)%])-)?(?:(?<![\p{L}\p{N}.])\.)?\p{Nd}+(?:[.,:/\-]\p{Nd}+)*`,
    `[${UNSPACED}]`,
    String.raw`(?:(?![${UNSPACED}])[\p{L}\p{M}])+`,
    String.raw`[\p{No}\p{Sm}%‰^°€£¥]`,
  ].join('|'),
  'gu',
);
export const MIN_QUOTE_TOKENS = 4;

function normalize(text: string): string {
  return (
    text
      // Not superscripts and fractions: 10² is not 102.
      .replace(/\P{No}+/gu, (run) => run.normalize('NFKC'))
      .toLowerCase()
      .replace(/[\u2010-\u2013\u2212]/g, '-')
      .replace(/(?<=\d)\{([.,])\}(?=\d)/g, '$1')
      .replace(/[\p{Cf}$|]/gu, (mark) => (mark === '|' ? ' ' : ''))
  );
}

function tokensOf(text: string): string[] {
  return normalize(text).match(TOKEN) ?? [];
}

/** Words run together, since a PDF breaks them at line ends. Numbers are fenced, so that "1 5" is not "15". */
function spell(token: string): string {
  return /\p{Nd}/u.test(token) ? `[${token}]` : token;
}

export function isLongEnough(quote: string): boolean {
  return tokensOf(quote).length >= MIN_QUOTE_TOKENS;
}

export function containsQuote(paper: string, quote: string): boolean {
  const wanted = tokensOf(quote).map(spell).join('');
  if (wanted === '') return false;
  const boundaries = new Set([0]);
  let text = '';
  for (const token of tokensOf(paper)) {
    text += spell(token);
    boundaries.add(text.length);
  }
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1)) {
    if (boundaries.has(at) && boundaries.has(at + wanted.length)) return true;
  }
  return false;
}

/** The sentence that shares most of a refused quote's words, if one shares half. */
export function closestSentence(paper: string, quote: string): string | undefined {
  const wanted = new Set(tokensOf(quote));
  let best: string | undefined;
  let bestShared = wanted.size / 2 - 0.5;
  for (const sentence of paper.split(/\n+|(?<=[.!?]) (?=\p{Lu})|(?<=。)/u)) {
    const shared = new Set(tokensOf(sentence).filter((token) => wanted.has(token))).size;
    if (shared > bestShared) [best, bestShared] = [sentence, shared];
  }
  return best;
}
