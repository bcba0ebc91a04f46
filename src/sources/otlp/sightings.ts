/** Tells when a span reports a call that was already seen: on the wire, or by another instrumentation beside it. */
import { findApi } from '../../core/calls/apis.ts';
import type { ResponseReader } from '../../core/calls/call.ts';
import type { Observe } from '../../core/log/exchange.ts';

const SIGHTINGS_KEPT = 5000;
/** A container's clock may differ from ours. */
const CLOCK_SLACK_MS = 1000;
const WIRE = 'the wire';
/** LangChain may give a message an id of its own, in place of the provider's. */
const LANGCHAIN_ID = /^(?:lc_)?run-/;

export interface Sighting {
  at: number;
  endedAt?: number;
  answer: { id?: string; usage?: { input: number; output: number } | null };
}

export class Sightings {
  /** `by` has who saw it, first of all whoever's report was stored. Each sees a call once. */
  readonly #recent: (Sighting & { by: string[] })[] = [];

  /** True if the call is new. `by` names the instrumentation. */
  add(sighting: Sighting, by: string): boolean {
    const earlier = this.#recent.find((seen) => !seen.by.includes(by) && isSame(seen, sighting, seen.by[0] === WIRE));
    if (earlier) earlier.by.push(by);
    else this.#keep(sighting, by);
    return !earlier;
  }

  /** Whether any call passed through the proxy in that time. */
  isWireDuring(span: Sighting): boolean {
    return this.#recent.some((seen) => seen.by[0] === WIRE && isAlongside(seen, span));
  }

  /** Wraps an observer of the proxy, to note the calls that it sees. */
  watch(observe: Observe): Observe {
    return (request) => {
      const observer = observe(request);
      const api = findApi(request.method, request.url);
      const at = Date.now();
      let reader: ResponseReader | undefined;
      return {
        response(status, headers) {
          observer.response(status, headers);
          reader = api?.readResponse(status, headers);
        },
        chunk(bytes) {
          observer.chunk(bytes);
          reader?.push(bytes);
        },
        end: (outcome, error) => {
          observer.end(outcome, error);
          reader?.end();
          if (api) this.#keep({ at, endedAt: Date.now(), answer: reader?.read() ?? {} }, WIRE);
        },
      };
    };
  }

  #keep({ at, endedAt, answer: { id, usage } }: Sighting, by: string): void {
    if (this.#recent.push({ at, endedAt, answer: { id, usage }, by: [by] }) > SIGHTINGS_KEPT) this.#recent.shift();
  }
}

/** Local servers reuse response ids, and instrumentations may leave out the cached input or the reasoning. */
function isSame(seen: Sighting, span: Sighting, isWire: boolean): boolean {
  const [a, b] = [seen.answer, span.answer];
  const isOutputSame = !a.usage || !b.usage || a.usage.output === b.usage.output;
  if (a.id && b.id && !LANGCHAIN_ID.test(b.id)) {
    if (a.id !== b.id) return false;
    if (isWire) return isOutputSame || isAlongside(seen, span);
    return Boolean(a.usage ?? !b.usage) && isAlongside(seen, span);
  }
  return isWire && isOutputSame && isAlongside(seen, span) && (!b.usage || b.usage.input === a.usage?.input);
}

function isAlongside(a: Sighting, b: Sighting): boolean {
  return a.at <= (b.endedAt ?? b.at) + CLOCK_SLACK_MS && b.at <= (a.endedAt ?? a.at) + CLOCK_SLACK_MS;
}
