import type { EventEmitter } from 'node:events';
import { type ExchangeObserver, type Observe, observeSafely, type WireRequest } from '../../core/log/exchange.ts';
import { BodyCopy } from '../http/body-copy.ts';
import { DecodingObserver } from '../http/decoding-observer.ts';

/** Gives an exchange's observer, which starts when the request is whole, or sooner if the exchange gets ahead of it. */
export type Watch = () => ExchangeObserver;

export const UNWATCHED: Watch = () => ({ response() {}, chunk() {}, end() {} });

/** Shows a proxy's exchanges to an observer, and knows which of them are still open. */
export class Watcher {
  readonly #observe: Observe;
  readonly #open = new Set<Promise<void>>();

  constructor(observe: Observe) {
    this.#observe = observe;
  }

  /** Call it once `body` is piped onward, so that bytes are passed on first and copied after. */
  watch(request: Omit<WireRequest, 'body'>, body?: EventEmitter): Watch {
    const copy = body && new BodyCopy(body);
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#open.add(promise);
    const onEnded = () => {
      this.#open.delete(promise);
      resolve();
    };
    let started: ExchangeObserver | undefined;
    const start = () => observeSafely(this.#observe, { ...request, body: copy?.bytes() });
    const watch = () => (started ??= new DecodingObserver(start(), onEnded));
    body?.on('end', watch);
    return watch;
  }

  /** Resolves once every observer has heard its end. */
  async settled(): Promise<void> {
    await Promise.all(this.#open);
  }
}
