import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentOptions, Pacing } from '../options.ts';
import { REVISION } from '../revision.ts';

const SERVICE_PACING: Pacing = {
  arxivApiMs: 3000,
  arxivPaperMs: 15_000,
  arxivFigureMs: 1000,
  openAlexMs: 100,
  retryMs: 5000,
};
const ATTEMPTS = 3;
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

/** When each host may next be asked. A service limits the machine and not the session, so every agent shares this. */
const queues = new Map<string, Promise<void>>();

function orAborted(waiting: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal?.reason);
    signal?.addEventListener('abort', abort, { once: true });
    waiting.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}

/** One request at a time, with a gap after each. One that is cancelled while it waits leaves no gap. */
async function inTurn<Result>(
  queue: string,
  gapMs: number,
  signal: AbortSignal | undefined,
  run: () => Promise<Result>,
) {
  const previous = queues.get(queue) ?? Promise.resolve();
  const done = Promise.withResolvers<void>();
  queues.set(
    queue,
    previous.then(() => done.promise),
  );
  // The gap's timer must not keep a finished program alive, so a waiter holds the process open itself.
  const keepAlive = setInterval(() => undefined, gapMs);
  try {
    await orAborted(previous, signal);
  } catch (error) {
    done.resolve();
    throw error;
  } finally {
    clearInterval(keepAlive);
  }
  return run().finally(() => setTimeout(done.resolve, gapMs).unref());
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
  const cache = new Map<string, { page: Page; at: number }>();

  function isRefusal(page: Page, service: string): boolean {
    // arXiv sometimes says this with a 200, and at other times throttles with a 406.
    const rateExceeded = page.bytes.length < 100 && textOf(page).includes('Rate exceeded');
    const isThrottled = page.status === 406 && service === 'arXiv' && revision >= 2;
    return rateExceeded || isThrottled || page.status === 429 || page.status === 503;
  }

  function recall(url: string): Page | undefined {
    const entry = cache.get(url);
    return entry && now() - entry.at < CACHE_AGE_MS ? entry.page : undefined;
  }

  function remember(url: string, page: Page): void {
    cache.delete(url);
    cache.set(url, { page, at: now() });
    let sizeBytes = [...cache.values()].reduce((sum, entry) => sum + entry.page.bytes.length, 0);
    for (const [oldest, entry] of cache) {
      if (sizeBytes <= CACHE_BYTES) break;
      sizeBytes -= entry.page.bytes.length;
      cache.delete(oldest);
    }
  }

  async function download({ url, service, headers, signal }: WebRequest): Promise<Page & { retryAfterMs?: number }> {
    // Whoever was ahead in the queue may have fetched it.
    const cached = recall(url);
    if (cached) return cached;
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const response = await fetch(url, { headers, signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
      const page = { status: response.status, bytes: await readBody(response) };
      if ((response.ok || response.status === 404) && !isRefusal(page, service)) remember(url, page);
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
    for (let attempt = 1; ; attempt++) {
      const page = pacing
        ? await inTurn(`${request.limit} ${host}`, pacing[request.limit], request.signal, () => download(request))
        : await download(request);
      if (!isRefusal(page, request.service)) return page;
      const askedMs = page.retryAfterMs ?? 0;
      if (attempt === ATTEMPTS || askedMs > LONGEST_RETRY_WAIT_MS) {
        throw new Error(
          `${request.service} is refusing requests for now (a rate limit or a spent daily budget). Work with what you have, or try another source.`,
        );
      }
      if (pacing) await sleep(Math.max(askedMs, pacing.retryMs * attempt), undefined, { signal: request.signal });
    }
  };
}
