/** `export`. It only reads, so it needs no daemon, and it makes no temporary copy. */
import type { Struck } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { StrikeOptions } from '../../core/share/options.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { plural } from '../../core/text/format.ts';
import { describeKinds, describeStruck, describeUnsearchable } from '../../core/text/struck.ts';
import { exportContent, type ExportRequest, writeExport } from '../../runtime/daemon/export-session.ts';
import { createLogFinder, openFileLog } from '../../runtime/daemon/session-logs.ts';
import { storedPrices } from '../../runtime/kernel/stored-prices.ts';
import type { Named } from '../../runtime/names.ts';
import type { SendResult } from '../../runtime/otlp/sender.ts';
import { addressOf, requireTarget, wantsContent } from '../../runtime/otlp/target.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { openStore, openStoreToRead } from '../../runtime/store/open-store.ts';
import { misnamedWarning, refuseToReplace } from './export-target.ts';
import { resolveName } from './read-log.ts';
import { print, tell } from './terminal-text.ts';

const LEAVE_OUT = 'Add --drop-unsearchable to leave out what cannot be searched.';

type Sent = SendResult & { warnings?: string[]; struck?: Struck };

export async function exportRun(name: string, options: Omit<ExportRequest, 'prices' | 'sessionId'>, out?: string) {
  await checkPatterns(options);
  if (!out && options.format === 'recording' && process.stdout.isTTY) {
    throw new UserError('invalid', 'A recording is compressed, so it is not printed to a terminal. Add --out FILE.');
  }
  if (!out && options.format === 'html' && process.stdout.isTTY) {
    throw new UserError('invalid', 'A page is megabytes long, so it is not printed to a terminal. Add --out FILE.');
  }
  const home = kernelHome(process.env);
  const named = await resolveName(name);
  if (out && named.path) await refuseToReplace(named.path, out);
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
    const { content, struck, source: written } = await exportContent(source.findLog, request, tell);
    await (out ? writeExport(out, content) : print(content));
    const misnamed = out && misnamedWarning(out, options.format);
    if (misnamed) tell(misnamed);
    tellStruck(struck, options.format !== 'csv' && options.format !== 'otlp');
    if (written && options.format === 'html' && !options.noContent) await tellOfSecrets(written, !struck);
  } finally {
    logs?.dispose();
    store?.dispose();
  }
}

/** To the collector, from a thread, since the exporter's sockets and retries end only with that. */
export async function sendRun(name: string, options: StrikeOptions & { includeContent?: boolean }): Promise<void> {
  await checkPatterns(options);
  const { includeContent, ...strike } = options;
  const home = kernelHome(process.env);
  const named = await resolveName(name);
  const thread = (await import('../../runtime/thread.ts')).queryThread(home);
  const store = openStore(home);
  try {
    const target = { ...requireTarget(store, process.env), ...(includeContent !== undefined && { includeContent }) };
    const sessionId = idOf(named);
    const request = { sessionId, path: named.path, target, prices: storedPrices(store), isFinal: true, strike };
    const { spans, failure, warnings, struck } = await thread.ask<Sent>(
      sessionId ? 'otlp.send' : 'otlp.sendFile',
      request,
    );
    for (const warning of warnings ?? []) tell(warning);
    tellStruck(struck, false);
    // A collector that is down is no fault in how the command was used.
    if (failure) throw new Error(failure);
    console.error(`Sent ${plural(spans, 'span')} to ${addressOf(target)}.`);
  } finally {
    await thread.dispose();
    store.dispose();
  }
}

/** Before the session is read, which may take long. */
async function checkPatterns({ redact = [] }: StrikeOptions): Promise<void> {
  if (redact.length > 0) redact.forEach((await import('../../core/share/rules.ts')).patternRule);
}

function tellStruck(struck: Struck | undefined, holdsBodies: boolean): void {
  if (!struck) return;
  const done = describeStruck({ ...struck, unsearched: {} });
  if (done) tell(done);
  if (holdsBodies && describeUnsearchable(struck.unsearched)) tell(LEAVE_OUT);
}

async function tellOfSecrets({ index, title }: { index: SessionIndex; title: string }, isWhole: boolean) {
  const { found, unsearched } = (await import('../../core/share/scan.ts')).findSecrets(index, title);
  const kinds = Map.groupBy(found, ({ kind }) => kind);
  const held = describeKinds(Object.fromEntries([...kinds].map(([kind, { length }]) => [kind, length])));
  if (held) {
    tell(
      `The page holds what looks secret or personal: ${held}. Add --redact-found to strike it all, or --redact REGEX.`,
    );
  }
  const passed = isWhole && describeUnsearchable(unsearched);
  if (passed) tell(`${passed} could not be searched. ${LEAVE_OUT}`);
}

function idOf(named: Named): string | undefined {
  return named.session ? named.session.id : named.id;
}
