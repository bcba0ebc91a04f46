/** A restarted program's way back to the call that it is to stop at, through the answers of an earlier run. */
import type { BlobReader, LogEvent } from '../../core/log/events.ts';
import type { WireRequest } from '../../core/log/exchange.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { CallRecord } from '../../core/session/records.ts';
import { SessionIndex } from '../../core/session/session-index.ts';
import { plural } from '../../core/text/format.ts';
import { type Match, ReplayMatcher } from '../../sources/proxy/replay-matcher.ts';
import { VOLATILE } from './twins.ts';

export interface EarlierRun {
  /** Its session's id, or its file. */
  session: string;
  log: { events: LogEvent[]; readBlob: BlobReader };
}

export class Restart {
  readonly earlier: EarlierRun;
  readonly call: number;
  readonly index: SessionIndex;
  readonly #matcher: ReplayMatcher;
  /** The program has come to the call. */
  hasArrived = false;
  #hasStrayed = false;
  /** The person has let a call go since either of those, which is their order to pay for the rest. */
  #goesOn = false;

  constructor(earlier: EarlierRun, call: number) {
    const { events, readBlob } = earlier.log;
    this.earlier = earlier;
    this.call = call;
    this.index = SessionIndex.of(earlier.log);
    const { calls } = this.index;
    if (call > calls.length)
      throw new UserError('not-found', `The run has no call ${call}. It has ${plural(calls.length, 'call')}.`);
    if (calls.slice(0, call).some(({ seen }) => seen !== 'wire'))
      throw new UserError('invalid', 'The run was not seen on the wire, so its answers cannot be given again.');
    // A request that was still paused when that run ended has no answer, but must be known when it comes again.
    const unpaused = events.filter(({ kind }) => kind !== 'debug.paused');
    this.#matcher = new ReplayMatcher({ events: unpaused, readBlob }, { keepsAborted: true, ignore: VOLATILE });
  }

  /** Other lanes may still have earlier calls to make when the person goes on. */
  get isOver(): boolean {
    return this.#goesOn && this.hasArrived && !this.#matcher.awaitsBefore(this.call);
  }

  goOn(): void {
    this.#goesOn = this.hasArrived || this.#hasStrayed;
  }

  /** The answer that this request had before, or else what gives the reason to stop, should it turn out to be a call. */
  take(request: WireRequest): Match | (() => string | undefined) {
    const match = this.#matcher.find(request);
    if (match && !match.isCall && !this.#goesOn) return match;
    if (!match?.isCall || match.uses > 1 || match.number === this.call) return () => this.#stop(request, match);
    // Until the person goes on, a later call cannot depend on the one to stop at.
    if (match.number > this.call && this.#goesOn) return () => undefined;
    const { exchange, response } = this.index.calls[match.number - 1] as CallRecord;
    const wasCut = !response.finish && (exchange.end?.outcome ?? 'aborted') === 'aborted';
    return wasCut ? () => `It was call ${match.number} of the earlier run, which ended before its answer did` : match;
  }

  #stop(request: WireRequest, match: Match | undefined): string | undefined {
    const isTheCall = match ? match.number === this.call : !this.#hasStrayed && !this.#matcher.awaitsBefore(this.call);
    if (isTheCall && !this.hasArrived) {
      this.hasArrived = true;
      return `Restarted from call ${this.call}`;
    }
    if (this.#goesOn) return undefined;
    this.#hasStrayed = true;
    const how = match ? `It makes call ${match.number} a second time.` : this.#matcher.explain(request).message;
    return `The run has gone another way${this.hasArrived ? '' : ` before call ${this.call}`}. ${how}`;
  }
}
