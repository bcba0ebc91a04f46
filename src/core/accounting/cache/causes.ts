/** The causes of a cache miss, in the order in which they are tried. */
import type { Usage } from '../../calls/billing.ts';
import type { CallRecord } from '../../session/records.ts';
import { clipAtWord, withoutEscapes } from '../../text/excerpts.ts';
import { changedSettings } from '../rows/changes.ts';
import type { Layout } from '../rows/layout.ts';
import { leavesOf } from '../rows/pieces.ts';
import type { Row } from '../rows/rows.ts';
import type { CacheBreak } from '../rows/views.ts';
import { sumOf } from '../tokens/apportion.ts';
import { type CacheRules, cacheUsedAt, cacheRules, marksLastBlock } from './cache-rules.ts';
import type { PrefixChange } from './prefix-change.ts';

const SETTING_CHARS = 80;

/** One of the two calls that are compared. */
export interface Side {
  call: CallRecord;
  usage: Usage;
  layout: Layout;
  rows: Row[];
  sent: Row[];
}

interface Miss {
  before: Side;
  now: Side;
  rules: CacheRules;
  /** The model caches up to breakpoints, but the source does not show them. */
  hidesMarks: boolean;
  /** Tokens that both requests hold, and those of them that were not read from the cache. */
  repeated: number;
  missed: number;
  change?: PrefixChange;
}

type Explanation = Pick<CacheBreak, 'cause' | 'reason' | 'difference' | 'change'> & { row?: Row };

/** Undefined where the miss is too small to matter, or the server may simply have no cache. */
export function explainMiss(miss: Miss): Explanation | undefined {
  const { before, now, rules, change } = miss;
  const bare = unmarked(miss);
  // Where nothing was to be cached, no change can have lost it.
  if (bare) return withRemark(tooShort(miss) ?? bare, change);
  if (now.call.response.cacheUnstated) return change && { ...change, cause: 'changed' };
  if (before.layout.model !== now.layout.model) {
    const reason = `The model changed from ${before.layout.model} to ${now.layout.model}, and each has its own cache.`;
    return { cause: 'model', reason };
  }
  const hasCache = rules.isKnown || [before, now].some(({ usage }) => usage.cacheRead + usage.cacheWrite > 0);
  const obstacle = hasCache ? (tooShort(miss) ?? expired(miss)) : undefined;
  if (change) {
    const reason = obstacle ? `${change.reason} It would have missed anyway. ${obstacle.reason}` : change.reason;
    return { ...change, cause: 'changed', reason };
  }
  if (!hasCache) return undefined;
  return obstacle ?? otherSettings(miss) ?? droppedReasoning(miss) ?? beyondMarks(miss);
}

function withRemark(cause: Explanation, change: PrefixChange | undefined): Explanation {
  if (!change) return cause;
  return {
    ...cause,
    change: change.change,
    reason: `${cause.reason} The start is not stable either. ${change.reason}`,
  };
}

function tooShort({ now, rules, repeated }: Miss): Explanation | undefined {
  if (repeated >= rules.minimumTokens || now.usage.cacheRead > 0) return undefined;
  const reason = `The repeated prefix is too short to cache: about ${repeated} tokens, and the minimum is ${rules.minimumTokens}.`;
  return { cause: 'too-short', reason };
}

function unmarked({ before, now, rules }: Miss): Explanation | undefined {
  if (!rules.needsMarks || now.usage.cacheRead > 0) return undefined;
  const isBare = (side: Side) => lastMark(side) < 0 && side.usage.cacheRead + side.usage.cacheWrite === 0;
  const isSameModel = before.layout.model === now.layout.model;
  const bare = isSameModel || isBare(before) ? [now, before].find(isBare) : undefined;
  if (!bare || (!isSameModel && !cacheRules(now.layout.model, now.layout).needsMarks)) return undefined;
  const which = bare === now ? 'This request' : 'The previous request';
  const usualField = now.layout.model.includes('gpt') ? 'prompt_cache_breakpoint' : 'cache_control';
  const field = now.call.reader.api === 'bedrock-converse' ? 'cachePoint' : usualField;
  return {
    cause: 'unmarked',
    reason: `${which} is unmarked: the model caches only up to a ${field}, and it has none.`,
  };
}

function idleSecondsOf({ before, now }: Miss): number {
  return (now.call.at - cacheUsedAt(before.call)) / 1000;
}

function expired(miss: Miss): Explanation | undefined {
  const { ttlSeconds, longestSeconds = ttlSeconds } = miss.rules;
  const idleSeconds = idleSecondsOf(miss);
  if (idleSeconds <= longestSeconds) return undefined;
  const passed = span(idleSeconds) === span(longestSeconds) ? `over ${span(idleSeconds)}` : span(idleSeconds);
  const times = `${passed} passed since the previous call, and an entry lasts about ${span(longestSeconds)}`;
  return { cause: 'expired', reason: `The cache probably expired: ${times}.` };
}

function otherSettings({ before, now, rules }: Miss): Explanation | undefined {
  const setting = changedSettings(before.layout, now.layout).find(({ name }) => rules.settings.includes(name));
  if (!setting) return undefined;
  const shown = (json: string) => clipAtWord(withoutEscapes(json), SETTING_CHARS) || 'unset';
  const change = `from ${shown(setting.before)} to ${shown(setting.after)}`;
  return { cause: 'settings', reason: `The setting ${setting.name} changed ${change}, and the cache matches on it.` };
}

/** The request repeats the last turn's reasoning, but many models leave it out once the user has spoken again. */
function droppedReasoning({ before, now, rules }: Miss): Explanation | undefined {
  const turnStart = before.sent.findLastIndex(({ band }) => band === 'user');
  const reasoning = before.sent.slice(turnStart + 1).find(({ label }) => label === 'reasoning');
  const row = now.sent.find(({ key }) => key === reasoning?.key);
  if (!reasoning || !row || !now.sent.slice(before.sent.length).some(({ band }) => band === 'user')) return undefined;
  const uncachedBefore = sumOf(now.rows.slice(0, now.rows.indexOf(row)), ({ tokens, cached }) => tokens - cached);
  // A hit may end well before the change, at the last entry that is left. Then only the bill can tell.
  const hasLeftBill =
    now.usage.input < before.usage.input || (now.call.reader.isAgentLog && reasoning.tokens > 0 && row.tokens === 0);
  if (uncachedBefore > 2 * rules.stepTokens && !hasLeftBill) return undefined;
  const reason = "The provider probably dropped the last turn's reasoning, as it may when a new user message arrives.";
  return { cause: 'changed', change: 'reasoning', reason, row };
}

/** With breakpoints, the cache may have done all that it was asked to. */
function beyondMarks(miss: Miss): Explanation | undefined {
  const { before, now, rules } = miss;
  const stored = before.usage.cacheRead + before.usage.cacheWrite;
  const gotAllStored = now.usage.cacheRead + rules.stepTokens >= stored;
  if (miss.hidesMarks && gotAllStored) return notStored(miss);
  if (!rules.needsMarks) return unexplained(miss);
  const earlierMark = lastMark(before);
  if (stored === 0) {
    const marked = before.rows.slice(0, before.rows.findLastIndex((row) => row.marked) + 1);
    const repeated = sumOf(marked, (row) => row.tokens);
    return (repeated > 0 ? tooShort({ ...miss, repeated }) : undefined) ?? unexplained(miss);
  }

  const nextMark = now.sent.findIndex((row, at) => at >= earlierMark && isMarked(now, row));
  if (gotAllStored || nextMark < 0 || now.sent[earlierMark]?.key !== before.sent[earlierMark]?.key) {
    if (miss.missed < rules.minimumTokens) return undefined;
    const reason = `About ${miss.missed} repeated tokens are unmarked: no cache breakpoint ends them in both requests.`;
    return { cause: 'unmarked', reason };
  }
  if (nextMark - earlierMark <= rules.lookBackBlocks) return unexplained(miss);
  const distance = `${nextMark - earlierMark} blocks after the previous one`;
  return {
    cause: 'unmarked',
    reason: `The breakpoint is ${distance}, and the cache looks back only ${rules.lookBackBlocks}.`,
  };
}

function notStored({ missed, rules }: Miss): Explanation | undefined {
  const reason = `About ${missed} repeated tokens were probably unmarked: the previous call did not write them to the cache.`;
  return missed < rules.minimumTokens ? undefined : { cause: 'unmarked', reason };
}

function unexplained(miss: Miss): Explanation {
  const { now, rules } = miss;
  if (rules.longestSeconds !== undefined && idleSecondsOf(miss) > rules.ttlSeconds) {
    const times = `${span(idleSecondsOf(miss))} passed since the previous call, and an entry lasts from ${span(rules.ttlSeconds)} to ${span(rules.longestSeconds)}`;
    return {
      cause: 'unexplained',
      reason: `Nothing that was seen explains this miss. The cache may have expired: ${times}.`,
    };
  }
  const byChance = rules.needsMarks ? '' : ' This cache also misses by chance.';
  const gotPastHead = now.sent.some(({ band, cached }) => band === 'assistant' && cached > 0);
  if (now.call.seen !== 'wire' && gotPastHead) {
    const reason =
      'The messages cannot explain this miss, and the hit shows that what stands before them was the same.';
    return { cause: 'unexplained', reason: `${reason}${byChance}` };
  }
  if (now.call.seen !== 'wire') {
    const reason = `The messages cannot explain this miss. The system prompt or tools may have changed, which ${now.call.reader.keptIn} does not show.`;
    if (!miss.hidesMarks) return { cause: 'unexplained', reason: `${reason}${byChance}` };
    const opening =
      now.call.turn === miss.before.call.turn
        ? ''
        : ' This call opens a turn, where an agent may write its prompt anew.';
    const remark = loadedTools(miss) ? ' A tool search had just loaded more tools.' : opening;
    return { cause: 'unexplained', change: 'unseen', reason: `${reason}${remark}` };
  }
  const untimed = now.call.exchange.untimed ? ' The recording has no exact times, so it may have expired.' : '';
  return {
    cause: 'unexplained',
    reason: `The request cannot explain this miss: its prefix is unchanged.${untimed}${byChance}`,
  };
}

function loadedTools({ before, now }: Miss): boolean {
  const added = now.layout.slots.slice(before.layout.slots.length).flatMap(({ piece }) => leavesOf(piece));
  return added.some((part) => part.type === 'other' && part.label === 'tool_reference');
}

function isMarked({ layout, sent }: Side, row: Row): boolean {
  return row.marked || (row === sent.at(-1) && marksLastBlock(layout));
}

function lastMark(side: Side): number {
  return side.sent.findLastIndex((row) => isMarked(side, row));
}

function span(seconds: number): string {
  return seconds < 7200 ? `${Math.round(seconds / 60)} minutes` : `${Math.round(seconds / 3600)} hours`;
}
