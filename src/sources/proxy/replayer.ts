/** Decides, for each request of a replayed program, between the recording, the upstream and an error. */
import type { LogWriter } from '../../core/log/events.ts';
import { observeSafely, type WireRequest } from '../../core/log/exchange.ts';
import { messageOf } from '../../core/log/user-error.ts';
import { recordExchange } from '../http/exchange-recorder.ts';
import { errorJson } from './gateway.ts';
import { type Intercepted, type Interceptor, observeReply, type Reply } from './intercept.ts';
import { type Pace, replyFrom } from './replay-fetch.ts';
import { missingKey } from './replay-keys.ts';
import type { Match, ReplayMatcher } from './replay-matcher.ts';
import { NO_ANSWER, ReplayMiss } from './replay-miss.ts';
import { recordReplay, requestToMatch } from './replay-record.ts';

export interface ReplayerOptions {
  matcher: ReplayMatcher;
  pace: Pace;
  /** The number of the first call that is sent upstream. */
  liveFrom?: number | undefined;
  liveOnMiss?: boolean | undefined;
  /** Where the new run is written, if it is kept. */
  log?: LogWriter | undefined;
  /** Hears of each request that gets an error, and of the first miss that goes live. */
  onMiss(message: string, diff: string): void;
  /** Called before each request that is sent upstream. */
  onLive(): void;
}

export class Replayer implements Interceptor {
  /** A miss that went live counts as both. `refused` was to go live, and could not. */
  readonly counts = { replayed: 0, live: 0, missed: 0, refused: 0 };
  readonly #options: ReplayerOptions;
  readonly #open = new Set<Promise<void>>();

  constructor(options: ReplayerOptions) {
    this.#options = options;
  }

  takes(): boolean {
    return true;
  }

  async answer(intercepted: Intercepted): Promise<Reply> {
    const { request, left } = intercepted;
    let choice: Match | ReplayMiss | 'live';
    try {
      choice = this.#choose(requestToMatch(intercepted));
    } catch (error) {
      this.counts.missed++;
      choice = new ReplayMiss(`${NO_ANSWER} for a request that cannot be read: ${messageOf(error)}`);
    }
    if (choice === 'live') return this.#send(intercepted);
    if (choice instanceof ReplayMiss) return this.#turnAway(request, choice.message, choice.detail);

    this.counts.replayed++;
    const { log, pace } = this.#options;
    return log ? this.#keep(recordReplay(log, intercepted, choice, pace)) : replyFrom(choice, pace, left);
  }

  /** Resolves once every exchange has ended in the log. */
  async settled(): Promise<void> {
    await Promise.all(this.#open);
  }

  #choose(request: WireRequest): Match | ReplayMiss | 'live' {
    const { matcher, liveFrom, liveOnMiss } = this.#options;
    const match = matcher.find(request);
    if (match) return liveFrom === undefined || this.#isEarly(match, liveFrom) ? match : 'live';
    if (liveFrom !== undefined && !matcher.comesBefore(request, liveFrom)) return 'live';
    this.counts.missed++;
    if (!liveOnMiss) return matcher.explain(request);
    // Once a run has left its recording, most of its later calls differ for that reason alone.
    if (this.counts.missed === 1) this.#options.onMiss(`Going live. ${matcher.explain(request).message}`, '');
    return 'live';
  }

  /** A call that is asked for more often than was recorded is one of the rest, once all the early ones have come. */
  #isEarly({ number, isCall, uses }: Match, liveFrom: number): boolean {
    if (!isCall) return number <= liveFrom;
    return number < liveFrom && (uses === 1 || this.#options.matcher.awaitsBefore(liveFrom));
  }

  async #send(intercepted: Intercepted): Promise<Reply> {
    const { request, route, left } = intercepted;
    const refusal = route?.refusal ?? missingKey(request);
    if (refusal) {
      this.counts.refused++;
      return this.#turnAway(request, refusal, '');
    }
    this.counts.live++;
    this.#options.onLive();
    const { log } = this.#options;
    const reply = intercepted.send(left);
    return log ? this.#keep(observeReply(reply, observeSafely(recordExchange(log), request), left)) : reply;
  }

  /** The log gets no response for it, so that it costs nothing and a later replay does not take the error for an answer. */
  #turnAway(request: WireRequest, message: string, diff: string): Reply {
    const { log } = this.#options;
    this.#options.onMiss(message, diff);
    const error = message.startsWith(NO_ANSWER) ? message : `${NO_ANSWER} to give. ${message}`;
    if (log) observeSafely(recordExchange(log, { replayed: true }), request).end('failed', error);
    const rawHeaders = ['content-type', 'application/json', 'x-should-retry', 'false'];
    return { status: 400, rawHeaders, body: [Buffer.from(errorJson(400, message))] };
  }

  #keep({ reply, ended }: ReturnType<typeof observeReply>): Promise<Reply> {
    this.#open.add(ended);
    void ended.then(() => this.#open.delete(ended));
    return reply;
  }
}
