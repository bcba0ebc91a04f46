/** The words in which every host compares two runs. A is the baseline. */
import { formatCount, formatShare, plural } from './format.ts';

/** What may keep a side's totals too low. */
export interface Shortfall {
  /** Billed requests, answers and entries that could not be read. */
  unreadCount: number;
  /** Calls that have ended with no usage, whose tokens are in no figure. */
  unreportedCalls: number;
  /** Calls that ran hosted tools whose fees are not counted. */
  unpricedFees: number;
}

export function shortfallNote(name: string, { unreadCount, unreportedCalls, unpricedFees }: Shortfall) {
  const causes = [
    unreadCount > 0 && `${plural(unreadCount, 'request is', 'requests are')} unread`,
    unreportedCalls > 0 && `${plural(unreportedCalls, 'call')} reported no usage`,
    unpricedFees > 0 && `${plural(unpricedFees, 'call')} ran hosted tools whose fees are not counted`,
  ].filter((cause) => cause !== false);
  return causes.length > 0
    ? `${name}’s totals may be too low: ${new Intl.ListFormat('en').format(causes)}.`
    : undefined;
}

/** B less A, and that as a share of A. Undefined where either is unknown, or they are the same. */
export function formatChange(a: number | null, b: number | null, format: (amount: number) => string) {
  if (a === null || b === null || Math.abs(b - a) < 1e-12) return undefined;
  const sign = b > a ? '+' : '−';
  const ratio = a ? Math.abs(b - a) / a : undefined;
  const relative = ratio === undefined ? '' : ratio >= 9 ? `×${formatCount(ratio + 1)}` : sign + formatShare(ratio);
  return { amount: sign + format(Math.abs(b - a)), relative: relative.replace(/^.</, '<') };
}

/** `a` and `b` are each side's first request that the other did not make, if it has one. */
export function partingSentence({ shared, a, b }: { shared: number; a: object | null; b: object | null }): string {
  const requests = plural(shared, 'request');
  if (!a && !b) return shared === 0 ? 'Neither has made a request.' : `Nowhere: both made the same ${requests}.`;
  if (a && b) return `They have ${shared === 0 ? 'no request' : requests} in common. The first that differ are:`;
  const [longer, shorter] = a ? ['A', 'B'] : ['B', 'A'];
  if (shared === 0) return `${shorter} has made no request. ${longer} starts with:`;
  return `${longer} made all of ${shorter}’s ${requests}, and more. The first of those is:`;
}
