import { chargeOf, totalsOf } from '../../accounting/bill/cost.ts';
import { type Lifetime, lifetimesOf, sumTallies, type Tally } from '../../accounting/bill/lifetimes.ts';
import { isEdited } from '../../accounting/bill/marks.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';

/** Tokens and what they cost, at the rates that were paid. Tokens of rows are estimates. */
export type Waste = Pick<Tally, 'tokens' | 'usd' | 'partial'>;

export interface Evidence extends Waste {
  label: string;
  /** The number of the call in which to look. */
  call: number;
  /** That call was edited in the debugger. */
  edited?: true;
  selection: Selection;
  /** For something that was forgotten: Search, or `why`, tells its whole story. */
  phrase?: string;
}

/** The sums of two findings may overlap, as when an unused schema is also behind a broken cache. */
export interface Finding extends Waste {
  /** The same for as long as the finding stands. */
  id: string;
  /** Such as `unused-schemas`. Programs rely on these, so none is renamed. */
  kind: string;
  title: string;
  detail: string;
  advice: string;
  /** The costliest few. */
  evidence: Evidence[];
  evidenceCount: number;
}

type Words = Pick<Finding, 'kind' | 'title' | 'detail' | 'advice'> & { id?: string };

const LISTED_EVIDENCE = 40;
/** Nobody changes an agent to save less of its bill than this. */
const TRIVIAL_SHARE = 0.01;

export function byWaste(a: Waste, b: Waste): number {
  return (b.usd ?? 0) - (a.usd ?? 0) || b.tokens - a.tokens;
}

export function sumWaste(parts: Waste[]): Waste {
  const priced = parts.flatMap(({ usd }) => usd ?? []);
  return {
    tokens: sumOf(parts, ({ tokens }) => tokens),
    usd: priced.length > 0 ? priced.reduce((sum, usd) => sum + usd) : null,
    partial: parts.some(({ partial }) => partial),
  };
}

/** A finding wastes the sum of its evidence, and without any there is none. */
export function conclude(evidence: Evidence[], words: Words): Finding[] {
  if (evidence.length === 0) return [];
  const listed = evidence.toSorted(byWaste).slice(0, LISTED_EVIDENCE);
  return [{ id: words.kind, ...words, ...sumWaste(evidence), evidence: listed, evidenceCount: evidence.length }];
}

export function evidenceAt(call: Lifetime['last'], label: string, waste: Waste, row?: string): Evidence {
  const { tokens, usd, partial } = waste;
  const edited = isEdited(call.exchange) || undefined;
  return {
    label,
    call: call.number,
    ...(edited && { edited }),
    selection: { seq: call.seq, row },
    tokens,
    usd,
    partial,
  };
}

/** Shares are of the money, or of the input's tokens where some call has no price. */
export function measureOf(index: SessionIndex): { of: string; shareOf: (waste: Waste) => number } {
  const { calls, rows } = lifetimesOf(index);
  const { usd } = totalsOf(index, calls);
  const { tokens } = sumTallies([...rows.values()].map(({ all }) => all));
  const isPriced =
    usd && calls.every(({ exchange, response }) => !response.usage || chargeOf(index, exchange).usd !== null);
  return {
    of: isPriced ? 'the bill' : 'the input',
    shareOf: (waste) => (isPriced && waste.usd !== null ? waste.usd / usd : waste.tokens / Math.max(1, tokens)),
  };
}

export function isTrivial(index: SessionIndex, evidence: Waste[]): boolean {
  return evidence.length === 0 || measureOf(index).shareOf(sumWaste(evidence)) < TRIVIAL_SHARE;
}

/** Whoever uses a coding agent does not write its requests or its tools, and needs other advice. */
export function isAgentLog(index: SessionIndex): boolean {
  return index.calls[0]?.reader.isAgentLog === true;
}
