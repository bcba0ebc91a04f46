import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import pRetry from 'p-retry';
import type { AgentOptions, Pacing } from '../options.ts';
import { REVISION } from '../request-settings.ts';

const SERVICE_PACING: Pacing = {
  arxivApiMs: 3000,
  arxivPaperMs: 15_000,
  arxivFigureMs: 1000,
  openAlexMs: 100,
  retryMs: 5000,
};
const RETRIES = 2;
const TIMEOUT_MS = 90_000;
const LONGEST_RETRY_WAIT_MS = 30_000;
const MAX_BODY_BYTES = 50 * 1024 * 1024;
const CACHE_BYTES = 32 * 1024 * 1024;
const CACHE_AGE_MS = 24 * 60 * 60 * 1000;
/** Loopback, and the names reserved for examples: no shared service is behind them. */
const UNPACED_HOST = /^(localhost|127(\.\d+){3}|\[::1\]|.+\.example)$/;

export interface Page {
  status: number;
  bytes: Uint8Array;
}

export interface WebRequest {
  url: string;
  /** Which limit it counts against. */
  limit: Exclude<keyof Pacing, 'retryMs'>;
  /** How the service is named in a failure. */
  service: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export type Web = (request: WebRequest) => Promise<Page>;

/** By limit and host. A service limits the machine and not the session, so every agent shares this. */
const queues = new Map<string, PQueue>();

/** One request at a time, with a gap after each. One that is cancelled while it waits leaves no gap. */
function inTurn<Result>(name: string, gapMs: number, signal: AbortSignal | undefined, run: () => Promise<Result>) {
  const queue = queues.get(name) ?? new PQueue({ concurrency: 1 });
  queues.set(name, queue);
  function runThenWait() {
    queue.pause();
    return run().finally(() => setTimeout(() => queue.start(), gapMs).unref());
  }
  // The gap's timer must not keep a finished program alive, so a waiter holds the process open itself.
  const keepAlive = setInterval(() => undefined, gapMs);
  return queue.add(runThenWait, { signal }).finally(() => clearInterval(keepAlive));
}

async function readBody(response: Response): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of response.body ?? []) {
    sizeBytes += chunk.length;
    if (sizeBytes > MAX_BODY_BYTES) throw new RangeError('The file is over 50 MB, which is too large to read.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function textOf({ bytes }: Page): string {
  return new TextDecoder().decode(bytes);
}

type WebOptions = Pick<AgentOptions, 'fetch' | 'now' | 'services' | 'revision'>;

/** GETs within the services' limits: queued, retried when refused, and cached for a day. */
export function createWeb({ fetch, now, services, revision = REVISION }: WebOptions): Web {
  const cache = new LRUCache<string, { page: Page; at: number }>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ page }) => page.bytes.length || 1,
  });

  function isRefusal(page: Page, service: string): boolean {
    // arXiv sometimes says this with a 200, and at other times throttles with a 406.
    const rateExceeded = page.bytes.length < 100 && textOf(page).includes('Rate exceeded');
    const isThrottled = page.status === 406 && service === 'arXiv' && revision >= 2;
    return rateExceeded || isThrottled || page.status === 429 || page.status === 503;
  }

  function recall(url: string): Page | undefined {
    // Its age goes by the agent's clock, which a replay sets.
    const entry = cache.peek(url);
    return entry && now() - entry.at < CACHE_AGE_MS ? entry.page : undefined;
  }

  async function download({ url, service, headers, signal }: WebRequest): Promise<Page & { retryAfterMs?: number }> {
    // Whoever was ahead in the queue may have fetched it.
    const cached = recall(url);
    if (cached) return cached;
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const response = await fetch(url, { headers, signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
      const page = { status: response.status, bytes: await readBody(response) };
      if ((response.ok || response.status === 404) && !isRefusal(page, service)) cache.set(url, { page, at: now() });
      return { ...page, retryAfterMs: Number(response.headers.get('retry-after')) * 1000 || 0 };
    } catch (cause) {
      if (signal?.aborted || cause instanceof RangeError) throw cause;
      // The system's own words differ from run to run, and this text goes into the conversation.
      throw new Error(`${service} could not be reached. Try once more later, or go on without it.`, { cause });
    }
  }

  return async (request) => {
    const cached = recall(request.url);
    if (cached) return cached;
    const { host, hostname } = new URL(request.url);
    const pacing = services.pacing ?? (UNPACED_HOST.test(hostname) ? false : SERVICE_PACING);
    const { limit, service, signal } = request;
    /** Set by a refusal, to the wait that it asked for. */
    let askedMs: number | undefined;
    async function attempt(): Promise<Page> {
      askedMs = undefined;
      const get = () => download(request);
      const page = await (pacing ? inTurn(`${limit} ${host}`, pacing[limit], signal, get) : get());
      if (!isRefusal(page, service)) return page;
      askedMs = page.retryAfterMs ?? 0;
      throw new Error(
        `${service} is refusing requests for now (a rate limit or a spent daily budget). Work with what you have, or try another source.`,
      );
    }
    return pRetry(attempt, {
      signal,
      retries: RETRIES,
      minTimeout: pacing ? pacing.retryMs : 0,
      async shouldRetry({ retryDelay }) {
        if (askedMs === undefined || askedMs > LONGEST_RETRY_WAIT_MS) return false;
        if (pacing && askedMs > retryDelay) await sleep(askedMs - retryDelay, undefined, { signal });
        return true;
      },
    });
  };
}
