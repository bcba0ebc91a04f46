import { totalsOf } from '../../accounting/bill/cost.ts';
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { findBrokenCaches } from '../../answers/findings/cache-findings.ts';
import {
  findCutOutput,
  findFullWindows,
  findRepeatedRequests,
  findRepeatedToolCalls,
} from '../../answers/findings/call-findings.ts';
import { byWaste, type Finding } from '../../answers/findings/finding.ts';
import { findDuplicates, findResentResults, findUnusedSchemas } from '../../answers/findings/row-findings.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { defineQuery } from '../query.ts';

const FINDERS = [
  findUnusedSchemas,
  findResentResults,
  findDuplicates,
  findRepeatedRequests,
  findRepeatedToolCalls,
  findBrokenCaches,
  findCutOutput,
  findFullWindows,
];

export interface FindingsView {
  /** The calls that were looked at, and their bill. */
  calls: number;
  usd: number | null;
  /** Costliest first; those with no price follow, by tokens. */
  findings: Finding[];
}

/** A panel asks again on every chunk of a stream, and the answer changes only when a call ends. */
const latest = new WeakMap<SessionIndex, FindingsView>();

export function findingsOf(index: SessionIndex): FindingsView {
  const { calls } = lifetimesOf(index);
  const known = latest.get(index);
  if (known?.calls === calls.length) return known;
  const findings = FINDERS.flatMap((find) => find(index)).sort(byWaste);
  const view = { calls: calls.length, usd: totalsOf(index, calls).usd, findings };
  latest.set(index, view);
  return view;
}

export const findingsQueries = {
  'findings.list': defineQuery({}, findingsOf),
};
