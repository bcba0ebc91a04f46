/**
 * Why the cache missed. The bill says whether it did: a call missed if it read much less from the cache than it
 * repeated of the call before it. The two requests then say why, or fail to.
 */
import type { Usage } from '../../calls/billing.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { modelOf, priceOf, splitInput } from '../prices/prices.ts';
import { ALIKE, type Comparison, compareRows, likeness, sentRows } from '../rows/compare.ts';
import { layoutOf } from '../rows/layouts.ts';
import { type Row, rowsOf } from '../rows/rows.ts';
import type { CacheBreak } from '../rows/views.ts';
import { sumOf } from '../tokens/apportion.ts';
import { type CacheRules, cacheRules } from './cache-rules.ts';
import { explainMiss, type Side } from './causes.ts';
import { debuggerReason } from './debugger-cause.ts';
import { findPrefixChange } from './prefix-change.ts';

/** Rows are estimates, so the place of the cache's edge among them is known only this well. */
const ROW_ERROR = 0.02;

/** How far back a call that starts a conversation looks for another with its prompt. */
const NEIGHBOURS = 32;
/** A shared prompt this long is worth caching, whatever follows it. */
const LONG_PROMPT_TOKENS = 1024;

const ONE_HOUR_SECONDS = 3600;

const settled = new Memo<Usage, CacheBreak | null>();

/** Null where the cache held, where there was nothing to reuse, and where the server did not say what it cached. */
export function cacheBreakOf(index: SessionIndex, call: CallRecord): CacheBreak | null {
  const miss = possibleBreakOf(index, call);
  return call.response.cacheUnstated ? null : miss;
}

/**
 * As `cacheBreakOf`, but also where the server did not say what it cached. There the requests alone must show that
 * no cache of prefixes could have held, and what that cost is unknown.
 */
export function possibleBreakOf(index: SessionIndex, call: CallRecord): CacheBreak | null {
  const { usage } = call.response;
  return usage && call.reader.api !== 'embeddings' ? settled.get(usage, () => findBreak(index, call)) : null;
}

function findBreak(index: SessionIndex, call: CallRecord): CacheBreak | null {
  const before = sideOf(index, findBaseline(index, call));
  const now = before && sideOf(index, call);
  if (!before || !now) return null;

  const comparison = compareRows(before.sent, now.sent);
  const change = findPrefixChange(before.sent, now.sent, comparison);
  const repeated = repeatedTokens(now, before, comparison);
  const isOnlyNeighbour = !call.previous;
  const enough = Math.min(LONG_PROMPT_TOKENS, sumOf(before.sent, ({ tokens }) => tokens) / 2);
  if (isOnlyNeighbour && repeated.sent < enough) return null;

  const { rules, hidesMarks } = rulesFor(index, before, now);
  const missed = repeated.all - now.usage.cacheRead;
  const slack = now.usage.cacheRead === 0 ? 0 : rules.stepTokens + repeated.all * ROW_ERROR;
  if (repeated.sent === 0 || missed <= slack) return null;

  // A change after the last repeated row is only the new end of the request.
  const firstMissed = now.sent.find((row) => row.cached < row.tokens) ?? now.sent[0];
  const brokeSomething = change && now.sent.slice(now.sent.indexOf(change.row)).some(repeated.includes);
  const cause = explainMiss({
    before,
    now,
    rules,
    hidesMarks,
    missed,
    repeated: repeated.all,
    change: brokeSomething ? change : undefined,
  });
  const row = cause?.row ?? firstMissed;
  if (!cause || !row || (isOnlyNeighbour && repeated.all < rules.minimumTokens)) return null;

  const { cacheUnstated } = call.response;
  const isUnknown = cacheUnstated && cause.cause === 'changed';
  const mayHaveHeld = isUnknown ? tokensBefore(now.rows, row, cause.difference?.offset) : 0;
  const lostTokens = repeated.all < rules.minimumTokens ? 0 : Math.max(0, missed - mayHaveHeld);
  const ours = debuggerReason(index, [before.call, call], cause.cause, rules);
  return {
    cause: ours ? 'debugger' : cause.cause,
    row: now.rows.indexOf(row),
    rowKey: row.key,
    reason: ours ?? cause.reason,
    ...(!ours && cause.change && { change: cause.change }),
    ...(cause.difference && { difference: cause.difference }),
    previousSeq: before.call.seq,
    lostTokens,
    lostUsd: isUnknown ? null : extraCost(index, now, lostTokens),
  };
}

function tokensBefore(rows: Row[], row: Row, offset = 0): number {
  const inRow = Math.round((row.tokens * offset) / Math.max(1, row.text.length));
  return sumOf(rows.slice(0, rows.indexOf(row)), ({ tokens }) => tokens) + inRow;
}

/**
 * The conversation's last billed call. A program that asks one question after another under the same prompt has no
 * conversation, so there the latest answered call with a like prompt is tried, or else the last of all.
 */
function findBaseline(index: SessionIndex, call: CallRecord): CallRecord | undefined {
  let earlier = call.previous;
  while (earlier && !earlier.response.usage) earlier = earlier.previous;
  if (call.previous || !call.exchange.laneInferred || index.lanes.get(call.lane)?.parent) return earlier;
  const neighbours = index.calls
    .slice(Math.max(0, call.number - 1 - NEIGHBOURS), call.number - 1)
    .filter(({ reader, response }) => reader.api === call.reader.api && response.usage)
    // A call that was still in flight had left nothing in the cache.
    .filter(({ exchange }) => exchange.end && exchange.end.seq < call.seq);
  const prompt = promptOf(index, call);
  const isAlike = (other: CallRecord) => prompt !== '' && likeness(promptOf(index, other), prompt) >= ALIKE;
  return neighbours.findLast(isAlike) ?? neighbours.at(-1);
}

/** A log or a span shows no breakpoints, so only the bill tells of the longer lifetime. */
function rulesFor(index: SessionIndex, before: Side, now: Side): { rules: CacheRules; hidesMarks: boolean } {
  const rules = cacheRules(modelOf(index, before.call), before.layout);
  if (!now.call.reader.isAgentLog && now.call.reader.api !== 'otlp') return { rules, hidesMarks: false };
  const isLong = [before, now].some(({ call }) => call.response.cacheWriteLongTokens);
  const ttlSeconds = Math.max(rules.ttlSeconds, isLong ? ONE_HOUR_SECONDS : 0);
  return { rules: { ...rules, needsMarks: false, ttlSeconds }, hidesMarks: rules.needsMarks };
}

function promptOf(index: SessionIndex, call: CallRecord): string {
  return layoutOf(index, call).slots.find(({ piece }) => piece.kind === 'system')?.piece.text ?? '';
}

function sideOf(index: SessionIndex, call: CallRecord | undefined): Side | undefined {
  const usage = call?.response.usage;
  if (!call || !usage) return undefined;
  const rows = rowsOf(index, call);
  const sent = sentRows(rows).filter((row) => !row.deferred);
  return { call, usage, rows, sent, layout: layoutOf(index, call) };
}

/** What both requests hold, in the rows that were sent and in all. An edited row counts as far as it is unchanged. */
function repeatedTokens(now: Side, before: Side, { origins }: Comparison) {
  const shareOf = (row: Row) => {
    const origin = origins.get(row);
    if (!origin || origin.textKey === row.textKey) return origin ? 1 : 0;
    const share = likeness(origin.text, row.text);
    return share >= ALIKE ? share : 0;
  };
  const includes = (row: Row) => shareOf(row) > 0;
  const sent = Math.round(sumOf(now.sent, (row) => row.tokens * shareOf(row)));
  const last = now.sent.findLast(includes);
  const leading = last ? now.rows.slice(0, now.rows.indexOf(last)) : [];
  const added = sumOf(leading, (row) => (row.kind === 'overhead' || row.kind === 'unseen' ? row.tokens : 0));
  const earlierInput = before.call.response.lastPassInput ?? before.usage.input;
  return { sent, all: Math.min(sent + added, earlierInput), includes };
}

/** The tokens right after the cached prefix are those that were written to the cache, if any were. */
function extraCost(index: SessionIndex, { call, usage }: Side, lostTokens: number): number | null {
  const rates = priceOf(index, call)?.rates;
  if (!rates) return lostTokens === 0 ? 0 : null;
  const written = Math.min(lostTokens, splitInput(usage).written);
  return Math.max(0, written * rates.cacheWrite + (lostTokens - written) * rates.input - lostTokens * rates.cacheRead);
}
