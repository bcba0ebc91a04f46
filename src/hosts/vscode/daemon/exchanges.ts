/**
 * A capture proxy stays on the main thread, for the editor's proxy settings and certificates, and so that a busy daemon
 * delays no program. Each step of its traffic is sent on, with its time, to be recorded on the daemon's thread.
 */
import type { ExchangeObserver, Observe, WireRequest } from '../../../core/log/exchange.ts';

/** Whose traffic it is: an X-ray Terminal's session, or a folder's dev server. */
export type Watcher = { sessionId: string } | { folder: string };

type Call = { [Name in keyof ExchangeObserver]: { name: Name; args: Parameters<ExchangeObserver[Name]> } };
export type Step = { id: number; at: number } & (
  | { name: 'request'; watcher: Watcher; request: WireRequest }
  | Call[keyof Call]
);

let lastId = 0;

/** The main thread's end. */
export function sendExchanges(watcher: Watcher, send: (step: Step) => void): Observe {
  return (request) => {
    const id = ++lastId;
    send({ id, at: Date.now(), name: 'request', watcher, request });
    return {
      response: (...args) => send({ id, at: Date.now(), name: 'response', args }),
      chunk: (...args) => send({ id, at: Date.now(), name: 'chunk', args }),
      end: (...args) => send({ id, at: Date.now(), name: 'end', args }),
    };
  };
}

/** The daemon's end. `observeFor` is given a clock that reads the time of the step in hand. */
export function receiveExchanges(observeFor: (watcher: Watcher, now: () => number) => Observe): (step: Step) => void {
  const open = new Map<number, ExchangeObserver>();
  let at = 0;
  return (step) => {
    at = step.at;
    const observer = open.get(step.id);
    if (step.name === 'request') open.set(step.id, observeFor(step.watcher, () => at)(step.request));
    else if (step.name === 'response') observer?.response(...step.args);
    else if (step.name === 'chunk') observer?.chunk(...step.args);
    else if (open.delete(step.id)) observer?.end(...step.args);
  };
}
