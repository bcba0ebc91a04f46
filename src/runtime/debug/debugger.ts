/**
 * Decides which calls of one run stop. While nothing could stop or change a call, it takes none, and they are carried
 * exactly as in a capture.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { BreakpointCheck, type Condition, looksAtAnswers } from '../../core/debug/breakpoints.ts';
import type { Side } from '../../core/log/events.ts';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import type { PriceOverrides } from '../../core/log/price-overrides.ts';
import { messageOf } from '../../core/log/user-error.ts';
import { SessionIndex } from '../../core/session/session-index.ts';
import { ExchangeRecorder } from '../../sources/http/exchange-recorder.ts';
import type { Intercepted, Interceptor, Reply } from '../../sources/proxy/intercept.ts';
import type { Match } from '../../sources/proxy/replay-matcher.ts';
import { recordReplay, requestToMatch } from '../../sources/proxy/replay-record.ts';
import { Draft } from './draft.ts';
import { Flight, type Stops } from './flight.ts';
import { KeptEdits } from './kept-edits.ts';
import type { Restart } from './restart.ts';
import { twinsOf } from './twins.ts';

/** A retry on a new connection can get here before the news that the old one has closed. */
const HANG_UP_MS = 200;

export interface Breakpoint {
  id: number;
  condition: Condition;
}

/** Why a call stops. */
export interface Stop {
  cause: 'entry' | 'step' | 'pause' | 'restart' | 'breakpoint';
  reason: string;
  breakpoints?: Breakpoint[];
}

export interface Pause extends Stop {
  draft: Draft;
  /** `until` is where the run stops next, whatever the breakpoints say. */
  resume(until?: 'next' | 'request'): void;
}

export interface DebuggerParts {
  log: MemoryLog;
  /** Undefined until the person has set them for the first time. */
  breakpoints(): Breakpoint[] | undefined;
  configured: Promise<void>;
  prices(): PriceOverrides;
  restart?: Restart | undefined;
  kept?: KeptEdits | undefined;
  onPause(pause: Pause): void;
  onHangUp(message: string): void;
  warn(this: void, message: string): void;
}

export class Debugger implements Interceptor, Stops {
  readonly kept: KeptEdits;
  readonly #parts: DebuggerParts;
  /** Each with what resolves once the log has its end. */
  readonly #flights = new Map<Flight, Promise<void>>();
  readonly #replays: Promise<void>[] = [];
  readonly #pauses = new Set<Pause>();
  /** Those that were stepped from, which stop again at their answer. */
  readonly #stepping = new WeakSet<Draft>();
  /** The calls that a restart does not answer from the earlier run, and why. */
  readonly #unanswered = new WeakMap<Draft, string>();
  #nextStop: Stop['cause'] | undefined;
  #index: SessionIndex | undefined;
  #check: BreakpointCheck | undefined;

  constructor(parts: DebuggerParts) {
    this.#parts = parts;
    this.kept = parts.kept ?? new KeptEdits();
  }

  /** It is made and kept up only as far as somebody looks. */
  index(): SessionIndex {
    const { log } = this.#parts;
    const index = (this.#index ??= new SessionIndex(log.readBlob, this.#parts.prices()));
    for (const event of log.events.slice(index.events.length)) index.apply(event);
    return index;
  }

  stopAtNextRequest(cause: Stop['cause']): void {
    this.#nextStop = cause;
  }

  takes(method: string): boolean {
    if (this.#parts.restart?.isOver === false) return true;
    const mayStop = this.#parts.breakpoints()?.length !== 0 || this.#nextStop !== undefined;
    // A call that is in hand may be sent again.
    return method === 'POST' && (mayStop || !this.kept.isEmpty || this.#flights.size > 0);
  }

  async answer(incoming: Intercepted): Promise<Reply> {
    await this.#parts.configured;
    const twins = twinsOf(incoming, [...this.#flights.keys()]);
    if (twins.length > 0 && !twins.some(({ wantsRetry }) => wantsRetry)) await sleep(HANG_UP_MS);
    incoming.left.throwIfAborted();
    const retried = twins.find(({ wantsRetry }) => wantsRetry);
    if (retried) return retried.join(incoming);

    const { restart } = this.#parts;
    const earlier = restart?.isOver === false ? restart.take(requestToMatch(incoming)) : undefined;
    if (typeof earlier === 'object') return this.#replay(incoming, earlier);

    const exchange = crypto.randomUUID();
    const recorder = new ExchangeRecorder(this.#parts.log, { exchange }, Date.now, incoming.request);
    const flight = new Flight(incoming, recorder);
    const reply = flight.join(incoming);
    const draft = this.#safely(() => this.#draft(exchange, incoming, recorder));
    const reason = draft && earlier?.();
    if (draft && reason) this.#unanswered.set(draft, reason);
    this.#flights.set(
      flight,
      flight.fly(draft, this).finally(() => this.#flights.delete(flight)),
    );
    return reply;
  }

  looksAtAnswer(draft: Draft): boolean {
    const breakpoints = this.#parts.breakpoints() ?? [];
    return this.#stepping.has(draft) || breakpoints.some(({ condition }) => looksAtAnswers(condition));
  }

  onHangUp({ call }: Draft): void {
    const isPaused = [...this.#pauses].some(({ draft }) => draft.call === call);
    const cause = isPaused ? 'was paused' : 'had its answer held back for a breakpoint';
    const advice = 'If it sends the request again, that is the same call.';
    this.#parts.onHangUp(`The program stopped waiting while call ${call.number} ${cause}. ${advice}`);
  }

  pauseAt(draft: Draft, side: Side): Promise<void> | undefined {
    draft.side = side;
    const stop = this.#safely(() => this.#stopAt(draft, side));
    if (!stop) return undefined;
    // Any stop ends a step, as it does in other debuggers.
    this.#nextStop = undefined;
    const { promise, resolve } = Promise.withResolvers<void>();
    const pause: Pause = {
      ...stop,
      draft,
      resume: (until) => {
        if (!this.#pauses.delete(pause)) return;
        this.#parts.restart?.goOn();
        if (side === 'request' && draft.endsKept) this.kept.end(draft);
        if (side === 'request' && draft.isKept && draft.isChanged) this.kept.add(draft);
        if (until === 'next' && side === 'request' && !draft.editedAnswer) this.#stepping.add(draft);
        else if (until) this.#nextStop = 'step';
        resolve();
      },
    };
    this.#pauses.add(pause);
    draft.recorder.pause(side, stop.reason);
    this.#parts.onPause(pause);
    return promise;
  }

  /** Resolves once the log has the end of every call. */
  async dispose(): Promise<void> {
    for (const flight of this.#flights.keys()) flight.cut();
    for (const pause of this.#pauses) pause.resume();
    await Promise.all([...this.#flights.values(), ...this.#replays]);
  }

  #draft(exchange: string, { request: sent }: Intercepted, recorder: ExchangeRecorder): Draft | undefined {
    const { warn } = this.#parts;
    const call = this.index().exchanges.get(exchange)?.call;
    const draft = call && new Draft(call, { index: () => this.index(), sent, recorder, warn });
    if (draft) this.kept.apply(draft, warn);
    return draft;
  }

  #stopAt(draft: Draft, side: Side): Stop | undefined {
    const { call } = draft;
    const index = this.index();
    const check = (this.#check ??= new BreakpointCheck(index, this.#parts.warn));
    const met = (this.#parts.breakpoints() ?? []).flatMap((breakpoint) => {
      const reason = check.reason(breakpoint.condition, call, side);
      return reason === undefined ? [] : { breakpoint, reason };
    });
    const arrival = side === 'request' ? this.#unanswered.get(draft) : undefined;
    const reasons = [arrival ?? [], met.map(({ reason }) => reason)].flat();
    if (reasons.length > 0) {
      const breakpoints = met.map(({ breakpoint }) => breakpoint);
      return { cause: arrival ? 'restart' : 'breakpoint', reason: reasons.join('. '), breakpoints };
    }
    if (side === 'request')
      return this.#nextStop && { cause: this.#nextStop, reason: `Call ${call.number} is about to be sent` };
    return this.#stepping.has(draft) ? { cause: 'step', reason: `Call ${call.number} has its answer` } : undefined;
  }

  #replay(incoming: Intercepted, match: Match): Promise<Reply> {
    const { reply, ended } = recordReplay(this.#parts.log, incoming, match, 'instant');
    this.#replays.push(ended);
    return reply;
  }

  /** A fault in looking at a call does not fail it. */
  #safely<Result>(look: () => Result): Result | undefined {
    try {
      return look();
    } catch (error) {
      this.#parts.warn(`A call went on unchecked, because of a fault in the debugger: ${messageOf(error)}`);
      return undefined;
    }
  }
}
