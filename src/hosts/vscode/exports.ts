/** A session's ways out: to a file, or as spans to a collector. */
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../core/log/user-error.ts';
import { plural } from '../../core/text/format.ts';
import { plainText } from '../../core/text/plain-text.ts';
import type { Extension } from './extension.ts';
import { usualFolder, withProgress } from './quick-input.ts';
import { titleOf } from './session-labels.ts';

const FORMATS = [
  { format: 'html', suffix: 'html', label: 'Page', detail: 'One file for any browser, with secrets struck first' },
  { format: 'recording', suffix: 'xray', label: 'Recording', detail: 'Everything, to open or replay in Agent X-ray' },
  { format: 'har', suffix: 'har', label: 'HAR', detail: 'Every request and response, for other HTTP tools' },
  { format: 'csv', suffix: 'csv', label: 'CSV', detail: 'The bill, a call to a line, for a spreadsheet' },
  {
    format: 'otlp',
    suffix: 'json',
    label: 'OpenTelemetry',
    detail: 'Spans as OTLP/JSON, with no text unless agentXray.otlp.includeContent is on',
  },
] as const;

export function registerExports(ext: Extension): void {
  ext.command('agentXray.exportSession', async (id?: unknown, wanted?: unknown) => {
    const sessionId = ext.requireSession(id);
    const items = FORMATS.map((format) => ({ ...format, description: `.${format.suffix}` }));
    const placeHolder = 'Keys are left out; prompts and results are not';
    const picked =
      FORMATS.find(({ format }) => format === wanted) ??
      (await vscode.window.showQuickPick(items, { title: 'Export Session', placeHolder }));
    if (!picked) return;
    if (picked.format === 'html') return vscode.commands.executeCommand<void>('agentXray.share', sessionId);

    const { format, suffix, label } = picked;
    const name = `${fileNameOf(await titleOf(ext, sessionId))}.${suffix}`;
    const target = await vscode.window.showSaveDialog({
      title: `Export Session as ${label}`,
      saveLabel: 'Export',
      defaultUri: vscode.Uri.joinPath(usualFolder(), name),
      filters: { [label]: [suffix] },
    });
    if (!target) return;
    if (target.scheme !== 'file') throw new UserError('invalid', 'Choose a place on disk for the export.');

    const path = target.fsPath;
    const { warnings } = await withProgress(`Writing ${basename(path)}`, () =>
      ext.client.act('session.export', { sessionId, format, path }),
    );
    const message = [`Exported the session to ${path}.`, ...warnings].join(' ');
    if (warnings.length > 0) void vscode.window.showWarningMessage(plainText(message));
    else ext.news.say(message);
  });

  ext.command('agentXray.sendSpans', async (id?: unknown) => {
    const sessionId = ext.requireSession(id);
    try {
      const { spans, address } = await withProgress('Sending spans', () => ext.client.act('otlp.send', { sessionId }));
      ext.news.say(`Sent ${plural(spans, 'span')} to ${address}.`);
    } catch (error) {
      const needsSetUp = error instanceof UserError && error.code === 'not-found' && ext.sessions.recordOf(sessionId);
      if (!needsSetUp) throw error;
      ext.offer(error.message, 'Open Settings', 'agentXray.openSettings', 'otlp');
    }
  });
}

/** A title may be a model's words, so only letters and digits are kept. */
function fileNameOf(title: string): string {
  const words = title.replace(/\.(xray|har|ya?ml)(\.gz)?$/i, '').match(/[\p{L}\p{N}]{1,24}/gu);
  return words?.slice(0, 6).join('-').toLowerCase() ?? 'session';
}
