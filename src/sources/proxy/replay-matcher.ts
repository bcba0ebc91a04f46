/**
 * Finds the recorded exchange that answers a request. Method, path, query and body must agree; headers, credentials and
 * the layout of JSON need not. Requests may come in any order.
 */
import { hashOf } from '#bytes';
import { findApi } from '../../core/calls/apis.ts';
import { type BlobReader, type Json, type LogEvent, startsExchange } from '../../core/log/events.ts';
import type { WireRequest } from '../../core/log/exchange.ts';
import { gatherExchanges, type RecordedExchange } from '../../core/log/recorded.ts';
import { type Mask, maskOf } from './replay-mask.ts';
import { explainMiss, hasOvertaken, type Near, NO_ANSWER, type ReplayMiss } from './replay-miss.ts';
import { asRecorded, type Compared, comparable, sameTarget, type Target, targetOf } from './replay-request.ts';

const DUE_COMPARED = 8;
const COMPARED_BYTES = 32 << 20;

export interface Match extends RecordedExchange {
  /** The call's number, as `inspect` shows it. For a request that is no call, that of the call after it. */
  number: number;
  isCall: boolean;
  /** How many requests it has answered. */
  uses: number;
  readBlob: BlobReader;
}

interface Candidate extends Match {
  target: Target;
  /** Of its content with nothing ignored, once that has been read. */
  exactKey?: string;
}

export interface MatcherOptions {
  /**
   * An answer that its caller walked away from may be incomplete, so it serves only where there is no other. This gives
   * it its turn, for a program that will walk away again, as many do after the last frame.
   */
  keepsAborted?: boolean;
  /** Dotted paths into the body, `:date` or `:uuid`. Where this is given, even empty, a miss suggests more of them. */
  ignore?: string[];
  /** What calls are numbered by, where the log's events are only a choice of these. */
  wholeLog?: readonly LogEvent[];
}

export class ReplayMatcher {
  /** How many calls the recording holds, with or without an answer. */
  readonly callCount: number = 0;
  readonly #options: MatcherOptions;
  readonly #mask: Mask;
  readonly #candidates: Candidate[];
  readonly #byBytes: Map<string, Candidate[]>;
  /** Parsing every body of a long recording is slow, so it waits for a request whose bytes were not recorded. */
  #byContent: Map<string, Candidate[]> | undefined;

  /** Throws a `UserError` for a path that is none. */
  constructor(log: { events: Iterable<LogEvent>; readBlob: BlobReader }, options: MatcherOptions = {}) {
    this.#options = options;
    this.#mask = maskOf(options.ignore ?? []);
    const { readBlob } = log;
    const events = [...log.events];
    const places = new Map<string, Pick<Match, 'number' | 'isCall'>>();
    for (const event of (options.wholeLog ?? events).filter(startsExchange)) {
      const isCall = event.kind === 'model.called' || isModelCall(event, readBlob);
      places.set(event.exchange, { number: this.callCount + 1, isCall });
      if (isCall) this.callCount++;
    }
    this.#candidates = gatherExchanges(events).flatMap((exchange) => {
      const place = hasAnswer(exchange) && places.get(exchange.request.exchange);
      return place ? Object.assign(exchange, place, { uses: 0, readBlob, target: targetOf(exchange.request.url) }) : [];
    });
    this.#byBytes = Map.groupBy(this.#candidates, ({ request }) => `${request.method} ${request.body?.hash}`);
  }

  /** As `find`, but throws a `ReplayMiss`. */
  take(request: WireRequest): Match {
    const match = this.find(request);
    if (!match) throw this.explain(request);
    return match;
  }

  /**
   * Identical requests get their answers in recorded order, and the last one again after that. `request.url` may be
   * only a path, where the base URL that was recorded is not known.
   */
  find(request: WireRequest): Match | undefined {
    const { target, bytes } = asRecorded(request);
    const isAtTarget = (candidate: Candidate) => sameTarget(candidate.target, target);
    const sameBytes = this.#byBytes.get(`${request.method} ${hashOf(bytes)}`) ?? [];
    let match = sameBytes.find((candidate) => isAtTarget(candidate) && this.#isDue(candidate));
    if (!match) {
      const { key, exactKey } = this.#keysOf(request.method, comparable(bytes));
      const matches = this.#withContent(key).filter(isAtTarget);
      const preferred = matches.filter((candidate) => this.#hasTurn(candidate));
      const answers = preferred.length > 0 ? preferred : matches;
      const unused = answers.filter(({ uses }) => uses === 0);
      const isExact = (candidate: Candidate) => candidate.exactKey === exactKey;
      match = unused.find(isExact) ?? unused[0] ?? answers.findLast(isExact) ?? answers.at(-1);
    }
    if (match) match.uses++;
    return match;
  }

  /** Why `find` has no answer for this request. */
  explain(request: WireRequest): ReplayMiss {
    return explainMiss(...this.#withNear(request), this.#options.ignore);
  }

  /** Whether a call before this one has yet to be asked for. */
  awaitsBefore(call: number): boolean {
    return this.#candidates.some((candidate) => candidate.isCall && candidate.number < call && this.#isDue(candidate));
  }

  /** Whether a request that `find` has no answer for stands in the place of a call before this one. */
  comesBefore(request: WireRequest, call: number): boolean {
    return this.awaitsBefore(call) && !hasOvertaken(...this.#withNear(request), call);
  }

  #withNear(request: WireRequest): [Compared, Near[]] {
    const { target, bytes } = asRecorded(request);
    const near = this.#shortlist(bytes.length).map((candidate) => {
      const { request, target, number, isCall, uses } = candidate;
      return { method: request.method, target, body: bodyOf(candidate), number, isCall, isUsed: uses > 0 };
    });
    return [{ method: request.method, target, body: comparable(bytes) }, near];
  }

  #isDue(candidate: Candidate): boolean {
    return candidate.uses === 0 && this.#hasTurn(candidate);
  }

  #hasTurn({ end, givenAnswer }: Candidate): boolean {
    return this.#options.keepsAborted || givenAnswer !== undefined || (end !== undefined && end.outcome !== 'aborted');
  }

  #keysOf(method: string, body: unknown): { key: string; exactKey: string } {
    const keyOf = (content: unknown) => `${method} ${hashOf(JSON.stringify(content))}`;
    const [exactKey, masked] = [keyOf(body), this.#mask(body)];
    return { key: masked === body ? exactKey : keyOf(masked), exactKey };
  }

  #withContent(key: string): Candidate[] {
    this.#byContent ??= Map.groupBy(this.#candidates, (candidate) => {
      const keys = this.#keysOf(candidate.request.method, bodyOf(candidate));
      candidate.exactKey = keys.exactKey;
      return keys.key;
    });
    return this.#byContent.get(key) ?? [];
  }

  /** Those whose words are worth comparing: the first that are still unused, then the nearest in size, up to a limit. */
  #shortlist(sizeBytes: number): Candidate[] {
    const sizeOf = ({ request }: Candidate) => request.body?.sizeBytes ?? 0;
    const distance = (candidate: Candidate) => Math.abs(sizeOf(candidate) - sizeBytes);
    const listed = new Set(this.#candidates.filter(({ uses }) => uses === 0).slice(0, DUE_COMPARED));
    let leftBytes = COMPARED_BYTES;
    for (const candidate of this.#candidates.toSorted((a, b) => distance(a) - distance(b))) {
      listed.add(candidate);
      if ((leftBytes -= sizeOf(candidate)) < 0) break;
    }
    return this.#candidates.filter((candidate) => listed.has(candidate));
  }
}

function bodyOf({ request: { body }, readBlob }: Match): unknown {
  return comparable(body ? readBlob(body.hash) : new Uint8Array());
}

function isModelCall({ method, url, body }: LogEvent<'http.request'>, readBlob: BlobReader): boolean {
  return findApi(method, url, body && (() => comparable(readBlob(body.hash)) as Json)) !== undefined;
}

/** A request that the debugger held to the end has none, nor has one that an earlier replay missed. */
function hasAnswer({ request, end, unsent, givenAnswer }: RecordedExchange): boolean {
  return givenAnswer !== undefined || !(unsent || (request.replayed && end?.error?.startsWith(NO_ANSWER)));
}
