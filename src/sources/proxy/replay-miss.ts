/** Says why a recording has no answer for a request, and what would have found one. */
import { formatFlags, pathsToIgnore } from './replay-advice.ts';
import { describeDifference, differencesOf, likenessTo, unifiedDiff } from './replay-diff.ts';
import { maskOf } from './replay-mask.ts';
import { type Compared, formatTarget, samePath, sameTarget } from './replay-request.ts';

/** How the message of every miss begins. */
export const NO_ANSWER = 'The recording has no answer';
/** Words alone may rank another request above the one that differs only in an id. */
const TRIED_FOR_FLAGS = 8;

/** A request that the recording does not hold. The message is one line. */
export class ReplayMiss extends Error {
  override readonly name = 'ReplayMiss';
  /** A diff, or empty. */
  detail = '';
}

export interface Near extends Compared {
  number: number;
  isCall: boolean;
  isUsed: boolean;
}

/** Flags are suggested only where `ignore` is given, since not every replay takes them. */
export function explainMiss(sent: Compared, near: Near[], ignore: string[] | undefined): ReplayMiss {
  const missed = `${NO_ANSWER} for this ${sent.method} ${sent.target.path}.`;
  const ranked = rank(sent, near);
  const advised = ignore && adviceFor(sent, ranked.slice(0, TRIED_FOR_FLAGS), ignore);
  const best = advised?.recorded ?? ranked[0];
  if (!best) return new ReplayMiss(`${missed} It holds no requests that were answered.`);

  const mask = maskOf(ignore ?? []);
  const recorded = { method: best.method, url: formatTarget(best.target), body: mask(best.body) };
  const url = sameTarget(best.target, sent.target) ? recorded.url : formatTarget(sent.target);
  const own = { method: sent.method, url, body: mask(sent.body) };
  const [first] = differencesOf(recorded, own);
  const name = best.isCall ? `call ${best.number}` : 'a request that is no model call';
  const nearest = `The nearest is ${name} (${best.method} ${best.target.path})`;
  const advice = advised ? `. It would have matched with ${formatFlags(advised.paths)}` : '';
  const miss = new ReplayMiss(
    `${missed} ${nearest}, which first differs at ${first && describeDifference(first)}${advice}`,
  );
  return Object.assign(miss, { detail: unifiedDiff(recorded, own) });
}

/**
 * Whether a request is a changed form of call `from` or a later one, which has overtaken an earlier call that is still
 * due. Money hangs on it, so it must have more in common with that call than with any such earlier one.
 */
export function hasOvertaken(sent: Compared, near: Near[], from: number): boolean {
  const [best, ...others] = rank(sent, near);
  const due = others.filter(({ number, isUsed, target }) => number < from && !isUsed && samePath(target, sent.target));
  return best !== undefined && best.number >= from && due.every(({ sharedWords }) => sharedWords < best.sharedWords);
}

function rank({ method, target, body }: Compared, near: Near[]): (Near & { sharedWords: number })[] {
  const wordsOf = (path: string, content: unknown) => `${path.replaceAll('/', ' ')} ${JSON.stringify(content)}`;
  const likeness = likenessTo(wordsOf(target.path, body));
  const scored = near.map((recorded) => {
    const { shared, share } = likeness(wordsOf(recorded.target.path, recorded.body));
    const place = (samePath(recorded.target, target) ? 4 : 0) + (recorded.method === method ? 2 : 0);
    return { ...recorded, sharedWords: shared, score: place + (recorded.isUsed ? 0 : 0.01) + share };
  });
  return scored.sort((a, b) => b.score - a.score);
}

function adviceFor(sent: Compared, ranked: Near[], ignore: string[]): { recorded: Near; paths: string[] } | undefined {
  for (const recorded of ranked) {
    if (recorded.method !== sent.method || !sameTarget(recorded.target, sent.target)) continue;
    const paths = pathsToIgnore(recorded.body, sent.body, ignore);
    if (paths) return { recorded, paths };
  }
  return undefined;
}
