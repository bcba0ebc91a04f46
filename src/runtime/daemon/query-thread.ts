/** The thread for bulk work on the store: projections, tokenizing, import and export. A turn never waits for it. */
import { workerData } from 'node:worker_threads';
import { answer, tell } from '../../core/protocol/rpc.ts';
import { FollowedLogs } from '../logs/followed-logs.ts';
import type { SendRequest } from '../otlp/sender.ts';
import { openStore } from '../store/open-store.ts';
import { parentConnection } from '../thread.ts';
import type { ExportRequest } from './export-session.ts';
import { IndexCache, type QueryRequest } from './index-cache.ts';
import { createLogFinder, openFileLog } from './session-logs.ts';
import type { ImportRequest } from './transfers.ts';

const { home } = workerData as { home: string };
const store = openStore(home);
const connection = parentConnection();
const logs = new FollowedLogs(home, (change) => tell(connection, 'log.changed', change));
const findLog = createLogFinder(store, logs);
const indexes = new IndexCache(findLog);
const transfers = () => import('./transfers.ts');
const sender = () => import('../otlp/sender.ts');

// As text, so that a view model is the same in every client as it is over a socket or in a webview.
answer(connection, 'query', async (request: QueryRequest) => JSON.stringify((await indexes.query(request)) ?? null));
answer(connection, 'log.open', ({ path }: { path: string }) => logs.open(path));
answer(connection, 'import', async (request: ImportRequest) => (await transfers()).importSession(store, request));
answer(connection, 'export', async (request: ExportRequest & { path: string }) => {
  const { exportContent, writeExport } = await import('./export-session.ts');
  const warnings: string[] = [];
  const { content, struck } = await exportContent(findLog, request, (message) => warnings.push(message));
  await writeExport(request.path, content);
  return { warnings, struck };
});
answer(connection, 'otlp.send', (request: SendRequest) => send(indexes, request));
answer(connection, 'otlp.sendFile', async (request: SendRequest & { path: string }) => {
  const { sessionId, findLog: findFile } = await openFileLog(request.path);
  return send(new IndexCache(findFile), { ...request, sessionId });
});
answer(connection, 'otlp.hurry', async () => (await sender()).hurry());
connection.listen();

async function send(cache: IndexCache, request: SendRequest) {
  const index = cache.current(request.sessionId, request.prices);
  const { strike } = request;
  const shared = strike && (await (await import('./export-session.ts')).struckIfAsked(async () => index, '', strike));
  const sent = await (await sender()).sendSpans(shared?.index ?? index, request);
  return { ...sent, warnings: shared?.warnings, struck: shared?.struck };
}
