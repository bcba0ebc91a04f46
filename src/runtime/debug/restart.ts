/** A restarted program's way back to the call that it is to stop at, through the answers of an earlier run. */
import type { BlobReader, LogEvent } from '../../core/log/events.ts';
import type { WireRequest } from '../../core/log/exchange.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { CallRecord } from '../../core/session/records.ts';
import { SessionIndex } from '../../core/session/session-index.ts';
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
  readonly #calls: CallRecord[];
  readonly #matcher: ReplayMatcher;
  #state: 'replaying' | 'arrived' | 'strayed' = 'replaying';

  constructor(earlier: EarlierRun, call: number) {
    const { events, readBlob } = earlier.log;
    this.earlier = earlier;
    this.call = call;
    this.#calls = SessionIndex.of(earlier.log).calls;
    if (call > this.#calls.length)
      throw new UserError('not-found', `The run has no call ${call}. It has ${plural(this.#calls.length, 'call')}.`);
    if (this.#calls.slice(0, call).some(({ seen }) => seen !== 'wire'))
      throw new UserError('invalid', 'The run was not seen on the wire, so its answers cannot be given again.');
    // A request that was still paused when that run ended has no answer, but must be known when it comes again.
    const unpaused = events.filter(({ kind }) => kind !== 'debug.paused');
    this.#matcher = new ReplayMatcher({ events: unpaused, readBlob }, { keepsAborted: true, ignore: VOLATILE });
  }

  /** Other lanes may still have earlier calls to make when the program has come to its stop. */
  get isOver(): boolean {
    return this.#state === 'strayed' || (this.#state === 'arrived' && !this.#matcher.awaitsBefore(this.call));
  }

  /** The answer that this request had before, or else what gives the reason to stop, should it turn out to be a call. */
  take(request: WireRequest): Match | (() => string | undefined) {
    const match = this.#matcher.find(request);
    if (match && !match.isCall) return match;
    if (!match || match.uses > 1 || match.number === this.call) return () => this.#arrive(request, match);
    // A later call that comes first cannot depend on the one to stop at.
    if (match.number > this.call && this.#state === 'arrived') return () => undefined;
    const { exchange, response } = this.#calls[match.number - 1] as CallRecord;
    const wasCut = !response.finish && (exchange.end?.outcome ?? 'aborted') === 'aborted';
    return wasCut ? () => `It was call ${match.number} of the earlier run, which ended before its answer did` : match;
  }

  #arrive(request: WireRequest, match: Match | undefined): string | undefined {
    if (this.#state !== 'replaying') return undefined;
    const hasStrayed = match?.number !== this.call && this.#matcher.awaitsBefore(this.call);
    this.#state = hasStrayed ? 'strayed' : 'arrived';
    if (!hasStrayed) return `Restarted from call ${this.call}`;
    const how = match ? `It makes call ${match.number} a second time.` : this.#matcher.explain(request).message;
    return `The run has gone another way before call ${this.call}. ${how}`;
  }
}
