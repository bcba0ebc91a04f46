const GAP = '\n[…]\n';
/** Less than this of a message says nothing. */
const LEAST_CHARS = 200;

/** Keeps a text's start and end. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const half = Math.max(0, Math.floor((maxChars - GAP.length) / 2));
  // A cut may part a surrogate pair, which some servers refuse.
  return `${text.slice(0, half)}${GAP}${text.slice(text.length - half)}`.toWellFormed();
}

/** Joins texts within a size by shortening the longest first, so that a short instruction outlasts a long result. */
export function excerpts(texts: string[], maxChars: number): string {
  let roomChars = maxChars - texts.length * 2;
  let shareChars = Infinity;
  for (const [index, { length }] of texts.toSorted((a, b) => a.length - b.length).entries()) {
    shareChars = Math.floor(roomChars / (texts.length - index));
    if (length > shareChars) break;
    roomChars -= length;
  }
  return clip(texts.map((text) => clip(text, Math.max(shareChars, LEAST_CHARS))).join('\n\n'), maxChars);
}
