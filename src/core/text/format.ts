/** One way to write each kind of figure. A figure that is not known is never written as zero. */
const NONE = '–';
/** Made on first use, since the first loads ICU's data, which would slow every start. */
let whole: Intl.NumberFormat | undefined;
let short: Intl.NumberFormat | undefined;

type Maybe = number | null | undefined;

/** 41,203 */
export function formatCount(count: Maybe): string {
  whole ??= new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
  return count == null ? NONE : whole.format(count);
}

/** 41.2k */
export function formatTokens(tokens: Maybe): string {
  short ??= new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
  return tokens == null ? NONE : short.format(tokens).replace('K', 'k');
}

/** $1.25, $0.071, $0.00066. `decimals` fixes the places, so that a column lines up. */
export function formatUsd(usd: Maybe, decimals?: number): string {
  if (usd == null) return 'unknown';
  if (usd === 0 && decimals === undefined) return '$0';
  const places = decimals ?? (usd >= 1 ? 2 : Math.min(6, Math.max(3, 1 - Math.floor(Math.log10(Math.abs(usd))))));
  if (usd > 0 && usd < 10 ** -places / 2) return `<$${(10 ** -places).toFixed(places)}`;
  return `$${usd.toLocaleString('en-US', { minimumFractionDigits: places, maximumFractionDigits: places })}`;
}

/** A sum that leaves out calls with no known price is a lower bound. */
export function formatCost({ usd, partial }: { usd: Maybe; partial: boolean }, decimals?: number): string {
  const amount = formatUsd(usd, decimals);
  if (!partial || usd == null) return amount;
  // An amount too small to show is an upper bound already, and cannot be both.
  return amount.startsWith('<') ? '> $0' : `≥ ${amount}`;
}

/** 83%. Only all is 100%, and only nothing is 0%. */
export function formatShare(share: Maybe): string {
  if (share == null || !Number.isFinite(share)) return NONE;
  if (share > 0 && share < 0.005) return '<1%';
  return `${share < 1 ? Math.min(99, Math.round(share * 100)) : Math.round(share * 100)}%`;
}

/** 420ms, 2.1s, 3m 04s, 1h 02m */
export function formatDuration(ms: Maybe): string {
  if (ms == null) return NONE;
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${pad(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h ${pad(Math.floor(seconds / 60) % 60)}m`;
}

/** A time since the start, short enough for a gutter: 2.1s, 3:04, 1:02:03, 2d 3h. */
export function formatOffset(ms: Maybe): string {
  if (ms == null) return '';
  if (ms < 59_950) return `${(Math.max(0, ms) / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (hours >= 24) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  return hours > 0 ? `${hours}:${pad(minutes % 60)}:${pad(seconds % 60)}` : `${minutes}:${pad(seconds % 60)}`;
}

export function formatBytes(sizeBytes: number): string {
  if (sizeBytes < 1000) return `${sizeBytes} B`;
  return sizeBytes < 999_950 ? `${(sizeBytes / 1e3).toFixed(1)} kB` : `${(sizeBytes / 1e6).toFixed(1)} MB`;
}

/** 1 call, 14 calls */
export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}

function pad(value: number): string {
  return String(value).padStart(2, '0');
}

/** For a part of a long text that is kept, since a slice of a string keeps all of it alive. */
export function detached(text: string): string {
  return JSON.parse(JSON.stringify(text)) as string;
}

const PREVIEW_CHARS = 200;

/** The start of a text, with no line breaks or control characters. */
export function oneLine(text: string, maxChars = PREVIEW_CHARS): string {
  return text
    .trimStart()
    .slice(0, maxChars)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .toWellFormed();
}

/** As `oneLine`, but it ends in an ellipsis where something was left out. */
export function clip(text: string, maxChars = PREVIEW_CHARS): string {
  const line = oneLine(text, Infinity);
  return line.length > maxChars ? `${line.slice(0, maxChars - 1).toWellFormed()}…` : line;
}

/** a, b and c. `Intl.ListFormat` would load ICU's data at every start. */
export function listed(phrases: string[]): string {
  return phrases.length > 1 ? `${phrases.slice(0, -1).join(', ')} and ${phrases.at(-1)}` : (phrases[0] ?? '');
}
