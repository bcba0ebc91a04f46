import { totalsOf } from '../../accounting/bill/cost.ts';
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { Memo } from '../../session/memo.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { findBrokenCaches } from './cache-findings.ts';
import { findCutOutput, findFullWindows, findRepeatedRequests, findRepeatedToolCalls } from './call-findings.ts';
import { byWaste, type Finding } from './finding.ts';
import { findDuplicates, findResentResults, findUnusedSchemas } from './row-findings.ts';

/** A new finding is listed here. */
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
const latest = new Memo<SessionIndex, FindingsView>();

export function findingsOf(index: SessionIndex): FindingsView {
  const { calls } = lifetimesOf(index);
  const find = () => {
    const findings = FINDERS.flatMap((finder) => finder(index)).sort(byWaste);
    return { calls: calls.length, usd: totalsOf(index, calls).usd, findings };
  };
  return latest.get(index, find, calls.length);
}
