/** The worker thread: projections, tokenizing, import and export, kept off the thread that extensions share. */
import { parentPort, workerData } from 'node:worker_threads';
import { answer } from '../../core/protocol/rpc.ts';
import type { SendRequest } from '../otlp/sender.ts';
import { openStore } from '../store/open-store.ts';
import { threadConnection } from '../thread-connection.ts';
import { IndexCache, type QueryRequest } from './index-cache.ts';
import type { ExportRequest, ImportRequest } from './transfers.ts';

if (!parentPort) throw new Error('This module runs only as a worker thread.');

const store = openStore((workerData as { home: string }).home);
const indexes = new IndexCache(store);
const connection = threadConnection(parentPort);
const transfers = () => import('./transfers.ts');
const sender = () => import('../otlp/sender.ts');

answer(connection, 'query', (request: QueryRequest) => indexes.query(request));
answer(connection, 'import', async (request: ImportRequest) => (await transfers()).importSession(store, request));
answer(connection, 'export', async (request: ExportRequest) =>
  (await transfers()).exportSession(store, indexes.current(request.sessionId, request.prices), request),
);
answer(connection, 'otlp.send', async (request: SendRequest) =>
  (await sender()).sendSpans(indexes.current(request.sessionId, request.prices), request),
);
answer(connection, 'otlp.hurry', async () => (await sender()).hurry());
connection.listen();
