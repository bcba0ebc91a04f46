/** A miss that the debugger or a replay brought about, and for which the agent is not to blame. */
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { requestsOf } from '../rows/edits.ts';
import type { CacheBreak } from '../rows/views.ts';
import type { CacheRules } from './cache-rules.ts';

/** This much text on each side tells one break from another. */
const BREAK_CHARS = 24;

/** Gives the reason, where `cause` would not have arisen in the program's own run. */
export function debuggerReason(
  index: SessionIndex,
  [before, now]: [CallRecord, CallRecord],
  cause: CacheBreak['cause'],
  rules: CacheRules,
): string | undefined {
  if (cause === 'changed' || cause === 'model' || cause === 'settings') {
    return editReason(index, before, now, cause === 'settings' ? rules.settings : []);
  }
  if (cause !== 'expired' && cause !== 'unexplained') return undefined;
  if (before.exchange.replayed && !now.exchange.replayed) {
    return `Call ${before.number} was replayed and never reached the provider, so it put nothing in the cache.`;
  }
  const pauses = index.calls.slice(before.number - 1, now.number).flatMap(({ exchange }) => exchange.pauses ?? []);
  const pausedMs = pauses.reduce(
    (sum, [from, to = from]) => sum + Math.max(0, Math.min(to, now.at) - Math.max(from, before.at)),
    0,
  );
  const [idleMs, ttlMs] = [now.at - before.at, rules.ttlSeconds * 1000];
  return idleMs > ttlMs && idleMs - pausedMs <= ttlMs
    ? `The cache probably expired while the run was paused in the debugger, for ${Math.round(pausedMs / 60_000)} minutes.`
    : undefined;
}

function editReason(index: SessionIndex, before: CallRecord, now: CallRecord, settings: readonly string[]) {
  // Kept edits change both requests alike, and may be in every call of a long run.
  const edits = [before, now].map(({ exchange }) => exchange.requestEdit);
  if (edits.every((edit) => !edit) || edits.every((edit) => edit?.kept)) return undefined;
  const prefixOf = (call: CallRecord, version: 'own' | 'sent') => {
    const both = requestsOf(index, call);
    const request = both[version];
    return JSON.stringify([request.model, settings.map((name) => request.settings[name])]) + both[`${version}Text`];
  };
  const breakOf = (earlier: 'own' | 'sent', later: 'own' | 'sent') =>
    breakBetween(prefixOf(before, earlier), prefixOf(now, later));
  const seen = breakOf('sent', 'sent');
  if (seen === breakOf('own', 'own')) return undefined;
  return seen === breakOf('sent', 'own')
    ? `The request of call ${before.number} was edited in the debugger, and this one does not repeat that edit.`
    : 'This request was edited in the debugger, which changed what the cache held.';
}

/** Empty where the later text only adds to the earlier. */
function breakBetween(earlier: string, later: string): string {
  if (later.startsWith(earlier)) return '';
  let at = 0;
  while (earlier[at] === later[at]) at++;
  const [start, end] = [at, at + BREAK_CHARS];
  return `${earlier.slice(start, end).split('\n', 1)[0]}\n${later.slice(start, end).split('\n', 1)[0]}`;
}
