import { formatShare, listed } from './format.ts';

interface Shares {
  measure: 'usd' | 'tokens';
  items: { label: string; kind: string; share: number }[];
}

/** The largest few parts of a bill, as a sentence. Empty where nothing has been billed. */
export function describeShares({ measure, items }: Shares, count: number): string {
  const [first, ...rest] = items.filter(({ kind, share }) => kind !== 'other' && share > 0).slice(0, count);
  if (!first) return '';
  const clauses = [
    `About ${formatShare(first.share)}${measure === 'tokens' ? ' of the tokens' : ''} went to ${first.label}`,
    ...rest.map(({ share, label }) => `${formatShare(share)} to ${label}`),
  ];
  return `${listed(clauses)}.`;
}
