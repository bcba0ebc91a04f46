/** Cache misses that cost something, as one finding for each cause. */
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { possibleBreakOf } from '../../accounting/cache/cache-break.ts';
import type { CacheBreak } from '../../accounting/rows/views.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { turnOf } from '../../session/wire-turns.ts';
import { plural } from '../../text/format.ts';
import { CAUSE_WORDS, type CacheWords, CHANGE_WORDS } from './cache-words.ts';
import {
  byWaste,
  conclude,
  type Evidence,
  evidenceAt,
  type Finding,
  isAgentLog,
  isTrivial,
  sumWaste,
} from './finding.ts';

/** Few caches keep less than this, and the edge of a hit is not known more closely. */
const LEAST_LOST_TOKENS = 512;
/** Where no miss was seen, only a prefix that most caches would keep is worth a warning. */
const LEAST_UNSTATED_TOKENS = 1024;
/** Fewer misses than this, with no cause, are what a cache that guarantees nothing does. */
const FREQUENT_MISSES = 3;
const NEARLY_ALL = 0.8;

type Cause = keyof typeof CAUSE_WORDS;

interface Miss extends Pick<CacheBreak, 'change'> {
  call: CallRecord;
  cause: Cause;
  /** The server stated no cached count, so only the requests show it. */
  isUnseen: boolean;
  evidence: Evidence;
}

export function findBrokenCaches(index: SessionIndex): Finding[] {
  const misses = lifetimesOf(index).calls.flatMap((call) => missOf(index, call) ?? []);
  return [...Map.groupBy(misses, ({ cause }) => cause)].flatMap(([cause, all]) => {
    const group = cause === 'unexplained' ? beyondChance(index, all) : all;
    const evidence = group.map((miss) => miss.evidence);
    if (isTrivial(index, evidence)) return [];
    const { title, advice } = wordsFor(cause, group, isAgentLog(index));
    const isUnseen = group.every((miss) => miss.isUnseen);
    return conclude(evidence, {
      id: `broken-cache:${cause}`,
      kind: 'broken-cache',
      title: `${isUnseen ? title.replace('broke the', 'would break a') : title} in ${plural(evidence.length, 'call')}`,
      detail: isUnseen
        ? 'The server does not say what it caches, so the cost is unknown. A cache of prefixes could not have kept the repeated tokens that are counted here.'
        : 'Input that had been sent before was paid for afresh. What that cost above the cached rate is counted here.',
      advice,
    });
  });
}

function missOf(index: SessionIndex, call: CallRecord): Miss | undefined {
  const miss = possibleBreakOf(index, call);
  if (!miss || miss.cause === 'too-short' || miss.cause === 'debugger') return undefined;
  const { cause, change, reason, lostTokens, lostUsd, rowKey } = miss;
  const isUnseen = cause === 'changed' && call.response.cacheUnstated === true;
  // Where cached input is no cheaper, nothing was lost.
  if (lostTokens < (isUnseen ? LEAST_UNSTATED_TOKENS : LEAST_LOST_TOKENS) || lostUsd === 0) return undefined;
  // A summary and a rewind are meant to change what is sent.
  const isSummary = change === 'summary' || lifetimesOf(index).rows.get(rowKey)?.band === 'summary';
  if (isSummary || (cause === 'changed' && call.previous && call.previous.branch !== call.branch)) return undefined;
  const waste = { tokens: lostTokens, usd: lostUsd, partial: lostUsd === null };
  return { call, cause, change, isUnseen, evidence: evidenceAt(call, reason, waste, rowKey) };
}

/**
 * The user of a coding agent can do nothing about chance. But a cache that holds within turns and misses as they
 * begin is not missing by chance: the agent writes its prompt anew there.
 */
function beyondChance(index: SessionIndex, misses: Miss[]): Miss[] {
  const { unseen = [], chance = [] } = Object.groupBy(misses, ({ change }) => (change ? 'unseen' : 'chance'));
  if (!isAgentLog(index)) return chance.length >= FREQUENT_MISSES ? misses : unseen;
  const opening = chance.filter(({ call }) => call.previous && turnOf(index, call) !== turnOf(index, call.previous));
  const hasHeld = index.calls.some(({ response }) => response.usage?.cacheRead);
  const isPattern = hasHeld && opening.length >= Math.max(FREQUENT_MISSES, chance.length * NEARLY_ALL);
  return isPattern ? [...unseen, ...opening.map((miss): Miss => ({ ...miss, change: 'unseen' }))] : unseen;
}

/** The advice is for the costliest two kinds of change. Behind missing breakpoints, a change only adds to it. */
function wordsFor(cause: Cause, misses: Miss[], isLog: boolean): { title: string; advice: string } {
  const usual = CAUSE_WORDS[cause];
  const kinds = [...Map.groupBy(misses, ({ change }): CacheWords => (change && CHANGE_WORDS[change]) || usual)]
    .map(([words, group]) => ({ words, waste: sumWaste(group.map(({ evidence }) => evidence)) }))
    .sort((a, b) => byWaste(a.waste, b.waste))
    .map(({ words }) => words);
  const told = [...new Set(cause === 'unmarked' ? [usual, ...kinds] : kinds)];
  const advice = told.slice(0, 2).map((words) => (isLog && words.logAdvice) || words.advice);
  return { title: (told.length === 1 && told[0]?.title) || usual.title, advice: advice.join(' ') };
}
