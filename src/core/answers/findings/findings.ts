import { totalsOf } from '../../accounting/bill/cost.ts';
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { Memo } from '../../session/memo.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { struckTextOf } from '../../session/struck.ts';
import { findBrokenCaches } from './cache-findings.ts';
import { findCutOutput, findFullWindows, findRepeatedRequests, findRepeatedToolCalls } from './call-findings.ts';
import { byWaste, type Finding, measureOf } from './finding.ts';
import { findForgetting } from './forgetting.ts';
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
  findForgetting,
];
/** These go by what was said, so they would make findings up from the filler of a log that has no content. */
const READ_WORDS = new Set<unknown>([findRepeatedToolCalls, findForgetting]);
/** Only a finding that wastes this much of the bill comes before a loss that nobody seems to have missed. */
const LARGE_SHARE = 0.05;

export interface FindingsView {
  /** The calls that were looked at, and their bill. */
  calls: number;
  usd: number | null;
  /** Costliest first; those with no price follow, by tokens. Forgetting has no price, and is placed by its harm. */
  findings: Finding[];
}

/** A panel asks again on every chunk of a stream, and the answer changes only when a call ends or is edited. */
const latest = new Memo<SessionIndex, FindingsView>();

export function findingsOf(index: SessionIndex): FindingsView {
  const { calls } = lifetimesOf(index);
  const find = () => {
    const isFiller = struckTextOf(index) === 'all';
    const findings = inOrder(
      index,
      FINDERS.flatMap((finder): Finding[] => (isFiller && READ_WORDS.has(finder) ? [] : finder(index))),
    );
    return { calls: calls.length, usd: totalsOf(index, calls).usd, findings };
  };
  return latest.get(index, find, calls.length + index.eventsOf('debug.edited').length);
}

function inOrder(index: SessionIndex, findings: Finding[]): Finding[] {
  const { shareOf } = measureOf(index);
  const rank = (finding: Finding) => {
    if ('neededAgain' in finding) return finding.neededAgain ? 0 : 2;
    return shareOf(finding) >= LARGE_SHARE ? 1 : 3;
  };
  return findings.sort((a, b) => rank(a) - rank(b) || byWaste(a, b));
}
