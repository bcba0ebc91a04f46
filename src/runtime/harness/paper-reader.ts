/** Parsing a long paper takes a tenth of a second or more, in which the daemon's other work would wait. */
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Readings } from '../../agent/papers/read-paper.ts';
import type { PaperJob, PaperOutcome } from './paper-thread.ts';

/** A paper that outgrows this fails its tool call, rather than the daemon. */
const HEAP_LIMIT_MB = 1024;
const IDLE_MS = 30_000;

/** Loading a parser takes longer than using it, so a thread that is done waits a while for the next paper. */
const idle = new Map<Worker, NodeJS.Timeout>();

export async function readPaperInThread<Job extends keyof Readings>(
  job: Job,
  bytes: Uint8Array,
  signal?: AbortSignal,
): Promise<Readings[Job]> {
  const worker = takeIdle() ?? (await start());
  worker.postMessage({ job, bytes } satisfies PaperJob);
  const [outcome] = (await once(worker, 'message', { signal }).catch((error: unknown) => {
    void worker.terminate();
    throw error;
  })) as [PaperOutcome<Readings[Job]>];
  keepIdle(worker);
  if ('failure' in outcome) throw new Error(outcome.failure);
  return outcome.reading;
}

async function start(): Promise<Worker> {
  const { THREAD_URL } = await import('./paper-thread.ts');
  const resourceLimits = { maxOldGenerationSizeMb: HEAP_LIMIT_MB };
  const worker = new Worker(THREAD_URL, { workerData: 'papers', resourceLimits });
  return worker.on('error', () => idle.delete(worker));
}

function takeIdle(): Worker | undefined {
  const [worker] = idle.keys();
  if (!worker) return undefined;
  clearTimeout(idle.get(worker));
  idle.delete(worker);
  worker.ref();
  return worker;
}

function keepIdle(worker: Worker): void {
  const end = () => {
    idle.delete(worker);
    void worker.terminate();
  };
  idle.set(worker, setTimeout(end, IDLE_MS).unref());
  worker.unref();
}
