/** A thread that reads papers, one at a time. */
import { parentPort, workerData } from 'node:worker_threads';
import { type Readings, readPaperHere } from '../../agent/papers/read-paper.ts';
import { messageOf } from '../../core/log/user-error.ts';

/** This file as source, and its own chunk when built, as long as it is only ever imported with `import()`. */
export const THREAD_URL = new URL(import.meta.url);

export interface PaperJob {
  job: keyof Readings;
  bytes: Uint8Array;
}

export type PaperOutcome<Reading = unknown> = { reading: Reading } | { failure: string };

async function read({ job, bytes }: PaperJob): Promise<PaperOutcome> {
  try {
    return { reading: await readPaperHere(job, bytes) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

if (workerData === 'papers') {
  parentPort?.on('message', (job: PaperJob) => void read(job).then((outcome) => parentPort?.postMessage(outcome)));
}
