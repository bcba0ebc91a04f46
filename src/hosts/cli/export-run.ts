/** `export`. It only reads, so it needs no daemon, and it makes no temporary copy. */
import { UserError } from '../../core/log/user-error.ts';
import { plural } from '../../core/text/format.ts';
import { exportContent, type ExportRequest, writeExport } from '../../runtime/daemon/export-session.ts';
import { createLogFinder, openFileLog } from '../../runtime/daemon/session-logs.ts';
import { storedPrices } from '../../runtime/kernel/stored-prices.ts';
import type { Named } from '../../runtime/names.ts';
import type { SendResult } from '../../runtime/otlp/sender.ts';
import { addressOf, requireTarget, wantsContent } from '../../runtime/otlp/target.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { openStore, openStoreToRead } from '../../runtime/store/open-store.ts';
import { resolveName } from './read-log.ts';
import { print, tell } from './terminal-text.ts';

export async function exportRun(name: string, options: Omit<ExportRequest, 'prices' | 'sessionId'>, out?: string) {
  if (!out && options.format === 'recording' && process.stdout.isTTY) {
    throw new UserError('invalid', 'A recording is compressed, so it is not printed to a terminal. Add --out FILE.');
  }
  if (!out && options.format === 'html' && process.stdout.isTTY) {
    throw new UserError('invalid', 'A page is megabytes long, so it is not printed to a terminal. Add --out FILE.');
  }
  const home = kernelHome(process.env);
  const named = await resolveName(name);
  const sessionId = idOf(named);
  const logs =
    sessionId && !named.session
      ? new (await import('../../runtime/logs/followed-logs.ts')).FollowedLogs(home)
      : undefined;
  const store = logs ? openStore(home) : openStoreToRead(home);
  try {
    const source =
      sessionId && store ? { sessionId, findLog: createLogFinder(store, logs) } : await openFileLog(named.path ?? name);
    const includeContent = options.includeContent ?? wantsContent(store, process.env);
    const request = {
      ...options,
      sessionId: source.sessionId,
      includeContent,
      prices: store ? storedPrices(store) : {},
    };
    const content = await exportContent(source.findLog, request, tell);
    await (out ? writeExport(out, content) : print(content));
  } finally {
    logs?.dispose();
    store?.dispose();
  }
}

/** To the collector, from a thread, since the exporter's sockets and retries end only with that. */
export async function sendRun(name: string, includeContent?: boolean): Promise<void> {
  const home = kernelHome(process.env);
  const named = await resolveName(name);
  const thread = (await import('../../runtime/thread.ts')).queryThread(home);
  const store = openStore(home);
  try {
    const target = { ...requireTarget(store, process.env), ...(includeContent && { includeContent }) };
    const sessionId = idOf(named);
    const request = { sessionId, path: named.path, target, prices: storedPrices(store), isFinal: true };
    const { spans, failure } = await thread.ask<SendResult>(sessionId ? 'otlp.send' : 'otlp.sendFile', request);
    // A collector that is down is no fault in how the command was used.
    if (failure) throw new Error(failure);
    console.error(`Sent ${plural(spans, 'span')} to ${addressOf(target)}.`);
  } finally {
    await thread.dispose();
    store.dispose();
  }
}

function idOf(named: Named): string | undefined {
  return named.session ? named.session.id : named.id;
}
