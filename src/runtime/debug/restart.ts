/** A restarted program's way back to the call that it is to stop at, through the answers of an earlier run. */
import type { BlobReader, LogEvent } from '../../core/log/events.ts';
import type { WireRequest } from '../../core/log/exchange.ts';
import { UserError } from '../../core/log/user-error.ts';
import { plural } from '../../core/text/format.ts';
import { type Match, ReplayMatcher } from '../../sources/proxy/replay-matcher.ts';

/** What differs from run to run, and is no part of the conversation. */
const VOLATILE = [':date', ':uuid', 'metadata', 'user', 'safety_identifier', 'prompt_cache_key'];

export interface EarlierRun {
  /** Its session's id, or its file. */
  session: string;
  log: { events: LogEvent[]; readBlob: BlobReader };
}

export class Restart {
  readonly earlier: EarlierRun;
  readonly call: number;
  readonly #matcher: ReplayMatcher;
  #state: 'replaying' | 'arrived' | 'strayed' = 'replaying';
  /** The latest request that the earlier run had too. */
  #found: WireRequest | undefined;

  constructor(earlier: EarlierRun, call: number) {
    this.earlier = earlier;
    this.call = call;
    this.#matcher = new ReplayMatcher(earlier.log, { keepsAborted: true, ignore: VOLATILE });
    const { callCount } = this.#matcher;
    if (call > callCount)
      throw new UserError('not-found', `The run has no call ${call}. It has ${plural(callCount, 'call')}.`);
    if (!earlier.log.events.some(({ kind }) => kind === 'http.request'))
      throw new UserError('invalid', 'The run was not seen on the wire, so its answers cannot be given again.');
  }

  /** Other lanes may still have earlier calls to make when the program has come to its stop. */
  get isOver(): boolean {
    return this.#state === 'strayed' || (this.#state === 'arrived' && !this.#matcher.awaitsBefore(this.call));
  }

  /** The answer that this request had before. A later call that comes first cannot depend on the one to stop at. */
  answerTo(request: WireRequest): Match | undefined {
    const match = this.#matcher.find(request);
    if (!match?.isCall) return match;
    const isDue = match.number < this.call || (match.number > this.call && this.#state === 'replaying');
    this.#found = request;
    return isDue && match.uses === 1 ? match : undefined;
  }

  /** Why the run stops at a call that has no such answer, if it is the first. */
  reasonToStop(request: WireRequest): string | undefined {
    if (this.#state !== 'replaying') return undefined;
    // The call itself has no answer if it was paused when the earlier run ended.
    const hasStrayed = this.#found !== request && this.#matcher.awaitsBefore(this.call);
    this.#state = hasStrayed ? 'strayed' : 'arrived';
    if (!hasStrayed) return `Restarted from call ${this.call}`;
    return `The run has gone another way before call ${this.call}. ${this.#matcher.explain(request).message}`;
  }
}
