/**
 * The proxy sees a dev server's model calls, but not which node or thread made them. Each is therefore held here until
 * the graph's stream names its answer, and then played to the log of the session that asked, with its own times.
 */
import { findApi } from '../../core/calls/apis.ts';
import type { CallResponse, ResponseReader } from '../../core/calls/call.ts';
import type { HeaderList } from '../../core/log/events.ts';
import type { ExchangeObserver, Observe, Outcome, WireRequest } from '../../core/log/exchange.ts';

export class HeldExchange implements ExchangeObserver {
  readonly request: WireRequest;
  /** It was refused, or broke off. */
  hasFailed = false;
  private readonly startedAt = Date.now();
  private readonly steps: { at: number; play(observer: ExchangeObserver): void }[] = [];
  private reader?: ResponseReader;
  private observer?: ExchangeObserver;
  private hasEnded = false;

  constructor(request: WireRequest) {
    this.request = request;
  }

  get answer(): CallResponse | undefined {
    return this.reader?.read();
  }

  response(status: number, headers: HeaderList): void {
    this.hasFailed = status >= 300;
    if (!this.observer) this.reader = findApi(this.request.method, this.request.url)?.readResponse(status, headers);
    this.pass((observer) => observer.response(status, headers));
  }

  chunk(bytes: Uint8Array): void {
    this.reader?.push(bytes);
    this.pass((observer) => observer.chunk(bytes));
  }

  end(outcome: Outcome, error?: string): void {
    this.reader?.end();
    this.hasFailed ||= outcome === 'failed';
    this.pass((observer) => observer.end(outcome, error));
    this.hasEnded = true;
  }

  /** `record` is given a clock that reads each step's own time while it is played. Later steps pass straight on. */
  release(record: (now: () => number) => Observe): void {
    let at: number | undefined = this.startedAt;
    const observer = record(() => at ?? Date.now())(this.request);
    for (const step of this.steps.splice(0)) {
      at = step.at;
      step.play(observer);
    }
    at = undefined;
    this.reader = undefined;
    this.observer = observer;
  }

  private pass(play: (observer: ExchangeObserver) => void): void {
    if (this.hasEnded) return;
    if (this.observer) play(this.observer);
    else this.steps.push({ at: Date.now(), play });
  }
}

/** What the graph knows of an answer. */
export interface Clues {
  /** Of the response, or of its tool calls. */
  ids: string[];
  /** So far. */
  text: string;
}

export class WireTap {
  private held: HeldExchange[] = [];
  private watchers = 0;

  /** Calls that are made while no session follows a run are some other client's, and are not kept. */
  readonly observe: Observe = (request) => {
    const exchange = new HeldExchange(request);
    if (this.watchers > 0) this.held.push(exchange);
    return exchange;
  };

  /** The result stops watching. It gives the last watcher what nobody took. */
  watch(): () => HeldExchange[] {
    this.watchers += 1;
    return () => {
      this.watchers -= 1;
      return this.watchers === 0 ? this.held.splice(0) : [];
    };
  }

  /** The call that gave this answer, after any failed attempts at it. Text decides only where it fits one call. */
  takeAnswer({ ids, text }: Clues): HeldExchange[] {
    const answers = this.held.map((exchange) => ({ exchange, answer: exchange.answer }));
    const named = answers.find(({ answer }) =>
      [answer, ...(answer?.toolCalls ?? [])].some((part) => part?.id && ids.includes(part.id)),
    );
    const alike = text === '' ? [] : answers.filter(({ answer }) => answer?.text.startsWith(text));
    const found = (named ?? (alike.length === 1 ? alike[0] : undefined))?.exchange;
    if (!found) return [];
    const body = Buffer.from(found.request.body ?? []);
    const isAttempt = ({ hasFailed, request }: HeldExchange) => hasFailed && body.equals(request.body ?? Buffer.of());
    return this.take((exchange) => exchange === found || isAttempt(exchange));
  }

  /** For a node that failed. With several runs going, a failure cannot be told from another's. */
  takeFailures(): HeldExchange[] {
    return this.watchers === 1 ? this.take(({ hasFailed }) => hasFailed) : [];
  }

  private take(isWanted: (exchange: HeldExchange) => boolean): HeldExchange[] {
    const taken = this.held.filter(isWanted);
    this.held = this.held.filter((exchange) => !taken.includes(exchange));
    return taken;
  }
}
