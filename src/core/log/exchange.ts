import type { HeaderList } from './events.ts';

/** A request as it was sent, credentials included. Header names are in lower case. */
export interface WireRequest {
  method: string;
  url: string;
  headers: HeaderList;
  body?: Uint8Array | undefined;
}

export type Outcome = 'complete' | 'aborted' | 'failed';

/** Hears the rest of one exchange: at most one response, then its chunks, then one end. */
export interface ExchangeObserver {
  response(status: number, headers: HeaderList): void;
  chunk(bytes: Uint8Array): void;
  end(outcome: Outcome, error?: string): void;
}

/** Called as each request leaves. */
export type Observe = (request: WireRequest) => ExchangeObserver;

export function headerValue(headers: HeaderList, name: string): string | undefined {
  return headers.find(([candidate]) => candidate === name)?.[1];
}

/** From Node's flat list of names and values. */
export function pairHeaders(flat: string[]): HeaderList {
  return flat.flatMap((name, index): HeaderList => (index % 2 ? [] : [[name.toLowerCase(), flat[index + 1] ?? '']]));
}

/** `host` may have a port. */
export function isLoopback(host: string): boolean {
  return /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i.test(host);
}

/** Starts an observer whose faults stay its own, and which hears nothing after the first end. */
export function observeSafely(observe: Observe, request: WireRequest): ExchangeObserver {
  let observer: ExchangeObserver | undefined;
  quietly(() => {
    observer = observe(request);
  });
  return {
    response: (status, headers) => quietly(() => observer?.response(status, headers)),
    chunk: (bytes) => quietly(() => observer?.chunk(bytes)),
    end(outcome, error) {
      quietly(() => observer?.end(outcome, error));
      observer = undefined;
    },
  };
}

function quietly(work: () => void): void {
  try {
    work();
  } catch {
    // An observer reports its own faults, as gaps. Nothing that it throws may reach the call.
  }
}

/** Node's fetch says only "fetch failed" or "terminated"; the reason is in the cause. */
export function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const message = error.message || ((error as { code?: string }).code ?? error.name);
  return error.cause instanceof Error ? `${message}: ${describeFailure(error.cause)}` : message;
}
